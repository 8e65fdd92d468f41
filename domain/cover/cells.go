package cover

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// ErrTooMany is wrapped by the refusal of a cover that passes its limit.
var ErrTooMany = errors.New("too many cells")

const (
	// maxNumbers bounds cells times axes. A cover then takes about 2 GiB.
	maxNumbers = 1 << 27
	// finest is the size, in cells, of a piece that is given every cell it touches.
	finest = 0x1p-14
	// A thickened set's small pieces are costly, and its boundary is a small share of its cells.
	finestWhenThick = 0x1p-5
	// patience is the number of splits without a new cell after which any piece
	// smaller than a cell is. A set that runs just beside a wall needs this.
	patience = 1 << 12
	// thinRadius is the thickening, in cells, up to which it is cheaper to subdivide
	// the core of a thickened set and inflate its pieces.
	thinRadius = 3
)

// Cells returns cells of the grid that provably include every cell that the set
// meets. A cell that the set does not meet is there only if it is very near.
// Cells stops with [ErrTooMany] as soon as it has more than limit cells, or more
// than 2^27 divided by the set's Dim, or than memory holds.
func Cells(ctx context.Context, set domain.Set, grid Grid, limit int) (*Cover, error) {
	if err := domain.Validate(set); err != nil {
		return nil, err
	}
	if err := grid.validate(set.Dim()); err != nil {
		return nil, err
	}
	return slab{last: int32(grid.K - 1), found: new(atomic.Int64)}.cells(ctx, set, grid, limit)
}

// cells is Cells within the slab.
func (within slab) cells(ctx context.Context, set domain.Set, grid Grid, limit int) (*Cover, error) {
	dim := set.Dim()
	s := &search{
		ctx: ctx, set: set, limit: min(limit, mostCells(dim)), slab: within,
		Cover: &Cover{Grid: grid, dim: dim, middle: set.Bounds().Centre()},
		block: block{make([]int32, dim), make([]int32, dim)}, cell: make([]int32, dim),
		wanted: block{make([]int32, dim), make([]int32, dim)}, near: make(domain.Box, dim),
	}
	s.index()
	var err error
	switch set := set.(type) {
	case domain.Finite:
		err = s.points(set.Points())
	case thickened:
		pieces := s.set.Pieces()
		if core, radius := set.Core(); slices.Max(floats.MulTo(make([]float64, dim), radius, grid.Scale)) <= thinRadius {
			pieces, s.radius = core.Pieces(), radius
		}
		err = s.subdivide(pieces, finestWhenThick)
	default:
		err = s.subdivide(set.Pieces(), finest)
	}
	if err != nil {
		return nil, err
	}
	return s.Cover, nil
}

func mostCells(dim int) int { return memory.Fitting(maxNumbers, 16) / dim }

type thickened interface {
	Core() (core domain.Set, radius []float64)
}

type search struct {
	*Cover
	slab        slab
	reported    int // the cells that the slab's count has
	ctx         context.Context
	set         domain.Set
	limit       int
	steps       int
	done, total int64     // of a cloud's points
	radius      []float64 // by which the pieces are thickened, or nil

	block block // the cells that the box last looked at touches

	// Scratch.
	cell   []int32
	wanted block
	near   domain.Box
}

// check is called after each small step of work.
func (s *search) check() error {
	if s.Len() > s.limit {
		return tooMany(s.set, s.limit, s.Grid.K)
	}
	s.steps++
	if s.steps%4096 != 1 {
		return nil
	}
	found := s.slab.found.Add(int64(s.Len() - s.reported))
	s.reported = s.Len()
	if found > int64(s.limit) {
		return tooMany(s.set, s.limit, s.Grid.K)
	}
	progress.Report(s.ctx, "covering the set", cmp.Or(s.done, found), cmp.Or(s.total, int64(s.limit)))
	return s.ctx.Err()
}

func tooMany(set domain.Set, limit, k int) error {
	return refusal.Errorf("%w: %s meets more than %d with %d along each axis; use a coarser grid", ErrTooMany, set, limit, k)
}

// subdivide goes depth first, so that it holds few pieces at a time, and so that
// a wall that the set only touches is settled by one descent.
func (s *search) subdivide(pieces []domain.Piece, finest float64) error {
	type open struct {
		domain.Piece
		box  domain.Box
		size float64
	}
	var stack []open
	for idle, known := 0, 0; ; {
		// Recording the points of all siblings first settles most of them.
		for _, p := range slices.Backward(pieces) {
			box := p.Box()
			if s.radius == nil && domain.FillsItsBox(p) {
				if err := s.solid(box); err != nil {
					return err
				}
				continue
			}
			reach := box
			if s.radius != nil {
				reach = box.Enlarged(s.radius)
			}
			if !s.touch(reach) || s.hasBlock(true) {
				continue
			}
			if err := s.addPoint(p.Point()); err != nil {
				return err
			}
			stack = append(stack, open{p, reach, s.Grid.size(box)})
		}
		if err := s.check(); err != nil || len(stack) == 0 {
			return err
		}
		p := stack[len(stack)-1]
		stack, pieces = stack[:len(stack)-1], nil
		s.touch(p.box)
		if s.hasBlock(false) {
			continue
		}
		idle++
		if s.Len() > known {
			idle, known = 0, s.Len()
		}
		if p.size > 1 || p.size > finest && idle < patience {
			pieces = s.split(p.Piece, p.size)
		}
		if pieces == nil {
			if err := s.addBlock(nil); err != nil {
				return err
			}
		}
	}
}

// A selective piece can spare the cost of parts that are not wanted.
type selective interface {
	SplitNear(near domain.Box) []domain.Piece
}

// split may leave out the parts that touch none of the block's cells that still lack a point.
func (s *search) split(p domain.Piece, size float64) []domain.Piece {
	piece, ok := p.(selective)
	if !ok || size > 1 || s.radius != nil {
		return p.Split()
	}
	copy(s.wanted.lo, s.block.hi)
	copy(s.wanted.hi, s.block.lo)
	copy(s.cell, s.block.lo)
	for more := true; more; more = s.block.next(s.cell) {
		if !s.has(s.cell, true) {
			s.wanted.include(s.cell)
		}
	}
	s.Grid.around(&s.wanted, s.near)
	return piece.SplitNear(s.near)
}

func (s *search) points(points *domain.List) error {
	s.total = points.Len()
	for x := range slices.Chunk(points.Coordinates, s.dim) {
		s.done++
		s.Grid.Locate(x, s.cell)
		s.add(s.cell, x)
		err := s.check()
		if err == nil && s.Grid.Margin > 0 {
			s.Grid.touched(domain.PointBox(x), &s.block)
			err = s.addBlock(nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// solid covers a box, and gives each cell the point nearest to its centre.
func (s *search) solid(box domain.Box) error {
	if !s.touch(box) {
		return nil
	}
	x := box.Centre()
	return s.addBlock(func(cell []int32) []float64 {
		for a, side := range box {
			if s.Grid.Scale[a] > 0 {
				x[a] = min(max(s.Grid.centre(a, cell[a]), side.Lo), side.Hi)
			}
			if s.Grid.index(s.Grid.Scale[a], x[a], s.Grid.Shift[a]) != cell[a] {
				return nil
			}
		}
		return x
	})
}

// addPoint records the cell of a point, or the cells of its thickening.
func (s *search) addPoint(x []float64) error {
	if s.radius != nil {
		return s.solid(domain.PointBox(x).Enlarged(s.radius))
	}
	s.Grid.Locate(x, s.cell)
	if k := s.cell[s.slab.axis]; s.slab.first <= k && k <= s.slab.last {
		s.add(s.cell, x)
	}
	return s.check()
}

// touch sets the block to the slab's cells that a box touches, and reports whether there are any.
func (s *search) touch(box domain.Box) bool {
	s.Grid.touched(box, &s.block)
	lo, hi := &s.block.lo[s.slab.axis], &s.block.hi[s.slab.axis]
	*lo, *hi = max(*lo, s.slab.first), min(*hi, s.slab.last)
	return *lo <= *hi
}

// hasBlock reports whether all the block's cells are recorded, if need be with points.
func (s *search) hasBlock(withPoints bool) bool {
	if slices.Equal(s.block.lo, s.block.hi) {
		return s.has(s.block.lo, withPoints)
	}
	copy(s.cell, s.block.lo)
	for more := true; more; more = s.block.next(s.cell) {
		if !s.has(s.cell, withPoints) {
			return false
		}
	}
	return true
}

// addBlock records all the block's cells, with points if pointIn is not nil.
func (s *search) addBlock(pointIn func(cell []int32) []float64) error {
	if s.block.count() > float64(s.limit) {
		return tooMany(s.set, s.limit, s.Grid.K)
	}
	copy(s.cell, s.block.lo)
	for more := true; more; more = s.block.next(s.cell) {
		var x []float64
		if pointIn != nil {
			x = pointIn(s.cell)
		}
		s.add(s.cell, x)
		if err := s.check(); err != nil {
			return err
		}
	}
	return nil
}

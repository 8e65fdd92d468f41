package piecewise

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/construct/internal/bound"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

// A polynomialProof bounds the error of a piecewise polynomial network. The output lies
// between the values of two copies, so the error is at most the worst of each stored
// polynomial against the target, on the part of the set in its cell.
type polynomialProof struct {
	*Remainder
	problem problem.Problem
	bounds  domain.Box
	solid   bool  // the set is all of its box
	root    *node // otherwise, its pieces
}

// Prove sets the guarantee's bounds and suspects.
func Prove(ctx context.Context, g *guarantee.Record, p problem.Problem, table *Table) error {
	target, ok := method.Provable(g, p)
	if !ok {
		return nil
	}
	remainder, err := NewRemainder(target, table)
	if err != nil {
		return err
	}
	proof := &polynomialProof{Remainder: remainder, problem: p, bounds: p.Set.Bounds()}
	proof.solid = domain.IsBox(p.Set)
	proof.root = &node{box: proof.bounds, split: p.Set.Pieces}
	result, err := proof.search(ctx)
	if err != nil {
		return err
	}
	// The last term is for those who check the bound in float64.
	result.Upper = interval.Point(result.Upper).Add(interval.Point(table.Budget)).Add(interval.Point(0x1p-49 * table.Values.Mag())).Hi
	method.RecordBounds(g, result, table.Values, target.Enclose(proof.bounds))
	return nil
}

func (p *polynomialProof) search(ctx context.Context) (bound.Result, error) {
	const fewestSplits, usualSplits, mostSplits = 1 << 8, 1 << 14, 1 << 19
	products := method.CoefficientCount(2*len(p.bounds), p.expansion.Degree) // in one multiplication of expansions
	search := bound.Search{Gap: 0.05, Floor: p.table.Budget, Splits: max(fewestSplits, min(usualSplits, int(0x1p25/products)))}
	cloud, finite := p.problem.Set.(domain.Finite)
	for j, c := range p.table.Covers {
		count := c.Len()
		if finite {
			count = int(cloud.Points().Len())
		}
		regions, witnesses := make([]*polynomialRegion, count), make([]bound.Witness, count)
		err := parallel.Chunks(ctx, "bounding the error", count, 64, func(first, end int) (err error) {
			worst := first
			for i := first; i < end; i++ {
				if ctx.Err() != nil { // at a high degree, one region takes a tenth of a second
					return ctx.Err()
				}
				if finite {
					x := cloud.Points().Row(i)
					cell, _ := p.table.Locate(j, x)
					regions[i] = p.region(j, cell, newNode(domain.PointBox(x).Pieces()[0]))
				} else {
					regions[i] = p.region(j, i, p.root)
				}
				if regions[i].bound > regions[worst].bound {
					worst = i
				}
			}
			witnesses[worst], err = regions[worst].Probe()
			return err
		})
		if err != nil {
			return bound.Result{}, err
		}
		for _, w := range witnesses {
			search.See(w)
		}
		search.Splits = min(search.Splits+4*count, mostSplits)
		for _, region := range regions {
			search.Add(region)
		}
	}
	return search.Run(ctx)
}

// A node is a piece of the set. All cells descend through the same large pieces, so
// a node remembers its parts.
type node struct {
	box   domain.Box
	piece domain.Piece // nil at the root
	split func() []domain.Piece
	once  sync.Once
	parts []*node
}

func newNode(piece domain.Piece) *node {
	return &node{box: piece.Box(), piece: piece, split: piece.Split}
}

func (n *node) children() []*node {
	n.once.Do(func() {
		for _, piece := range n.split() {
			n.parts = append(n.parts, newNode(piece))
		}
	})
	return n.parts
}

// A polynomialRegion is the part of a piece of the set that lies in one copy's cell.
type polynomialRegion struct {
	proof      *polynomialProof
	copy, cell int
	node       *node
	bound      float64
}

func (p *polynomialProof) region(j, cell int, n *node) *polynomialRegion {
	whole := &polynomialRegion{proof: p, copy: j, cell: cell}
	return whole.part(whole.walls(0), n)
}

// part returns the region of the same cell, whose walls are given, in a piece.
func (r *polynomialRegion) part(walls domain.Box, n *node) *polynomialRegion {
	part := &polynomialRegion{proof: r.proof, copy: r.copy, cell: r.cell, node: n}
	if box := intersect(walls, n.box); box != nil {
		part.bound = r.proof.Bound(r.copy, r.cell, box)
	}
	return part
}

// walls returns the region's cell within the set's box, less a margin in cells.
func (r *polynomialRegion) walls(margin float64) domain.Box {
	table, box := r.proof.table, slices.Clone(r.proof.bounds)
	for i, k := range table.Covers[r.copy].Cell(r.cell) {
		offset := table.Grid.Offsets[r.copy][i]
		box[i] = table.Grid.Span(i, int(k), offset+margin, offset-margin, box[i])
	}
	return box
}

func meet(a, b domain.Box) bool {
	for i := range a {
		if max(a[i].Lo, b[i].Lo) > min(a[i].Hi, b[i].Hi) {
			return false
		}
	}
	return true
}

// intersect returns the common part of two boxes, or nil.
func intersect(a, b domain.Box) domain.Box {
	if !meet(a, b) {
		return nil
	}
	common := make(domain.Box, len(a))
	for i := range a {
		common[i] = formula.Interval{Lo: max(a[i].Lo, b[i].Lo), Hi: min(a[i].Hi, b[i].Hi)}
	}
	return common
}

func (r *polynomialRegion) Upper() float64 { return r.bound }

// Probe tries the corners of a solid region, and otherwise the piece's own point.
func (r *polynomialRegion) Probe() (bound.Witness, error) {
	p, cell := r.proof, r.cell
	difference := func(x []float64) (float64, error) {
		want, err := method.ValueAt(p.problem, x)
		got, at, stored := p.table.Output(x)
		cell = at
		if !stored {
			return 0, err
		}
		return got - want, err
	}
	var x []float64
	if r.node.piece == nil {
		x = pointNear(p.table.Covers[r.copy], r.cell)
	} else {
		x = r.node.piece.Point()
	}
	if p.solid {
		offsets := p.table.Grid.Offsets
		spread := math.Abs(offsets[len(offsets)-1][0] - offsets[0][0])
		if box := intersect(r.walls(spread+3*p.table.Grid.Ramp), r.node.box); box != nil {
			return method.ProbeBox(box, r.cell, difference)
		}
	}
	d, err := difference(x)
	return bound.Witness{Point: x, Error: math.Abs(d), Cell: cell}, err
}

// Split descends to the pieces that meet the cell, until they are about as small as
// the set's stay in it.
func (r *polynomialRegion) Split() ([]bound.Region, bool) {
	const smallest, enough = 0x1p-50, 16
	p, walls := r.proof, r.walls(0)
	from := r.node
	if p.solid && from == p.root {
		from = newNode(walls.Pieces()[0])
	}
	if p.table.Grid.Extent(from.box) < smallest || from.children() == nil {
		return nil, false
	}
	small := min(1, 8/float64(len(walls)))
	var parts []bound.Region
	for large := []*node{from}; len(large) > 0; large = large[1:] {
		for _, n := range large[0].children() {
			switch {
			case !meet(n.box, walls):
			case !p.solid && len(parts)+len(large) < enough && p.table.Grid.Extent(n.box) > small && n.children() != nil:
				large = append(large, n)
			default:
				parts = append(parts, r.part(walls, n))
			}
		}
	}
	return parts, true
}

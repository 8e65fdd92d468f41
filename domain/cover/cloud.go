package cover

import (
	"context"
	"math/bits"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/progress"
)

// A tree has a cloud's cells at all scales. Level j has 2^j cells along each axis, so a point's cell
// there is the leading bits of its cell at the deepest level. One walk, which splits the points by
// a bit at a time and drops each as soon as it is alone, therefore counts every level.
type tree struct {
	ctx     context.Context
	points  *domain.List
	grids   []Grid  // by level
	deepest []int32 // each point's cell in the last of them
	// firstAt is the level from which a point is the first in its cell, and 0 if it never is.
	firstAt []uint8
	// By level: the points that become first, and the cells that become lone for good.
	// close counts the other lone cells, whose points differ only slightly.
	first, settled, close [maxLevel + 2]int
	distinct              int

	done    int64
	scratch []int32
}

func newTree(ctx context.Context, points *domain.List, bounds domain.Box, rescale bool) (*tree, error) {
	n := int(points.Len())
	t := &tree{ctx: ctx, points: points, deepest: make([]int32, n*points.Dims), firstAt: make([]uint8, n), scratch: make([]int32, n)}
	for k := 1; k <= maxK; k *= 2 {
		grid := gridOf(bounds, k, rescale)
		if err := grid.validate(points.Dims); err != nil && k <= 2 {
			return nil, err
		} else if err == nil { // a tiny set has no finer grids
			t.grids = append(t.grids, grid)
		}
	}
	rows, grid := make([]int32, n), t.grids[t.depth()]
	err := parallel.Chunks(ctx, "locating the points", n, 1<<14, func(first, end int) error {
		for i := first; i < end; i++ {
			rows[i] = int32(i)
			grid.Locate(points.Row(i), t.deepest[i*points.Dims:])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	t.firstAt[0], t.first[1] = 1, 1
	return t, t.walk(rows, 1, 0)
}

func (t *tree) depth() int { return len(t.grids) - 1 }

// walk takes points, in order, that share their cell at the level before, and at this level on the axes before.
func (t *tree) walk(rows []int32, level, axis int) error {
	if len(rows) >= 1<<12 {
		progress.Report(t.ctx, "covering the set", t.done, t.points.Len())
		if err := t.ctx.Err(); err != nil {
			return err
		}
	}
	for len(rows) > 1 {
		if axis < t.points.Dims {
			var others []int32
			if rows, others = t.split(rows, level, axis); len(others) > 0 {
				t.firstAt[others[0]] = uint8(level)
				t.first[level]++
				if err := t.walk(others, level, axis+1); err != nil {
					return err
				}
			}
			axis++
			continue
		}
		if t.all(rows, t.grids[level].close) {
			if t.all(rows, slices.Equal) {
				break
			}
			t.close[level]++
		}
		if level == t.depth() {
			t.distinct += t.countDistinct(rows) - 1
			level++
			break
		}
		level, axis = level+1, 0
	}
	t.settled[level]++
	t.distinct++
	t.done += int64(len(rows))
	return nil
}

// split keeps the points' order, and puts first those on the side of the first.
func (t *tree) split(rows []int32, level, axis int) (same, others []int32) {
	column, dim, shift := t.deepest[axis:], t.points.Dims, uint(t.depth()-level)&31
	side, scratch, kept := column[int(rows[0])*dim], t.scratch[:len(rows)], 0
	for i, row := range rows { // without a branch, which could not be predicted
		rows[kept], scratch[i-kept] = row, row
		kept += int(^(column[int(row)*dim] ^ side) >> shift & 1)
	}
	copy(rows[kept:], scratch)
	return rows[:kept], rows[kept:]
}

// all reports whether each point is like the first.
func (t *tree) all(rows []int32, alike func(x, y []float64) bool) bool {
	first := t.points.Row(int(rows[0]))
	return !slices.ContainsFunc(rows[1:], func(row int32) bool { return !alike(t.points.Row(int(row)), first) })
}

func (t *tree) countDistinct(rows []int32) int {
	compare := func(i, j int32) int { return slices.Compare(t.points.Row(int(i)), t.points.Row(int(j))) }
	slices.SortFunc(rows, compare)
	return len(slices.CompactFunc(rows, func(i, j int32) bool { return compare(i, j) == 0 }))
}

// count returns the number of cells with k along each axis, and of those that hold one point or near copies of it.
func (t *tree) count(k int) (cells, lone int) {
	level := bits.TrailingZeros(uint(k))
	for j := range level + 1 {
		cells, lone = cells+t.first[j], lone+t.settled[j]
	}
	return cells, lone + t.close[level]
}

// cover returns what [Cells] would.
func (t *tree) cover(k int, middle []float64) *Cover {
	level, dim := bits.TrailingZeros(uint(k)), t.points.Dims
	cells, _ := t.count(k)
	c := &Cover{Grid: t.grids[level], dim: dim, count: cells, middle: middle, cells: make([]int32, 0, cells*dim), points: make([]float64, 0, cells*dim)}
	for i, at := range t.firstAt {
		if at > 0 && int(at) <= level {
			for _, place := range t.deepest[i*dim:][:dim] {
				c.cells = append(c.cells, place>>(t.depth()-level))
			}
			c.points = append(c.points, t.points.Row(i)...)
		}
	}
	c.index()
	return c
}

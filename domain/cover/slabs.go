package cover

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

// A slab is the cells from first to last along one axis of a grid.
type slab struct {
	axis        int
	first, last int32
	// found is about the number of cells that all the slabs have.
	found *atomic.Int64
}

// cellsBySlabs is Cells on all cores, for a set that is not a cloud. Its cells have another order, which
// does not depend on the number of cores.
func cellsBySlabs(ctx context.Context, set domain.Set, grid Grid, limit int) (*Cover, error) {
	const mostSlabs, thinnest = 16, 32 // both neighbours split a piece that lies across a wall
	if err := grid.validate(set.Dim()); err != nil {
		return nil, err
	}
	longest, bounds := 0, set.Bounds()
	for a, side := range bounds {
		if side.Width()*grid.Scale[a] > bounds[longest].Width()*grid.Scale[longest] {
			longest = a
		}
	}
	covers, found := make([]*Cover, max(1, min(mostSlabs, grid.K/thinnest))), new(atomic.Int64)
	wall := func(i int) int32 { return int32(int64(i) * int64(grid.K) / int64(len(covers))) }
	err := parallel.For(ctx, 0, len(covers), func(_, i int) (err error) {
		covers[i], err = slab{longest, wall(i), wall(i+1) - 1, found}.cells(ctx, set, grid, limit)
		return err
	})
	if err != nil {
		return nil, err
	}
	whole := join(covers)
	if limit = min(limit, mostCells(set.Dim())); whole.Len() > limit {
		return nil, tooMany(set, limit, grid.K)
	}
	return whole, nil
}

// join returns the union of covers that have one grid and no cell in common.
func join(covers []*Cover) *Cover {
	whole := &Cover{Grid: covers[0].Grid, dim: covers[0].dim, middle: covers[0].middle}
	var cells [][]int32
	var points [][]float64
	for _, c := range covers {
		cells, points = append(cells, c.cells), append(points, c.points)
		whole.count += c.count
	}
	whole.cells, whole.points = slices.Concat(cells...), slices.Concat(points...)
	whole.index()
	return whole
}

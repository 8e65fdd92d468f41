package piecewise

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Tile chooses the grid, and records it.
func Tile(ctx context.Context, g *guarantee.Record, target *Expander, o method.Options) (*Tiling, error) {
	t := NewTiler(target.Problem.Set, o, len(target.Basis.Terms))
	finest, floor := partition.FinestFittedGrid(t.bounds), target.GridAtFloor(ctx, t.bounds)
	budget, top := whole.Mul(o.N, o.N, o.L, o.L), min(finest, floor)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case t.bounds.Side() > 0x1p1000:
		return nil, refusal.Errorf("the set is %g long, more than float64's weights can scale; shrink it", t.bounds.Side())
	case o.K > finest:
		return nil, refusal.Errorf("K = %d is too large: float64 leaves room for the ramps of at most %d cells a side here; a set far from the origin allows fewer", o.K, finest)
	case o.K > 0:
		budget, top = whole.Huge, o.K
	}
	tiles, err := t.withinBudget(ctx, budget, top)
	if err != nil {
		return nil, err
	}
	g.Grid, g.Cells = tiles.Grid, int64(tiles.Cells())
	g.Saturated = tiles.isolates || g.Grid.K >= min(floor, finest)
	switch k := g.Grid.K; {
	case tiles.isolates:
		method.Note(g, "The size is saturated: each of the %d points has a cell to itself.", t.points)
	case k >= floor:
		method.Note(g, "The size is saturated: with K = %d the error is at the floor that float64 sets.", floor)
	case k == finest:
		method.Note(g, "The size is saturated: on this set float64 has room for the ramps only up to K = %d.", finest)
	case k == 1 && o.K == 0:
		method.Note(g, "With two cells a side the set meets more than N²L² = %d of them, so the network has one.", budget)
	}
	partition.NoteRamp(g, o.Ramp)
	return tiles, nil
}

// withinBudget returns about the finest tiling with K ≤ top and at most budget cells a copy.
func (t *Tiler) withinBudget(ctx context.Context, budget, top int) (*Tiling, error) {
	k, err := t.search(ctx, budget, top)
	if err != nil {
		return nil, err
	}
	// A later copy may meet a few more cells than the first.
	for k = max(k, t.K); ; k -= nearby(k) {
		if tiles, err := t.at(ctx, k, budget); !errors.Is(err, cover.ErrTooMany) {
			return tiles, err
		}
	}
}

// nearby is the least change of K that is worth another cover.
func nearby(k int) int { return 1 + k/128 }

// search finds K by counting the first copy's cells. On a finite set it stops once
// every point has a cell to itself.
//
// Cells grow like a power of K. Each guess follows that power for a limited stride,
// so that what will not fit in memory is refused while the covers are still small.
func (t *Tiler) search(ctx context.Context, budget, top int) (int, error) {
	const stride, telling = 16, 1000
	fits, cells, tooFine := 1, 1, top+1
	dimension := method.DimensionOf(t.set)
	growth := max(dimension, 1)
	for fits < top && cells < budget && cells != t.points && (tooFine > top || tooFine > fits+nearby(fits)) {
		factor := min(math.Pow(min(float64(budget)/float64(cells), stride), 1/growth), stride)
		k := min(max(fits+nearby(fits), int(float64(fits)*factor+1e-9)), top)
		if k >= tooFine {
			k = (fits + tooFine) / 2
		}
		grid, err := t.grid(k, t.copies, 0)
		if err != nil {
			return 0, err
		}
		found, err := t.cover(ctx, &grid, 0, budget)
		if errors.Is(err, cover.ErrTooMany) {
			tooFine = k
			continue
		} else if err != nil {
			return 0, err
		}
		if k >= 2*fits {
			growth = max(0.25, math.Log(float64(found.Len())/float64(cells))/math.Log(float64(k)/float64(fits)))
		}
		fits, cells, t.found = k, found.Len(), found
		atTop := float64(cells) * math.Pow(float64(top)/float64(k), min(growth, dimension))
		if cells > telling && min(float64(budget), atTop) > float64(t.Capacity(t.copies)) {
			return 0, t.tooLarge(t.copies)
		}
	}
	return fits, nil
}

// Capacity returns how many cells each copy can have in memory.
func (t *Tiler) Capacity(copies int) int {
	const (
		bytesPerAxis, bytesPerCell = 24, 600
		weightsPerProduct          = 400
		coverLimit                 = 1 << 27 // of cells times axes
	)
	dim := len(t.bounds)
	fixed := float64((t.coefficients*weightsPerProduct + dim*method.WeightsPerAxis) * method.BytesPerWeight)
	perCell := float64(t.coefficients*method.BytesPerWeight + dim*bytesPerAxis + bytesPerCell)
	return min(int((memory.Budget()/float64(copies)-fixed)/perCell), coverLimit/dim)
}

func (t *Tiler) tooLarge(copies int) error {
	most := t.Capacity(copies)
	size, advice := fmt.Sprintf("K = %d", t.K), fmt.Sprintf("a K that gives up to %d cells would fit", most)
	if t.K == 0 {
		size = fmt.Sprintf("N = %d, L = %d", t.N, t.L)
		advice, _ = method.SmallerSize(t.N, t.L, func(n, l int) bool { return whole.Mul(n, n, l, l) <= most })
	}
	return refusal.Errorf("%s is too large for memory, with %d numbers stored for each cell; %s", size, t.coefficients*copies, advice)
}

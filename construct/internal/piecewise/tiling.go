package piecewise

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Tiling is a grid, and for each of its copies the cells that the shifted set meets.
// Covering the unshifted set alone, as the paper does, leaves holes at its walls.
type Tiling struct {
	Grid   guarantee.Grid
	Covers []*cover.Cover
	// isolates says that the set is finite, and no cell holds two of its points.
	isolates bool
}

// Cells returns the most in any copy.
func (t *Tiling) Cells() int {
	most := 0
	for _, c := range t.Covers {
		most = max(most, c.Len())
	}
	return most
}

// A Tiler makes the tilings of one set.
type Tiler struct {
	method.Options
	set          domain.Set
	bounds       domain.Box
	points       int // of a finite set, else 0
	copies       int // that should do
	coefficients int
	// found is the last cover that the search for K made, which the tiling needs again.
	found *cover.Cover
}

// NewTiler returns a tiler for a table with so many coefficients in a cell.
func NewTiler(set domain.Set, o method.Options, coefficients int) *Tiler {
	t := &Tiler{Options: o, set: set, bounds: set.Bounds(), copies: partition.FewestCopies(set, o.Smoothing), coefficients: coefficients}
	if cloud, ok := set.(domain.Finite); ok {
		t.points = cloud.Distinct()
	}
	return t
}

// On covers the set for each of a grid's copies, or fails with ErrTooMany past the budget.
func (t *Tiler) On(ctx context.Context, grid guarantee.Grid, budget int) (*Tiling, error) {
	tiles := &Tiling{Grid: grid, Covers: make([]*cover.Cover, len(grid.Offsets))}
	return tiles, parallel.Chunks(ctx, "", len(tiles.Covers), 1, func(j, _ int) (err error) {
		tiles.Covers[j], err = t.cover(ctx, &grid, j, budget)
		return err
	})
}

// at returns the tiling with k cells a side, or ErrTooMany past the budget. It tries a
// few draws of the fewest copies, and then the usual ones, which always work.
func (t *Tiler) at(ctx context.Context, k, budget int) (*Tiling, error) {
	const draws = 4
	usual := partition.Copies(t.Smoothing, len(t.bounds))
	for draw := 0; ; draw++ {
		copies := t.copies
		if draw == draws {
			copies = usual
		}
		grid, err := t.grid(k, copies, draw)
		if err != nil {
			return nil, err
		}
		tiles, err := t.On(ctx, grid, budget)
		if err != nil {
			return nil, err
		}
		tiles.isolates = !slices.ContainsFunc(tiles.Covers, func(c *cover.Cover) bool { return c.Len() != t.points })
		if copies == usual || k == 1 {
			return tiles, nil
		}
		if open, err := partition.AlwaysOpen(ctx, &grid, t.set, tiles.Cells()); open || err != nil {
			return tiles, err
		}
	}
}

// grid returns the grid with k cells a side and the given number of copies.
func (t *Tiler) grid(k, copies, draw int) (guarantee.Grid, error) {
	g, dim := partition.FittedGrid(t.bounds, k, t.Smoothing), len(t.bounds)
	if k > 1 && t.Capacity(copies) < 2 {
		return g, refusal.Errorf("the smoothing %q takes %.4g copies of the network on this set, which do not fit in memory; the gate takes the fewest, and K = 1 takes one", t.Smoothing, float64(copies))
	}
	drawn := copies < partition.Copies(t.Smoothing, dim) && k > 1
	preferred := partition.UsualRamp
	if drawn || t.Smoothing == guarantee.NoSmoothing {
		preferred = partition.NarrowRamp
	}
	ramp, err := partition.ChooseRamp(t.Ramp, preferred, partition.WidestRamp(t.Smoothing, dim), partition.NarrowestRamp(g.Reach(), network.Float64Bits))
	if err != nil {
		return g, err
	}
	if drawn {
		g.Ramp = math.Ldexp(1, ramp)
		partition.DrawOffsets(&g, copies, rand.New(rand.NewPCG(t.Seed, uint64(draw))))
	} else {
		partition.SetRamp(&g, ramp)
	}
	return g, nil
}

// cover returns one copy's cells. Past the budget it fails with ErrTooMany, unless
// memory ends first.
func (t *Tiler) cover(ctx context.Context, g *guarantee.Grid, j, budget int) (*cover.Cover, error) {
	shifted := cover.Grid{K: g.K, Scale: g.Scale, Shift: floats.AddTo(make([]float64, len(g.Shift)), g.Shift, g.Offsets[j])}
	if g.Smoothing != guarantee.Gate && t.points == 0 {
		shifted.Margin = g.Ramp / 4 // no gate shuts a copy when a point is rounded across a wall
	}
	if t.found != nil && reflect.DeepEqual(t.found.Grid, shifted) {
		return t.found, nil
	}
	capacity := max(1, t.Capacity(len(g.Offsets)))
	cells, err := cover.Cells(ctx, t.set, shifted, min(budget, capacity))
	if errors.Is(err, cover.ErrTooMany) && budget > capacity {
		return nil, t.tooLarge(len(g.Offsets))
	}
	return cells, err
}

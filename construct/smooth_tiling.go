package construct

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/parallel"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A tiling is a grid, and for each of its copies the cells that the shifted set meets.
// Covering the unshifted set alone, as the paper does, leaves holes at its walls.
type tiling struct {
	grid   Grid
	covers []*cover.Cover
	// isolates says that the set is finite, and no cell holds two of its points.
	isolates bool
}

func (t *tiling) cells() int {
	most := 0
	for _, c := range t.covers {
		most = max(most, c.Len())
	}
	return most
}

// A tiler makes the tilings of one set.
type tiler struct {
	SmoothOptions
	set          domain.Set
	bounds       domain.Box
	points       int // of a finite set, else 0
	copies       int // that should do
	coefficients int
}

// tile chooses the grid, and records it.
func (g *Guarantee) tile(ctx context.Context, target *expander, o SmoothOptions) (*tiling, error) {
	set := target.problem.Set
	t := &tiler{SmoothOptions: o, set: set, bounds: set.Bounds(), copies: fewestCopies(set, o.Smoothing), coefficients: len(target.basis.Terms)}
	if cloud, ok := set.(*domain.Cloud); ok {
		t.points = cloud.Distinct()
	}
	if t.bounds.Side() > 0x1p1000 {
		return nil, refusal.Errorf("the set is %g long, more than float64's weights can scale; shrink it", t.bounds.Side())
	}
	finest := finestFittedGrid(t.bounds)
	var tiles *tiling
	var err error
	if o.K == 0 {
		floor := target.gridAtFloor(t.bounds)
		tiles, err = t.withinBudget(ctx, whole.Mul(o.N, o.N, o.L, o.L), min(finest, floor))
		g.Saturated = err == nil && (tiles.isolates || tiles.grid.K == min(finest, floor))
		switch {
		case err != nil:
		case tiles.isolates:
			g.note("The size is saturated: each of the %d points has a cell to itself, which holds the target's value there.", t.points)
		case tiles.grid.K == floor:
			g.note("The size is saturated: with K = %d the error is at the floor that float64 sets.", floor)
		case tiles.grid.K == finest:
			g.note("The size is saturated: float64 resolves no more than K = %d cells a side on this set.", finest)
		}
	} else {
		tiles, err = t.exactly(ctx, o.K, finest)
	}
	if err != nil {
		return nil, err
	}
	g.Grid, g.Cells = tiles.grid, int64(tiles.cells())
	g.noteRamp(o.Ramp)
	return tiles, nil
}

func (t *tiler) exactly(ctx context.Context, k, finest int) (*tiling, error) {
	if k > finest {
		return nil, refusal.Errorf("K = %d is too large: float64 resolves %d cells a side on this set", k, finest)
	}
	if _, err := t.search(ctx, whole.Huge, k); err != nil { // it refuses early what is too large
		return nil, err
	}
	return t.at(ctx, k, whole.Huge)
}

// withinBudget returns about the finest tiling with K ≤ top and at most budget cells a copy.
func (t *tiler) withinBudget(ctx context.Context, budget, top int) (*tiling, error) {
	k, err := t.search(ctx, budget, top)
	for err == nil {
		var tiles *tiling
		if tiles, err = t.at(ctx, k, budget); !errors.Is(err, cover.ErrTooMany) {
			return tiles, err
		}
		k, err = k-1-k/128, nil // a later copy meets a few more cells than the first
	}
	return nil, err
}

// search finds the K for withinBudget by counting the first copy's cells. It stops
// early on a finite set, once every point has its own cell.
func (t *tiler) search(ctx context.Context, budget, top int) (int, error) {
	// Cells grow like a power of K, so each guess follows the line through the last two
	// counts on a log-log plot. No cover is then made that is far too large.
	fits, cells, tooFine := 1, 1, top+1
	growth := max(dimensionOf(t.set), 1)
	for tooFine-fits > max(1, fits/128) && cells < budget && cells != t.points {
		stride := math.Pow(min(float64(budget)/float64(cells), 16), 1/growth)
		k := max(fits+1+fits/128, int(float64(fits)*min(stride, 16)+1e-9))
		if k >= tooFine {
			if k = (fits + tooFine) / 2; tooFine > top {
				k = top
			}
		}
		grid, err := t.grid(k, t.copies, 0)
		if err != nil {
			return 0, err
		}
		found, err := t.cover(ctx, &grid, 0, min(whole.Mul(2, budget), t.mostCells(t.copies)))
		if errors.Is(err, cover.ErrTooMany) && budget <= t.mostCells(t.copies) || err == nil && found.Len() > budget {
			tooFine = k
			continue
		} else if errors.Is(err, cover.ErrTooMany) {
			return 0, t.tooLarge(t.copies)
		} else if err != nil {
			return 0, err
		}
		if k >= 2*fits {
			growth = max(0.25, math.Log(float64(found.Len())/float64(cells))/math.Log(float64(k)/float64(fits)))
		}
		fits, cells = k, found.Len()
		if t.points == 0 && cells > 1000 && min(float64(budget), float64(cells)*math.Pow(float64(top)/float64(k), min(growth, dimensionOf(t.set)))) > float64(t.mostCells(t.copies)) {
			return 0, t.tooLarge(t.copies)
		}
	}
	if t.points == 0 && cells < budget && tooFine > top {
		return top, nil
	}
	return fits, nil
}

// mostCells returns how many cells a copy can have in memory.
func (t *tiler) mostCells(copies int) int {
	const bytesPerAxis, bytesPerCell = 24, 600
	dim := len(t.bounds)
	return min(int(memoryBudget()/float64(copies)/float64(t.coefficients*bytesPerWeight+dim*bytesPerAxis+bytesPerCell)), 1<<27/dim)
}

func (t *tiler) tooLarge(copies int) error {
	most := t.mostCells(copies)
	size, advice := fmt.Sprintf("K = %d", t.K), fmt.Sprintf("a K with up to %d cells would fit", most)
	if t.K == 0 {
		size = fmt.Sprintf("N = %d, L = %d", t.N, t.L)
		advice, _ = smallerSize(t.N, t.L, func(n, l int) bool { return whole.Mul(n, n, l, l) <= most })
	}
	return refusal.Errorf("%s is too large for memory, at %d coefficients a cell in %d copies; %s", size, t.coefficients, copies, advice)
}

// at returns the tiling with k cells a side, or ErrTooMany past the budget. It tries a
// few draws of the fewest copies, and then the usual ones, which always work.
func (t *tiler) at(ctx context.Context, k, budget int) (*tiling, error) {
	const draws = 4
	usual := t.Smoothing.copies(len(t.bounds))
	for draw := 0; ; draw++ {
		copies := t.copies
		if draw == draws {
			copies = usual
		}
		grid, err := t.grid(k, copies, draw)
		if err != nil {
			return nil, err
		}
		tiles := &tiling{grid: grid, covers: make([]*cover.Cover, len(grid.Offsets))}
		err = parallel.Chunks(ctx, "", len(tiles.covers), 1, func(j, _ int) (err error) {
			tiles.covers[j], err = t.cover(ctx, &grid, j, min(budget, t.mostCells(copies)))
			return err
		})
		if errors.Is(err, cover.ErrTooMany) && budget > t.mostCells(copies) {
			return nil, t.tooLarge(copies)
		} else if err != nil {
			return nil, err
		}
		tiles.isolates = !slices.ContainsFunc(tiles.covers, func(c *cover.Cover) bool { return c.Len() != t.points })
		if copies == usual || k == 1 {
			return tiles, nil
		}
		if open, err := grid.alwaysOpen(ctx, t.set, tiles.cells()); open || err != nil {
			return tiles, err
		}
	}
}

// grid returns the grid with k cells a side and the given number of copies.
func (t *tiler) grid(k, copies, draw int) (Grid, error) {
	g, dim := fittedGrid(t.bounds, k, t.Smoothing), len(t.bounds)
	drawn := copies < t.Smoothing.copies(dim) && k > 1
	preferred := usualRamp
	if drawn || t.Smoothing == NoSmoothing {
		preferred = narrowRamp
	}
	ramp, err := chooseRamp(t.Ramp, preferred, t.Smoothing.widestRamp(dim), narrowestRamp(g.reach(), network.Float64Bits))
	if err != nil {
		return g, err
	}
	if drawn {
		g.Ramp = math.Ldexp(1, ramp)
		g.drawOffsets(copies, rand.New(rand.NewPCG(t.Seed, uint64(draw))))
	} else {
		g.setRamp(ramp)
	}
	return g, nil
}

func (t *tiler) cover(ctx context.Context, g *Grid, j, limit int) (*cover.Cover, error) {
	shifted := cover.Grid{K: g.K, Scale: g.Scale, Shift: floats.AddTo(make([]float64, len(g.Shift)), g.Shift, g.Offsets[j])}
	if g.Smoothing != Gate && t.points == 0 {
		shifted.Margin = g.Ramp / 4 // no gate shuts a copy when a point is rounded across a wall
	}
	return cover.Cells(ctx, t.set, shifted, limit)
}

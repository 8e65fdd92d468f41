package continuous

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/extend"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// levelsOnSet is levelsOnBox for any set, by Shen, Yang and Zhang's Theorem 2.5.
func levelsOnSet(ctx context.Context, g *guarantee.Record, p problem.Problem, o method.Options, plan layout, ramp int) (*method.Levels, error) {
	g.Grid = partition.FittedGrid(p.Set.Bounds(), plan.k, o.Smoothing)
	if o.Smoothing == guarantee.NoSmoothing && o.Ramp == 0 {
		ramp = rampForLp(g, cmp.Or(o.P, 2), plan.dim*plan.k, plan)
	}
	// The covers add the offsets to the shifts, which must be exact.
	ramp, err := partition.ChooseRamp(o.Ramp, ramp, partition.WidestRamp(o.Smoothing, plan.dim), partition.NarrowestRamp(g.Grid.Reach(), network.Float64Bits))
	if err != nil {
		return nil, err
	}
	setRampAlong(&g.Grid, plan.axes, ramp)
	tiles, err := coverCopies(ctx, p.Set, g.Grid, o, plan)
	if err != nil {
		return nil, err
	}
	samples, err := sampleCovers(ctx, p, tiles, plan)
	if err != nil {
		return nil, err
	}
	if err := extend.Lipschitz(ctx, samples, plan.dim, plan.k); errors.Is(err, extend.ErrEmpty) {
		return nil, refusal.Errorf("no point of %s was found in any cell", p.Set)
	} else if err != nil {
		return nil, err
	}
	table := roundToLevels(samples, plan)
	method.Note(g, "The target was evaluated on the set alone, which meets %d of the cells. The others hold an extension that is no steeper.", tiles.Covers[0].Len())
	return table, proveLevelsOnSet(ctx, g, p, tiles, table, plan)
}

// coverCopies finds the cells in which each copy may place a point of the set.
func coverCopies(ctx context.Context, set domain.Set, grid guarantee.Grid, o method.Options, plan layout) (*piecewise.Tiling, error) {
	t := piecewise.NewTiler(set, o, 1)
	most := max(1, t.Capacity(len(grid.Offsets)))
	tiles, err := t.On(ctx, grid, most)
	if !errors.Is(err, cover.ErrTooMany) {
		return tiles, err
	}
	advice := fmt.Sprintf("K = %d would fit", whole.Root(most, plan.dim))
	if o.K == 0 {
		advice, _ = method.SmallerSize(o.N, o.L, func(n, l int) bool { return theoremLayout(plan.dim, n, l, plan.wordLimit).cells <= most })
	}
	return nil, refusal.Errorf("the set meets more than %d cells, which is too many for memory; %s", most, advice)
}

// cellNumber counts the cells with the last axis running fastest.
func (p layout) cellNumber(position []int32) (number int) {
	for _, axis := range p.axes {
		number = number*p.k + int(position[axis])
	}
	return number
}

// sampleCovers returns the target at a point of the set in each cell, or NaN where none
// is known. The point is the centre, where the set can tell that it holds that.
func sampleCovers(ctx context.Context, p problem.Problem, tiles *piecewise.Tiling, plan layout) ([]float64, error) {
	samples := slices.Repeat([]float64{math.NaN()}, plan.cells)
	solid, isSolid := p.Set.(domain.Solid)
	for _, c := range tiles.Covers {
		err := parallel.Chunks(ctx, "sampling the target", c.Len(), cellsPerChunk, func(first, end int) error {
			centre := p.Set.Bounds().Centre()
			var points []float64
			var wanted []*float64
			for i := first; i < end; i++ {
				sample, x := &samples[plan.cellNumber(c.Cell(i))], c.Point(i)
				if !math.IsNaN(*sample) {
					continue
				}
				for _, axis := range plan.axes {
					centre[axis] = tiles.Grid.Coordinate(axis, float64(c.Cell(i)[axis])+0.5)
				}
				if isSolid && solid.Contains(centre) {
					x = centre
				}
				if x != nil {
					points, wanted = append(points, x...), append(wanted, sample)
				}
			}
			values, err := method.ValuesAt(ctx, p, points)
			for i, v := range values {
				*wanted[i] = v
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// proveLevelsOnSet bounds the levels as polynomials of degree 0, on the part of the set in each cell.
func proveLevelsOnSet(ctx context.Context, g *guarantee.Record, p problem.Problem, tiles *piecewise.Tiling, table *method.Levels, plan layout) error {
	constants := piecewise.NewTable(tiles, poly.NewBasis(p.Set.Dim(), 0))
	constants.Values = interval.Point(table.Low).Hull(table.Value(table.Top))
	for j, c := range tiles.Covers {
		for i := range c.Len() {
			value := table.Value(table.Of[plan.cellNumber(c.Cell(i))])
			constants.Of[j][i], constants.Budget = value.Lo, max(constants.Budget, value.Width())
		}
	}
	return piecewise.Prove(ctx, g, p, constants)
}

// estimateModulusOnSet is estimateModulus for pairs of a set's own points. Those that are
// near in a sample are near in space, so it pairs points at all distances in index.
func estimateModulusOnSet(ctx context.Context, p problem.Problem, radius float64) (float64, error) {
	const pairs, octaves = 1 << 14, 40
	points, box := p.Set.Sample(1<<octaves, 1), solidBounds(p.Set.Bounds())
	random := rand.New(rand.NewPCG(1, 1))
	var ends []float64
	for range pairs {
		i := random.Int64N(points.Len())
		j := min(points.Len()-1, i+int64(math.Pow(float64(points.Len()), random.Float64())))
		x, y, squared := domain.PointAt(points, i), domain.PointAt(points, j), 0.0
		for axis, side := range box {
			apart := (x[axis] - y[axis]) / (side.Hi - side.Lo)
			squared += float64(apart * apart)
		}
		if squared <= radius*radius {
			ends = append(append(ends, x...), y...)
		}
	}
	return largestDifference(ctx, p, ends)
}

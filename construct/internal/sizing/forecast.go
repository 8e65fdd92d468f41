package sizing

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// A Forecaster predicts the errors and sizes of a problem's networks from a few hundred
// points, at a cost that does not grow with the networks. Nothing that it says is
// proved. It and its series serve one goroutine, and one context: once that ends,
// forecasts are cut short and mean nothing.
type Forecaster struct {
	Context   context.Context
	Problem   problem.Problem
	Bounds    domain.Box
	Probes    piecewise.Sample
	Magnitude float64 // the target's largest magnitude at the probes
	Spread    float64 // and its range
	// Rounding is how far float64 usually leaves its value uncertain. Constants get this close.
	Rounding  float64
	dimension float64 // that the cells grow with, at most
	// counts[j] cells meet the set when there are 2^j a side.
	counts []float64
	// Isolating is a K that gives each point of a finite set a cell to itself, or 0.
	Isolating int
}

// NewForecaster looks at a problem.
func NewForecaster(ctx context.Context, p problem.Problem) (*Forecaster, error) {
	if err := p.CheckFinite(ctx); err != nil {
		return nil, err
	}
	const evenly = 256
	rough := subsample.Of(p.Set, evenly, 1)
	target, isFormula := p.Target.(*formula.Formula)
	if isFormula {
		rough = append(roughPoints(target, p.Set), rough...)
	}
	if region, ok := p.Set.(domain.Constrained); ok {
		for i := range int64(evenly / 2) {
			rough = append(rough, domain.PointAt(region.Boundary(evenly/2, 1), i))
		}
	}
	probes, err := piecewise.NewSample(ctx, p, rough)
	if err != nil {
		return nil, err
	}
	f := &Forecaster{Context: ctx, Problem: p, Bounds: p.Set.Bounds(), Probes: probes}
	least, most := slices.Min(f.Probes.Values), slices.Max(f.Probes.Values)
	f.Magnitude, f.Spread = max(-least, most), most-least
	f.Rounding = 0x1p-51 * f.Magnitude
	if isFormula {
		f.Rounding = max(f.Rounding, usualWidth(target, rough)/2)
	}
	f.dimension = method.DimensionOf(p.Set)
	if domain.Gaps(p.Set) != nil { // which are covered as solid boxes
		f.dimension = float64(p.Set.Dim())
	}
	return f, f.count(ctx)
}

// usualWidth returns the median width of the target's enclosures at some points, or 0 if that is infinite.
func usualWidth(target *formula.Formula, points [][]float64) float64 {
	widths := make([]float64, len(points))
	for i, x := range points {
		widths[i] = target.Enclose(domain.PointBox(x)).Width()
	}
	slices.Sort(widths)
	if median := widths[len(widths)/2]; !math.IsInf(median, 1) {
		return median
	}
	return 0
}

// roughPoints closes in on the places where the target's derivatives are largest, and
// returns points at all distances from them. A sample would miss a cusp or a narrow peak.
func roughPoints(target *formula.Formula, set domain.Set) (points [][]float64) {
	const beam, octaves, mostRounds = 6, 32, 96
	order := 4
	for order > 1 && method.CoefficientCount(set.Dim(), order) > 128 {
		order--
	}
	taylor, err := target.Taylor(set.Dim(), order)
	if err != nil {
		return nil
	}
	type rough struct {
		domain.Piece
		unbounded int
		size      float64
	}
	pieces := set.Pieces()
	for round := 0; round < min(octaves*set.Dim(), mostRounds) && len(pieces) > 0; round++ {
		ranked := make([]rough, len(pieces))
		for i, piece := range pieces {
			ranked[i].Piece = piece
			for _, c := range taylor.Enclose(nil, piece.Box())[1:] {
				if c.IsFinite() {
					ranked[i].size += c.Mag()
				} else {
					ranked[i].unbounded++
				}
			}
		}
		slices.SortStableFunc(ranked, func(a, b rough) int { return cmp.Or(b.unbounded-a.unbounded, cmp.Compare(b.size, a.size)) })
		pieces = nil
		for i, r := range ranked[:min(beam, len(ranked))] {
			if i < 2 {
				points = append(points, r.Point())
			}
			pieces = append(pieces, r.Split()...)
		}
	}
	return points
}

// count covers the set at the coarse scales, and a finite set at all.
func (f *Forecaster) count(ctx context.Context) error {
	const enough = 1 << 10
	f.counts = []float64{1}
	if domain.IsBox(f.Problem.Set) {
		return nil
	}
	limit, points := 16*enough, 0
	if cloud, ok := f.Problem.Set.(domain.Finite); ok {
		points = cloud.Distinct()
		limit = points
	}
	for k := 2; k <= partition.FinestFittedGrid(f.Bounds) && (points > 0 || f.counts[len(f.counts)-1] < enough); k *= 2 {
		grid := partition.FittedGrid(f.Bounds, k, guarantee.Gate)
		cells, err := cover.Cells(ctx, f.Problem.Set, cover.Grid{K: k, Scale: grid.Scale, Shift: grid.Shift}, limit)
		if errors.Is(err, cover.ErrTooMany) {
			break
		} else if err != nil {
			return err
		}
		f.counts = append(f.counts, float64(cells.Len()))
		if cells.Len() == points {
			f.Isolating = min(2*k, partition.FinestFittedGrid(f.Bounds))
			break
		}
	}
	return nil
}

// CellCount returns about how many cells the set meets, with k a side.
func (f *Forecaster) CellCount(k int) float64 {
	octave, last := math.Log2(float64(k)), len(f.counts)-1
	if j := int(octave); j < last {
		return f.counts[j] * math.Pow(f.counts[j+1]/f.counts[j], octave-float64(j))
	}
	growth := f.dimension
	if last >= 3 {
		growth = min(growth, math.Log2(f.counts[last]/f.counts[last-1]))
	}
	return f.counts[last] * math.Exp2(growth*(octave-float64(last)))
}

// Floor returns about the least error that can be proved of polynomials in float64.
func (f *Forecaster) Floor() float64 {
	return max(piecewise.FloorOf(f.Magnitude, f.Spread), f.Rounding)
}

// An Estimate is what the probes show of the Taylor polynomials on one grid.
type Estimate struct {
	Error float64
	Sizes []float64 // the coefficients' largest magnitudes, in units of cells
}

// Estimate compares the target with its polynomials, at each probe and at the nearest
// corner of its cell. It stops as soon as the error is above giveUp.
func (f *Forecaster) Estimate(target *piecewise.Expander, k int, giveUp float64) Estimate {
	grid, dim := partition.FittedGrid(f.Bounds, k, guarantee.Gate), len(f.Bounds)
	widths, centre, last := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	corner, t := make([]float64, dim), make([]float64, dim)
	for i, scale := range grid.Scale {
		widths[i], last[i] = 1/scale, math.NaN()
	}
	perCell := target.Basis.Powers(widths)
	seen := Estimate{Sizes: make([]float64, len(perCell))}
	var c, origin []float64
	try := func(x []float64, value float64) {
		for i := range t {
			t[i] = (x[i] - origin[i]) * grid.Scale[i]
		}
		if e := math.Abs(target.Basis.At(c, t) - value); e > seen.Error {
			seen.Error = e
		}
	}
	solid, isSolid := f.Problem.Set.(domain.Solid)
	for n, x := range f.Probes.Points {
		for i, side := range f.Bounds {
			y := math.FMA(grid.Scale[i], x[i], grid.Shift[i])
			middle := max(0, min(math.Floor(y), float64(k-1))) + 0.5
			centre[i], corner[i] = method.Clamp(grid.Coordinate(i, middle), side), method.Clamp(grid.Coordinate(i, middle+math.Copysign(0.49, y-middle)), side)
		}
		if !slices.Equal(centre, last) {
			copy(last, centre)
			c, origin = f.expand(target, c, perCell, piecewise.ExpansionPoint(f.Problem.Set, centre, grid.Scale), x)
			for i := range c {
				seen.Sizes[i] = max(seen.Sizes[i], math.Abs(c[i]))
			}
		}
		try(x, f.Probes.Values[n])
		if isSolid && solid.Contains(corner) {
			try(corner, f.Problem.Target.At(corner))
		}
		if seen.Error > giveUp || f.Context.Err() != nil {
			break
		}
	}
	return seen
}

// expand follows the filling of a table, and returns a cell's coefficients and their origin. A
// solid set's own point in a cell is its centre, and for another the probe stands in.
func (f *Forecaster) expand(target *piecewise.Expander, c, perCell, centre, probe []float64) (_, origin []float64) {
	const wild = 1 << 10
	if _, isSolid := f.Problem.Set.(domain.Solid); isSolid {
		probe = centre
	}
	for _, origin = range [][]float64{centre, probe} {
		c = target.At(c[:0], origin)
		floats.Mul(c, perCell)
		if floats.Norm(c, 1) <= wild*f.Magnitude*math.Exp2(float64(target.Basis.Degree)) {
			return c, origin
		}
	}
	clear(c)
	c[0] = f.Problem.Target.At(origin)
	return c, origin
}

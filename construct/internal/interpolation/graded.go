package interpolation

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// graded is the interpolants on an interval whose pieces are each as long as the tolerance of size k allows.
type graded struct {
	*sizing.Forecaster
	// nodes and noise were measured at k = 1, 2, 4, …
	nodes, noise []float64
}

// newGraded measures the small sizes, down to the error that is wanted if there is one.
func newGraded(ctx context.Context, f *sizing.Forecaster, wanted float64) (*graded, error) {
	const enough = 256 // nodes
	g := &graded{Forecaster: f}
	for k := 1; ; k *= 2 {
		line, _, err := g.fit(ctx, k)
		if err != nil {
			return nil, err
		}
		g.nodes, g.noise = append(g.nodes, float64(len(line.x))), append(g.noise, line.noise())
		if k > 1 && (len(line.x) > enough || classical.Tolerance(f, k) <= max(wanted/4, f.Floor(), line.noise())) {
			return g, nil
		}
	}
}

// at takes a series to follow a power of the tolerance between its measurements, and beyond them.
func (g *graded) at(series []float64, k int) float64 {
	j := min(whole.Log(k, 2), len(series)-2)
	before, after := classical.Tolerance(g.Forecaster, 1<<j), classical.Tolerance(g.Forecaster, 2<<j)
	if !(after < before && series[j] < series[j+1]) {
		return series[j+1]
	}
	return series[j] * math.Pow(series[j+1]/series[j], math.Log(before/classical.Tolerance(g.Forecaster, k))/math.Log(before/after))
}

func (g *graded) Weights(k int) float64 { return 2 * g.at(g.nodes, k) }

func (g *graded) Error(k int, _ float64) float64 {
	const proofGap = 1.03
	return proofGap*classical.Tolerance(g.Forecaster, k) + g.at(g.noise, k)
}

func (g *graded) Finest(weights float64) int {
	const tableCost = 4 // a node takes dozens of values
	return max(1, whole.Largest(classical.SizeFor(g.Forecaster, g.Floor()), func(k int) bool {
		return tableCost*g.Weights(k) <= classical.Affordable(weights) && 4*g.at(g.noise, k) <= classical.Tolerance(g.Forecaster, k)
	}))
}

func (g *graded) Make(ctx context.Context, k int) (*classical.Approximant, error) {
	line, sampled, err := g.fit(ctx, k)
	if err != nil {
		return nil, err
	}
	return line.approximant(sampled)
}

// fit returns the nodes, and how many values they were chosen from.
func (g *graded) fit(ctx context.Context, k int) (_ polyline, sampled int, err error) {
	const finer = 8 // the table's pieces end up about 16 times closer yet
	tolerance := classical.Tolerance(g.Forecaster, k)
	table, err := g.tabulate(ctx, max(tolerance/finer, 4*g.Rounding))
	if err != nil {
		return polyline{}, 0, err
	}
	return table.thinned(tolerance), len(table.x), nil
}

// tabulate starts from the probes, which close in on cusps and peaks. It quarters each piece,
// and goes on where a new value is further than the tolerance from the piece's chord.
func (g *graded) tabulate(ctx context.Context, tolerance float64) (table polyline, err error) {
	const mostValues = 1 << 24
	side := g.Bounds[0]
	table.x = slices.Compact(slices.Sorted(slices.Values(append(slices.Concat(g.Probes.Points...), side.Lo, side.Hi))))
	if table.y, err = method.ValuesAt(ctx, g.Problem, table.x); err != nil {
		return table, err
	}
	for open := slices.Repeat([]bool{true}, len(table.x)-1); slices.Contains(open, true); {
		var inner []float64
		for i := range open {
			length := table.x[i+1] - table.x[i]
			open[i] = open[i] && length > 0x1p-48*side.Mag()
			if open[i] {
				inner = append(inner, table.x[i]+float64(length/4), table.x[i]+float64(length/2), table.x[i+1]-float64(length/4))
			}
		}
		if len(table.x)+len(inner) > mostValues {
			return table, refusal.Errorf("graded interpolation needs over %d values of this target to find its nodes, as it does at a jump or for a very small error", mostValues)
		}
		values, err := method.ValuesAt(ctx, g.Problem, inner)
		if err != nil {
			return table, err
		}
		table, open = table.quartered(open, polyline{inner, values}, tolerance)
	}
	return table, nil
}

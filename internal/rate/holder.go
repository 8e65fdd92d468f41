package rate

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// Exponent returns the target's Hölder exponent near the set, or limit if the target
// is at least that smooth.
//
// It is estimated from how fast the largest finite difference shrinks with its step.
// It is known if it is limit and interval arithmetic bounds the derivatives too. The
// estimate comes first, because a long sum such as Weierstrass's has bounded
// derivatives and yet is rough at every scale that a network reaches.
func Exponent(ctx context.Context, p problem.Problem, limit float64) (Quantity, error) {
	if err := p.Validate(); err != nil {
		return Quantity{}, err
	}
	order := int(math.Ceil(limit))
	points, err := differences(ctx, p, order)
	if err != nil {
		return Quantity{}, err
	}
	const enoughScales = 8
	bounded, estimate := hasBoundedDerivatives(p, order), limit
	if fit := Fit(points[len(points)/2:]); fit.Fitted != nil && (!bounded || len(points) >= enoughScales) {
		estimate = min(limit, simplest(*fit.Fitted))
	}
	if bounded && estimate > limit-0.25 {
		return Quantity{limit, Known}, nil
	}
	return Quantity{max(estimate, 0), Estimated}, nil
}

func hasBoundedDerivatives(p problem.Problem, order int) bool {
	f, ok := p.Target.(*formula.Formula)
	if !ok {
		return false
	}
	taylor, err := f.Taylor(p.Set.Dim(), order)
	return err == nil && !slices.ContainsFunc(taylor.Enclose(nil, p.Set.Bounds()), func(c formula.Interval) bool { return !c.IsFinite() })
}

// simplest returns a simple fraction that is within the estimate's noise, or else two decimals.
func simplest(v float64) float64 {
	for denominator := 1.0; denominator <= 4; denominator++ {
		if near := math.Round(v*denominator) / denominator; math.Abs(near-v) < 0.015 {
			return near
		}
	}
	return math.Round(100*v) / 100
}

// TypicalExponent estimates the Hölder exponent, up to 2, at the median point of a set on a line. Nodes that
// are graded towards a few cusps gain this rate, and for a target that is rough everywhere they gain nothing.
func TypicalExponent(ctx context.Context, p problem.Problem) (Quantity, error) {
	const order, samples = 2, 256
	side, sample := p.Set.Bounds()[0], subsample.Of(p.Set, samples, 0)
	var points []Point
	for level := 8; level <= 18; level++ {
		step := math.Ldexp(side.Hi-side.Lo, -level)
		var x, sizes []float64
		for _, point := range sample {
			middle := min(max(point[0], side.Lo+step), side.Hi-step)
			x = append(x, middle-step, middle, middle+step)
		}
		values := make([]float64, len(x))
		if err := formula.Values(ctx, p.Target, x, values); err != nil {
			return Quantity{}, err
		}
		for f := range slices.Chunk(values, 3) {
			if size := math.Abs(f[0] - 2*f[1] + f[2]); size > 0x1p-44*math.Abs(f[1]) { // or it is rounding, on a straight stretch
				sizes = append(sizes, size)
			}
		}
		slices.Sort(sizes)
		if len(sizes) > samples/4 {
			points = append(points, Point{X: step, Y: sizes[len(sizes)/2]})
		}
	}
	estimate := Quantity{order, Estimated}
	if fit := Fit(points); fit.Fitted != nil {
		estimate.Value = min(max(simplest(*fit.Fitted), 0), order)
	}
	return estimate, nil
}

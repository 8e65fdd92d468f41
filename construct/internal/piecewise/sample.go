package piecewise

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
)

// A Sample is the target at some points of the set.
type Sample struct {
	Points [][]float64
	Values []float64
}

// NewSample evaluates the target at some points, and in the set's [domain.Gaps] where it is
// defined. No point of the set falls there, and the polynomials must be right there all the same.
func NewSample(ctx context.Context, p problem.Problem, points [][]float64) (s Sample, err error) {
	const steps = 16
	s.Points = slices.Clone(points)
	if s.Values, err = method.ValuesAt(ctx, p, slices.Concat(points...)); err != nil {
		return s, err
	}
	var inGaps [][]float64
	for _, gap := range domain.Gaps(p.Set) {
		for step := range steps + 1 {
			x := make([]float64, len(gap))
			for i, side := range gap {
				x[i] = method.Clamp(math.FMA(side.Width(), float64(step)/steps, side.Lo), side)
			}
			inGaps = append(inGaps, x)
		}
	}
	values := make([]float64, len(inGaps))
	err = formula.Values(ctx, p.Target, slices.Concat(inGaps...), values)
	for i, v := range values {
		if math.Abs(v) <= method.LargestValue {
			s.Points, s.Values = append(s.Points, inGaps[i]), append(s.Values, v)
		}
	}
	return s, err
}

package method

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// CoefficientCount returns the number of monomials up to a degree.
func CoefficientCount(dim, degree int) float64 {
	return math.Round(combin.GeneralizedBinomial(float64(dim+degree), float64(degree)))
}

// DimensionOf returns the dimension of a set, or an upper bound on it.
func DimensionOf(set domain.Set) float64 {
	dimension, _ := domain.KnownDimension(set)
	return dimension
}

// ValueAt returns the target at x, or refuses a value that no network can match.
func ValueAt(p problem.Problem, x []float64) (float64, error) {
	switch v := p.Target.At(x); {
	case math.Abs(v) <= LargestValue:
		return v, nil
	case math.IsNaN(v) || math.IsInf(v, 0):
		return 0, p.NotFinite(x)
	default:
		return 0, tooLarge(v, x)
	}
}

// ValuesAt is ValueAt for many points, row after row. A target that need not be a formula is asked this way.
func ValuesAt(ctx context.Context, p problem.Problem, x []float64) ([]float64, error) {
	values, err := p.Values(ctx, x)
	if i := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) > LargestValue }); i >= 0 {
		return nil, tooLarge(values[i], x[i*p.Set.Dim():][:p.Set.Dim()])
	}
	return values, err
}

func tooLarge(v float64, x []float64) error {
	return refusal.Errorf("the target is %g at %v, and must stay within ±%.3g; divide it by a constant", v, x, LargestValue)
}

// Clamp returns the point of an interval that is nearest to v.
func Clamp(v float64, to formula.Interval) float64 { return max(to.Lo, min(v, to.Hi)) }

// Nearest returns the float64 nearest to r, and a bound on their difference.
func Nearest(r *big.Rat) (f, off float64) {
	f, exact := r.Float64()
	if exact {
		return f, 0
	}
	return f, max(0x1p-53*math.Abs(f), 0x1p-1022)
}

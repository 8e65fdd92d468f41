package construct

import (
	"math"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// valueAt returns the target at x, or refuses a value that no network can match.
func valueAt(p problem.Problem, x []float64) (float64, error) {
	switch v := p.Target.At(x); {
	case math.Abs(v) <= largestValue:
		return v, nil
	case math.IsNaN(v) || math.IsInf(v, 0):
		return 0, p.NotFinite(x)
	default:
		return 0, refusal.Errorf("the target is %g at %v, and must stay within ±%.3g; divide it by a constant", v, x, largestValue)
	}
}

func clamp(v float64, to formula.Interval) float64 { return max(to.Lo, min(v, to.Hi)) }

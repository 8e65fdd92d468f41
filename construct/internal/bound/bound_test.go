package bound_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/internal/bound"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

// A stretch of the line has the error 1 − |x − peak|, and a bound that is too high by
// looseness times its length.
type stretch struct{ lo, hi, peak, looseness float64 }

func (s stretch) Upper() float64 {
	return 1 - max(s.lo-s.peak, s.peak-s.hi, 0) + s.looseness*(s.hi-s.lo)
}

func (s stretch) Probe() (bound.Witness, error) {
	x := (s.lo + s.hi) / 2
	return bound.Witness{Point: []float64{x}, Error: 1 - math.Abs(x-s.peak), Cell: int(1000 * x)}, nil
}

func (s stretch) Split() ([]bound.Region, bool) {
	left, right := s, s
	left.hi = (s.lo + s.hi) / 2
	right.lo = left.hi
	return []bound.Region{left, right}, s.hi-s.lo > 1e-9
}

func TestTheBoundHoldsWheneverTheSearchStops(t *testing.T) {
	rapid.Check(t, func(draws *rapid.T) {
		const cells = 1000
		peak, looseness := rapid.Float64Range(0, 1).Draw(draws, "peak"), rapid.Float64Range(0, 100).Draw(draws, "looseness")
		search := bound.Search{Gap: 0.01, Splits: rapid.SampledFrom([]int{0, 1, 200, 10_000}).Draw(draws, "splits")}
		for i := range cells {
			search.Add(stretch{float64(i) / cells, float64(i+1) / cells, peak, looseness})
		}
		result, err := search.Run(t.Context())
		nettest.Must(draws, err)
		if !(result.Upper >= 1) || len(result.Witnesses) > 64 || search.Splits == 10_000 && !(result.Upper <= 1.01*result.Witnesses[0].Error) {
			draws.Fatalf("got %+v", result)
		}
	})
}

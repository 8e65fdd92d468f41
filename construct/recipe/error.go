package recipe

import (
	"context"
	"math"
	"sort"
	"strconv"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

const (
	// errorEffort is the most weights, or their like in time and memory, in a network sized by its error.
	errorEffort = 1 << 23
	// tooGood is the share of the error asked for below which a network is wasteful.
	tooGood = 0.1
)

// An approach closes in on the coarsest grid of one family that reaches an error.
type approach struct {
	*family
	// The grid with tooCoarse cells a side fails, and none above finest is worth a try.
	tooCoarse, finest int
	// ratio is the last proved error over its forecast.
	ratio  float64
	misses int
}

// withinError builds the network that is forecast to be smallest, and corrects that
// family's forecasts by what it proves, until none promises to be much smaller.
func withinError(ctx context.Context, families []*family, wanted float64) (best *candidate, err error) {
	const mostBuilds, worthwhile = 24, 0.85
	approaches := make([]*approach, len(families))
	for i, f := range families {
		approaches[i] = &approach{family: f, finest: f.Finest(errorEffort), ratio: 1}
	}
	var failure error
	for range mostBuilds {
		toBeat := math.Inf(1)
		if best != nil && (best.bound() >= tooGood*wanted || best.k == 1) {
			toBeat = worthwhile * best.family.Weights(best.k)
		} else if best != nil {
			toBeat = 2 * best.family.Weights(best.k) // another family's strides may suit better
		}
		a, k := mostPromising(ctx, approaches, wanted, toBeat)
		if a == nil {
			break
		}
		c, err := a.build(ctx, k, construct.Shape{})
		if refusal.Is(err) {
			a.finest, failure = 0, err
			continue
		} else if err != nil {
			return nil, err
		}
		a.learn(c, wanted)
		if c.bound() <= wanted && (best == nil || c.suitsBetter(best, wanted)) {
			best = c
		}
	}
	if best != nil || ctx.Err() != nil {
		return best, ctx.Err()
	}
	return nil, unreachable(approaches, wanted, failure)
}

func (c *candidate) suitsBetter(other *candidate, wanted float64) bool {
	wasteful := func(c *candidate) bool { return c.bound() < tooGood*wanted && c.k > 1 }
	if wasteful(c) != wasteful(other) && c.k > 1 {
		return wasteful(other)
	}
	return c.Network.Size().Nonzeros < other.Network.Size().Nonzeros
}

// mostPromising returns the approach whose next try has the fewest weights, if those are below toBeat.
func mostPromising(ctx context.Context, approaches []*approach, wanted, toBeat float64) (best *approach, bestK int) {
	for _, a := range approaches {
		if k := a.next(wanted, toBeat); k > 0 && ctx.Err() == nil {
			best, bestK, toBeat = a, k, a.Weights(k)
		}
	}
	return best, bestK
}

// next returns about the least K that should reach the error with fewer than so many weights, or 0.
func (a *approach) next(wanted, weights float64) int {
	// Each miss lengthens the least stride, in case the forecasts stay too hopeful.
	first := a.tooCoarse + 1 + a.tooCoarse*(1<<a.misses)/64
	last := sort.Search(a.finest, func(k int) bool { return a.Weights(k+1) >= weights })
	reaches := func(k int) bool { return a.Error(k, wanted/a.ratio) <= wanted/a.ratio }
	for from := first; from <= last; from *= 2 {
		if to := min(2*from-1, last); reaches(from) {
			return from
		} else if reaches(to) {
			stride := 1 + from/64
			return min(to, from+stride*sort.Search((to-from)/stride+1, func(i int) bool { return reaches(from + i*stride) }))
		}
	}
	return 0
}

func (a *approach) learn(c *candidate, wanted float64) {
	const margin = 1.02
	if forecast := a.Error(c.k, math.Inf(1)); forecast > 0 && c.bound() > 0 {
		a.ratio = margin * c.bound() / forecast
	}
	if c.bound() <= wanted {
		a.finest = c.k - 1
	} else {
		a.tooCoarse, a.misses = c.k, a.misses+1
	}
}

// unreachable words the refusal, with an error that leaves the forecasts room to be wrong.
func unreachable(approaches []*approach, wanted float64, failure error) error {
	const room = 2
	least := math.Inf(1)
	for _, a := range approaches {
		if a.finest > 0 {
			least = min(least, a.ratio*a.Error(a.finest, least/a.ratio))
		}
	}
	switch {
	case failure != nil:
		return failure
	case math.IsInf(least, 1):
		return refusal.Errorf("no network of this kind fits in memory; lower the smoothness, or use fewer variables")
	}
	advice := ""
	if len(approaches) == 1 {
		advice = ", and another method or smoothness may reach more"
	}
	return refusal.Errorf("an error of %g is beyond float64, or beyond the memory that a search may use; --error %s would work%s",
		wanted, roundedUp(room*max(least, wanted)), advice)
}

// roundedUp prints one digit.
func roundedUp(v float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	return strconv.FormatFloat(math.Ceil(v/unit)*unit, 'g', 1, 64)
}

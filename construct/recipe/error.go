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
	ratio      float64
	calibrated bool
	misses     int
}

// withinError builds the network that is forecast to be smallest, and corrects that
// family's forecasts by what it proves, until none promises to be much smaller.
// It starts from a rival that reaches the error, or nil.
func withinError(ctx context.Context, families []*family, wanted float64, rival *candidate) (*candidate, error) {
	const mostBuilds = 24
	best := rival
	approaches := make([]*approach, len(families))
	for i, f := range families {
		approaches[i] = &approach{family: f, finest: f.Finest(errorEffort), ratio: 1}
	}
	var failure error
	for range mostBuilds {
		a, k := mostPromising(ctx, approaches, wanted, best.toBeat(wanted))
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
	if failure != nil {
		return nil, failure
	}
	return nil, unreachable(ctx, approaches, wanted)
}

// wasteful reports whether a network is far more accurate than wanted, and not the smallest of its family.
func (c *candidate) wasteful(wanted float64) bool { return c.bound() < tooGood*wanted && c.k > 1 }

// toBeat returns the forecast weights below which another network is worth building.
func (c *candidate) toBeat(wanted float64) float64 {
	const worthwhile, forBetterStrides = 0.85, 2
	switch {
	case c == nil:
		return math.Inf(1)
	case c.family.method == Composed:
		return worthwhile * float64(c.Network.Size().Nonzeros)
	case c.wasteful(wanted):
		return forBetterStrides * c.family.Weights(c.k)
	}
	return worthwhile * c.family.Weights(c.k)
}

func (c *candidate) suitsBetter(other *candidate, wanted float64) bool {
	if c.wasteful(wanted) != other.wasteful(wanted) && c.k > 1 {
		return other.wasteful(wanted)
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
	first := max(a.tooCoarse+1, min(a.tooCoarse+1+a.tooCoarse*(1<<a.misses)/64, a.finest))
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

func (a *approach) calibrate(c *candidate) {
	// One grid's forecast may be far too low by luck, and must not rule out the family.
	const margin, mostSurprise = 1.02, 8
	a.calibrated = true
	if forecast := a.Error(c.k, math.Inf(1)); forecast > 0 && c.bound() > 0 {
		a.ratio = min(margin*c.bound()/forecast, mostSurprise*max(a.ratio, 1))
	}
}

func (a *approach) learn(c *candidate, wanted float64) {
	if a.calibrate(c); c.bound() <= wanted {
		a.finest = c.k - 1
	} else {
		a.tooCoarse, a.misses = c.k, a.misses+1
	}
}

// reach forecasts the error of the finest grids, or something above giveUp. It takes the
// worst of several, since one may be lucky and have a wall on a cusp.
func (a *approach) reach(giveUp float64) (worst float64) {
	const grids = 8
	for k := a.finest; k > a.finest-grids && k >= a.finest-a.finest/64 && worst < giveUp; k-- {
		worst = max(worst, a.ratio*a.Error(k, giveUp/a.ratio))
	}
	return worst
}

// furthest returns the approach that should reach the least error, and that error. It checks
// the forecast against a small network.
func furthest(ctx context.Context, approaches []*approach) (best *approach, least float64, err error) {
	const small = 1 << 15
	for {
		best, least = nil, math.Inf(1)
		for _, a := range approaches {
			if a.finest == 0 {
				continue
			}
			if reach := a.reach(least); reach < least {
				best, least = a, reach
			}
		}
		if best == nil || best.calibrated {
			return best, least, nil
		}
		c, err := best.build(ctx, max(1, best.Finest(small)), construct.Shape{})
		if err != nil {
			return nil, 0, err
		}
		// A small network that beats its forecast promises nothing for a large one.
		best.calibrate(c)
		best.ratio = max(best.ratio, 1)
	}
}

// unreachable words the refusal, with an error that leaves the forecasts room to be wrong.
func unreachable(ctx context.Context, approaches []*approach, wanted float64) error {
	const room, muchCoarser = 2, 16
	a, least, err := furthest(ctx, approaches)
	if err != nil {
		return err
	} else if a == nil {
		return refusal.Errorf("no network of this kind fits in memory; lower the smoothness, or use fewer variables")
	}
	why, advice := "is beyond float64, or beyond the memory that a search may use", ""
	at := func(k int) float64 { return a.Error(k, math.Inf(1)) }
	if a.finest > muchCoarser && least/a.ratio > max(0.9*at(a.finest/muchCoarser), at(1)/100) {
		why = "is out of reach, since finer cells hardly lower the error: the target may have a jump"
	} else if len(approaches) == 1 {
		advice = ", and another method or smoothness may reach more"
	}
	return refusal.Errorf("an error of %g %s; --error %s would work%s", wanted, why, roundedUp(room*max(least, wanted)), advice)
}

// roundedUp prints two digits.
func roundedUp(v float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(v))-1)
	return strconv.FormatFloat(math.Ceil(v/unit)*unit, 'g', 2, 64)
}

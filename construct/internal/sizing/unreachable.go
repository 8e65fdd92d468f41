package sizing

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// reach forecasts the error of the finest grids, or something above giveUp. It takes the
// worst of several, since one may be lucky and have a wall on a cusp.
func (b *bracket) reach(giveUp float64) (worst float64) {
	const grids = 8
	worst = b.unexplained
	for k := b.finest; k > b.finest-grids && k >= b.finest-b.finest/64 && worst < giveUp; k-- {
		worst = max(worst, b.ratio*b.Error(k, giveUp/b.ratio))
	}
	return worst
}

// furthest returns the bracket that should reach the least error, and that error. It checks
// the forecast against a small network.
func (r *Request) furthest(ctx context.Context, brackets []*bracket) (best *bracket, least float64, err error) {
	for {
		best, least = nil, math.Inf(1)
		for _, b := range brackets {
			if b.finest == 0 {
				continue
			}
			if reach := b.reach(least); reach < least {
				best, least = b, reach
			}
		}
		if best == nil || best.calibrated {
			return best, least, nil
		}
		c, err := best.build(ctx, max(1, best.Finest(smallEffort)), method.Shape{})
		if r.passesOver(best.Method, err) {
			best.finest = 0
			continue
		}
		if err != nil {
			return nil, 0, err
		}
		// A small network that beats its forecast promises nothing for a large one.
		best.calibrate(c.Trial)
		best.ratio = max(best.ratio, 1)
	}
}

// unreachable words the refusal, with an error that leaves the forecasts room to be wrong.
func (r *Request) unreachable(ctx context.Context, jump jump, brackets []*bracket) error {
	const muchCoarser = 16
	wanted := r.Error
	for _, b := range brackets { // a larger error, above any jump, is given all the effort
		b.finest = b.Finest(ErrorEffort)
	}
	b, least, err := r.furthest(ctx, brackets)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	} else if b == nil {
		return refusal.Errorf("no network of this kind fits in memory; lower the smoothness, or use fewer variables")
	}
	at := func(k int) float64 { return b.Error(k, math.Inf(1)) }
	room := 2.0
	if b.mayFail() { // its forecast is a sum of several, or from a sample alone
		room = 4
	}
	why, advice := "it needs a larger network than a search may build", ""
	switch {
	case jump.height > wanted:
		why = jump.String()
	case min(wanted, least/b.ratio/2) < b.Floor():
		why = "float64 rounds this target too coarsely"
	case b.unexplained > 0:
		why = fmt.Sprintf("the proved bound stays at %.2g: somewhere the target or the set jumps, is very steep, or is enclosed loosely", b.unexplained)
	case b.finest > muchCoarser && least/b.ratio > max(0.9*at(b.finest/muchCoarser), at(1)/100):
		why = "the target varies too much within even the finest cells"
	case b.Limit != "":
		why = b.Limit
	case b.Advice != "":
		advice = ", and " + b.Advice + " may reach more"
	case len(brackets) == 1 && (b.Order == 0 || !b.isClassical()):
		advice = ", and another smoothness may reach more"
	}
	return refusal.Errorf("an error of %g is out of reach, since %s; `Error: %s` would work%s", wanted, why, roundedUp(room*max(least, jump.height, wanted)), advice)
}

// roundedUp prints two digits.
func roundedUp(v float64) string {
	unit := math.Pow(10, math.Floor(math.Log10(v))-1)
	return strconv.FormatFloat(math.Ceil(v/unit)*unit, 'g', 2, 64)
}

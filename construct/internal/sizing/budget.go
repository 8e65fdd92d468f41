package sizing

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// BudgetEffort is the most weights, or their like in time and memory, in a network
// sized by a budget. It is lower than ErrorEffort, since more networks are built.
const BudgetEffort = 1 << 20

// rungs returns a family's sizes. They do not depend on the budget.
func (f family) rungs() []int {
	if finest := f.Finest(BudgetEffort); finest > 0 {
		return f.Rungs(finest)
	}
	return nil
}

// A rung is one network that a budget may hold.
type rung struct {
	family
	k        int
	forecast float64
}

// mostAccurate returns the least proved error among all the rungs that fit.
//
// Neither the rungs nor their errors depend on the budget, and what fits one budget fits
// a larger one. So a larger budget never gives a larger error. Forecasts only spare work:
// a rung that has no chance against the best so far is not built, and to keep that exact,
// one that turns out to have had no chance of its own error does not count.
func (r *Request) mostAccurate(ctx context.Context, families []family, budget method.Shape) (best *candidate, failure error) {
	var specialized, general, constants []rung
	for _, f := range families {
		for _, k := range slices.Backward(f.rungs()) {
			switch {
			case f.IsConstant(k):
				constants = append(constants, rung{f, k, math.Inf(1)})
			case ctx.Err() != nil || !f.MayFit(k, budget):
			case f.Specialized:
				specialized = append(specialized, rung{family: f, k: k})
			default:
				general = append(general, rung{f, k, f.Error(k, math.Inf(1))})
			}
		}
	}
	slices.SortStableFunc(general, func(a, b rung) int { return cmp.Compare(a.forecast, b.forecast) })
	for i, next := range slices.Concat(specialized, general, constants) {
		if i >= len(specialized)+len(general) && best == nil || best.bound() == 0 || ctx.Err() != nil {
			break
		}
		if best != nil && !next.Beats(next.k, best.Bound) {
			r.noteForecast(next.family, next.k, next.forecast)
			continue
		}
		c, err := next.build(ctx, next.k, budget)
		if err == nil {
			r.noteCost(c)
		}
		switch {
		case errors.Is(err, method.ErrNoLayout) || r.passesOver(next.Method, err):
		case refusal.Is(err):
			failure = cmp.Or(failure, err)
		case err != nil:
			return nil, err
		case c.Bound < best.bound() && next.Beats(next.k, c.Bound):
			best = c
		}
	}
	if best != nil {
		failure = nil
	}
	return best, cmp.Or(ctx.Err(), failure)
}

func (r *Request) withinBudget(ctx context.Context, families []family) (*candidate, error) {
	const attempts = 16
	budget := method.Shape{Width: r.Width, Depth: r.Depth}
	best, failure := r.mostAccurate(ctx, families, budget)
	if best != nil || failure != nil && !errors.Is(failure, ErrTooCoarse) {
		return best, failure
	}
	// The forecast is checked by a search, so that the advice is sure to work.
	nearest := nearestShape(families, budget)
	for attempt := 0; attempt < attempts && nearest.Width > 0; attempt++ {
		found, err := r.mostAccurate(ctx, families, nearest)
		if err != nil {
			return nil, err
		}
		if found != nil {
			return nil, refusal.Errorf("no network but a constant fits in width %d and depth %d; `Width: %d, Depth: %d` would work",
				budget.Width, budget.Depth, nearest.Width, nearest.Depth)
		}
		nearest.Width, nearest.Depth = nearest.Width+1+nearest.Width/8, nearest.Depth+1+nearest.Depth/16
	}
	return nil, cmp.Or(failure, refusal.Errorf("in this many dimensions even two cells a side are too many, whatever the budget; use `Method: Smooth` with a smoothness above 1, or `Method: Composed`"))
}

// nearestShape returns the least enlargement of a budget that should hold a network, or the zero Shape.
func nearestShape(families []family, budget method.Shape) (nearest method.Shape) {
	for _, f := range families {
		if rungs := slices.DeleteFunc(f.rungs(), f.IsConstant); len(rungs) > 0 {
			for _, shape := range f.Shapes(rungs[0]) {
				nearest = budget.Nearer(nearest, shape)
			}
		}
	}
	return nearest
}

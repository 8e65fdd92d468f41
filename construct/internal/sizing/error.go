package sizing

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

const (
	// ErrorEffort is the most weights, or their like in time and memory, in a network sized by its error.
	ErrorEffort = 1 << 23
	// smallEffort is the same for a network that takes no time to speak of.
	smallEffort = 1 << 15
	// headStart is how many times smaller another network must promise to be, for a specialized one not to be tried first.
	headStart = 4
	// tooGood is the share of the error asked for below which a network is wasteful.
	tooGood = 0.1
)

// A bracket closes in on the least size of one family that reaches an error.
type bracket struct {
	family
	// The size tooCoarse fails, and none above finest is worth a try.
	tooCoarse, finest int
	// ratio is the last proved error over its forecast.
	ratio      float64
	calibrated bool
	misses     int
	// unexplained is the last proved error if that was too far above its forecast for ratio, and else 0.
	unexplained float64
	// progress is the last miss that lowered the bound. If far larger sizes do not, the family is stalled.
	progress *Trial
	stalled  bool
}

// withinError returns the smallest network that it finds for the error, and notes what the other methods would cost.
func (r *Request) withinError(ctx context.Context, families []family) (*candidate, error) {
	jump := findJump(r.Problem)
	brackets := r.brackets(families, jump, ErrorEffort)
	best, err := r.smallest(ctx, brackets)
	switch {
	case err != nil:
		return nil, err
	case best == nil:
		return nil, r.unreachable(ctx, jump, brackets)
	}
	return best, r.weighOthers(ctx, best, slices.DeleteFunc(brackets, func(b *bracket) bool { return b.Kind == best.Kind }))
}

// weighOthers finds the runner-up. It builds one that takes no time to speak of, and forecasts a larger one.
func (r *Request) weighOthers(ctx context.Context, best *candidate, others []*bracket) error {
	const builds = 3
	toBeat := math.Inf(1)
	for kind, cost := range r.costs {
		if kind != best.Kind {
			toBeat = min(toBeat, float64(cost.Nonzeros))
		}
	}
	for built := 0; ; built++ {
		b, k := mostPromising(ctx, others, r.Error, nil, toBeat)
		if b == nil {
			return ctx.Err()
		}
		if built == builds || b.Weights(k) > smallEffort {
			if b.misses == 0 { // or else its forecasts have failed
				r.noteForecast(b.family, k, r.Error)
			}
			return ctx.Err()
		}
		c, err := b.try(ctx, k, r.Error)
		if err != nil && !refusal.Is(err) {
			return err
		}
		if err == nil && c.Bound <= r.Error {
			r.noteCost(c)
			toBeat = min(toBeat, float64(c.Nonzeros))
			others = slices.DeleteFunc(others, func(b *bracket) bool { return b.Kind == c.Kind })
			if !r.KeepsToPapers() && c.Nonzeros < best.Nonzeros && c.suitsBetter(best, r.Error) {
				*best = *c
			}
		}
	}
}

// brackets opens one for each family, up to so many weights.
func (r *Request) brackets(families []family, jump jump, effort float64) (brackets []*bracket) {
	if jump.height > r.Error { // only a cell that happens to hold the jump's middle can do, and a fine one is no likelier
		effort = smallEffort
	}
	for _, f := range families {
		b := &bracket{family: f, ratio: 1}
		if jump.height <= 2*r.Error || f.Kind == guarantee.Exact { // which sees that a condition's branches meet
			b.finest = f.Finest(effort)
		}
		brackets = append(brackets, b)
	}
	return brackets
}

// smallest builds the network that is forecast to be smallest, and corrects that family's
// forecasts by what it proves, until none promises to be much smaller. It may find none.
func (r *Request) smallest(ctx context.Context, brackets []*bracket) (best *candidate, failure error) {
	const builds = 32
	specialized := slices.DeleteFunc(slices.Clone(brackets), func(b *bracket) bool { return !b.Specialized })
	general := slices.DeleteFunc(slices.Clone(brackets), func(b *bracket) bool { return b.Specialized })
	limit := math.Inf(1) // on the specialized methods, while they come first
	if b, k := mostPromising(ctx, general, r.Error, nil, limit); b != nil {
		limit = headStart * b.Weights(k)
	}
	for _, brackets := range [][]*bracket{specialized, brackets} {
		for range builds {
			b, k := mostPromising(ctx, brackets, r.Error, best, limit)
			if b == nil {
				break
			}
			c, err := b.try(ctx, k, r.Error)
			met := err == nil && c.Bound <= r.Error
			if met {
				r.noteCost(c)
			}
			switch {
			case met && c.suitsBetter(best, r.Error):
				best = c
			case err == nil && errors.Is(failure, ErrTooCoarse):
				failure = nil
			case err == nil || r.passesOver(b.Method, err):
			case refusal.Is(err):
				failure = err
			default:
				return nil, err
			}
		}
		limit = math.Inf(1)
	}
	if best != nil {
		failure = nil
	}
	return best, cmp.Or(ctx.Err(), failure)
}

// wasteful reports whether a network is far more accurate than wanted, and not the smallest of its family.
func (c *candidate) wasteful(wanted float64) bool {
	return c.Bound < tooGood*wanted && c.K > 1 && !c.isClassical()
}

// isLike reports whether two families forecast their weights in the same way.
func (f family) isLike(other family) bool {
	return f.Kind == other.Kind || !f.mayFail() && !other.mayFail()
}

// toBeat returns the forecast weights below which another network is worth building.
func (c *candidate) toBeat(other family, wanted float64) float64 {
	const worthwhile, forBetterStrides = 0.85, 2
	switch {
	case c == nil:
		return math.Inf(1)
	case c.Kind == guarantee.Exact && other.isClassical(): // no error at all is worth a few weights
		return float64(c.Nonzeros) / headStart
	case c.Kind != other.Kind && (c.isClassical() || other.isClassical()):
		return float64(c.Nonzeros)
	case !c.isLike(other):
		return worthwhile * float64(c.Nonzeros)
	case c.wasteful(wanted):
		return forBetterStrides * c.Weights(c.K)
	}
	return worthwhile * c.Weights(c.K)
}

func (c *candidate) suitsBetter(other *candidate, wanted float64) bool {
	switch {
	case other == nil:
		return true
	case other.Kind == guarantee.Exact:
		return float64(c.Nonzeros) < other.toBeat(c.family, wanted)
	case c.wasteful(wanted) != other.wasteful(wanted) && c.K > 1 && c.isLike(other.family):
		return other.wasteful(wanted)
	}
	return c.Nonzeros < other.Nonzeros
}

// mostPromising returns the bracket whose next try has the fewest weights, if those are below a limit and may beat the best so far.
func mostPromising(ctx context.Context, brackets []*bracket, wanted float64, best *candidate, least float64) (chosen *bracket, chosenK int) {
	for _, b := range brackets {
		if k := b.next(wanted, min(least, best.toBeat(b.family, wanted))); k > 0 && ctx.Err() == nil {
			chosen, chosenK, least = b, k, b.Weights(k)
		}
	}
	return chosen, chosenK
}

// next returns about the least size that should reach the error with fewer than so many weights, or 0.
func (b *bracket) next(wanted, weights float64) int {
	if b.stalled {
		return 0
	}
	// Each miss lengthens the least stride, in case the forecasts stay too hopeful.
	first := max(b.tooCoarse+1, min(b.tooCoarse+1+b.tooCoarse*(1<<b.misses)/64, b.finest))
	last := sort.Search(b.finest, func(k int) bool { return b.Weights(k+1) >= weights })
	reaches := func(k int) bool { return b.Error(k, wanted/b.ratio) <= wanted/b.ratio }
	for from := first; from <= last; from *= 2 {
		to := min(2*from-1, last)
		if reaches(from) {
			return from
		}
		if reaches(to) {
			stride := 1 + from/64
			return min(to, from+stride*sort.Search((to-from)/stride+1, func(i int) bool { return reaches(from + i*stride) }))
		}
	}
	return 0
}

// try builds a size, and narrows the bracket by the outcome.
func (b *bracket) try(ctx context.Context, k int, wanted float64) (*candidate, error) {
	c, err := b.build(ctx, k, method.Shape{})
	switch {
	case errors.Is(err, ErrTooCoarse):
		b.tooCoarse = k
	case err != nil:
		b.finest = 0
	case c.Bound <= wanted:
		b.calibrate(c.Trial)
		b.finest = c.K - 1
	default:
		b.calibrate(c.Trial)
		b.tooCoarse, b.misses = k, b.misses+1
		b.noteStall(c.Trial)
	}
	return c, err
}

func (b *bracket) calibrate(t *Trial) {
	// One grid's forecast may be far too low by luck, and must not rule out the family.
	const margin, mostSurprise = 1.02, 8
	b.calibrated, b.unexplained = true, 0
	if t.Learned {
		return
	}
	forecast := b.Error(t.K, math.Inf(1))
	if forecast > 0 && t.Bound > 0 {
		b.ratio = min(margin*t.Bound/forecast, mostSurprise*max(b.ratio, 1))
	}
	if t.Bound > mostSurprise*b.ratio*forecast {
		b.unexplained = t.Bound
	}
}

// noteStall gives a family up once far larger sizes, which the forecasts favoured, have proved no less.
func (b *bracket) noteStall(miss *Trial) {
	const muchFiner = 16
	if b.progress == nil || miss.Bound < 0.9*b.progress.Bound {
		b.progress = &Trial{K: miss.K, Bound: miss.Bound} // without its network
	} else if miss.K >= muchFiner*b.progress.K && b.Weights(miss.K) > smallEffort {
		b.stalled, b.unexplained = true, miss.Bound
	}
}

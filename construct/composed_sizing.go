package construct

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A market shares an error among the components. At a given price for error, each
// takes the smoothness and the K that make its weights plus the price of its part of the
// final error least. Then no weights can be moved between components with any gain.
type market struct {
	*model
	// influence is, by value, how much of its error reaches the result.
	influence []float64
	forecasts map[*stage][]*forecast
}

// A forecast predicts a stage's size and error at one smoothness, from the plans so far.
type forecast struct {
	stage      *stage
	smoothness float64
	seen       []offer // by K
	offers     []offer
}

// An offer is a size for a stage.
type offer struct {
	smoothness          float64
	k                   int
	cells, cost, copies float64
	error               float64
}

// highestSmoothness ends the choice. Beyond it the products cost more than the cells save.
const highestSmoothness = 8

// newMarket plans each stage once for each smoothness, at a small size.
func (m *model) newMarket(ctx context.Context) (*market, error) {
	const pilot, mostProducts = 6, 64
	k := &market{model: m, influence: make([]float64, len(m.values)), forecasts: map[*stage][]*forecast{}}
	k.influence[len(m.values)-1] = 1
	for _, n := range slices.Backward(m.stages) {
		if n.affine() {
			for source, weight := range n.weights {
				w, _ := weight.Float64()
				k.influence[source] += float64(k.influence[n.number] * math.Abs(w))
			}
			continue
		}
		for axis, read := range n.Reads {
			if m.values[read].inexact {
				k.influence[read] += float64(k.influence[n.number] * n.slopes[axis])
			}
		}
		choices := []float64{n.smoothness}
		if n.smoothness == 0 {
			choices = []float64{1}
			for s := 2; s <= highestSmoothness && coefficientCount(len(n.Reads), s-1) <= mostProducts; s++ {
				choices = append(choices, float64(s))
			}
		}
		for _, s := range choices {
			plan, err := m.planOn(ctx, n, n.set, SmoothOptions{N: pilot, L: 1, Smoothness: s})
			if err != nil {
				return nil, m.blame(n, err)
			}
			f := &forecast{stage: n, smoothness: s}
			k.forecasts[n] = append(k.forecasts[n], f)
			k.learn(f, plan)
		}
	}
	return k, nil
}

// learn takes in a plan, and lists the forecast's offers anew.
func (k *market) learn(f *forecast, plan *smoothPlan) {
	n, g := f.stage, &plan.guarantee
	f.seen = slices.DeleteFunc(f.seen, func(o offer) bool { return o.k == g.Grid.K })
	f.seen = append(f.seen, offer{k: g.Grid.K, cells: float64(g.Cells), error: *g.Upper})
	slices.SortFunc(f.seen, func(a, b offer) int { return a.k - b.k })
	// At a kink the error falls more slowly than the smoothness says.
	order, first, last := math.Ceil(f.smoothness), f.seen[0], f.seen[len(f.seen)-1]
	floor := 2 * errorFloor * n.span.Mag()
	if last.k >= 3*first.k && last.error > floor {
		order = min(order, max(0.25, math.Log(first.error/last.error)/math.Log(float64(last.k)/float64(first.k))))
	}
	room, finest := memoryBudget()/bytesPerWeight/float64(2*len(k.stages)), finestFittedGrid(n.set.Bounds())/2
	f.offers = f.offers[:0]
	for size, near := 1, 0; size <= max(finest, 1); size += 1 + size/32 {
		for near+1 < len(f.seen) && size*size > f.seen[near].k*f.seen[near+1].k {
			near++
		}
		from, o := f.seen[near], offer{smoothness: f.smoothness, k: size, copies: 1}
		ratio := float64(size) / float64(from.k)
		if o.cells, o.error = from.cells*math.Pow(ratio, n.parameters), from.error; from.error > floor || ratio < 1 {
			o.error = max(from.error*math.Pow(ratio, -order), min(floor, from.error))
		}
		if size > 1 {
			o.copies = float64(k.Smoothing.copies(len(n.Reads)))
		}
		if o.cost = tableWeights(len(n.Reads), f.smoothness, o.copies, o.cells); o.cost > room && size > 1 {
			break
		}
		if f.offers = append(f.offers, o); o.error <= floor {
			break
		}
	}
}

// choose returns each stage's best offer with at most the given smoothness, unless it
// has its own, and the error that they should give.
func (k *market) choose(price, smoothness float64) (chosen map[*stage]offer, total float64) {
	chosen = map[*stage]offer{}
	for _, n := range k.stages {
		least := math.Inf(1)
		for i, f := range k.forecasts[n] {
			for j, o := range f.offers {
				if all := o.cost + float64(price*k.influence[n.number]*o.error); i+j == 0 || all < least && (i == 0 || f.smoothness <= smoothness) {
					chosen[n], least = o, all
				}
			}
		}
		total += float64(k.influence[n.number] * chosen[n].error)
	}
	return chosen, total
}

// The prices that are tried are the powers of 2^(1/pricesPerOctave) up to ±highestPrice.
const pricesPerOctave, highestPrice = 8, 1000 * 8

func priceAt(step int) float64 { return math.Exp2(float64(step) / pricesPerOctave) }

// cheapest returns the choice at the lowest price that should reach the aim, or else
// the most accurate one.
func (k *market) cheapest(aim, smoothness float64) (map[*stage]offer, float64) {
	tooLow := whole.Largest(2*highestPrice, func(step int) bool {
		_, total := k.choose(priceAt(step-highestPrice), smoothness)
		return total > aim
	})
	return k.choose(priceAt(tooLow+1-highestPrice), smoothness)
}

func (k *market) planChoice(ctx context.Context, chosen map[*stage]offer) (*composedPlan, error) {
	return k.plan(ctx, func(n *stage) SmoothOptions { return SmoothOptions{K: chosen[n].k, Smoothness: chosen[n].smoothness} })
}

// withinError plans at the price that should reach the error, and corrects the
// forecasts by what it finds until the bound is proved.
func (m *model) withinError(ctx context.Context) (*composedPlan, error) {
	const attempts = 32
	k, err := m.newMarket(ctx)
	if err != nil {
		return nil, err
	}
	var found *composedPlan
	aim, smoothness, least := 0.9*m.Error, float64(highestSmoothness), math.Inf(1)
	for range attempts {
		chosen, expected := k.cheapest(aim, smoothness)
		if expected > aim {
			least = min(least, expected)
			break
		}
		p, failure := k.planChoice(ctx, chosen)
		if err = failure; errors.Is(err, errEnlarged) {
			aim = min(aim, expected) / 8
			continue
		} else if err != nil {
			return nil, err
		}
		highest, smallest, learned := 0.0, true, 0.0
		for _, s := range p.steps {
			if s.plan != nil {
				forecasts := k.forecasts[s.stage]
				k.learn(forecasts[slices.IndexFunc(forecasts, func(f *forecast) bool { return f.smoothness == s.plan.Smoothness })], s.plan)
				smallest, learned = smallest && s.plan.K == 1, learned+float64(k.influence[s.number]*s.own)
				if s.smoothness == 0 {
					highest = max(highest, s.plan.Smoothness)
				}
			}
		}
		switch upper := p.upper(); {
		case upper > m.Error && learned == 0:
			return nil, m.unreachable(upper)
		case upper > m.Error: // the forecasts now know all but the growth of the slopes
			least, aim = min(least, upper), min(0.97*aim, 0.9*m.Error*learned/upper)
		case upper >= m.Error/10 || smallest:
			return p, nil
		case found != nil && upper <= found.upper() && highest <= 1:
			return found, nil
		case found != nil && upper <= found.upper(): // one more cell is too long a stride
			smoothness = highest - 1
		default:
			found = p
		}
	}
	switch {
	case found != nil:
		return found, nil
	case err != nil:
		return nil, err
	}
	return nil, m.unreachable(least)
}

func (m *model) unreachable(least float64) error {
	advice := ""
	if m.Smoothness != 0 && least > 0x1p-30 {
		advice = ", and a higher smoothness may reach more"
	}
	return refusal.Errorf("the error %g is beyond what float64 and memory allow for this composition; about %.1e is within reach%s", m.Error, 2*least, advice)
}

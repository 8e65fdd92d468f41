package sizing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// byCost orders answers by what the request wants least of.
func (r *Request) byCost(a, b guarantee.RunnerUp) int {
	if r.Error != 0 {
		return cmp.Or(a.Nonzeros-b.Nonzeros, strings.Compare(a.Method, b.Method))
	}
	return cmp.Or(cmp.Compare(a.Error, b.Error), strings.Compare(a.Method, b.Method))
}

// noteCost keeps what was built, in place of a forecast or of something worse.
func (r *Request) noteCost(c *candidate) {
	cost := guarantee.RunnerUp{Method: string(c.Kind), Nonzeros: c.Nonzeros, Error: c.Bound}
	if old, ok := r.costs[c.Kind]; !ok || old.Forecast || r.byCost(cost, old) < 0 {
		r.costs[c.Kind] = cost
	}
}

// noteForecast keeps a method's first.
func (r *Request) noteForecast(f family, k int, bound float64) {
	if _, ok := r.costs[f.Kind]; !ok && bound > 0 && !math.IsInf(bound, 1) {
		r.costs[f.Kind] = guarantee.RunnerUp{Method: string(f.Kind), Nonzeros: int(f.Weights(k)), Error: bound, Forecast: true}
	}
}

// runnerUp returns the best answer of another method, or nil.
func (r *Request) runnerUp(to guarantee.Kind) *guarantee.RunnerUp {
	delete(r.costs, to)
	if len(r.costs) == 0 {
		return nil
	}
	return new(slices.MinFunc(slices.Collect(maps.Values(r.costs)), r.byCost))
}

// record finishes the network, and saves the choice with it.
func (r *Request) record(ctx context.Context, found *candidate) (*method.Result, error) {
	result, err := found.Finish(ctx)
	if err != nil {
		return nil, err
	}
	g := result.Guarantee
	g.Chosen = &guarantee.Choice{Method: string(g.Kind), Smoothness: g.Smoothness, K: cmp.Or(g.Grid.K, found.Side), RunnerUp: r.runnerUp(g.Kind)}
	if g.Grid.K > 0 {
		g.Chosen.Smoothness = cmp.Or(g.Smoothness, 1)
	}
	var notes []string
	if g.Chosen.K > 0 || !r.Named {
		notes = append(notes, r.describe(g, found.Nonzeros))
	}
	if r.Error == 0 && g.Kind != guarantee.Exact && g.Kind != guarantee.Composed && found.K == found.Finest(BudgetEffort) {
		notes = append(notes, "No budget gives that method a smaller error: the search ends at float64's floor, or at the cost of about a million weights.")
	}
	g.Notes = append(notes, g.Notes...)
	return method.Seal(g, result.Network)
}

func (r *Request) describe(g *guarantee.Record, nonzeros int) string {
	request := fmt.Sprintf("width %d and depth %d", r.Width, r.Depth)
	if r.Error != 0 {
		request = fmt.Sprintf("an error of at most %g", r.Error)
	}
	text := fmt.Sprintf("For %s, the search chose the %s method", request, g.Kind)
	if g.Chosen.K > 0 && g.Smoothness > 0 {
		text += fmt.Sprintf(" with smoothness %g,", g.Smoothness)
	}
	if g.Chosen.K > 0 {
		text += " on a grid of K = " + numeral.Plural(g.Chosen.K, "cell") + " along each side"
	}
	second := g.Chosen.RunnerUp
	switch {
	case second == nil && r.Named:
		return text + "."
	case second == nil:
		return text + ". No other method is forecast to meet that."
	}
	cost := numeral.Plural(second.Nonzeros, "nonzero")
	if r.Error == 0 {
		cost = "an error of " + numeral.Rounded(second.Error, 1)
	}
	if second.Forecast {
		cost = "a forecast of " + strings.TrimPrefix(cost, "an error of ")
	}
	if second.Forecast && r.Error != 0 && second.Nonzeros < nonzeros {
		cost += ", which was too close to be worth building"
	}
	return fmt.Sprintf("%s. The runner-up is the %s method, with %s.", text, second.Method, cost)
}

// ErrUnproved is wrapped by the refusal of a method whose proof finds no bound. No forecast sees that coming.
var ErrUnproved = errors.New("cannot prove a bound")

// Suggest adds to the refusal of one method which of the others reaches the error. It builds
// that network if it is small, and otherwise goes by the forecasts.
func Suggest(ctx context.Context, refused error, p problem.Problem, o method.Options, others []Method) error {
	const quick = 1 << 16
	if o.Error == 0 || checkSize(o) != nil {
		return refused
	}
	without := ""
	if o.Smoothness != 0 {
		without = " without `Smoothness`"
	}
	o.Smoothness = 0
	r := newRequest(ctx, p, o, false)
	families, err := r.families(ctx, others)
	if err != nil {
		return cmp.Or(ctx.Err(), refused)
	}
	name := func(f family) string { return fmt.Sprintf("`Method: %q`%s", f.Kind, without) }
	jump := findJump(p)
	small := r.brackets(families, jump, quick)
	if found, _ := r.smallest(ctx, small); found != nil {
		return refusal.Errorf("%w; %s reaches %g, with %s", refused, name(found.family), o.Error, numeral.Plural(found.Nonzeros, "nonzero"))
	}
	for i, b := range r.brackets(families, jump, ErrorEffort) {
		if small[i].finest > 0 { // it has not failed
			small[i].finest = b.finest
		}
	}
	if b, _ := mostPromising(ctx, small, o.Error, nil, math.Inf(1)); b != nil && !errors.Is(refused, ErrUnproved) {
		return refusal.Errorf("%w; %s is forecast to reach %g", refused, name(b.family), o.Error)
	}
	return cmp.Or(ctx.Err(), refused)
}

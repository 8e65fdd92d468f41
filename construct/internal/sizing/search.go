// Package sizing finds a network's size from an error or a budget. Each method forecasts the errors and
// sizes of its networks, and one search builds the most promising of them until it has proved what was asked.
package sizing

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Request is a problem, and options that give an error or a budget.
type Request struct {
	method.Options
	Problem problem.Problem
	// Named says that the caller chose the method, so that there is no other to leave the problem to.
	Named bool
	// Forecaster is made when a method first asks for it.
	Forecaster func() (*Forecaster, error)
	// costs has each method's best answer so far.
	costs map[guarantee.Kind]guarantee.RunnerUp
}

// A family is a series and its method.
type family struct {
	Series
	*Method
}

// A candidate is a trial and its family.
type candidate struct {
	*Trial
	family
}

func (c *candidate) bound() float64 {
	if c == nil {
		return math.Inf(1)
	}
	return c.Bound
}

func (f family) build(ctx context.Context, k int, within method.Shape) (*candidate, error) {
	trial, err := f.Series.Build(ctx, k, within)
	if err != nil {
		return nil, err
	}
	return &candidate{trial, f}, nil
}

// Build returns the best network of the given methods for an error or a budget. For N and L there is one method.
func Build(ctx context.Context, p problem.Problem, o method.Options, methods ...Method) (*method.Result, error) {
	byParameters, sized := o.N != 0 || o.L != 0, o.Error != 0 || o.Width != 0 || o.Depth != 0
	if len(methods) == 1 && methods[0].isClassical() && (byParameters || !sized) {
		return nil, refusal.Errorf("the %s method has no N and L; size it as in `Error: 1e-4`, or `Width: 512, Depth: 40`", methods[0].Kind)
	}
	if err := checkSize(o); err != nil {
		return nil, err
	}
	if byParameters {
		return methods[0].Build(ctx, p, o)
	}
	r := newRequest(ctx, p, o, len(methods) == 1)
	families, err := r.families(ctx, methods)
	if err != nil {
		return nil, err
	}
	search := r.withinBudget
	if o.Error != 0 {
		search = r.withinError
	}
	found, err := search(ctx, families)
	if err != nil {
		return nil, err
	}
	return r.record(ctx, found)
}

func newRequest(ctx context.Context, p problem.Problem, o method.Options, named bool) *Request {
	forecaster := sync.OnceValues(func() (*Forecaster, error) { return NewForecaster(ctx, p) })
	return &Request{Options: o, Problem: p, Named: named, Forecaster: forecaster, costs: map[guarantee.Kind]guarantee.RunnerUp{}}
}

// families returns all the series that the request leaves open.
func (r *Request) families(ctx context.Context, methods []Method) (families []family, err error) {
	if err := r.Problem.Validate(); err != nil {
		return nil, err
	}
	_, isFormula := r.Problem.Target.(*formula.Formula)
	var passedOver error
	for _, m := range methods {
		if !isFormula && !m.FromValues || !r.Named && m.isClassical() && r.KeepsToPapers() {
			continue
		}
		all, err := m.Series(ctx, r)
		if err != nil && !r.passesOver(&m, err) {
			return nil, err
		}
		passedOver = cmp.Or(passedOver, err)
		for _, series := range all {
			families = append(families, family{series, &m})
		}
	}
	if families == nil && !isFormula {
		return nil, cmp.Or(passedOver, refusal.Errorf("that method is sized by its proved error, and only a formula has one; "+
			"use `Method: Chebyshev` or `Method: Interpolation`, which a sample can size, or `Method: Continuous` with `N` and `L`"))
	}
	return families, nil
}

// KeepsToPapers reports whether an option that only the papers' networks have leaves no other to choose.
func (r *Request) KeepsToPapers() bool {
	return r.Strict || r.Smoothing != guarantee.Gate || r.Ramp != 0 || r.WordBits != 0 || r.Smoothness != 0 && !r.Named
}

// checkSize refuses all but exactly one kind of size.
func checkSize(o method.Options) error {
	const kinds = "`N: 16, L: 8`, or `Error: 1e-4`, or `Width: 512, Depth: 40`"
	byParameters, byError, byBudget := o.N != 0 || o.L != 0, o.Error != 0, o.Width != 0 || o.Depth != 0
	switch {
	case !byParameters && !byError && !byBudget:
		return refusal.Errorf("give the network's size, as in " + kinds)
	case byParameters && (byError || byBudget) || byError && byBudget:
		return refusal.Errorf("give the network's size in one way only, as in " + kinds)
	case byError && !(o.Error > 0 && o.Error <= math.MaxFloat64):
		return refusal.Errorf("the error must be positive and finite, not %v", o.Error)
	case byError && o.Smoothing == guarantee.NoSmoothing:
		return refusal.Errorf("without smoothing the sup error stays as large as the target's range; leave out `Smoothing: NoSmoothing`, or give another size")
	case byBudget && (o.Width < 1 || o.Depth < 1):
		return refusal.Errorf("a budget is a width and a depth of at least 1, as in `Width: 512, Depth: 40`, not %d and %d", o.Width, o.Depth)
	}
	return nil
}

// passesOver reports whether a method's failure leaves the problem to the others, and is no part of the answer.
func (r *Request) passesOver(m *Method, err error) bool {
	return m.mayFail() && !r.Named && refusal.Is(err)
}

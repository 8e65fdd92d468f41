// Package classical has what the constructions from before the two papers share. Each approximates the target by a
// function of its own kind, and follows that function with a network. This package sizes it and proves its error.
package classical

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Family is one method's approximants of growing size k. All but Make are forecasts, as in a [sizing.Series].
type Family interface {
	Finest(weights float64) int
	Floor() float64
	Error(k int, giveUp float64) float64
	Weights(k int) float64
	Make(ctx context.Context, k int) (*Approximant, error)
}

// An Approximant is a function near the target, and a network near that function. Its functions are safe for concurrent use.
type Approximant struct {
	// Record has the kind, the theorem's name and the counts, and Side is as in a [sizing.Trial].
	Record guarantee.Record
	Side   int
	// At is about the function's value.
	At func(x []float64) float64
	// Drift is a proved bound on the network's distance from the function, on the set.
	Drift float64
	// Network may go by the shape to trade width for depth. The Drift holds for all.
	Network func(ctx context.Context, within method.Shape) (*network.Network, []guarantee.Stage, error)
	// Prover prepares the proof of the function's distance from the target. It is nil if the function is the target.
	Prover func(ctx context.Context, target *formula.Formula) (*Prover, error)
}

// Finish returns a circuit's network and its stages, of which the last has the given name.
func Finish(c *circuit.Circuit, lastStage string, output circuit.Signal) (*network.Network, []guarantee.Stage, error) {
	circuit.Mark(lastStage, output)
	net, err := c.Finish(output)
	return net, c.Stages(), err
}

// Rungs say how a budget chooses among a family's sizes.
type Rungs struct {
	// Parts makes the sizes grow by about one part in so many.
	Parts int
	// LeastShare is the least that the proved error is, as a fraction of its forecast.
	LeastShare float64
}

// Check refuses the options that only the papers' networks have. Those for ramps and words have nothing to act on.
func Check(r *sizing.Request, kind guarantee.Kind) error {
	if r.Strict {
		return refusal.Errorf("`Strict` asks for the class of one of the two papers, and the %s method has none; leave one out", kind)
	}
	return r.Check()
}

// Tolerance is the error of size k, for a family that can aim at any.
func Tolerance(f *sizing.Forecaster, k int) float64 {
	return max(16*f.Spread/float64(k+7)/float64(k+7), f.Floor())
}

// SizeFor returns the largest k whose Tolerance is above an error, or 1.
func SizeFor(f *sizing.Forecaster, tolerance float64) int {
	return max(1, whole.Largest(1<<30, func(k int) bool { return Tolerance(f, k) > tolerance }))
}

// Series returns a series for each family.
func Series(ctx context.Context, r *sizing.Request, rungs Rungs, families ...Family) (all []sizing.Series) {
	sample := sync.OnceValues(func() (piecewise.Sample, error) { return sampleOf(ctx, r) })
	for _, f := range families {
		all = append(all, &series{Family: f, request: r, ctx: ctx, rungs: rungs, sample: sample, largest: map[method.Shape]int{}})
	}
	return all
}

type series struct {
	Family
	request *sizing.Request
	// ctx is the search's, for the forecasts that build.
	ctx    context.Context
	rungs  Rungs
	sample func() (piecewise.Sample, error)
	// largest has the largest rung that fits a budget.
	largest map[method.Shape]int
}

func (s *series) Rungs(finest int) []int { return slices.Collect(method.UpTo(finest, s.rungs.Parts)) }

func (s *series) IsConstant(int) bool { return false }

func (s *series) Beats(k int, bound float64) bool {
	limit := max(bound, s.Floor()) / s.rungs.LeastShare
	return s.Error(k, limit) <= limit
}

func (s *series) Shapes(k int) []method.Shape {
	if net, err := s.layOut(s.ctx, k, method.Shape{}); err == nil {
		return []method.Shape{method.ShapeOf(net.Size())}
	}
	return nil
}

// MayFit lays out real networks, in a galloping search over the rungs. At the first rung where two budgets
// differ the larger goes on upwards, so it never ends lower. A first rung that is refused counts, so that Build reports it.
func (s *series) MayFit(k int, within method.Shape) bool {
	if _, known := s.largest[within]; !known {
		rungs := s.Rungs(s.Finest(sizing.BudgetEffort))
		fits := func(i int) bool {
			_, err := s.layOut(s.ctx, rungs[i], within)
			return err == nil
		}
		if _, err := s.layOut(s.ctx, rungs[0], within); errors.Is(err, method.ErrNoLayout) {
			s.largest[within] = 0
			return false
		}
		low, stride := 0, 1
		for low+stride < len(rungs) && fits(low+stride) {
			low, stride = low+stride, min(2*stride, s.rungs.Parts)
		}
		s.largest[within] = rungs[low+whole.Largest(min(stride, len(rungs)-low)-1, func(i int) bool { return fits(low + i) })]
	}
	return k <= s.largest[within]
}

func (s *series) layOut(ctx context.Context, k int, within method.Shape) (*network.Network, error) {
	a, err := s.Make(ctx, k)
	if err != nil {
		return nil, err
	}
	return s.network(ctx, a, within)
}

// network asks for a shallower layout for as long as only the layers that bound the weights exceed the depth.
func (s *series) network(ctx context.Context, a *Approximant, within method.Shape) (*network.Network, error) {
	for asked := within; ; {
		net, stages, err := a.Network(ctx, asked)
		if err != nil {
			return nil, err
		}
		record, before := a.Record, method.ShapeOf(net.Size())
		record.Stages = stages
		if !asked.Holds(before) {
			return nil, method.ErrNoLayout
		}
		if net, err = method.Conform(&record, net, s.request.Options); err != nil {
			return nil, err
		}
		if within.Holds(method.ShapeOf(net.Size())) {
			a.Record = record
			return net, nil
		}
		if asked.Depth = before.Depth - 1; asked.Depth < 1 {
			return nil, method.ErrNoLayout
		}
	}
}

// Build spares the proof of a network that does not fit, and the network of a proof that falls short.
func (s *series) Build(ctx context.Context, k int, within method.Shape) (*sizing.Trial, error) {
	a, err := s.Make(ctx, k)
	if err != nil {
		return nil, err
	}
	var net *network.Network
	wanted, trial := s.request.Error, &sizing.Trial{K: k, Side: a.Side}
	if wanted == 0 {
		wanted = math.Inf(1)
		if net, err = s.network(ctx, a, within); err != nil {
			return nil, err
		}
	}
	if trial.Bound, err = s.bound(ctx, a, wanted); err != nil || trial.Bound > wanted {
		return trial, err
	}
	if net == nil {
		if net, err = s.network(ctx, a, within); err != nil {
			return nil, err
		}
	}
	trial.Nonzeros = net.Size().Nonzeros
	trial.Finish = func(context.Context) (*method.Result, error) {
		g, p := &a.Record, s.request.Problem
		g.Spec, g.Problem = p.Spec, p.Fingerprint()
		if !domain.IsBox(p.Set) && g.Kind != guarantee.Exact {
			method.Note(g, "Nothing is promised off the set.")
		}
		if s.request.Ramp != 0 || s.request.WordBits != 0 || s.request.Smoothness != 0 && g.Smoothness == 0 {
			lacks := "has no ramps and no words"
			if g.Smoothness == 0 {
				lacks += ", and takes no smoothness"
			}
			method.Note(g, "The %s method %s, so what was asked of those has no effect.", g.Kind, lacks)
		}
		return method.Seal(g, net)
	}
	return trial, nil
}

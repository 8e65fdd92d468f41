package composed

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/smooth"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A plan has a table for each stage that is not affine, and the proved bounds.
type plan struct {
	*model
	steps []*step   // by stage
	drift []float64 // by value: bounds its distance from the true one
}

// A step is a stage as the network computes it.
type step struct {
	*stage
	own       float64 // its proved error, if what it reads were exact
	lipschitz float64
	plan      *smooth.Plan // nil if affine
	rounded   roundedForm
}

// A roundedForm is a form with float64 weights.
type roundedForm struct {
	sources []int
	weights []float64
	bias    float64
}

// plan makes the tables in order, each with the size that it is given. This is
// Lemma 4.3, with a Lipschitz bound and an error for each variable. After a failure it returns the steps so far.
func (m *model) plan(ctx context.Context, size func(*stage) method.Options) (*plan, error) {
	p := &plan{model: m, drift: make([]float64, len(m.values))}
	for i, n := range m.stages {
		progress.Report(ctx, "approximating the components", int64(i), int64(len(m.stages)))
		s := &step{stage: n}
		p.steps = append(p.steps, s)
		var err error
		if !n.affine() {
			err = p.approximate(ctx, s, size(n))
		}
		if err == nil {
			err = p.round(s)
		}
		if err != nil {
			return p, m.inComponent(n, err)
		}
	}
	return p, nil
}

func (p *plan) upper() float64 { return p.drift[len(p.drift)-1] }

// addProduct returns sum + a·b, rounded up. It is sum if b is 0, whatever a is.
func addProduct(sum, a, b float64) float64 {
	if b == 0 {
		return sum
	}
	return interval.Point(sum).Add(interval.Point(a).Mul(interval.Point(b))).Hi
}

// approximate plans a stage on its enlarged set. The network's values of its variables
// lie in the box of their drifts around the true ones. That box is in the set, and so is
// the path from the true values to them that changes one variable at a time.
func (p *plan) approximate(ctx context.Context, s *step, size method.Options) error {
	radii := make([]float64, len(s.Reads))
	for i, read := range s.Reads {
		radii[i] = p.drift[read]
	}
	set, slopes := s.set, s.slopes
	if slices.Max(radii) > 0 {
		var err error
		if set, err = domain.Enlarge(s.set, radii); err == nil {
			_, err = spanOn(s.stage, set)
		}
		if err == nil {
			slopes, err = p.slopesOn(ctx, s.stage, set)
		}
		if refusal.Is(err) {
			return fmt.Errorf("%w, which reach %.2g and fall with the size: %w", sizing.ErrTooCoarse, slices.Max(radii), err)
		} else if err != nil {
			return err
		}
	}
	plan, err := smooth.NewPlan(ctx, problem.Problem{Target: s.Formula, Set: set}, p.shared(size))
	if err != nil {
		return err
	} else if plan.Record.Upper == nil {
		return refusal.Errorf("interval arithmetic cannot bound its error on %s", set)
	}
	s.plan, s.own = plan, *plan.Record.Upper
	p.drift[s.number] = s.own
	for i, slope := range slopes {
		p.drift[s.number] = addProduct(p.drift[s.number], slope, radii[i])
		s.lipschitz = addProduct(s.lipschitz, slope, 1)
	}
	return nil
}

// shared adds the options that all stages share.
func (m *model) shared(o method.Options) method.Options {
	o.Smoothing, o.Ramp, o.WordBits, o.Seed, o.Strict = m.Smoothing, m.Ramp, m.WordBits, m.Seed, m.Strict
	return o
}

// round gives a step's form float64 weights, and completes its drift.
func (p *plan) round(s *step) error {
	r := roundedForm{sources: s.sources()}
	bias, off := method.Nearest(s.bias)
	r.bias, s.own = bias, addProduct(s.own, 1, off)
	drift, size := off, math.Abs(bias) // size bounds the sum of the terms' magnitudes
	for _, source := range r.sources {
		weight, off := method.Nearest(s.weights[source])
		span := p.values[source].span.Mag()
		terms := span
		if source >= p.cut.Inputs { // its network's output is a neuron plus a bias
			output := p.steps[source-p.cut.Inputs].plan.Table.Values.Mag()
			span, terms = min(span, addProduct(output, 1, p.drift[source])), 3*output
			if s.affine() && math.Abs(weight)*output < 0x1p-900 { // the neuron's weight would underflow
				weight, off = 0, addProduct(off, 1, math.Abs(weight))
			}
		}
		r.weights, s.own = append(r.weights, weight), addProduct(s.own, span, off)
		drift = addProduct(addProduct(drift, span, off), math.Abs(weight), p.drift[source])
		size = addProduct(size, math.Abs(weight), terms)
	}
	// This is for the one bias that those of the sources are rounded into, and keeps the
	// sum within the drift also when float64 computes it.
	if drift > 0 {
		drift = addProduct(drift, float64(len(r.sources)+2)*0x1p-53, size+0x1p-1000)
	}
	s.rounded, p.drift[s.number] = r, drift
	if !(drift <= math.MaxFloat64) {
		return refusal.Errorf("its weights or its error are beyond float64's range; scale it down")
	}
	for _, weight := range s.Weights {
		w, off := method.Nearest(weight)
		s.lipschitz = addProduct(addProduct(s.lipschitz, 1, math.Abs(w)), 1, off)
	}
	return nil
}

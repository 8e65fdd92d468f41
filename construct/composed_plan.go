package construct

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A composedPlan has a table for each stage that is not affine, and the proved bounds.
type composedPlan struct {
	*model
	steps []*step   // by stage
	drift []float64 // by value: bounds its distance from the true one
	slabs int       // the L of each component's table
	net   *network.Network
}

// A step is a stage as the network computes it.
type step struct {
	*stage
	own       float64 // its proved error, if what it reads were exact
	lipschitz float64
	plan      *smoothPlan // nil if affine
	rounded   roundedForm
}

// A roundedForm is a form with float64 weights. A source that is a stage counts
// without the bias of its network's output, so that no product of the two is a weight.
type roundedForm struct {
	sources []int
	weights []float64
	bias    float64
}

// errEnlarged marks a component that fails only because of the errors before it.
var errEnlarged = errors.New("on its set enlarged by the errors so far")

// plan makes the tables in order, each with the size that it is given. This is
// Lemma 4.3, with a Lipschitz bound and an error for each variable.
func (m *model) plan(ctx context.Context, size func(*stage) SmoothOptions) (*composedPlan, error) {
	p := &composedPlan{model: m, drift: make([]float64, len(m.values)), slabs: max(m.L, 1)}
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
			return nil, m.blame(n, err)
		}
	}
	return p, nil
}

func (p *composedPlan) upper() float64 { return p.drift[len(p.drift)-1] }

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
func (p *composedPlan) approximate(ctx context.Context, s *step, size SmoothOptions) error {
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
			return fmt.Errorf("%w, up to %.2g, which a larger size would shrink: %w", errEnlarged, slices.Max(radii), err)
		} else if err != nil {
			return err
		}
	}
	plan, err := p.planOn(ctx, s.stage, set, size)
	if err != nil {
		return err
	}
	s.plan, s.own = plan, *plan.guarantee.Upper
	p.drift[s.number] = s.own
	for i, slope := range slopes {
		p.drift[s.number] = addProduct(p.drift[s.number], slope, radii[i])
		s.lipschitz = addProduct(s.lipschitz, slope, 1)
	}
	return nil
}

// planOn plans a stage on a set, with the options that all stages share.
func (m *model) planOn(ctx context.Context, n *stage, set domain.Set, o SmoothOptions) (*smoothPlan, error) {
	o.Smoothing, o.Ramp, o.WordBits, o.Seed = m.Smoothing, m.Ramp, m.WordBits, m.Seed
	plan, err := planSmooth(ctx, problem.Problem{Target: n.Formula, Set: set}, o)
	if err == nil && plan.guarantee.Upper == nil {
		return nil, refusal.Errorf("interval arithmetic cannot bound its error on %s", set)
	}
	return plan, err
}

// round gives a step's form float64 weights, and an affine step its drift.
func (p *composedPlan) round(s *step) error {
	r := roundedForm{sources: s.sources()}
	bias, carried, size := new(big.Rat).Set(s.bias), 0.0, 0.0
	tooLarge := refusal.Errorf("its weights or its error are beyond float64's range; scale it down")
	for _, source := range r.sources {
		weight, off := nearest(s.weights[source])
		if math.IsInf(weight, 0) {
			return tooLarge
		}
		lift, span := 0.0, p.values[source].span.Mag()
		if source >= p.cut.Inputs {
			lift = p.steps[source-p.cut.Inputs].plan.table.values.Lo
		}
		product := new(big.Rat).SetFloat64(weight)
		bias.Add(bias, product.Mul(product, new(big.Rat).SetFloat64(lift)))
		r.weights = append(r.weights, weight)
		carried = addProduct(carried, math.Abs(weight), p.drift[source])
		size += float64(math.Abs(weight) * (span + p.drift[source] + 2*math.Abs(lift)))
		if s.affine() {
			s.own = addProduct(s.own, span, off)
		}
	}
	var off float64
	r.bias, off = nearest(bias)
	s.rounded, s.own = r, addProduct(s.own, 1, off)
	drift := addProduct(carried, 1, s.own)
	if !s.affine() {
		drift = carried
	}
	if drift > 0 { // so that the value as float64 sums it is within the drift too
		drift = addProduct(drift, float64(len(r.sources)+1)*0x1p-52, size+math.Abs(r.bias))
	}
	if p.drift[s.number] = drift; !(drift <= math.MaxFloat64) {
		return tooLarge
	}
	if s.affine() {
		for _, weight := range s.Weights {
			w, off := nearest(weight)
			s.lipschitz = addProduct(addProduct(s.lipschitz, 1, math.Abs(w)), 1, off)
		}
	}
	return nil
}

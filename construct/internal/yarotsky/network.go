package yarotsky

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A plan nests the sum axis by axis: Σ_{m₁} ψ·(Σ_{m₂} ψ·(… P_m)). A product with ψ = 0 is exactly 0, and along
// an axis at most two ψ are not. So each axis adds the error of two products, however many nodes it has.
type plan struct {
	*sum
	root *branch
	// monomialFolds are the folds in the products that make the powers of y − K/2.
	monomialFolds int
	drift         float64
}

// A branch is the nodes that share their first positions. Where their trapezoids are
// not 0, its value is within radius of mid, and the network's is within 2^scale of it.
type branch struct {
	// position is along its parent's axis, and its children differ along its own.
	position, axis int
	leaf           *node
	children       []*branch
	mid, radius    float64
	scale          int
	folds          int
}

// noise is several times what float64 loses of polynomials of such a mass. It also covers the rounding of the biases.
func (s *sum) noise(mass float64) float64 {
	return 0x1p-50 * mass * float64(len(s.box)) * math.Sqrt(float64(s.grid.K+len(s.basis.Terms)))
}

// plan lets the products add about so much to the error. The outermost take most of it, as their error is all seen.
func (s *sum) plan(budget float64) (*plan, error) {
	slices.SortFunc(s.nodes, func(a, b *node) int { return slices.Compare(a.position, b.position) })
	mass := 0.0
	for _, n := range s.nodes {
		mass = max(mass, s.mass(n))
	}
	if !(mass <= 0x1p900) {
		return nil, refusal.Errorf("the target's derivatives are too large for the yarotsky method; lower the smoothness")
	}
	p := &plan{sum: s, root: s.branch(s.nodes, 0)}
	// The clamp at y = 0 moves a polynomial's argument by the slack.
	rounding := s.noise(mass+math.Abs(p.root.mid)+4*p.root.radius) + math.Ldexp(mass*float64(s.basis.Degree)*classical.Slack(&s.grid), -s.radius)
	p.root.setScales(2*budget + rounding)
	outer := p.root.setFolds(budget)
	share := budget / 2 / float64(len(s.box))
	if outer > 0 {
		share = outer / 2 / float64(len(s.box))
	}
	inMonomials := mass * float64(max(0, s.basis.Degree-1))
	p.monomialFolds = max(1, foldsFor(inMonomials, share))
	p.drift = (outer + p.root.setInnerFolds(share) + inMonomials*gadget.SquareError(p.monomialFolds) + rounding) * (1 + 0x1p-30)
	return p, nil
}

func foldsFor(weight, budget float64) (folds int) {
	for weight*gadget.SquareError(folds) > budget {
		folds++
	}
	return folds
}

// branch groups nodes in ascending order from an axis on.
func (s *sum) branch(nodes []*node, axis int) *branch {
	for axis < len(s.box) && s.grid.Scale[axis] == 0 {
		axis++
	}
	b := &branch{axis: axis}
	var span formula.Interval
	if axis == len(s.box) {
		b.leaf, span = nodes[0], s.span(nodes[0])
	}
	for b.leaf == nil && len(nodes) > 0 {
		position := nodes[0].position[axis]
		count := whole.Largest(len(nodes), func(n int) bool { return nodes[n-1].position[axis] == position })
		child := s.branch(nodes[:count], axis+1)
		own := interval.Point(child.mid).Add(formula.Interval{Lo: -child.radius, Hi: child.radius})
		if b.children == nil {
			span = own
		}
		child.position, nodes = position, nodes[count:]
		b.children, span = append(b.children, child), span.Hull(own)
	}
	b.mid = span.Mid()
	b.radius = span.Sub(interval.Point(b.mid)).Mag()
	return b
}

// span encloses a polynomial where its trapezoids are not 0.
func (s *sum) span(n *node) (span formula.Interval) {
	at, around := make([]formula.Interval, len(s.box)), slices.Repeat([]formula.Interval{{Lo: -reach, Hi: reach}}, len(s.box))
	for i, position := range n.position {
		at[i] = interval.Point(float64(position) - float64(s.grid.K)/2)
	}
	powers := s.basis.EnclosePowers(around)
	for i, c := range s.basis.Moved(n.coefficients, at) {
		span = span.Add(c.Mul(powers[i]))
	}
	return span
}

func (b *branch) setScales(drift float64) {
	b.scale = whole.CeilLog2((b.radius + drift) * (1 + 0x1p-30))
	for _, child := range b.children {
		child.setScales(drift)
	}
}

// largest returns the largest factor that a trapezoid is multiplied by, or 0 if all the children are constants.
func (b *branch) largest() (size float64) {
	for _, child := range b.children {
		if child.radius > 0 {
			size = max(size, math.Ldexp(1, child.scale))
		}
	}
	return size
}

// setFolds returns the error of the branch's own products.
func (b *branch) setFolds(budget float64) float64 {
	b.folds = foldsFor(2*b.largest(), budget)
	return 2 * b.largest() * gadget.SquareError(b.folds)
}

// setInnerFolds gives each axis below the branch a budget, and returns the largest error of a child.
func (b *branch) setInnerFolds(budget float64) (worst float64) {
	for _, child := range b.children {
		worst = max(worst, child.setFolds(budget)+child.setInnerFolds(budget))
	}
	return worst
}

type writer struct {
	*plan
	y, monomials []circuit.Signal
	trapezoids   [][]circuit.Signal // by axis and position, once they are needed
}

func (p *plan) network(ctx context.Context, _ method.Shape) (*network.Network, []guarantee.Stage, error) {
	c, x := circuit.New(len(p.box))
	w := writer{plan: p, y: partition.Scaled(&p.grid, x), monomials: []circuit.Signal{circuit.Int(1)}, trapezoids: make([][]circuit.Signal, len(x))}
	// The monomials are in (y − K/2)/2^radius, which is below 8/9. So with their errors they stay within ±1.
	for i := range w.y {
		w.y[i] = circuit.ReLU(w.y[i])
	}
	circuit.Mark("grid coordinates", w.y...)
	for _, term := range p.basis.Terms[1:] {
		t := w.y[term.Axis].Sub(circuit.Float(float64(p.grid.K) / 2)).Shift(-p.radius)
		if term.Order > 1 {
			dot := gadget.Dot{Stages: p.monomialFolds, Folds: 1, Lift: 0}
			t = gadget.Lifted(dot.Sum(circuit.Signal{}, []gadget.Pair{{X: w.monomials[term.Parent], Y: t}}), 0)
		}
		w.monomials = append(w.monomials, t)
	}
	circuit.Mark("monomials", w.monomials[1:]...)
	sum := w.deviation(ctx, p.root).Add(circuit.Float(p.root.mid)).RoundBias()
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	for _, along := range w.trapezoids {
		circuit.Mark("partition of unity", along...)
	}
	return classical.Finish(c, "polynomials and products", sum)
}

// deviation returns a branch's value less its mid. Only what varies about a child's mid takes a product.
func (w *writer) deviation(ctx context.Context, b *branch) circuit.Signal {
	if ctx.Err() != nil || b.radius == 0 {
		return circuit.Signal{}
	}
	var terms []circuit.Signal
	if b.leaf != nil {
		for i, c := range b.leaf.coefficients {
			terms = append(terms, w.monomials[i].Mul(dyadic.Float(c).Shift(w.radius*w.basis.Terms[i].Order)))
		}
		return circuit.Sum(terms...).Sub(circuit.Float(b.mid))
	}
	var pairs []gadget.Pair
	for _, child := range b.children {
		psi := w.trapezoid(b.axis, child.position)
		terms = append(terms, psi.Mul(dyadic.Float(child.mid-b.mid)))
		if child.radius > 0 {
			pairs = append(pairs, gadget.Pair{X: gadget.Lifted(w.deviation(ctx, child), child.scale), XScale: child.scale, Y: psi})
		}
	}
	if pairs == nil {
		return circuit.Sum(terms...)
	}
	dot := gadget.Dot{Stages: b.folds, Folds: 1, Lift: whole.CeilLog2(2*b.radius + 2*b.largest())}
	return dot.Sum(circuit.Sum(terms...), pairs)
}

func (w *writer) trapezoid(axis, position int) circuit.Signal {
	if w.trapezoids[axis] == nil {
		w.trapezoids[axis] = make([]circuit.Signal, w.grid.K+1)
	}
	psi := &w.trapezoids[axis][position]
	if psi.Layer() == 0 {
		*psi = gadget.Hot(w.y[axis].Times(3), circuit.Int(3*position-1), circuit.Int(3*position+1))
	}
	return *psi
}

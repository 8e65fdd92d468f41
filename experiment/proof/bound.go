package proof

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/interval"
)

var inf = math.Inf(1)

// A bounder encloses the errors on regions and at points. It serves one goroutine.
type bounder struct {
	propagator
	errors []outputError
	whole  domain.Box

	inputs     []form
	inputTerms arena
}

// An outputError is what was learnt of an output's error on the last region.
type outputError struct {
	target
	// weight makes this output's bounds comparable with the others'.
	weight float64

	span   interval.Interval
	slopes []interval.Interval // by symbol of the region
	// These keep the bound above the true error.
	ofNetwork, ofTarget float64
}

// outputs encloses the network on a region.
func (b *bounder) outputs(r *region) []form {
	b.inputTerms.reset()
	b.inputs = r.inputs(b.inputs[:0], &b.inputTerms)
	if y, ok := b.run(b.inputs); ok {
		return y
	}
	return slices.Repeat([]form{{slack: inf, span: interval.Entire()}}, len(b.errors))
}

// at encloses the outputs and the targets at a point.
func (b *bounder) at(x []float64) (y, f []interval.Interval) {
	box := domain.PointBox(x)
	for k, output := range b.outputs(&region{box: box}) {
		y, f = append(y, output.span), append(f, b.errors[k].Enclose(box))
	}
	return y, f
}

// bound lowers each of r.uppers that is above enough to what can be proved on r. If some
// are still above it, it plans what to do with r next, for the sake of the worst.
func (b *bounder) bound(r *region, enough []float64) {
	y, worst := b.outputs(r), none
	for k := range b.errors {
		if r.uppers[k] <= enough[k] {
			continue
		}
		e := &b.errors[k]
		b.encloseError(r, &y[k], e)
		if e.span.IsFinite() {
			r.uppers[k] = min(r.uppers[k], e.span.Mag())
		}
		if r.uppers[k] > enough[k] && (worst == none || r.uppers[k]*e.weight > r.uppers[worst]*b.errors[worst].weight) {
			worst = k
		}
	}
	if worst != none && r.piece == nil {
		e := &b.errors[worst]
		r.corner, r.cut = b.worstCorner(r, e), b.plan(r, e, r.uppers[worst], enough[worst])
	}
}

func (b *bounder) encloseError(r *region, y *form, e *outputError) {
	e.expand(r)
	_, e.ofNetwork = y.split(b.dim)
	e.span, e.ofTarget = y.span.Sub(e.values), e.values.Width()/2
	clear(e.slopes)
	if e.gradient == nil || !y.span.IsFinite() {
		return
	}
	if linear := b.linearError(y, e); linear.IsFinite() {
		e.span = e.span.Intersect(linear)
	}
	e.ofTarget = 0
	for a, slope := range e.slopes {
		e.ofTarget += slope.Width()/2 + e.curvature[a]
	}
}

// linearError encloses network − target with their slopes cancelled.
func (b *bounder) linearError(y *form, e *outputError) interval.Interval {
	linear, noise := y.split(b.dim)
	sum := around(y.centre, above(noise, len(y.terms)+2)).Sub(e.atCentre)
	for j, term := range linear {
		e.slopes[j] = interval.Point(term)
	}
	for a, g := range e.gradient {
		x := &b.inputs[a]
		sum = sum.Sub(g.Mul(around(x.centre, x.slack).Sub(e.centre[a])))
		for j, term := range x.terms {
			if term != 0 {
				e.slopes[j] = e.slopes[j].Sub(g.Mul(interval.Point(term)))
			}
		}
	}
	for _, slope := range e.slopes {
		sum = sum.Add(interval.Interval{Lo: -slope.Mag(), Hi: slope.Mag()})
	}
	return sum
}

// worstCorner returns the point of the box towards which the error rises, or falls.
func (b *bounder) worstCorner(r *region, e *outputError) []float64 {
	if r.frame != nil {
		return r.frame.Centre()
	}
	corner := r.box.Centre()
	for a, x := range b.inputs {
		v := x.centre
		for j, term := range x.terms {
			switch slope := e.slopes[j].Mid(); {
			case slope == 0:
			case slope > 0 == (e.span.Hi > -e.span.Lo):
				v += term
			default:
				v -= term
			}
		}
		if !math.IsNaN(v) {
			corner[a] = min(max(v, r.box[a].Lo), r.box[a].Hi)
		}
	}
	return corner
}

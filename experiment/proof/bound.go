package proof

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

var inf = math.Inf(1)

// A bounder encloses the errors on regions and at points. It serves one goroutine.
type bounder struct {
	propagator
	targets []target // by output
	whole   domain.Box

	inputs     []form
	inputTerms arena
}

// A target is an output's, with what was learnt of its error on the last region.
type target struct {
	*formula.Formula
	taylor *formula.Taylor // of degree 1, or nil if the target is too large for it
	// weight makes this output's bounds comparable with the others'.
	weight float64

	jet []interval.Interval
	// gradient encloses the target's, and is nil where it may have none.
	gradient []interval.Interval
	slopes   []interval.Interval // of the error, by symbol of the region
	overestimate
	rising bool // the error's upper end is the larger
}

// An overestimate is what keeps a region's bound above its true error.
type overestimate struct{ ofNetwork, ofTarget float64 }

// outputs encloses the network on a region.
func (b *bounder) outputs(r *region) []form {
	b.inputTerms.reset()
	b.inputs = r.inputs(b.inputs[:0], &b.inputTerms)
	if y, ok := b.run(b.inputs); ok {
		return y
	}
	return slices.Repeat([]form{{slack: inf, span: interval.Entire()}}, len(b.targets))
}

// at encloses the outputs and the targets at a point.
func (b *bounder) at(x []float64) (y, f []interval.Interval) {
	box := domain.PointBox(x)
	for k, output := range b.outputs(&region{box: box}) {
		y, f = append(y, output.span), append(f, b.targets[k].Enclose(box))
	}
	return y, f
}

// bound lowers each of r.uppers that is above enough to what can be proved on r. If some
// are still above it, it plans what to do with r next, for the sake of the worst.
func (b *bounder) bound(r *region, enough []float64) {
	y, worst := b.outputs(r), none
	for k := range b.targets {
		if r.uppers[k] <= enough[k] {
			continue
		}
		if e := b.encloseError(r, &y[k], &b.targets[k]); e.IsFinite() {
			r.uppers[k] = min(r.uppers[k], e.Mag())
		}
		if r.uppers[k] > enough[k] && (worst == none || r.uppers[k]*b.targets[k].weight > r.uppers[worst]*b.targets[worst].weight) {
			worst = k
		}
	}
	if worst != none && r.piece == nil {
		t := &b.targets[worst]
		r.corner, r.cut = b.worstCorner(r, t), b.plan(r, t, r.uppers[worst])
	}
}

func (b *bounder) encloseError(r *region, y *form, t *target) interval.Interval {
	values := t.enclose(r)
	_, noise := y.split(b.dim)
	t.overestimate = overestimate{ofNetwork: noise, ofTarget: values.Width() / 2}
	e := y.span.Sub(values)
	clear(t.slopes)
	if t.gradient != nil && y.span.IsFinite() {
		if linear := b.linearError(r, y, t); linear.IsFinite() {
			e = e.Intersect(linear)
		}
		t.ofTarget = 0
		for _, slope := range t.slopes {
			t.ofTarget += slope.Width() / 2
		}
	}
	t.rising = e.Hi > -e.Lo
	return e
}

// enclose returns the target's values on a region, and sets its gradient.
func (t *target) enclose(r *region) interval.Interval {
	t.gradient = nil
	if r.frame != nil {
		return t.Enclose(r.frame)
	}
	if t.taylor == nil {
		return t.Enclose(r.box)
	}
	t.jet = t.taylor.Enclose(t.jet[:0], r.box)
	for _, coefficient := range t.jet {
		if !coefficient.IsFinite() {
			return t.Enclose(r.box)
		}
	}
	t.gradient = t.jet[1:]
	return t.jet[0]
}

// linearError encloses network − target with their slopes cancelled. By the mean
// value theorem, the target is f(c) + g·(x − c) for some g in the gradient's enclosure.
func (b *bounder) linearError(r *region, y *form, t *target) interval.Interval {
	c := domain.PointBox(r.box.Centre())
	linear, noise := y.split(b.dim)
	e := around(y.centre, above(noise, len(y.terms)+2)).Sub(t.Enclose(c))
	for j, term := range linear {
		t.slopes[j] = interval.Point(term)
	}
	for a, g := range t.gradient {
		x := &b.inputs[a]
		e = e.Sub(g.Mul(around(x.centre, x.slack).Sub(c[a])))
		for j, term := range x.terms {
			if term != 0 {
				t.slopes[j] = t.slopes[j].Sub(g.Mul(interval.Point(term)))
			}
		}
	}
	for _, slope := range t.slopes {
		e = e.Add(slope.Mul(interval.Interval{Lo: -1, Hi: 1}))
	}
	return e
}

// worstCorner returns the point of the box towards which the error rises, or falls.
func (b *bounder) worstCorner(r *region, t *target) []float64 {
	if r.frame != nil {
		return r.frame.Centre()
	}
	corner := r.box.Centre()
	for a, x := range b.inputs {
		v := x.centre
		for j, term := range x.terms {
			switch slope := t.slopes[j].Mid(); {
			case slope == 0:
			case slope > 0 == t.rising:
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

package proof

import (
	"cmp"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// secondOrderInputs is the most variables for which the second derivatives repay their cost.
const secondOrderInputs = 8

// A target is an output's, with its expansion on the last region:
// f(x) is in values, and is v + g·(x − centre) for some v in atCentre and g in gradient.
type target struct {
	*formula.Formula
	// These give its derivatives up to the first order and the second, or are nil if there are too many.
	first, second *formula.Taylor

	values, atCentre interval.Interval
	centre           domain.Box
	gradient         []interval.Interval // nil where the target may have none
	// curvature is each axis's part in the radius of atCentre.
	curvature []float64

	onBox, onCentre []interval.Interval
}

func newTarget(f *formula.Formula) target {
	t := target{Formula: f}
	t.first, _ = f.Taylor(f.Inputs(), 1)
	if f.Inputs() <= secondOrderInputs {
		t.second, _ = f.Taylor(f.Inputs(), 2)
	}
	return t
}

func allFinite(intervals []interval.Interval) bool {
	return !slices.ContainsFunc(intervals, func(a interval.Interval) bool { return !a.IsFinite() })
}

// expand takes the mean value form or Taylor's form of the second order, whichever is narrower.
func (t *target) expand(r *region) {
	t.gradient = nil
	t.curvature = append(t.curvature[:0], make([]float64, len(r.box))...)
	if r.frame != nil {
		t.values = t.Enclose(r.frame)
		return
	}
	if taylor := cmp.Or(t.second, t.first); taylor != nil {
		t.onBox = taylor.Enclose(t.onBox[:0], r.box)
	}
	if t.first == nil || !allFinite(t.onBox[:1+t.Inputs()]) {
		t.values = t.Enclose(r.box)
		return
	}
	t.values, t.gradient, t.centre = t.onBox[0], t.onBox[1:1+t.Inputs()], domain.PointBox(r.box.Centre())
	if t.second == nil || !t.expandTwice(r.box) {
		t.atCentre = t.Enclose(t.centre)
		clear(t.curvature)
	}
}

// expandTwice takes the gradient at the centre, and Lagrange's remainder on the box, if that is better.
func (t *target) expandTwice(box domain.Box) bool {
	coefficients := t.onBox[1+t.Inputs():]
	if !allFinite(coefficients) {
		return false
	}
	var remainder interval.Interval
	var ofMeanValue float64
	var steps [secondOrderInputs]interval.Interval
	for a, g := range t.gradient {
		steps[a] = box[a].Sub(t.centre[a])
		ofMeanValue += g.Width() * steps[a].Mag()
	}
	for a := range t.gradient {
		for b := a; b < len(t.gradient); b, coefficients = b+1, coefficients[1:] {
			if coefficients[0] == (interval.Interval{}) {
				continue
			}
			monomial := steps[a].Square()
			if b > a {
				monomial = steps[a].Mul(steps[b])
			}
			term := coefficients[0].Mul(monomial)
			remainder = remainder.Add(term)
			t.curvature[a] += term.Width() / 4
			t.curvature[b] += term.Width() / 4
		}
	}
	if !(remainder.Width() < ofMeanValue) {
		return false
	}
	t.onCentre = t.first.Enclose(t.onCentre[:0], t.centre)
	if !allFinite(t.onCentre) {
		return false
	}
	t.atCentre, t.gradient = t.onCentre[0].Add(remainder), t.onCentre[1:]
	return true
}

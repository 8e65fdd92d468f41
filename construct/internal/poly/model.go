package poly

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// An Expansion makes Taylor models of a target, in the variables scale[i]·x_i. It is safe for concurrent use.
type Expansion struct {
	*Basis
	target         *formula.Formula
	overBox, atMid *formula.Taylor
	scale          []float64
	perUnit        []formula.Interval // turns each coefficient into those variables
	even           []bool             // the monomial is never negative
}

// NewExpansion prepares models of the given order. The scales are positive.
func NewExpansion(target *formula.Formula, order int, scale []float64) (e *Expansion, err error) {
	e = &Expansion{target: target, scale: scale, perUnit: []formula.Interval{interval.Point(1)}, even: []bool{true}}
	if e.overBox, err = target.Taylor(len(scale), order); err != nil {
		return nil, err
	}
	if e.atMid, err = target.Taylor(len(scale), max(order-1, 0)); err != nil {
		return nil, err
	}
	e.Basis = NewBasis(len(scale), order)
	for _, term := range e.Terms[1:] {
		e.perUnit = append(e.perUnit, e.perUnit[term.Parent].Div(interval.Point(scale[term.Axis])))
		e.even = append(e.even, !slices.ContainsFunc(term.Exponents, func(power int) bool { return power%2 == 1 }))
	}
	return e, nil
}

// Over encloses the coefficients of all orders at the points of a box.
func (e *Expansion) Over(box []formula.Interval) []formula.Interval { return e.enclose(e.overBox, box) }

// At encloses the coefficients below the highest order at a point.
func (e *Expansion) At(point []formula.Interval) []formula.Interval { return e.enclose(e.atMid, point) }

func (e *Expansion) enclose(taylor *formula.Taylor, box []formula.Interval) []formula.Interval {
	c := taylor.Enclose(make([]formula.Interval, 0, taylor.Len()), box)
	for i := range c {
		c[i] = c[i].Mul(e.perUnit[i])
	}
	return c
}

// A Model is a Taylor model of the target f on a box. With m the box's middle and u = x − m,
// Taylor's theorem gives for a polynomial P and each order q
//
//	f − P ∈ Σ_{|α|<q} (f_α(m) − P_α(m))·u^α + Σ_{|α|=q} (f_α(box) − P_α(m))·u^α − Σ_{|α|>q} P_α(m)·u^α.
//
// The least of these bounds counts. A high order is tight on a whole cell, and a low one still holds at a kink.
type Model struct {
	*Expansion
	// Mid is m, and AtMid the coefficients there.
	Mid, AtMid   []formula.Interval
	box, overBox []formula.Interval
	powers       []float64 // bound the monomials
}

// On returns the model on a box.
func (e *Expansion) On(box []formula.Interval) Model {
	mid, radii := make([]formula.Interval, len(box)), make([]float64, len(box))
	for i, side := range box {
		mid[i] = interval.Point(side.Mid())
		radii[i] = side.Sub(mid[i]).Mul(interval.Point(e.scale[i])).Mag()
	}
	return Model{e, mid, e.At(mid), box, e.Over(box), e.Powers(radii)}
}

// Distance bounds |f − P| on the box, given P's first coefficients about the middle.
func (m Model) Distance(p []formula.Interval) float64 {
	return m.bound(p, func(_ int, c formula.Interval) float64 { return c.Mag() })
}

// Difference encloses f − P. Near an extremum it is tighter than Distance, since a square has a sign.
func (m Model) Difference(p []formula.Interval) formula.Interval {
	if m.overBox[0].IsEntire() {
		m.overBox[0] = m.target.Enclose(m.box) // which heeds the conditions that guard branches
	}
	atMid := m.AtMid[0].Sub(p[0])
	if !atMid.IsFinite() {
		return interval.Entire()
	}
	offset := interval.Point(atMid.Mid())
	p = slices.Clone(p)
	p[0] = p[0].Add(offset)
	above := func(i int, c formula.Interval) float64 {
		if m.even[i] {
			return max(c.Hi, 0)
		}
		return c.Mag()
	}
	below := func(i int, c formula.Interval) float64 { return above(i, c.Neg()) }
	return offset.Add(formula.Interval{Lo: -m.bound(p, below), Hi: m.bound(p, above)})
}

// bound sums the sizes of the terms of f − P, which are never negative, and returns the least sum of all orders.
func (m Model) bound(p []formula.Interval, size func(term int, c formula.Interval) float64) float64 {
	// What each order adds if it is below q, is q, or is above it.
	sums := make([]struct{ below, last, above float64 }, m.Degree+1)
	for i, power := range m.powers {
		power = max(power, 0x1p-1000) // in case it underflowed
		sum, c := &sums[m.Terms[i].Order], formula.Interval{}
		if i < len(p) {
			c = p[i]
		}
		if i < len(m.AtMid) {
			sum.below += float64(power * size(i, m.AtMid[i].Sub(c)))
		}
		sum.last += float64(power * size(i, m.overBox[i].Sub(c)))
		sum.above += float64(power * size(i, c.Neg()))
	}
	least := math.Inf(1)
	for q := range sums {
		total := sums[q].last
		for order, sum := range sums {
			if order < q {
				total += sum.below
			} else if order > q {
				total += sum.above
			}
		}
		least = min(least, total)
	}
	// This covers the rounding of fewer than 2^24 non-negative terms, and their underflow.
	return float64(least*(1+0x1p-28)) + 0x1p-1050
}

// Package poly works with polynomials whose coefficients are listed in the order
// of formula.MultiIndices.
package poly

import (
	"slices"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A Basis is the monomials up to some degree. They form a tree: each but the first
// is its parent times the variable of its highest axis.
type Basis struct {
	Degree   int
	Terms    []Term
	division []step
}

// A Term is one monomial.
type Term struct {
	Order, Parent, Axis int
	Children            []int
	Exponents           []int
}

// A step adds a coordinate times one coefficient to another.
type step struct{ axis, from, to int }

// NewBasis lists the monomials in dim variables.
func NewBasis(dim, degree int) *Basis {
	exponents := formula.MultiIndices(dim, degree)
	b := &Basis{Degree: degree, Terms: make([]Term, len(exponents))}
	index := make(map[string]int, len(exponents))
	type lowering struct{ power, from, to int }
	byAxis := make([][]lowering, dim)
	for i, alpha := range exponents {
		index[name(alpha)] = i
		term := &b.Terms[i]
		term.Exponents = alpha
		for axis, power := range alpha {
			if power == 0 {
				continue
			}
			alpha[axis]--
			term.Order, term.Parent, term.Axis = term.Order+power, index[name(alpha)], axis
			alpha[axis]++
			byAxis[axis] = append(byAxis[axis], lowering{power, i, term.Parent})
		}
		if i > 0 {
			b.Terms[term.Parent].Children = append(b.Terms[term.Parent].Children, i)
		}
	}
	// Moving the origin is repeated synthetic division, one axis after another.
	for axis, lowerings := range byAxis {
		for round := range degree {
			for _, l := range slices.Backward(lowerings) {
				if l.power > round {
					b.division = append(b.division, step{axis, l.from, l.to})
				}
			}
		}
	}
	return b
}

func name(alpha []int) string {
	powers := make([]byte, len(alpha))
	for i, power := range alpha {
		powers[i] = byte(power)
	}
	return string(powers)
}

// Powers returns the value of each monomial at t.
func (b *Basis) Powers(t []float64) []float64 {
	powers := make([]float64, len(b.Terms))
	powers[0] = 1
	for i, term := range b.Terms[1:] {
		powers[i+1] = powers[term.Parent] * t[term.Axis]
	}
	return powers
}

// At returns the polynomial's value at t.
func (b *Basis) At(c, t []float64) float64 {
	value := 0.0
	for i, power := range slices.Backward(b.Powers(t)) {
		value += float64(c[i] * power)
	}
	return value
}

// Move turns the coefficients of P(u) into those of P(t + u).
func (b *Basis) Move(c, t []float64) {
	for _, s := range b.division {
		c[s.to] += float64(t[s.axis] * c[s.from])
	}
}

// Moved encloses the coefficients of P(t + u), given those of P(u).
func (b *Basis) Moved(c []float64, t []formula.Interval) []formula.Interval {
	moved := make([]formula.Interval, len(b.Terms))
	for i, coefficient := range c {
		moved[i] = interval.Point(coefficient)
	}
	for _, s := range b.division {
		moved[s.to] = moved[s.to].Add(t[s.axis].Mul(moved[s.from]))
	}
	return moved
}

// EnclosePowers is Powers in interval arithmetic.
func (b *Basis) EnclosePowers(t []formula.Interval) []formula.Interval {
	powers := []formula.Interval{interval.Point(1)}
	for _, term := range b.Terms[1:] {
		powers = append(powers, powers[term.Parent].Mul(t[term.Axis]))
	}
	return powers
}

package circuit

import (
	"cmp"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/dyadic"
)

// A Number is an exact binary fraction of any length.
type Number = dyadic.Number

// NumberOf returns f, which must be finite, as a Number.
func NumberOf(f float64) Number { return dyadic.Float(f) }

// A Signal is an affine expression over neurons. It is immutable, and its zero
// value is the constant 0.
type Signal struct {
	terms    []term // in order of creation, each neuron once
	constant Number
	layer    int
}

type term struct {
	neuron *neuron
	weight Number
}

// Const returns the signal that is always c.
func Const(c Number) Signal { return Signal{constant: c} }

// Int returns the signal that is always i.
func Int(i int) Signal { return Const(dyadic.Int(i)) }

// Float returns the signal that is always f, which is [Invalid] unless f is finite.
func Float(f float64) Signal {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Invalid("a signal cannot be %v", f)
	}
	return Const(NumberOf(f))
}

// Sum returns the sum of the signals.
func Sum(signals ...Signal) Signal {
	var sum Signal
	count := 0
	for _, s := range signals {
		count += len(s.terms)
	}
	sum.terms = make([]term, 0, count)
	for _, s := range signals {
		sum.terms = append(sum.terms, s.terms...)
		sum.constant = sum.constant.Add(s.constant)
		sum.layer = max(sum.layer, s.layer)
	}
	sum.terms = merge(sum.terms)
	return sum
}

// Combine returns Σ weights[i]·signals[i].
func Combine(weights []Number, signals []Signal) Signal {
	if len(weights) > len(signals) {
		return Invalid("%d weights cannot combine %d signals", len(weights), len(signals))
	}
	sum := Signal{terms: make([]term, 0, len(weights))}
	for i, weight := range weights {
		if weight.Sign() == 0 {
			continue
		}
		for _, t := range signals[i].terms {
			sum.terms = append(sum.terms, term{t.neuron, times(t.weight, weight)})
		}
		sum.constant = sum.constant.Add(signals[i].constant.Mul(weight))
		sum.layer = max(sum.layer, signals[i].layer)
	}
	sum.terms = merge(sum.terms)
	return sum
}

// times is a·b. It shares b's digits when a is a power of two, as it is for
// every entry of a table.
func times(a, b Number) Number {
	if m, e := a.Parts(); a.Bits() == 1 && m.Sign() > 0 {
		return b.Shift(e)
	}
	return a.Mul(b)
}

// merge sorts the terms, adds those of the same neuron and drops zeros, in place.
func merge(terms []term) []term {
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.neuron.id, b.neuron.id) })
	merged := terms[:0]
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && merged[last].neuron == t.neuron {
			merged[last].weight = merged[last].weight.Add(t.weight)
		} else {
			merged = append(merged, t)
		}
	}
	return slices.DeleteFunc(merged, func(t term) bool { return t.weight.Sign() == 0 })
}

// Add returns z + w.
func (z Signal) Add(w Signal) Signal { return Sum(z, w) }

// Sub returns z − w.
func (z Signal) Sub(w Signal) Signal { return Sum(z, w.Neg()) }

// Neg returns −z.
func (z Signal) Neg() Signal { return z.Times(-1) }

// Mul returns c·z.
func (z Signal) Mul(c Number) Signal { return Combine([]Number{c}, []Signal{z}) }

// Times returns i·z.
func (z Signal) Times(i int) Signal { return z.Mul(dyadic.Int(i)) }

// Shift returns 2^e·z.
func (z Signal) Shift(e int) Signal { return z.Mul(dyadic.Pow2(e)) }

// Layer returns the layer after which z is known: 0 for inputs and constants.
func (z Signal) Layer() int { return z.layer }

// After returns z, held back until the given layer. It stops what is made from
// z from being made early and then carried.
func (z Signal) After(layer int) Signal {
	z.layer = max(z.layer, layer)
	return z
}

// Latest returns the layer after which all the signals are known.
func Latest(signals ...Signal) int {
	layer := 0
	for _, s := range signals {
		layer = max(layer, s.layer)
	}
	return layer
}

// RoundBias returns z with its constant rounded to float64, so that one weight holds it.
func (z Signal) RoundBias() Signal {
	rounded := Float(z.constant.Float64())
	z.constant = Number{}
	return z.Add(rounded)
}

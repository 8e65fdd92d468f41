package gadget

import "github.com/evalgpu/evalgpu/construct/circuit"

type (
	// Signal is an affine expression over neurons.
	Signal = circuit.Signal
	// Number is an exact binary fraction.
	Number = circuit.Number
)

// Integers is the ramp for an argument that is an integer.
const Integers = 0

var (
	relu = circuit.ReLU
	own  = circuit.Own
	hold = circuit.Hold
	sum  = circuit.Sum
	one  = circuit.Int(1)
)

// Cap is min(z, top). It takes one neuron.
func Cap(z, top Signal) Signal { return top.Sub(relu(top.Sub(z))) }

// Clamp is z limited to [0, top]. It stays there for any finite z, also in
// floating point. It takes two layers of one neuron.
func Clamp(z, top Signal) Signal { return Cap(relu(z), top) }

// Step is exactly 1 for y ≥ at and exactly 0 for y ≤ at − 2^ramp, also in
// floating point. It takes two layers of one neuron.
func Step(y, at Signal, ramp int) Signal {
	below := relu(at.Sub(y).Shift(-ramp))
	return relu(one.Sub(below))
}

// Outside is the distance from z to [lo, hi]. It takes one layer of two neurons.
func Outside(z, lo, hi Signal) Signal { return relu(lo.Sub(z)).Add(relu(z.Sub(hi))) }

// Distance is |z − to|. It takes one layer of two neurons.
func Distance(z, to Signal) Signal { return Outside(z, to, to) }

// Hot is 1 for the integers in [lo, hi] and 0 for the others. It takes two
// layers, of width 2.
func Hot(z, lo, hi Signal) Signal { return relu(one.Sub(Outside(z, lo, hi))) }

// Max is the largest of the values. It takes ⌈log₂ count⌉ layers, and has width
// count if each value is one neuron.
func Max(values ...Signal) Signal {
	if len(values) == 0 {
		return circuit.Invalid("there is no largest of no values")
	}
	if len(values) == 1 {
		return values[0]
	}
	a, b := Max(values[:len(values)/2]...), Max(values[len(values)/2:]...)
	return a.Add(relu(b.Sub(a)))
}

// Median is the middle one of three values. It takes two layers, of width 7.
func Median(a, b, c Signal) Signal {
	a, b = a.Sub(c), b.Sub(c)
	rise := relu(b.Sub(a))
	lo, hi := hold(b).Sub(rise), hold(a).Add(rise)
	return sum(hold(c), relu(lo), relu(hi.Neg()).Neg())
}

// Medians reduces 3^d values to one, by the median of each three neighbours in turn.
func Medians(values []Signal) Signal {
	if len(values) != 1 && (len(values) == 0 || len(values)%3 != 0) {
		return circuit.Invalid("medians need a power of three values")
	}
	if len(values) == 1 {
		return values[0]
	}
	third := len(values) / 3
	return Median(Medians(values[:third]), Medians(values[third:2*third]), Medians(values[2*third:]))
}

// Lifted is max(z, −2^scale), up to the rounding of one bias to float64. It takes one neuron,
// where [circuit.Hold] takes two.
func Lifted(z Signal, scale int) Signal {
	lift := circuit.Int(1).Shift(scale)
	return relu(z.Add(lift).RoundBias()).Sub(lift)
}

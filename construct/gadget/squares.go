package gadget

import (
	"maps"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
)

// A Square is Weight·Root², by Yarotsky's Proposition 2: the interpolant of the parabola at
// 2^Folds equal pieces of [0, 1], mirrored. Beyond ±1 it goes on with a slope from 1 to 2.
type Square struct {
	Root   Signal
	Weight Number
	Folds  int
}

// SquareError returns the most by which the interpolant with so many folds is above the parabola on [−1, 1].
func SquareError(folds int) float64 { return math.Ldexp(1, -2*folds-2) }

// Squares returns the sum of squares that each have their own accuracy, with up to perLayer ≥ 1 folds in a
// layer. The lift must be at least what those of negative weight can subtract.
func Squares(squares []Square, perLayer int, lift Number) Signal {
	if perLayer < 1 {
		return circuit.Invalid("a layer cannot have %d folds", perLayer)
	}
	terms := map[int][]Signal{} // by the layer that makes them
	add := func(z Signal) { terms[z.Layer()] = append(terms[z.Layer()], z) }
	for _, s := range squares {
		z := Distance(s.Root, Signal{})
		add(z.Mul(s.Weight))
		for done := 0; done < s.Folds; done += perLayer {
			var interpolated Signal
			interpolated, z = bulge(z, min(perLayer, s.Folds-done), -2*done)
			add(interpolated.Mul(s.Weight.Neg()))
		}
	}
	total := circuit.Const(lift)
	for _, layer := range slices.Sorted(maps.Keys(terms)) {
		total = sum(append(terms[layer], own(total))...)
	}
	return total.Sub(circuit.Const(lift))
}

package gadget

import (
	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/internal/dyadic"
)

// A Pair is two factors, with the exponents of scales X and Y such that
// |x|/X + |y|/Y ≤ 2.
type Pair struct {
	X, Y           Signal
	XScale, YScale int
}

// A Dot multiplies by x·y = XY(a² − b²), where a, b = |x/X ± y/Y|/2, and squares by
// interpolating on ever finer grids.
type Dot struct {
	// Stages is the number of refinements, and each cuts the grid into 2^Folds ≥ 2.
	Stages, Folds int
	// Lift is the exponent of a power of two that is at least |c| + ΣXY. A pair
	// with a factor that is 0 adds exactly 0, whatever the other, and does not count.
	Lift int
}

// Error returns the most by which Sum is off, as a fraction of ΣXY.
func (d Dot) Error() float64 { return SquareError(d.Folds * d.Stages) }

// Sum returns about c + Σ x·y. It takes Stages + 2 layers, of width
// 2^(Folds+1) for each pair and 1 for the running sum.
func (d Dot) Sum(c Signal, pairs []Pair) Signal {
	if d.Folds < 1 || d.Stages < 0 {
		return circuit.Invalid("a product cannot have %d stages of %d folds", d.Stages, d.Folds)
	}
	start := c.Layer()
	for _, p := range pairs {
		start = max(start, circuit.Latest(p.X, p.Y))
	}
	var roots []Signal
	var weights []Number
	for _, p := range pairs {
		x, y := p.X.Shift(-p.XScale-1).After(start), p.Y.Shift(-p.YScale-1)
		roots = append(roots, Distance(x, y.Neg()), Distance(x, y))
		scale := dyadic.Pow2(p.XScale + p.YScale)
		weights = append(weights, scale, scale.Neg())
	}
	lift := circuit.Const(dyadic.Pow2(d.Lift))
	total := own(own(c.Add(lift)).Add(circuit.Combine(weights, roots)))
	bulges := make([]Signal, len(roots))
	for stage := range d.Stages {
		for i := range roots {
			bulges[i], roots[i] = bulge(roots[i], d.Folds, -2*d.Folds*stage)
		}
		total = own(total.Sub(circuit.Combine(weights, bulges)))
	}
	return total.Sub(lift)
}

// bulge is one step of g(z) = z − z² = I(z) + g(z′)/n², where I interpolates g at
// n = 2^folds equal pieces of [0,1] and z′ zigzags over them. Its argument and both
// results are scaled by 2^size, and z′ by 1/n² more.
func bulge(z Signal, folds, size int) (interpolated, next Signal) {
	units := hinges(z, 1<<folds, dyadic.Pow2(size-folds))
	interpolated = units[0].Sub(units[0].Shift(-folds)).Sub(sum(units[1:]...).Shift(1 - folds))
	return interpolated, zigzag(units).Shift(-folds)
}

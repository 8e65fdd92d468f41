package lemma

import (
	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// StepFunction is Shen, Yang and Zhang's Proposition 3.1. For
// K = ⌊N^(1/d)⌋²·⌊L^(1/d)⌋²·⌊⌊log₃(N+2)⌋^(1/d)⌋ steps and 0 < δ ≤ 1/(3K), the network
// is k on [k/K, (k+1)/K − δ], and K − 1 from (K−1)/K on.
//
// It has width at most 8⌊N^(1/d)⌋ + 3 and depth at most 2⌊L^(1/d)⌋ + 5.
func StepFunction(n, l, d int, delta float64) (net *network.Network, steps int, err error) {
	if err := checkParameters("N, L and d", n, l, d); err != nil {
		return nil, 0, err
	}
	steps = whole.CellsPerAxis(n, l, d)
	if widest := 1 / (3 * float64(steps)); !(delta > 0 && delta <= widest) {
		return nil, 0, refusal.Errorf("δ must be in (0, 1/(3K)] = (0, %g], and is %g", widest, delta)
	}
	net, err = staircase(steps, 8*whole.Root(n, d)+2, dyadic.Float(delta).Mul(dyadic.Int(steps)))
	return net, steps, err
}

// staircase is ⌊steps·x⌋, with ramps no wider than the given fraction of a step.
func staircase(steps, radix int, rampWidth circuit.Number) (*network.Network, error) {
	if steps >= whole.Huge {
		return nil, refusal.Errorf("these parameters need more than %d steps; make them smaller", whole.Huge)
	}
	ramp := rampWidth.Big().MantExp(nil) - 1
	bits := whole.Bits(steps) - ramp
	if err := checkWord(bits); err != nil {
		return nil, err
	}
	c, x := circuit.New(1)
	y := gadget.Cap(x[0].Times(steps), circuit.Int(2*steps-1).Shift(-1))
	return finish(c, bits, gadget.Stair{Radix: radix, Ramp: ramp}.Floor(y, steps))
}

// NarrowStepFunction is Nagler and Langer's Lemma B.1, times K. For K = N²L² the
// network is k on [k/K, (k+1)/K − 1/(4K^r)], and K − 1 from (K−1)/K on.
//
// It has width at most ⌊√N⌋ + 2 and depth at most 6⌈log₂ L⌉ + 13. Its weights are of
// order K^r, and [circuit.BoundWeights] trades them for depth.
func NarrowStepFunction(n, l, r int) (*network.Network, error) {
	if err := checkParameters("N, L and r", n, l, r); err != nil {
		return nil, err
	}
	steps := whole.Mul(n, n, l, l)
	return staircase(steps, whole.Root(n, 2)+1, dyadic.Pow2(-2-(r-1)*whole.CeilLog(steps, 2)))
}

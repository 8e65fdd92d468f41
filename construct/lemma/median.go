package lemma

import (
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// MedianSmooth is Shen, Yang and Zhang's Theorem 2.2. Let a network of width N and
// depth L be within ε of f on [0,1]^d, except where some x_i is in (k/K − δ, k/K),
// with δ ≤ 1/(3K). The result is within ε + d·ω_f(δ) of f everywhere on [0,1]^d.
//
// It takes the median of the network at x − δ·e_i, x and x + δ·e_i along each axis in
// turn. It has width at most 3^d·(N + 4) and depth L + 2d.
func MedianSmooth(net *network.Network, delta float64) (*network.Network, error) {
	if err := checkScalar(net); err != nil {
		return nil, err
	}
	if !(delta > 0 && delta <= 1.0/3) {
		return nil, refusal.Errorf("δ must be in (0, 1/3], and is %g", delta)
	}
	values := whole.Pow(3, net.Inputs)
	if whole.Mul(values, net.Size().Nonzeros+net.Inputs) > mostWeights {
		return nil, refusal.Errorf("3^%d copies of this network have more than %d weights; the gate of the package construct needs only %d copies", net.Inputs, mostWeights, net.Inputs+1)
	}
	c, x := circuit.New(net.Inputs)
	copies := make([]circuit.Signal, values)
	for j := range copies {
		shifted := slices.Clone(x)
		for i := range shifted {
			shifted[i] = x[i].Add(circuit.Float(delta).Times(j/whole.Pow(3, i)%3 - 1))
		}
		copies[j] = circuit.Apply(net, shifted)[0]
	}
	return finish(c, net.WordBits, gadget.Medians(copies))
}

func checkScalar(net *network.Network) error {
	if err := net.Validate(); err != nil {
		return err
	}
	if net.Outputs() != 1 {
		return refusal.Errorf("the network must have one output, and has %d", net.Outputs())
	}
	return nil
}

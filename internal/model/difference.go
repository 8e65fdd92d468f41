package model

import (
	"cmp"
	"slices"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Difference returns the model a − b. Its Net has the two side by side, with a's neurons first in each
// layer. Each carries its outputs y on as ReLU(y) and then ReLU(−y), and the last layer subtracts
// them. So no weight is rounded, and a run rounds each network's outputs just as a run of it alone does.
func Difference(a, b *network.Network) (*Model, error) {
	if err := cmp.Or(a.Validate(), b.Validate()); err != nil {
		return nil, err
	}
	if a.Inputs != b.Inputs || a.Outputs() != b.Outputs() {
		return nil, refusal.Errorf("the network maps ℝ^%d to ℝ^%d, and the target's network ℝ^%d to ℝ^%d; a distance needs the same inputs and outputs",
			a.Inputs, a.Outputs(), b.Inputs, b.Outputs())
	}
	depth := max(len(a.Layers), len(b.Layers))
	left, right := holding(a, depth), holding(b, depth)
	net := &network.Network{Inputs: a.Inputs, WordBits: max(a.WordBits, b.WordBits)}
	shift := 0
	for i := range depth {
		net.Layers, shift = append(net.Layers, stacked(left[i], right[i], shift)), left[i].Outputs()
	}
	net.Layers = append(net.Layers, combining(a.Outputs(), 1, -1, -1, 1))
	return &Model{net, slices.Concat(Of(a).Parts, Of(b).Parts)}, net.Validate()
}

// Width returns the number of a part's neurons in a hidden layer of a difference.
func (p Part) Width(layer int) int {
	if layer < len(p.Net.Layers)-1 {
		return p.Net.Layers[layer].Outputs()
	}
	return 2 * p.Net.Outputs()
}

// holding returns so many hidden layers, of which the last holds the network's outputs.
func holding(net *network.Network, depth int) []network.Layer {
	layers := slices.Clone(net.Layers)
	for len(layers) < depth {
		layers = append(layers, combining(net.Outputs(), 1, -1))
	}
	for i := len(net.Layers) - 1; i < depth; i++ {
		opposite := layers[i]
		opposite.Weights, opposite.Bias = negated(opposite.Weights), negated(opposite.Bias)
		layers[i] = stacked(layers[i], opposite, 0)
	}
	return layers
}

// combining returns the layer whose neuron i is the sum of weights[k] times input k·neurons + i.
func combining(neurons int, weights ...float64) network.Layer {
	l := network.Layer{Start: []int32{0}, Weights: network.Floats(slices.Repeat(weights, neurons)...), Bias: network.Floats(make([]float64, neurons)...)}
	for i := range neurons {
		for k := range weights {
			l.Columns = append(l.Columns, int32(k*neurons+i))
		}
		l.Start = append(l.Start, int32(len(l.Columns)))
	}
	return l
}

// stacked returns a's neurons and then b's, whose columns it moves by shift.
func stacked(a, b network.Layer, shift int) network.Layer {
	l := network.Layer{Start: slices.Clone(a.Start), Columns: slices.Clone(a.Columns), Weights: joined(a.Weights, b.Weights), Bias: joined(a.Bias, b.Bias)}
	for _, start := range b.Start[1:] {
		l.Start = append(l.Start, start+int32(len(a.Columns)))
	}
	for _, column := range b.Columns {
		l.Columns = append(l.Columns, column+int32(shift))
	}
	return l
}

func joined(a, b network.Numbers) network.Numbers {
	limbs := max(a.Limbs, b.Limbs)
	all := network.Numbers{Limbs: limbs, Values: make([]float64, (a.Len()+b.Len())*limbs)}
	for i := range a.Len() {
		copy(all.At(i), a.At(i))
	}
	for i := range b.Len() {
		copy(all.At(a.Len()+i), b.At(i))
	}
	return all
}

func negated(n network.Numbers) network.Numbers {
	n.Values = slices.Clone(n.Values)
	for i, v := range n.Values {
		n.Values[i] = -v
	}
	return n
}

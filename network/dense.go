package network

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A DenseLayer is the affine map x ↦ Weights·x + Bias. Weights has a row for each
// neuron and a column for each input, as in PyTorch's nn.Linear.
type DenseLayer struct {
	Weights [][]float64
	Bias    []float64
}

// Dense returns the fully connected network with these layers, and a ReLU after each but the last.
// It copies every weight, zeros too, so training may change them all. Errors count layers and rows from 0.
func Dense(layers ...DenseLayer) (*Network, error) {
	if len(layers) == 0 || len(layers[0].Weights) == 0 {
		return nil, refusal.Errorf("a network needs a first layer with at least one row of weights")
	}
	net := &Network{Inputs: len(layers[0].Weights[0])}
	inputs := net.Inputs
	for i, dense := range layers {
		layer, err := dense.byRows(inputs)
		if err != nil {
			return nil, refusal.Errorf("layer %d: %w", i, err)
		}
		net.Layers, inputs = append(net.Layers, layer), layer.Outputs()
	}
	if err := net.Validate(); err != nil {
		return nil, err
	}
	return net, nil
}

// DenseEntries counts the entries of the layers' matrices, zeros too.
func (n *Network) DenseEntries() (entries int) {
	if n == nil {
		return 0
	}
	inputs := n.Inputs
	for _, layer := range n.Layers {
		entries, inputs = entries+inputs*layer.Outputs(), layer.Outputs()
	}
	return entries
}

func (d DenseLayer) byRows(inputs int) (Layer, error) {
	count := len(d.Weights) * inputs
	if count > math.MaxInt32 {
		return Layer{}, refusal.Errorf("it would have %d weights, and can have at most %d", count, math.MaxInt32)
	}
	for row, weights := range d.Weights {
		if len(weights) != inputs {
			return Layer{}, refusal.Errorf("row %d has %d weights for %d inputs; give a row for each neuron, with a weight for each input", row, len(weights), inputs)
		}
	}
	start, columns, values := []int32{0}, make([]int32, 0, count), make([]float64, 0, count)
	for _, weights := range d.Weights {
		for column := range weights {
			columns = append(columns, int32(column))
		}
		start, values = append(start, int32(len(columns))), append(values, weights...)
	}
	return Layer{Start: start, Columns: columns, Weights: Floats(values...), Bias: Floats(slices.Clone(d.Bias)...)}, nil
}

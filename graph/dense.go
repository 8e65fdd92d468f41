package graph

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Dense is [Apply] with only Gorgonia's stock ops: Mul, BroadcastAdd and Rectify. It also returns the
// nodes for Gorgonia's solvers to train: each layer's weights, of shape [inputs, outputs], and its
// bias, of shape [1, outputs]. They hold copies of net's numbers, zeros too. [Network] reads them back.
func Dense(net *network.Network, x *gorgonia.Node) (y *gorgonia.Node, learnables gorgonia.Nodes, err error) {
	ir.Gorgonia.Lock()
	defer ir.Gorgonia.Unlock()
	if err := fits(net, x); err != nil {
		return nil, nil, err
	}
	if !net.FitsFloat64() || x.Dtype() != tensor.Float64 {
		return nil, nil, refusal.Errorf("dense ops need points in float64 and a network of at most %d bits, not %v and %d", network.Float64Bits, x.Dtype(), net.Size().Bits)
	}
	const bytesPerEntry = 16 // with its gradient
	if entries := net.DenseEntries(); memory.Fitting(entries, bytesPerEntry) < entries {
		return nil, nil, refusal.Errorf("the network's matrices have %d entries with their zeros, which memory cannot hold; use Apply, which keeps them sparse", entries)
	}
	for i, layer := range net.Layers {
		weights, bias := denseParameters(x.Graph(), layer, x.Shape()[1])
		learnables = append(learnables, weights, bias)
		x, err = gorgonia.Mul(x, weights)
		if err == nil {
			x, err = gorgonia.BroadcastAdd(x, bias, nil, []byte{0})
		}
		if err == nil && i < len(net.Layers)-1 {
			x, err = gorgonia.Rectify(x)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("lowering layer %d: %w", i, err)
		}
	}
	return x, learnables, nil
}

func denseParameters(g *gorgonia.ExprGraph, layer network.Layer, inputs int) (weights, bias *gorgonia.Node) {
	outputs := max(layer.Outputs(), 1) // a tensor cannot be empty
	w, b := make([]float64, inputs*outputs), make([]float64, outputs)
	for row := range layer.Outputs() {
		b[row] = layer.Bias.Float64(row)
		for j := int(layer.Start[row]); j < int(layer.Start[row+1]); j++ {
			w[int(layer.Columns[j])*outputs+row] = layer.Weights.Float64(j)
		}
	}
	return parameter(g, "weights", network.Numbers{Limbs: outputs, Values: w}), parameter(g, "bias", network.Numbers{Limbs: outputs, Values: b})
}

// Network returns the ReLU network that computes y from the inputs, with the values that the graph's other
// variables hold now. The graph may be any that is piecewise linear, of Gorgonia's stock ops or from [Apply];
// docs/library.md lists the ops. Brackets of the network are true of the graph as it is written.
//
// A matrix has a row for each point, and a vector is one point. Several inputs follow one another.
// If none is named, they are the nodes from [Points] and the variables that have no value,
// or else the one variable for which no gradient was asked.
func Network(y *gorgonia.Node, inputs ...*gorgonia.Node) (*network.Network, error) {
	return ir.Rewrite(y, inputs...)
}

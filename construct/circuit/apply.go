package circuit

import (
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/network"
)

// Apply returns the outputs of a finished network that reads x.
func Apply(net *network.Network, x []Signal) []Signal {
	start := Latest(x...)
	for i, layer := range net.Layers {
		if x = Affine(layer, x); i < len(net.Layers)-1 {
			for j, z := range x {
				x[j] = ReLU(z.After(start + i))
			}
		}
	}
	return x
}

// Affine returns a layer's rows at x, before their ReLU.
func Affine(layer network.Layer, x []Signal) []Signal {
	rows := make([]Signal, layer.Outputs())
	for i := range rows {
		parts := []Signal{Const(dyadic.Sum(layer.Bias.At(i)))}
		for j := int(layer.Start[i]); j < int(layer.Start[i+1]); j++ {
			parts = append(parts, x[layer.Columns[j]].Mul(dyadic.Sum(layer.Weights.At(j))))
		}
		rows[i] = Sum(parts...)
	}
	return rows
}

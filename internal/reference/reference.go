// Package reference has what checks and benchmarks compare against: the plainest
// evaluation of a network, random networks, and the optional folder of reference files.
package reference

import (
	"math"
	"os"
	"path/filepath"
	"runtime"

	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/network"
)

// Exact returns the network's outputs at x, without rounding.
func Exact(net *network.Network, x []float64) []dyadic.Number {
	return ExactLayers(net, x)[len(net.Layers)]
}

// ExactLayers returns the inputs, and then the values of each layer.
func ExactLayers(net *network.Network, x []float64) (all [][]dyadic.Number) {
	values := make([]dyadic.Number, len(x))
	for i := range x {
		values[i] = dyadic.Float(x[i])
	}
	for depth, layer := range net.Layers {
		next := make([]dyadic.Number, layer.Outputs())
		for row := range next {
			sum := dyadic.Sum(layer.Bias.At(row))
			for j := int(layer.Start[row]); j < int(layer.Start[row+1]); j++ {
				if v := values[layer.Columns[j]]; v.Sign() != 0 {
					sum = sum.Add(dyadic.Sum(layer.Weights.At(j)).Mul(v))
				}
			}
			if sum.Sign() > 0 || depth == len(net.Layers)-1 {
				next[row] = sum
			}
		}
		all, values = append(all, values), next
	}
	return append(all, values)
}

// Float64 returns the outputs by the rule that every backend follows: a neuron
// is its bias, then one fused multiply-add for each weight in index order.
func Float64(net *network.Network, x []float64) []float64 {
	return rounded(net, x, math.FMA)
}

// Float32 is Float64 with inputs, weights and every operation rounded to float32.
func Float32(net *network.Network, x []float64) []float64 {
	exact := func(v float64) dyadic.Number { return dyadic.Float(float64(float32(v))) }
	return rounded(net, x, func(w, v, sum float64) float64 {
		if w == 0 || v == 0 {
			return float64(float32(sum))
		}
		result, _ := exact(w).Mul(exact(v)).Add(exact(sum)).Big().Float32()
		return float64(result)
	})
}

func rounded(net *network.Network, values []float64, fma func(w, v, sum float64) float64) []float64 {
	for depth, layer := range net.Layers {
		next := make([]float64, layer.Outputs())
		for row := range next {
			sum := fma(0, 0, layer.Bias.Float64(row))
			for j := int(layer.Start[row]); j < int(layer.Start[row+1]); j++ {
				sum = fma(layer.Weights.Float64(j), values[layer.Columns[j]], sum)
			}
			if depth < len(net.Layers)-1 {
				sum = max(sum, 0)
			}
			next[row] = sum
		}
		values = next
	}
	return values
}

// Shared returns the path of a reference file kept beside the repository, and
// skips the test if it is not there.
func Shared(t interface{ Skipf(string, ...any) }, name string) string {
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no reference file %s", name)
	}
	return path
}

package study

import (
	"math"
	"testing"

	"github.com/evalgpu/evalgpu/network"
)

func TestNoiseHasItsSize(t *testing.T) {
	const n, level = 10000, 1e-3
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = float64(i + 1)
	}
	net := &network.Network{Layers: []network.Layer{{Weights: network.Floats(weights...), Bias: network.Floats(0)}}}
	squares := 0.0
	for i, w := range withNoise(net, level, 0).Layers[0].Weights.Values {
		squares += math.Pow(w/float64(i+1)-1, 2)
	}
	if rms := math.Sqrt(squares / n); !(math.Abs(rms/level-1) < 0.03) || weights[1] != 2 {
		t.Errorf("the relative noise is %v, and the original has %v", rms, weights[1])
	}
}

func TestSurvivalEndsAtTheFirstFailure(t *testing.T) {
	draws := []Perturbed{{L2: []*float64{new(1.0), new(2.0), new(2.1), new(1.0)}}, {L2: []*float64{new(1.0), new(1.0), new(1.0), nil}}}
	if s := survived(draws, func(p Perturbed) []*float64 { return p.L2 }); *s.Min != 1e-14 || *s.Median != 1e-14 || *s.Max != 1e-13 {
		t.Errorf("%v, %v, %v", *s.Min, *s.Median, *s.Max)
	}
}

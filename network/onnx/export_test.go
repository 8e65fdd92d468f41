package onnx

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, phrase string) {
	t.Helper()
	if !refusal.Is(err) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want a refusal with %q", err, phrase)
	}
}

// agree returns the largest difference.
func agree(t *testing.T, got, want []float64, tolerance float64) float64 {
	t.Helper()
	if len(got) != len(want) || floats.HasNaN(got) || !(floats.Distance(got, want, math.Inf(1)) <= tolerance) {
		t.Fatalf("got %v, want %v", got[:min(len(got), 8)], want[:min(len(want), 8)])
	}
	return floats.Distance(got, want, math.Inf(1))
}

func exportable(t *testing.T) map[string]*network.Network {
	t.Helper()
	p, err := problem.Spec{Target: "sin(2*pi*x1)*cos(pi*x2)"}.Resolve()
	must(t, err)
	continuous, err := construct.Continuous(t.Context(), p, construct.ContinuousOptions{N: 8, L: 4})
	must(t, err)
	smooth, err := construct.Smooth(t.Context(), p, construct.SmoothOptions{N: 8, L: 2, Smoothness: 3})
	must(t, err)
	odd := reference.Dense(1, 2, 3, 2)
	copy(odd.Layers[0].Weights.Values, []float64{1 + 0x1p-40, 0, math.Copysign(0, -1), 5e-324})
	odd.Layers[1].Bias.Values[0] = math.Copysign(0, -1)
	return map[string]*network.Network{
		"continuous": continuous.Network, "smooth": smooth.Network, "dense": reference.Dense(1, 3, 20, 20, 4),
		"odd numbers": odd, "affine": reference.Dense(1, 2, 1), "empty layer": reference.Dense(1, 2, 3, 0, 1),
	}
}

func roundTrip(t *testing.T, net *network.Network) (bytes int) {
	t.Helper()
	data, err := Encode(net)
	must(t, err)
	back, err := Decode(data)
	must(t, err)
	if back.Hash() != net.Hash() || back.WordBits != net.WordBits || !maps.Equal(back.Meta, net.Meta) {
		t.Errorf("the network changed from %+v to %+v", net.Size(), back.Size())
	}
	return len(data)
}

func TestRoundTripKeepsEveryBit(t *testing.T) {
	for name, net := range exportable(t) {
		t.Run(name, func(t *testing.T) { roundTrip(t, net) })
	}
	for seed := range uint64(50) {
		roundTrip(t, reference.Tangled(seed))
	}
}

func TestSparseNetworksStaySmall(t *testing.T) {
	const width = 50_000 // 20 GB if dense
	start := converted[int32](firstAxes(width + 1))
	identity := network.Layer{Start: start, Columns: start[:width], Weights: network.Floats(slices.Repeat([]float64{1}, width)...), Bias: network.Floats(make([]float64, width)...)}
	net := &network.Network{Inputs: width, Layers: []network.Layer{identity, identity}}
	if bytes := roundTrip(t, net); bytes > 50*width {
		t.Errorf("%d weights take %d bytes", 2*width, bytes)
	}
}

func TestLongNumbersAreRefused(t *testing.T) {
	net := reference.Dense(1, 1, 1)
	net.WordBits = 54
	_, err := Encode(net)
	refused(t, err, "54 bits")
	net.WordBits, net.Layers[0].Weights = 0, network.Numbers{Limbs: 2, Values: []float64{1, 0x1p-60}}
	_, err = Encode(net)
	refused(t, err, "61 bits")
}

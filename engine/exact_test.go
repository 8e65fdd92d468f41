package engine_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/enginetest"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

// awkward draws numbers whose sums carry, cancel, and lie far apart.
var awkward = rapid.Custom(func(t *rapid.T) float64 {
	mantissa := rapid.OneOf(rapid.SampledFrom([]int64{0, 1, -1, 1<<53 - 1, 1 - 1<<53}), rapid.Int64Range(-1<<53, 1<<53))
	exponent := rapid.OneOf(rapid.SampledFrom([]int{0, 3, 55, 56, -53, -56, -1074, 900}), rapid.IntRange(-120, 120))
	return math.Ldexp(float64(mantissa.Draw(t, "mantissa")), exponent.Draw(t, "exponent"))
})

func agreesExactly(t *testing.T, net *network.Network, x []float64) error {
	t.Helper()
	var want []float64
	for point := range slices.Chunk(x, net.Inputs) {
		for _, v := range reference.Exact(net, point) {
			want = append(want, v.Float64())
		}
	}
	return enginetest.With(t.Context(), net, nil, engine.Options{Precision: engine.Exact, Threads: 1}, func(p *engine.Program) error {
		return enginetest.Predicts(t.Context(), p, x, want)
	})
}

func TestExactArithmeticOnAwkwardNumbers(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		numbers := rapid.SampledFrom(rapid.SliceOfN(awkward, 2, 8).Draw(r, "numbers"))
		net := reference.Dense(0, rapid.SliceOfN(rapid.IntRange(1, 5), 2, 5).Draw(r, "widths")...)
		for _, layer := range net.Layers {
			for _, values := range [][]float64{layer.Weights.Values, layer.Bias.Values} {
				for i := range values {
					values[i] = numbers.Draw(r, "weight") * float64(1-i%2*2)
				}
			}
		}
		n := rapid.SampledFrom([]int{1, 2, 9, 70}).Draw(r, "points") * net.Inputs
		if err := agreesExactly(t, net, rapid.SliceOfN(numbers, n, n).Draw(r, "x")); err != nil {
			r.Fatal(err)
		}
	})
}

// The largest digits, many times over, less all but the last bits of their sum.
func TestExactArithmeticCarriesInLongSums(t *testing.T) {
	const terms, largest = 1024, 1<<56 - 8
	for _, weight := range []float64{1, -1, largest, -largest} {
		layer := reference.NewLayer()
		reference.AddRow(&layer, -weight*largest*terms, slices.Repeat([]float64{weight}, terms)...)
		x := slices.Repeat([]float64{largest}, 3*terms)
		for i := terms; i < 2*terms; i++ {
			x[i] -= 8
		}
		for _, points := range []int{1, 3} {
			if err := agreesExactly(t, &network.Network{Inputs: terms, Layers: []network.Layer{layer}}, x[:points*terms]); err != nil {
				t.Errorf("weight %v, %d points: %v", weight, points, err)
			}
		}
	}
}

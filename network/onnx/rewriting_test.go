package onnx

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/network"
)

// residual is a model of two inputs and one output, with blocks h + W₂·ReLU(W₁·h).
func residual(width, blocks int) model {
	m := input(0, 2)
	linear := func(to, from string, inputs, outputs int) {
		m.doubles("w"+to, reference.Uniform(uint64(len(m.Node)), inputs*outputs), inputs, outputs).step(to + " MatMul " + from + " w" + to)
	}
	linear("h0", "x", 2, width)
	for i := range blocks {
		linear(fmt.Sprint("a", i), fmt.Sprint("h", i), width, width)
		m.step(fmt.Sprintf("r%d Relu a%[1]d", i))
		linear(fmt.Sprint("b", i), fmt.Sprint("r", i), width, width)
		m.step(fmt.Sprintf("h%d Add h%d b%[2]d", i+1, i))
	}
	linear("y", fmt.Sprint("h", blocks), width, 1)
	return m
}

func TestTheSizesOfAModelAndItsReLUForm(t *testing.T) {
	for _, c := range []struct {
		model
		own   *network.ModelSize
		width int
	}{
		{residual(8, 2), &network.ModelSize{Width: 8, Depth: 2, Parameters: 24 + 2*128}, 24},
		{residual(8, 20), &network.ModelSize{Width: 8, Depth: 20, Parameters: 24 + 20*128}, 24},
		{input(0, 3).step("y LeakyRelu x"), &network.ModelSize{Width: 3, Depth: 1}, 6},
		{input(0, 3).step("h Abs x").step("y Add h x"), &network.ModelSize{Width: 3, Depth: 1}, 6},
		{input(0, 3).step("y Clip x", fraction("min", 0), fraction("max", 6)), &network.ModelSize{Width: 3, Depth: 1}, 6},
		{input(0, 3).step("h Relu x").step("n Neg h").step("r Relu n").step("y Add r h"), &network.ModelSize{Width: 3, Depth: 2}, 6},
		{input(0, 3).inFloat32().step("y Relu x"), nil, 3},
	} {
		net := decoded(t, c.model)
		if r := measured(t, mustOutput(t, net), "0", fmt.Sprintf("[0,1e-9]^%d", net.Inputs)); fmt.Sprint(r.ModelSize) != fmt.Sprint(c.own) || r.Network.Width != c.width {
			t.Errorf("the model is %+v and its form %+v, want %+v and the width %d", r.ModelSize, r.Network, c.own, c.width)
		}
	}
}

func mustOutput(t *testing.T, net *network.Network) *network.Network {
	t.Helper()
	first, err := net.Output(1)
	must(t, err)
	return first
}

// Saved experiments know a model by its hash, so these must not change.
func TestChainsKeepTheirWeights(t *testing.T) {
	all := sha256.New()
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 4))
		fmt.Fprint(all, decoded(t, randomPlan(r, seed%2 == 0, 1, 1, 1e12, 1e-12).model()).Hash())
	}
	if got := fmt.Sprintf("%x", all.Sum(nil)); got != "08f3e33513767c3d7c7092bed01ef263efb354a2e2c85ce0d4d3c477d249e67c" {
		t.Errorf("the hashes come to %s", got)
	}
}

// Folded, the two weights on one coordinate are 1.
func TestACoordinateThatIsReadTwiceHidesNoError(t *testing.T) {
	m := input(0, 1).doubles("w", []float64{1, 0x1p-60}, 2, 1).step("c Concat x x", whole("axis", 1)).step("y MatMul c w")
	if bound := distanceBound(t, decoded(t, m), 1, domain.PointBox([]float64{1}), false); !(0x1p-60 <= bound) || !steps.Of(decoded(t, m)).Layers.Folded() {
		t.Errorf("the model is 2^-60 from 1, and the bound is %v", bound)
	}
}

// A maximum is exact in a run, though y + ReLU(x − y) would lose all of x here.
func TestARunTakesAMaximumExactly(t *testing.T) {
	net := decoded(t, input(0, 1).inFloat32().step("y Clip x", fraction("min", -1), fraction("max", 1)))
	if y := steps.Of(net).Output(0).Run([]float64{0x1p-70}, true)[0]; y != 0x1p-70 {
		t.Errorf("the run gives %v", y)
	}
}

// A runtime that adds the squares one by one loses all but the first, and so has a longer weight.
func TestARunMayHaveAnotherNorm(t *testing.T) {
	const count = 400
	v := append([]float32{1}, slices.Repeat([]float32{0x1p-12}, count)...)
	net, x := decoded(t, weightNormed(input(0, count+1).inFloat32(), v)), make([]float64, count+1)
	x[0] = 1
	y := reference.Float64(net, x)[0]
	if bound := distanceBound(t, net, y, domain.PointBox(x), true); !(count*0x1p-24 < 3-y && 3-y <= bound && bound < 10*(3-y)) {
		t.Errorf("such a run is %v away, and the bound is %v", 3-y, bound)
	}
}

func TestTooLargeARewritingIsRefusedEarly(t *testing.T) {
	const wide = 1 << 12
	doubled, deep := input(0, 2).step("c0 Identity x"), input(0, wide).step("d0 Identity x")
	for i := range 60 {
		doubled.step(fmt.Sprintf("c%d Concat c%d c%[2]d", i+1, i), whole("axis", 1))
	}
	for i := range 5000 {
		deep.step(fmt.Sprintf("d%d Abs d%d", i+1, i))
	}
	ones := slices.Repeat([]float32{1}, 1<<16)
	for name, m := range map[string]model{
		"doubled":      doubled.outputs("c60"),
		"deep":         deep.outputs("d5000"),
		"of rank one":  input(0, 1<<16).floats("v", ones, 1<<16, 1).floats("w", ones, 1, 1<<16).step("h MatMul x v").step("y MatMul h w"),
		"shared":       input(0, wide, 256).floats("w", ones, 256, 256).step("y MatMul x w"),
		"outer sums":   input(0, 1<<16, 1).step("t Transpose x", list("perm", 0, 2, 1)).step("y Add x t"),
		"mean removed": input(0, 1<<16).step("m ReduceMean x", list("axes", 1)).step("y Sub x m"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode(m.bytes())
		runtime.ReadMemStats(&after)
		refused(t, err, "far larger than the model")
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 1<<30 {
			t.Errorf("%s: refusing took %d bytes", name, taken)
		}
	}
}

func BenchmarkImport(b *testing.B) {
	dense, err := Encode(reference.Dense(1, 784, 1024, 1024, 10))
	must(b, err)
	for name, data := range map[string][]byte{"784-1024-1024-10": dense, "residual 256x8": residual(256, 8).bytes(), "residual 1024x3": residual(1024, 3).bytes()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Decode(data)
				must(b, err)
			}
		})
	}
}

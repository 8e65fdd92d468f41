package onnx

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/network"
)

func decoded(t *testing.T, m model) *network.Network {
	t.Helper()
	net, err := Decode(m.bytes())
	must(t, err)
	return net
}

func measured(t *testing.T, net *network.Network, target, on string) *sup.Report {
	t.Helper()
	p, err := problem.Spec{Target: target, On: on}.Resolve()
	must(t, err)
	report, err := sup.Measure(t.Context(), net, p, sup.Options{Samples: 2000, ProofTime: 5 * time.Minute})
	must(t, err)
	return report
}

// distanceBound proves how far the model is from y on a box.
func distanceBound(t *testing.T, net *network.Network, y float64, box domain.Box, asRun bool) float64 {
	t.Helper()
	target, err := formula.Parse(fmt.Sprintf("%.17e", y))
	must(t, err)
	result, err := proof.Prove(t.Context(), net, target, box, proof.Options{Float32: asRun, Threads: 1, Time: 100 * time.Microsecond})
	must(t, err)
	return result.Upper
}

// randomPoint returns a point, and a box around it that is often only the point.
func randomPoint(r *rand.Rand, dim int, scales []float64) ([]float64, domain.Box) {
	x := make([]float64, dim)
	for a := range x {
		x[a] = r.NormFloat64() * scales[r.IntN(len(scales))]
	}
	return x, domain.PointBox(x).Inflated([]float64{0, 0, 1e-12, 1e-7}[r.IntN(4)])
}

func TestBothEndsAreTrueOfTheModelAsWritten(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		scales := [][]float64{{1}, {1, 1, 1e3, 1e-3}, {1, 1, 1, 1e12, 1e-12}}[seed%3]
		p := randomPlan(r, seed%2 == 0, scales...)
		net := decoded(t, p.model())
		x, box := randomPoint(r, p.inputs, scales)
		exact := p.exact(x)
		y, _ := exact.Float64()
		if off, _ := new(big.Float).Sub(exact, big.NewFloat(y)).Float64(); !(math.Abs(off) <= distanceBound(t, net, y, box, false)) {
			t.Errorf("seed %d: the model is %v from %v, beyond its bound", seed, off, y)
		}
		if steps.Of(net).Output(0) == nil {
			if got := reference.Exact(net, x)[0].Float64(); got != y {
				t.Errorf("seed %d: the network has no steps, and gives %v for %v", seed, got, y)
			}
		} else if got := steps.Of(net).Output(0).Enclose(x)[0]; !(got.Lo < y && y < got.Hi && got.Width() <= 0x1p-50*math.Abs(y)+1e-200) {
			t.Errorf("seed %d: the output %v is enclosed by %v", seed, y, got)
		}
	}
}

func TestNoRunInFloat32ExceedsItsBound(t *testing.T) {
	closest := 0.0
	for seed := range uint64(800) {
		r := rand.New(rand.NewPCG(seed, 1))
		scales := [][]float64{{1}, {1, 1, 0x1p-24}, {1, 1, 1e3, 1e-3}, {1, 1e-20, 1e-38, 1e18}}[seed%4]
		p := randomPlan(r, true, scales...)
		net, err := Decode(p.model().bytes())
		must(t, err)
		x, box := randomPoint(r, p.inputs, scales)
		y, _ := p.exact(x).Float64()
		bound := distanceBound(t, net, y, box, true)
		runs := []float64{steps.Of(net).Output(0).Run(x, true)[0], steps.Of(net).Output(0).Run(x, false)[0]}
		for i := range 8 {
			runs = append(runs, runner{r, i%2 == 0}.run(p, x))
		}
		for i, got := range runs {
			if !(math.Abs(got-y) <= bound) && !math.IsInf(bound, 1) {
				t.Errorf("seed %d: run %d gives %v for %v, and the bound is %v", seed, i, got, y, bound)
			}
			if share := math.Abs(got-y) / bound; share > closest {
				closest = share
			}
		}
	}
	if closest < 0.3 {
		t.Errorf("no run came nearer than %v of its bound", closest)
	}
}

// squaring is Yarotsky's network for x² in float32. Its error in real numbers is 4^−(depth+1).
func squaring(depth int) model {
	m := input(0, 1).inFloat32().floats("first", []float32{1, 1, 1}, 1, 3).floats("b", []float32{0, -0.5, 0}, 3).step("a1 Gemm x first b")
	for i := 1; i <= depth; i++ {
		share := float32(math.Pow(4, -float64(i)))
		m.step(fmt.Sprintf("r%d Relu a%[1]d", i))
		if i == depth {
			return m.floats("last", []float32{-2 * share, 4 * share, 1}, 3, 1).step(fmt.Sprintf("y MatMul r%d last", i))
		}
		m.floats(fmt.Sprint("w", i), []float32{2, 2, -2 * share, -4, -4, 4 * share, 0, 0, 1}, 3, 3).step(fmt.Sprintf("a%d Gemm r%d w%[2]d b", i+1, i))
	}
	return m
}

func TestAFloat32ModelIsBracketedAsItRuns(t *testing.T) {
	net := decoded(t, squaring(12))
	b := measured(t, net, "x^2", "").Sup
	if !(*b.Lower <= 0x1p-26 && 0x1p-26 <= *b.Upper && *b.Upper < 1.01**b.Lower) {
		t.Errorf("in real numbers the bracket is [%v, %v]", *b.Lower, *b.Upper)
	}
	run, x := b.Float32, b.Float32.At[0]
	seen := math.Abs(reference.Float32(net, run.At)[0] - x*x)
	if !(10**b.Upper < *run.Lower && *run.Lower <= seen && seen <= *run.Upper && *run.Upper < 20**run.Lower) || x != float64(float32(x)) {
		t.Errorf("in float32 the bracket is [%v, %v], and the error at %v is %v", *run.Lower, *run.Upper, x, seen)
	}
	net.Layers[0].Bias.Values[0] = 1e-3
	if b := measured(t, net, "x^2", "").Sup; b.Float32 != nil || !(*b.Lower > 9e-4) {
		t.Errorf("with another weight the error is %v, and in float32 %+v", *b.Lower, b.Float32)
	}
}

func TestFloat32Brackets(t *testing.T) {
	one := func() model { return input(0, 1).inFloat32() }
	for name, c := range map[string]struct {
		model
		target, on string
		lower      float64
	}{
		"the input's rounding":     {one().step("y Identity x"), "x", "[16777216.5,16777217]", 1},
		"on a curve":               {one().step("y Identity x"), "x", "(16777216 + t)", 1},
		"a shift that folds away":  {one().floats("c", []float32{0x1p24}).step("r Relu x").step("a Add r c").step("y Sub a c"), "x", "[0,1]", 1},
		"underflow":                {one().floats("c", []float32{0x1p-100}).step("a Mul x c").step("b Mul a c").step("d Div b c").step("y Div d c"), "x", "[0,1]", 1},
		"a cast of a float64 flow": {input(0, 1).step("a Cast x", whole("to", 1)).step("y Cast a", whole("to", 11)), "x", "[16777216.5,16777217]", 1},
		"a cast to float64":        {one().step("y Cast x", whole("to", 11)), "x", "[16777216.5,16777217]", 1},
	} {
		b := measured(t, decoded(t, c.model), c.target, c.on).Sup
		if run := b.Float32; !(*b.Lower == 0 && 0.99*c.lower <= *run.Lower && *run.Lower <= c.lower && (run.Upper == nil) == (name == "underflow")) {
			t.Errorf("%s: the errors are %v, and in float32 %v to %v", name, *b.Lower, *run.Lower, run.Upper)
		}
	}
	r := measured(t, decoded(t, one().floats("c", []float32{1e30}).step("a Mul x c").step("b Mul a c").step("d Div b c").step("y Div d c")), "x", "")
	if run := r.Sup.Float32; run.Lower != nil || run.Upper != nil || !strings.Contains(fmt.Sprint(r.Notes), "overflows") {
		t.Errorf("a model that overflows has %+v, with the notes %q", run, r.Notes)
	}
	if b := measured(t, decoded(t, input(0, 1).step("y Relu x")), "x", "").Sup; b.Float32 != nil {
		t.Errorf("a float64 model has %+v", b.Float32)
	}
}

// Each model equals its target, and would be 1e-4 off if its steps were folded and rounded.
func TestTheImportsRoundingIsNotTheModelsError(t *testing.T) {
	const start = 1700000000000.1
	shifted := func() model {
		return input(0, 1).doubles("m", []float64{start}).doubles("s", []float64{3}, 1, 1).step("u Sub x m")
	}
	for name, c := range map[string]struct {
		model
		within float64
	}{
		"Div":        {shifted().step("w Div u s").step("r Relu w").step("y MatMul r s"), 1e-13},
		"MatMul":     {shifted().step("w MatMul u s").step("y Div w s"), 1e-13},
		"in between": {shifted().doubles("k", []float64{3e12}).step("w Div u k").step("r Relu w").step("y Mul r k"), 0.1},
	} {
		net := decoded(t, c.model)
		for _, on := range []string{"[1700000000001,1700000000002]", "(1700000000001 + t)"} {
			if r := measured(t, net, "x-1700000000000.1", on); *r.Sup.Lower != 0 || on[0] == '[' && !(*r.Sup.Upper < c.within && *r.Run.MaxError < c.within) {
				t.Errorf("%s on %s: the bracket is [%v, %v], and the run saw %v", name, on, *r.Sup.Lower, *r.Sup.Upper, *r.Run.MaxError)
			}
		}
	}
}

// Folded, the model is 0.1·3·x, rounded, which is the target.
func TestFoldingHidesNoError(t *testing.T) {
	m := input(0, 1).doubles("a", []float64{0.1}).doubles("b", []float64{3}).doubles("c", []float64{0.30000000000000004}).doubles("k", []float64{0x1p60}).
		step("p Mul x a").step("q Mul p b").step("r Sub q c").step("y Mul r k")
	cloud, err := domain.NewCloud("one point", &domain.List{Dims: 1, Coordinates: []float64{1}})
	must(t, err)
	zero, err := formula.Parse("0")
	must(t, err)
	for _, set := range []domain.Set{domain.Cube(1, 1, 1), cloud} {
		r, err := sup.Measure(t.Context(), decoded(t, m), problem.Problem{Target: zero, Set: set}, sup.Options{Samples: 10})
		must(t, err)
		p, err := proof.Prove(t.Context(), decoded(t, m), zero, set, proof.Options{})
		must(t, err)
		if !(31.9 < *r.Sup.Lower && *r.Sup.Lower <= 32 && 32 <= *r.Sup.Upper && 32 <= p.Upper) {
			t.Errorf("on %v the error is 32, the bracket [%v, %v] and the proof's own bound %v", set, *r.Sup.Lower, *r.Sup.Upper, p.Upper)
		}
	}
}

func TestAConstructionsBoundIsNotForOtherSteps(t *testing.T) {
	p, err := problem.Spec{Target: "x^2"}.Resolve()
	must(t, err)
	built, err := construct.Continuous(t.Context(), p, construct.ContinuousOptions{N: 1, L: 1})
	must(t, err)
	net := decoded(t, model{graphOf(built.Network)}.doubles("one", []float64{1}).step("z Div y one").outputs("z"))
	net.Meta = built.Network.Meta
	if b := measured(t, net, "x^2", "").Sup; net.Hash() != built.Network.Hash() || *b.Proof != sup.ByWeights {
		t.Errorf("the bound is from the %s", *b.Proof)
	}
}

func TestATableShowsAFloat32ModelsOwnRounding(t *testing.T) {
	net := decoded(t, input(0, 1).floats("c", []float32{1e6}).step("u Add x c").step("v Sub u c").outputs("x", "v").inFloat32())
	points, labels := &domain.List{Dims: 1, Coordinates: []float64{0.5, 0.3}}, &domain.List{Dims: 2, Coordinates: []float64{0.5, 0.5, 0.3, 0.3}}
	r, err := sup.MeasureTable(t.Context(), net, points, labels, sup.Options{Below: 1e-6})
	must(t, err)
	// Near a million, float32 has sixteenths.
	if f := r.Sup.Float32; r.Verdict != sup.Proved || f.Verdict != sup.Refuted || !(math.Abs(*f.Lower-0.0125) < 1e-15) || f.At[0] != 0.3 {
		t.Errorf("%s, and in float32 %s with %v at %v", r.Verdict, f.Verdict, *f.Lower, f.At)
	}
	if lower := *r.Outputs[0].Sup.Float32.Lower; !(lower < 2e-8) {
		t.Errorf("the input itself is off by %v", lower)
	}
}

func TestEachOutputKeepsItsSteps(t *testing.T) {
	for name, c := range goodModels {
		net := decoded(t, c.inFloat32())
		for i, want := range c.want {
			one, err := net.Output(i + 1)
			must(t, err)
			x := []float64{1, -2}
			if got := []float64{steps.Of(one).Output(0).Run(x, true)[0], steps.Of(one).Output(0).Run(x, false)[0], steps.Of(one).Output(0).Enclose(x)[0].Mid()}; !slices.Equal(got, []float64{want, want, want}) {
				t.Errorf("%s: output %d is %v, want %v", name, i+1, got, want)
			}
		}
	}
}

func TestConstantsAreComputedInTheirType(t *testing.T) {
	net := decoded(t, input(0, 1).inFloat32().floats("a", []float32{1}).floats("b", []float32{3}).step("c Div a b").step("y Mul x c"))
	agree(t, net.Layers[0].Weights.Values, []float64{float64(float32(1) / 3)}, 0)
}

func TestAnOrdinaryShiftAddsNoLayer(t *testing.T) {
	m := input(0, 1).doubles("mean", []float64{5e6}).doubles("scale", []float64{3e6}).
		step("a Sub x mean").step("b Div a scale").step("r Relu b").step("e Mul r scale").step("y Add e mean")
	if depth := decoded(t, m).Size().Depth; depth != 1 {
		t.Errorf("the depth is %d", depth)
	}
}

package sup_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

var quick = sup.Options{Samples: 2000, ProofTime: 5 * time.Minute}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// swap is (x1, x2) ↦ (x2, −x1).
func swap() *network.Network {
	return must(network.Dense(network.DenseLayer{Weights: [][]float64{{0, 1}, {-1, 0}}, Bias: []float64{0, 0}}))
}

// The linear pendulum errs only in its second output, by 1 − sin 1.
func ExampleMeasureTuple() {
	pendulum, err := problem.Spec{Target: "(x2, -sin(x1))", On: "[-1,1]^2"}.ResolveTuple()
	if err != nil {
		log.Fatal(err)
	}
	report, err := sup.MeasureTuple(context.Background(), swap(), pendulum, sup.Options{Below: 0.2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f and %.4f: %s\n", *report.Outputs[0].Sup.Lower, *report.Outputs[1].Sup.Lower, report.Verdict)
	// Output: 0.0000 and 0.1585: proved
}

func TestEachOutputIsAsIfMeasuredAlone(t *testing.T) {
	net, o := reference.Dense(1, 2, 20, 20, 3), quick
	o.Samples, o.P = 20_000, 3
	for _, on := range []string{"[-1,1]^2", "koch", cloudFile(t)} {
		tuple := must(problem.Spec{Target: "(x2, -9*sin(x1), x1*x2)", On: on}.ResolveTuple())
		all, squares := must(sup.MeasureTuple(t.Context(), net, tuple, o)), 0.0
		for k, got := range all.Outputs {
			alone := must(sup.Measure(t.Context(), must(net.Output(k+1)), tuple.Output(k), o))
			if !closedByWeights(got.Sup) || *got.Sup.Upper < *alone.Sup.Lower || *got.Sup.Lower > *alone.Sup.Upper ||
				*got.L2 != *alone.L2 || *got.Lp.Error != *alone.Lp.Error || got.Target != alone.Target {
				t.Errorf("on %s output %d is %+v, and alone %+v", on, k+1, got, alone)
			}
			squares += *got.L2 * *got.L2
		}
		if all.Worst() != 1 || !reflect.DeepEqual(all.Sup, all.Outputs[1].Sup) || !near(*all.L2, math.Sqrt(squares/3), 1e-14) {
			t.Errorf("on %s the whole is %+v", on, all)
		}
	}
}

func cloudFile(t *testing.T) string {
	path := t.TempDir() + "/points.npy"
	if err := domain.WritePoints(path, &domain.List{Dims: 2, Coordinates: reference.Uniform(1, 100)}); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestANoteAndAPoleNameTheirOutput(t *testing.T) {
	r := must(sup.MeasureTuple(t.Context(), swap(), must(problem.Spec{Target: "(x2, 1)"}.ResolveTuple()), quick))
	if len(r.Notes) != 1 || !strings.HasPrefix(r.Notes[0], "Output 1: The bracket is true") || !closedByWeights(r.Sup) {
		t.Errorf("the notes are %q, and the bracket is %+v", r.Notes, r.Sup)
	}
	if _, err := sup.MeasureTuple(t.Context(), swap(), must(problem.Spec{Target: "(x2, 1/x1)"}.ResolveTuple()), quick); !refusal.Is(err) {
		t.Errorf("a pole in the second target gives %v", err)
	}
}

func TestVerdicts(t *testing.T) {
	five := reference.Dense(1, 5, 8, 1)
	largest := *bracketed(t, five, problem.Spec{Target: "0"}, sup.Options{Prove: sup.ProveAlways}).Sup.Lower
	built, _ := constructed(t, problem.Spec{Target: "x^2"}, recipe.Recipe{N: 2, L: 2})
	needle := spike([]float64{-0.377, 1, 0}, []float64{-0.61, 0, 1})
	for name, c := range map[string]struct {
		net     *network.Network
		target  string
		options sup.Options
		verdict sup.Verdict
		proved  bool // the proof ran
	}{
		"five inputs":      {five, "0", sup.Options{Below: 1.0001 * largest}, sup.Proved, true},
		"a huge bound":     {five, "0", sup.Options{Below: 1e300}, sup.Proved, true},
		"a sample refutes": {five, "0", sup.Options{Below: 0.9999 * largest}, sup.Refuted, false},
		"a needle":         {needle, "0", sup.Options{Below: 0.999}, sup.Refuted, true},
		"no time":          {needle, "0", sup.Options{Below: 0.5, ProofTime: 1}, sup.Unknown, true},
		"no proof":         {five, "0", sup.Options{Below: 2 * largest, Prove: sup.ProveNever}, sup.Unknown, false},
		"within rounding":  {must(swap().Output(1)), "x2", sup.Options{Below: 1e-30}, sup.Unknown, true},
		"a construction":   {built, "x^2", sup.Options{Below: 1}, sup.Proved, false},
	} {
		r := bracketed(t, c.net, problem.Spec{Target: c.target}, c.options)
		if r.Verdict != c.verdict || r.Below != c.options.Below || (r.Sup.Weights != nil) != c.proved {
			t.Errorf("%s: %s with %+v, want %s", name, r.Verdict, r.Sup, c.verdict)
		}
		if decided := r.Sup.Weights != nil && r.Sup.Weights.Stop == proof.Decided; decided != (c.proved && c.verdict != sup.Unknown) {
			t.Errorf("%s: the proof is %+v", name, r.Sup.Weights)
		}
	}
}

// residual imports x ↦ W₃(h + leaky(W₂h)), where h = W₁x/3. One weight of W₂ is changed.
func residual(kind rewrite.Type, change float64) *network.Network {
	const width = 16
	weights := func(seed uint64, rows, columns int, change float64) rewrite.Tensor {
		numbers := reference.Uniform(seed, rows*columns)
		numbers[1] += change
		for i := range numbers {
			numbers[i] = float64(float32(numbers[i] - 0.5))
		}
		return rewrite.NewConstant(kind, numbers, rows, columns)
	}
	b := rewrite.New(1 << 20)
	h := must(b.Div(must(b.MatMul(must(b.Input([]int{1, 2}, kind)), weights(1, 2, width, 0), false)), rewrite.NewConstant(kind, []float64{3})))
	h = must(b.Add(h, must(b.Leaky(must(b.MatMul(h, weights(2, width, width, change), false)), rewrite.NewConstant(kind, []float64{0.125})))))
	return must(b.Finish(must(b.MatMul(h, weights(3, width, 2, 0), false))))
}

func TestDistancesBetweenImportedModels(t *testing.T) {
	net := residual(rewrite.Float32, 0)
	distance := func(other *network.Network) sup.Bracket {
		return must(sup.Distance(t.Context(), net, other, domain.Cube(2, -1, 1), quick)).Sup
	}
	if b := distance(residual(rewrite.Float32, 0)); *b.Upper != 0 || b.Weights.Regions != 1 || *b.Float32.Lower != 0 || !(*b.Float32.Upper < 1e-4) {
		t.Errorf("from itself: %+v, and as run %+v", b, b.Float32)
	}
	if b := distance(residual(rewrite.Float32, 1e-3)); !closedByWeights(b) || !near(*b.Float32.Lower, *b.Lower, 0.01) {
		t.Errorf("with a weight changed: %+v, and as run %+v", b, b.Float32)
	}
	// The weights alone lack what the import's division rounded away.
	folded := &network.Network{Inputs: net.Inputs, Layers: net.Layers}
	if b := distance(folded); !(*b.Upper > 0 && *b.Upper < 1e-12 && *b.Float32.Lower > 1e-9 && *b.Float32.Upper < 1e-4) {
		t.Errorf("from its own weights: %+v, and as run %+v", b, b.Float32)
	}
}

func TestAVerdictSaysWhenFloat32Differs(t *testing.T) {
	o := quick
	o.Below = 1e-10
	r := must(sup.Distance(t.Context(), residual(rewrite.Float32, 0), residual(rewrite.Float64, 0), domain.Cube(2, -1, 1), o))
	if r.Verdict != sup.Proved || r.Sup.Float32.Verdict != sup.Refuted || !slices.ContainsFunc(r.Notes, func(n string) bool { return strings.HasSuffix(n, "is refuted.") }) {
		t.Errorf("%s, and as run %+v, with the notes %q", r.Verdict, r.Sup.Float32, r.Notes)
	}
}

func TestTheDistanceFromAConstructedNetwork(t *testing.T) {
	built, _ := constructed(t, problem.Spec{Target: "x"}, recipe.Recipe{N: 2, L: 2})
	line := must(network.Dense(network.DenseLayer{Weights: [][]float64{{1}}, Bias: []float64{0}}))
	want := bracketed(t, built, problem.Spec{Target: "x"}, sup.Options{}).Sup
	got := must(sup.Distance(t.Context(), line, built, domain.Cube(1, 0, 1), quick)).Sup
	if !closedByWeights(got) || *got.Lower > *want.Upper || *got.Upper < *want.Lower {
		t.Errorf("the distance is %+v, and the error %+v", got, want)
	}
}

func TestATable(t *testing.T) {
	points := &domain.List{Dims: 2, Coordinates: []float64{1, 2, 3, 4, 5, 6}}
	labels := &domain.List{Dims: 2, Coordinates: []float64{2, -2, 1, -3, 6, -1}} // off by 0 and 1, 3 and 0, 0 and 4
	r := must(sup.MeasureTable(t.Context(), swap(), points, labels, sup.Options{Below: 4.5}))
	for k, want := range []sup.TableError{
		{Rows: 3, Max: 3, Mean: 1, RMS: math.Sqrt(3), WorstRow: 2, Output: 4, Label: 1},
		{Rows: 3, Max: 4, Mean: 5.0 / 3, RMS: math.Sqrt(17.0 / 3), WorstRow: 3, Output: -5, Label: -1},
		{Rows: 3, Max: 4, Mean: 8.0 / 6, RMS: math.Sqrt(26.0 / 6), WorstRow: 3, Output: -5, Label: -1},
	} {
		got := *[]*sup.TableError{r.Outputs[0].Data, r.Outputs[1].Data, r.Data}[k]
		if near(got.Mean, want.Mean, 1e-15) && near(got.RMS, want.RMS, 1e-15) {
			got.Mean, got.RMS = want.Mean, want.RMS
		}
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if r.Verdict != sup.Proved || !(*r.Sup.Lower <= 4 && 4 <= *r.Sup.Upper && near(*r.Sup.Lower, *r.Sup.Upper, 1e-15)) || !slices.Equal(r.Sup.At, []float64{5, 6}) {
		t.Errorf("%s with %+v", r.Verdict, r.Sup)
	}
	for _, bad := range []*domain.List{nil, {Dims: 1, Coordinates: []float64{1, 2, 3}}, {Dims: 2, Coordinates: []float64{1, 2}}, {Dims: 2, Coordinates: []float64{1, 2, 3, 4, 5, math.NaN()}}} {
		if _, err := sup.MeasureTable(t.Context(), swap(), points, bad, sup.Options{}); !refusal.Is(err) {
			t.Errorf("the labels %v give %v", bad, err)
		}
	}
}

// Float64 takes x + 2^80 − 2^80 for 0, and so sees no error.
func TestATablesVerdictIsOfTheNetworkAndNotOfItsRounding(t *testing.T) {
	net := must(network.Dense(
		network.DenseLayer{Weights: [][]float64{{1}, {0}}, Bias: []float64{0x1p80, 0x1p80}},
		network.DenseLayer{Weights: [][]float64{{1, -1}}, Bias: []float64{0}}))
	r := must(sup.MeasureTable(t.Context(), net, &domain.List{Dims: 1, Coordinates: []float64{0, 1}}, &domain.List{Dims: 1, Coordinates: []float64{0, 0}}, sup.Options{Below: 0.5}))
	if r.Data.Max != 0 || r.Verdict != sup.Refuted || r.Sup.At[0] != 1 {
		t.Errorf("%s with %+v and %+v", r.Verdict, r.Sup, r.Data)
	}
}

package recipe_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// checkBound tries the proved bound at the suspects and at a sample, in float64, and at the worst of them exactly.
// It returns that error, which is a lower bound.
func checkBound(t nettest.T, r *construct.Result, p problem.Problem) float64 {
	t.Helper()
	points, sample, upper := slices.Clone(r.Guarantee.Suspects), p.Set.Sample(int64(min(512, 1+4e6/(1+r.Network.Size().Nonzeros))), 9), *r.Guarantee.Upper
	for i := range min(sample.Len(), 1024) {
		points = append(points, domain.PointAt(sample, i))
	}
	worst, at := -1.0, points[0]
	for _, x := range points {
		e := math.Abs(reference.Float64(r.Network, x)[0] - p.Target.At(x))
		if !(e <= upper+0x1p-48*math.Abs(p.Target.At(x))) {
			t.Fatalf("in float64 the error at %v is %v, above the bound %v", x, e, upper)
		}
		if e > worst {
			worst, at = e, x
		}
	}
	if !r.Network.FitsFloat64() {
		t.Fatalf("a weight has %d bits", r.Network.Size().Bits)
	}
	nettest.Near(t, r.Network, at, p.Target.At(at), upper+0x1p-48*math.Abs(p.Target.At(at)))
	return math.Abs(nettest.Exact(r.Network, at...)[0] - p.Target.At(at))
}

func randomProblem(t *rapid.T) problem.Spec {
	number := func(lo, hi float64) string {
		return fmt.Sprintf("(%.3g)", lo+(hi-lo)*float64(rapid.IntRange(0, 97).Draw(t, "number"))/97)
	}
	on := rapid.SampledFrom([]string{
		"[0,1]", "[-0.7,0.9]", "[3,3.1]", "cantor", "[0,1]^2", "[-1,0.3]x[0.1,0.7]", "[0,1]x[0.4,0.4]", "(cos(5*t), sin(3*t))", "sierpinski", "helix", "[0,0.5]^3",
	}).Draw(t, "set")
	set, err := problem.Spec{On: on}.ResolveSet()
	nettest.Must(t, err)
	u, v := number(0.5, 2)+"*x1", fmt.Sprint("x", set.Dim())
	for axis := 2; axis <= set.Dim(); axis++ {
		u += fmt.Sprintf("+%s*x%d", number(-2, 2), axis)
	}
	target := rapid.SampledFrom([]string{"sin(U)*exp(V)", "U^3-V^2", "1/(1+U^2)", "abs(U-0.3)*V", "abs(V-0.37)^1.5", "cos(U*V)+100"}).Draw(t, "target")
	return problem.Spec{Target: strings.NewReplacer("U", "("+u+")", "V", v).Replace(target), On: on}
}

func checkRandomTrials(t *testing.T, trials int, errors []float64) {
	built := 0
	for seed := range trials {
		spec := rapid.Custom(randomProblem).Example(seed)
		r := recipe.Recipe{
			Method: []recipe.Method{recipe.Yarotsky, recipe.Chebyshev, recipe.Interpolation}[seed%3],
			Error:  errors[seed/3%len(errors)], Smoothness: float64(2 + seed%4),
		}
		t.Run(fmt.Sprint(spec.Target, " on ", spec.On, " by ", r.Method, " to ", r.Error), func(t *testing.T) {
			result, err := build(t, spec, r)
			if refusal.Is(err) && strings.Contains(spec.Target, "abs") { // a kink may be out of reach
				return
			}
			nettest.Must(t, err)
			p, _ := spec.Resolve()
			lower, upper := checkBound(t, result, p), *result.Guarantee.Upper
			if built++; !(upper <= r.Error && upper <= 5*lower+1e-11) {
				t.Errorf("the bracket is [%v, %v]", lower, upper)
			}
		})
	}
	if built < trials*2/3 {
		t.Errorf("only %d of %d networks were built", built, trials)
	}
}

func TestClassicalBoundsHoldAndAreTight(t *testing.T) {
	nettest.SkipIfShort(t)
	checkRandomTrials(t, 36, []float64{1e-1, 3e-2, 1e-2})
}

func TestAnErrorAloneFindsASmallNetwork(t *testing.T) {
	nettest.SkipIfShort(t)
	for _, c := range []struct {
		target   string
		error    float64
		method   recipe.Method
		nonzeros int
	}{
		{"franke", 1e-6, recipe.Chebyshev, 15_000},
		{"exp(x*y)*sin(3*x+2*y+z)", 1e-9, recipe.Composed, 12_000},
		{"sqrt(abs(x-0.3))", 1e-4, recipe.Interpolation, 600},
		{"abs(x-y)", 1e-9, recipe.Exact, 10},
		{"x < 0.3 ? x : 0.6-x", 1e-12, recipe.Exact, 10},
	} {
		r, err := build(t, problem.Spec{Target: c.target}, recipe.Recipe{Error: c.error})
		nettest.Must(t, err)
		g, nonzeros := r.Guarantee, r.Network.Size().Nonzeros
		if !(*g.Upper <= c.error) || nonzeros > c.nonzeros || g.Chosen.Method != string(c.method) {
			t.Errorf("%s: %s proves %v with %d nonzeros", c.target, g.Chosen.Method, *g.Upper, nonzeros)
		}
		p, _ := problem.Spec{Target: c.target}.Resolve()
		checkBound(t, r, p)
	}
}

func TestTheRunnerUpIsWhatThatMethodGives(t *testing.T) {
	r, err := build(t, wave, recipe.Recipe{Error: 1e-5})
	nettest.Must(t, err)
	second := r.Guarantee.Chosen.RunnerUp
	alone, err := build(t, wave, recipe.Recipe{Error: 1e-5, Method: recipe.Method(second.Method)})
	nettest.Must(t, err)
	if second.Method == r.Guarantee.Chosen.Method || second.Forecast || second.Nonzeros != alone.Network.Size().Nonzeros {
		t.Errorf("the runner-up is %+v, and alone it has %d nonzeros", second, alone.Network.Size().Nonzeros)
	}
	if !strings.Contains(r.Guarantee.Notes[0], "The runner-up is the "+second.Method) {
		t.Errorf("the report says %q", r.Guarantee.Notes)
	}
}

// The interpolant of x² at n equal pieces errs by 1/(4n²), and no other nodes do better.
func TestGradedNodesAreNearlyOptimal(t *testing.T) {
	r, err := build(t, problem.Spec{Target: "x^2"}, recipe.Recipe{Error: 1e-6, Method: recipe.Interpolation})
	nettest.Must(t, err)
	if pieces := r.Guarantee.Cells - 1; pieces < 500 || pieces > 570 {
		t.Errorf("it has %d pieces, and 500 are the fewest", pieces)
	}
}

func TestRoundedFactorsAreInTheExactBound(t *testing.T) {
	r, err := build(t, problem.Spec{Target: "abs(x/3)", On: "[0,3]"}, recipe.Recipe{Error: 1e-9})
	nettest.Must(t, err)
	off := dyadic.Int(1).Sub(reference.Exact(r.Network, []float64{3})[0]).Float64()
	if upper := *r.Guarantee.Upper; !(0 < off && off <= upper && upper < 1e-15) {
		t.Errorf("at 3 it is off by %v, and the bound is %v", off, upper)
	}
}

func TestYarotskyKeepsOnlyTheNodesThatAThinSetMeets(t *testing.T) {
	r, err := build(t, problem.Spec{Target: "sin(3*x*y)", On: "(t, t^2)"}, recipe.Recipe{Error: 1e-4, Method: recipe.Yarotsky, Smoothness: 2})
	nettest.Must(t, err)
	if g := r.Guarantee; g.Chosen.K < 50 || g.Cells > 4*int64(g.Chosen.K) {
		t.Errorf("it has %d nodes with K = %d", g.Cells, g.Chosen.K)
	}
}

func TestClassicalNetworksExportAndBoundTheirWeights(t *testing.T) {
	for _, m := range []recipe.Method{recipe.Yarotsky, recipe.Chebyshev, recipe.Interpolation, recipe.Exact} {
		spec := problem.Spec{Target: "max(9*x, 2*y)/9"}
		r, err := build(t, spec, recipe.Recipe{Error: 0.1, Method: m, MaxWeight: 2})
		nettest.Must(t, err)
		path := filepath.Join(t.TempDir(), "net.onnx")
		nettest.Must(t, netfile.Save(path, r.Network))
		loaded, err := netfile.Load(path)
		nettest.Must(t, err)
		if loaded.Hash() != r.Network.Hash() || loaded.Size().MaxWeight > 2 {
			t.Errorf("%s comes back as %+v", m, loaded.Size())
		}
	}
}

func TestAMethodThatFailsNamesOneThatCan(t *testing.T) {
	for _, c := range []struct {
		problem.Spec
		recipe.Recipe
		cause string
	}{
		{problem.Spec{Target: "sqrt(abs(x-0.3))"}, recipe.Recipe{Error: 1e-4, Method: recipe.Chebyshev}, "fall too slowly"},
		{problem.Spec{Target: "x/(x^2+y^2)", On: "(cos(2*pi*t), sin(2*pi*t))"}, recipe.Recipe{Error: 1e-2, Method: recipe.Chebyshev}, "all of the box"},
		{problem.Spec{Target: "log(y-x^2+0.001)", On: "(t, t^2)"}, recipe.Recipe{Error: 1e-1, Method: recipe.Interpolation}, "also off the set"},
		{problem.Spec{Target: "sqrt(abs(x-0.3))"}, recipe.Recipe{Error: 1e-5, Method: recipe.Yarotsky, Smoothness: 2}, "out of reach"},
	} {
		_, err := build(t, c.Spec, c.Recipe)
		nettest.Refused(t, err, c.cause, "` reaches")
		_, after, _ := strings.Cut(err.Error(), "`Method: \"")
		name, _, _ := strings.Cut(after, "\"")
		_, err = build(t, c.Spec, recipe.Recipe{Error: c.Error, Method: recipe.Method(name)})
		nettest.Must(t, err)
	}
}

func TestValuesAloneAreSizedByASample(t *testing.T) {
	bessel := formula.Func(func(x []float64) float64 { return math.J0(10 * x[0] * x[len(x)-1]) })
	for dim := 1; dim <= 2; dim++ {
		for _, m := range []recipe.Method{"", recipe.Chebyshev, recipe.Interpolation} {
			p := problem.Problem{Target: bessel, Set: domain.Cube(dim, 0, 1)}
			r, err := recipe.Recipe{Error: 1e-2, Method: m}.Build(t.Context(), p)
			nettest.Must(t, err)
			if g := r.Guarantee; g.Upper != nil || !strings.Contains(strings.Join(g.Notes, " "), "may be worse between them") {
				t.Errorf("%s claims %v, with the notes %q", m, g.Upper, g.Notes)
			}
			r.Guarantee.Upper = new(1e-2)
			checkBound(t, r, p)
		}
	}
}

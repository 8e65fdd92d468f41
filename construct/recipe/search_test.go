package recipe_test

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

var wave = problem.Spec{Target: "sin(2*pi*x)"}

// ofThePapers keeps a search to the papers' methods, by giving one of their options its default.
var ofThePapers = recipe.Recipe{WordBits: 53}

func build(t *testing.T, spec problem.Spec, r recipe.Recipe) (*construct.Result, error) {
	t.Helper()
	p, err := spec.Resolve()
	nettest.Must(t, err)
	result, err := r.Build(t.Context(), p)
	if err != nil {
		return nil, err
	}
	if saved, err := construct.GuaranteeOf(result.Network); err != nil || saved.Chosen == nil {
		t.Fatalf("%v, %+v: the network does not say what was chosen: %v", spec, r, err)
	}
	points := p.Set.Sample(16, 5)
	for i := range points.Len() {
		x := domain.PointAt(points, i)
		if e := math.Abs(reference.Float64(result.Network, x)[0] - p.Target.At(x)); !(e <= *result.Guarantee.Upper+1e-14) {
			t.Fatalf("%v, %+v: the error at %v is %v, above %v", spec, r, x, e, *result.Guarantee.Upper)
		}
	}
	return result, nil
}

func TestAnErrorIsMetWithoutWaste(t *testing.T) {
	for _, c := range []struct {
		problem.Spec
		recipe.Recipe
	}{
		{wave, recipe.Recipe{Error: 1e-2}},
		{wave, recipe.Recipe{Error: 1e-4}},
		{wave, recipe.Recipe{Error: 1e-6}},
		{wave, recipe.Recipe{Error: 1e-9}},
		{wave, recipe.Recipe{Error: 1e-4, Method: recipe.Continuous}},
		{wave, recipe.Recipe{Error: 1e-5, Smoothness: 2.5}},
		{problem.Spec{Target: "franke"}, recipe.Recipe{Error: 1e-5}},
		{problem.Spec{Target: "1e12+sin(x)"}, recipe.Recipe{Error: 1e-2}},
		{problem.Spec{Target: "1e12+sin(x)"}, recipe.Recipe{Error: 1e-3}},
		{problem.Spec{Target: "1e12+sin(x)", On: "helix"}, recipe.Recipe{Error: 1e-2}},
		{problem.Spec{Target: "sin(x*y)", On: "(t, t == 0.3 ? 7 : 0)"}, recipe.Recipe{Error: 1e-3}},
		{problem.Spec{Target: "x < 0.3 ? x : 0.6-x"}, recipe.Recipe{Error: 1e-3}},
		{problem.Spec{Target: "sqrt(abs(x-0.3))"}, recipe.Recipe{Error: 1e-2}},
		{problem.Spec{Target: "sqrt(abs(x-0.3))"}, recipe.Recipe{Error: 2e-3}}, // some cells have the cusp for their centre
		{problem.Spec{Target: "exp(-1e5*(x-0.61)^2)"}, recipe.Recipe{Error: 1e-3}},
		{problem.Spec{Target: "sin(x+2*y)*z", On: "helix"}, recipe.Recipe{Error: 1e-4}},
		{problem.Spec{Target: "log(x^2+y^2)", On: "[-1,1]^2", Where: "0.25 <= x^2+y^2 <= 1"}, recipe.Recipe{Error: 1e-3}},
		{problem.Spec{Target: "x/(x^2+y^2)", On: "(cos(2*pi*t), sin(2*pi*t))"}, recipe.Recipe{Error: 1e-4}},
		{problem.Spec{Target: "sqrt(1-x^2-y^2)", On: "[-1,1]^2", Where: "x^2+y^2 <= 1"}, recipe.Recipe{Error: 0.3}},
	} {
		all, err := build(t, c.Spec, c.Recipe)
		nettest.Must(t, err)
		c.WordBits = ofThePapers.WordBits
		r, err := build(t, c.Spec, c.Recipe)
		nettest.Must(t, err)
		if got, before := all.Network.Size().Nonzeros, r.Network.Size().Nonzeros; !(*all.Guarantee.Upper <= c.Error) || got > before {
			t.Errorf("%s to %g: all the methods prove %v with %d nonzeros, and the papers' need %d", c.Target, c.Error, *all.Guarantee.Upper, got, before)
		}
		g := r.Guarantee
		if !(c.Error/10 <= *g.Upper && *g.Upper <= c.Error) || r.Network.Size().Nonzeros > 60_000 {
			t.Errorf("%s to %g: the bound is %v with %+v", c.Target, c.Error, *g.Upper, r.Network.Size())
		}
		if c.Method != "" && g.Chosen.Method != string(c.Method) || c.Smoothness != 0 && g.Chosen.Smoothness != c.Smoothness {
			t.Errorf("%+v: chose %+v", c.Recipe, g.Chosen)
		}
	}
}

func TestALargerBudgetIsNeverWorse(t *testing.T) {
	checkBudgets(t, []problem.Spec{wave, {Target: "sqrt(abs(x-0.3))"}, {Target: "abs(x-0.25)"}},
		[]recipe.Recipe{{Method: recipe.Continuous}, {Smoothness: 1}, {Smoothness: 2}, {Smoothness: 3}, {Method: recipe.Chebyshev}, {Method: recipe.Interpolation}, {Method: recipe.Yarotsky}}, method.Shape{Width: 26, Depth: 28})
}

// checkBudgets draws a budget up to the largest, and one a little larger.
func checkBudgets(t *testing.T, specs []problem.Spec, recipes []recipe.Recipe, largest method.Shape) {
	rapid.Check(t, func(rt *rapid.T) {
		spec, r := rapid.SampledFrom(specs).Draw(rt, "problem"), rapid.SampledFrom(recipes).Draw(rt, "recipe")
		r.Width, r.Depth = rapid.IntRange(8, largest.Width).Draw(rt, "width"), rapid.IntRange(14, largest.Depth).Draw(rt, "depth")
		before := math.Inf(1)
		for range 2 {
			result, err := build(t, spec, r)
			if !refusal.Is(err) || !math.IsInf(before, 1) {
				nettest.Must(rt, err)
				nettest.Within(rt, result.Network, r.Width, r.Depth)
				if !(*result.Guarantee.Upper <= before) {
					rt.Fatalf("%+v: the bound rose from %v to %v", r, before, *result.Guarantee.Upper)
				}
				before = *result.Guarantee.Upper
			}
			r.Width, r.Depth = r.Width+rapid.IntRange(0, 4).Draw(rt, "wider"), r.Depth+rapid.IntRange(0, 4).Draw(rt, "deeper")
		}
	})
}

// followAdvice checks that a recipe is refused, and that what the refusal offers works.
func followAdvice(t *testing.T, spec problem.Spec, r recipe.Recipe) {
	t.Helper()
	_, err := build(t, spec, r)
	follow(t, spec, r, err)
}

func follow(t *testing.T, spec problem.Spec, r recipe.Recipe, err error) {
	t.Helper()
	nettest.Refused(t, err, "would work")
	offer := regexp.MustCompile(`Error: (\S+). would|Width: (\d+), Depth: (\d+). would`).FindStringSubmatch(err.Error())
	r.Error, _ = strconv.ParseFloat(offer[1], 64)
	r.Width, _ = strconv.Atoi(offer[2])
	r.Depth, _ = strconv.Atoi(offer[3])
	if _, err := build(t, spec, r); err != nil {
		t.Errorf("%s: the advice %q fails: %v", spec.Target, offer[0], err)
	}
}

func TestRefusalsOfferWhatWorks(t *testing.T) {
	followAdvice(t, wave, recipe.Recipe{Error: 1e-20})
	followAdvice(t, problem.Spec{Target: "1e6+x^3"}, recipe.Recipe{Error: 1e-12})
	followAdvice(t, problem.Spec{Target: "x < 0.3 ? 0 : 1"}, recipe.Recipe{Error: 1e-3, Method: recipe.Continuous})
	followAdvice(t, problem.Spec{Target: "sqrt(abs(x-0.3))"}, recipe.Recipe{Error: 5e-3, Method: recipe.Chebyshev})
	followAdvice(t, problem.Spec{Target: "runge"}, recipe.Recipe{Error: 1e-15, Method: recipe.Chebyshev})
	followAdvice(t, wave, recipe.Recipe{Width: 2, Depth: 2})
	followAdvice(t, wave, recipe.Recipe{Width: 1000, Depth: 3, Method: recipe.Continuous})
	followAdvice(t, problem.Spec{Target: "franke"}, recipe.Recipe{Width: 3, Depth: 100, Smoothness: 3})
}

func TestARefusalNamesItsCauseAfterLittleWork(t *testing.T) {
	nettest.SkipIfShort(t)
	for _, c := range []struct {
		target, on string
		wanted     float64
		cause      string
	}{
		{"x+y < 1 ? 0 : 1", "", 0.1, "jumps by 1 at"},
		{"x+y < 1 ? 0 : 1", "", 0.7, "jumps by 1 at"},
		{"sin(9*x*y) + (x^2+y^2 < 0.5 ? 0 : 0.01)", "", 1e-3, "jumps by 0.01 at"},
		{"y > 3 ? 1 : 0", "(t, t < 0.3 ? 7 : 0)", 0.1, "jumps by 1 at [0.3 3]"},
		{"abs(mod(2*x+0.5, 1) - 0.5)", "", 1e-3, "a condition or a floor"},
		{"1e12+sin(x)", "", 1e-5, "float64 rounds"},
		{"(1e12+sin(x)) - 1e12", "", 1e-6, "float64 rounds"},
		{"x > 0 ? sqrt(x) : 0", "[-1,1]", 1e-10, "a larger network"},
	} {
		var steps atomic.Int64 // each is a few dozen cells or more
		ctx := progress.With(t.Context(), func(string, int64, int64) { steps.Add(1) })
		spec := problem.Spec{Target: c.target, On: c.on}
		p, err := spec.Resolve()
		nettest.Must(t, err)
		_, err = recipe.Recipe{Error: c.wanted}.Build(ctx, p)
		nettest.Refused(t, err, c.cause)
		if steps.Load() > 10_000 {
			t.Errorf("%s took %d steps to refuse", c.target, steps.Load())
		}
		follow(t, spec, recipe.Recipe{}, err)
	}
}

// No grid finds this spike of the set, and one polynomial need not.
func TestABoundThatStaysIsNamed(t *testing.T) {
	nettest.SkipIfShort(t)
	spike, r := problem.Spec{Target: "x*y", On: "(t, 7*exp(-1e40*(t-0.3)^2))"}, ofThePapers
	r.Error = 0.05
	_, err := build(t, spike, r)
	nettest.Refused(t, err, "stays at 2.1")
	follow(t, spike, r, err)
	_, err = build(t, spike, recipe.Recipe{Error: r.Error})
	nettest.Must(t, err)
}

func TestAChosenCompositionHasItsHardestSmoothness(t *testing.T) {
	r, err := build(t, problem.Spec{Target: "let u = sin(x1+2*x2); let v = exp(x3-x4); u*v"}, recipe.Recipe{Error: 1e-3})
	nettest.Must(t, err)
	if c := r.Guarantee.Chosen; c.Method != "composed" || c.Smoothness != guarantee.Hardest(r.Guarantee.Components).Smoothness {
		t.Errorf("it chose %+v", c)
	}
}

func TestBadSizes(t *testing.T) {
	for text, r := range map[string]recipe.Recipe{
		"give the network's size": {},
		"one way only":            {N: 2, L: 2, Error: 0.1},
		"positive and finite":     {Error: math.NaN()},
		"a width and a depth":     {Width: 100},
		"NoSmoothing":             {Error: 0.1, Smoothing: construct.NoSmoothing},
		"has no N and L":          {N: 2, L: 2, Method: recipe.Chebyshev},
		"has none":                {Error: 0.1, Method: recipe.Yarotsky, Strict: true},
		"piecewise linear":        {Error: 0.1, Method: recipe.Exact},
		"cannot bound":            {Width: 99, Depth: 99, Method: recipe.Continuous, MaxWeight: 16},
	} {
		_, err := build(t, wave, r)
		nettest.Refused(t, err, text)
	}
	inGo := problem.Problem{Target: formula.Func(func(x []float64) float64 { return x[0] }), Set: domain.Cube(1, 0, 1)}
	_, err := recipe.Recipe{Error: 0.1, Method: recipe.Smooth}.Build(t.Context(), inGo)
	nettest.Refused(t, err, "only a formula")
}

func ExampleRecipe_Build() {
	p, err := problem.Spec{Target: "sin(2*pi*x)"}.Resolve()
	if err != nil {
		panic(err)
	}
	result, err := recipe.Recipe{Error: 1e-6}.Build(context.Background(), p)
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Guarantee.Chosen.Method, *result.Guarantee.Upper <= 1e-6)
	// Output: chebyshev true
}

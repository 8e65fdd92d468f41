//go:build acceptance

package recipe_test

import (
	"math"
	"testing"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func TestAdviceAtTheLimitOfMemoryWorks(t *testing.T) {
	followAdvice(t, wave, recipe.Recipe{Error: 1e-9, Method: recipe.Continuous})
	followAdvice(t, problem.Spec{Target: "sqrt(abs(x-0.3))"}, recipe.Recipe{Error: 1e-6, WordBits: 53})
	followAdvice(t, problem.Spec{Target: "sqrt(1-x^2-y^2)", On: "[-1,1]^2", Where: "x^2+y^2 <= 1"}, recipe.Recipe{Error: 1e-5})
}

func TestFrankeImprovesWithItsBudget(t *testing.T) {
	before := math.Inf(1)
	for _, r := range []recipe.Recipe{{Width: 64, Depth: 30}, {Width: 128, Depth: 30}, {Width: 128, Depth: 40}, {Width: 512, Depth: 40}, {Width: 512, Depth: 80}} {
		result, err := build(t, problem.Spec{Target: "franke"}, r)
		nettest.Must(t, err)
		nettest.Within(t, result.Network, r.Width, r.Depth)
		if !(*result.Guarantee.Upper < before) {
			t.Errorf("%+v: the bound went from %v to %v", r, before, *result.Guarantee.Upper)
		}
		before = *result.Guarantee.Upper
	}
}

func TestTheTheoremsBudgetGoesFurther(t *testing.T) {
	r, err := build(t, wave, recipe.Recipe{Width: 486, Depth: 64, Method: recipe.Continuous})
	nettest.Must(t, err)
	nettest.Within(t, r.Network, 486, 64)
	if g := r.Guarantee; !(*g.Upper < 2e-4) || g.N != 4 || g.L != 4 {
		t.Errorf("the bound is %v, for N = %d and L = %d", *g.Upper, g.N, g.L)
	}
}

func TestALargerBudgetIsNeverWorseOnAnySet(t *testing.T) {
	checkBudgets(t, []problem.Spec{{Target: "franke"}, {Target: "x*x", On: "cantor"}, {Target: "sqrt(x-y)", Where: "x >= y"}},
		[]recipe.Recipe{{}, {Method: recipe.Continuous}}, method.Shape{Width: 80, Depth: 36})
}

func TestClassicalBoundsHoldForManyProblems(t *testing.T) {
	checkRandomTrials(t, 240, []float64{3e-2, 1e-2, 3e-3, 1e-3})
}

func TestClassicalBoundsAreTightInManyDimensions(t *testing.T) {
	five, curve := problem.Spec{Target: "sin(x1+x2*x3-x4+x5)"}, problem.Spec{Target: "sin(x+2*y)*z", On: "helix", Embed: 10}
	for _, c := range []struct {
		problem.Spec
		recipe.Recipe
	}{
		{five, recipe.Recipe{Method: recipe.Yarotsky, Smoothness: 3, Error: 0.1}},
		{five, recipe.Recipe{Method: recipe.Interpolation, Error: 0.1}},
		{five, recipe.Recipe{Method: recipe.Chebyshev, Error: 1e-3}},
		{curve, recipe.Recipe{Method: recipe.Yarotsky, Smoothness: 3, Error: 1e-2}},
		{curve, recipe.Recipe{Method: recipe.Interpolation, Error: 1e-2}},
		{problem.Spec{Target: "exp(-(x1^2+x2^2+x3^2+x4^2+x5^2+x6^2)/4)"}, recipe.Recipe{Method: recipe.Chebyshev, Error: 1e-3}},
		{problem.Spec{Target: "cos(x1+x2+x3+x4-x5-x6-x7-x8)", On: "[0,0.1]^8"}, recipe.Recipe{Method: recipe.Chebyshev, Error: 1e-3}},
		{problem.Spec{Target: "cos(x1+x2+x3+x4-x5-x6-x7-x8)", On: "[0,0.1]^8"}, recipe.Recipe{Method: recipe.Interpolation, Error: 3e-2}},
	} {
		r, err := build(t, c.Spec, c.Recipe)
		nettest.Must(t, err)
		p, _ := c.Resolve()
		if lower, upper := checkBound(t, r, p), *r.Guarantee.Upper; !(upper <= 5*lower) {
			t.Errorf("%s by %s: the bracket is [%v, %v]", c.Target, c.Method, lower, upper)
		}
	}
}

package recipe_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/reference"
)

// exactError is that at x from offset + Π (x_i − lo)^power/8, with no rounding at all.
func exactError(r *construct.Result, x []float64, lo, offset float64, power int) float64 {
	want := dyadic.Pow2(-3)
	for _, v := range x {
		for range power {
			want = want.Mul(dyadic.Float(v).Sub(dyadic.Float(lo)))
		}
	}
	return math.Abs(reference.Exact(r.Network, x)[0].Sub(want).Sub(dyadic.Float(offset)).Float64())
}

// A generous budget takes each method to its floor on a polynomial, where only rounding is left of the error.
func TestClassicalBoundsHoldWhereOnlyRoundingIsLeft(t *testing.T) {
	nettest.SkipIfShort(t)
	for _, c := range []struct {
		method     recipe.Method
		dim, power int
	}{
		{recipe.Chebyshev, 1, 1}, {recipe.Chebyshev, 1, 3}, {recipe.Chebyshev, 2, 1},
		{recipe.Yarotsky, 1, 1}, {recipe.Yarotsky, 1, 2}, {recipe.Interpolation, 1, 1},
	} {
		for _, at := range [][2]float64{{0.1, 0}, {1000.1, 0}, {0.1, 1000.3}} {
			lo, offset := at[0], at[1]
			spec := problem.Spec{Target: fmt.Sprint(offset, "+0.125"), On: fmt.Sprintf("[%v,%v]^%d", lo, lo+0.7, c.dim)}
			for axis := range c.dim {
				spec.Target += fmt.Sprintf("*(x%d-%v)^%d", axis+1, lo, c.power)
			}
			r, err := build(t, spec, recipe.Recipe{Method: c.method, Smoothness: float64(c.power + 1), Width: 24, Depth: 90})
			nettest.Must(t, err)
			p, _ := spec.Resolve()
			points, upper := append(p.Set.Bounds().Corners(), r.Guarantee.Suspects...), *r.Guarantee.Upper
			for i, sample := int64(0), p.Set.Sample(200, 1); i < sample.Len(); i++ {
				points = append(points, domain.PointAt(sample, i))
			}
			for _, x := range points {
				if e := exactError(r, x, lo, offset, c.power); !(e <= upper && upper < 1e-7) {
					t.Fatalf("%s on %s by %s: the error at %v is %v, and the bound %v", spec.Target, spec.On, c.method, x, e, upper)
				}
			}
		}
	}
}

func TestAnExactNetworkIsNotChosenWhereFloat64Cancels(t *testing.T) {
	for _, target := range []string{"min(x,1e20)", "min(max(x,-1e9),1e9)"} {
		r, err := build(t, problem.Spec{Target: target}, recipe.Recipe{Error: 1e-9})
		nettest.Must(t, err)
		if y := reference.Float64(r.Network, []float64{0.7})[0]; !(math.Abs(y-0.7) <= 1e-9) {
			t.Errorf("%s is %v at 0.7", target, y)
		}
	}
	// Folding rounds nothing, however steep it gets. Interpolation gives this target up.
	nettest.SkipIfShort(t)
	sawtooth := strings.Repeat("abs(2*", 30) + "x" + strings.Repeat("-1)", 30)
	r, err := build(t, problem.Spec{Target: sawtooth}, recipe.Recipe{Error: 1e-5})
	nettest.Must(t, err)
	if r.Guarantee.Kind != guarantee.Exact {
		t.Errorf("the sawtooth is by %s", r.Guarantee.Kind)
	}
}

func TestBoundedWeightsKeepADeeperBudgetAtLeastAsGood(t *testing.T) {
	nettest.SkipIfShort(t)
	before := math.Inf(1)
	for _, depth := range []int{20, 21, 22, 35, 36} {
		r, err := build(t, problem.Spec{Target: "9*sin(6*x)"}, recipe.Recipe{Method: recipe.Chebyshev, Width: 200, Depth: depth, MaxWeight: 2})
		nettest.Must(t, err)
		nettest.Within(t, r.Network, 200, depth)
		if !(*r.Guarantee.Upper <= before) {
			t.Errorf("at depth %d the bound rose from %v to %v", depth, before, *r.Guarantee.Upper)
		}
		before = *r.Guarantee.Upper
	}
}

// Yarotsky's Proposition 2: a square takes a number of weights that grows with log(1/ε).
func TestAPolynomialGetsOnlyTheTeethThatItNeeds(t *testing.T) {
	var nonzeros []int
	for _, e := range []float64{1e-2, 1e-5, 1e-8} {
		r, err := build(t, problem.Spec{Target: "x^2"}, recipe.Recipe{Method: recipe.Yarotsky, Smoothness: 3, Error: e})
		nettest.Must(t, err)
		p, _ := problem.Spec{Target: "x^2"}.Resolve()
		if lower := checkBound(t, r, p); !(*r.Guarantee.Upper <= 5*lower) {
			t.Errorf("the bracket is [%v, %v]", lower, *r.Guarantee.Upper)
		}
		nonzeros = append(nonzeros, r.Network.Size().Nonzeros)
	}
	if first, second := nonzeros[1]-nonzeros[0], nonzeros[2]-nonzeros[1]; first <= 0 || second <= first/2 || second >= 2*first {
		t.Errorf("the nonzeros are %v", nonzeros)
	}
}

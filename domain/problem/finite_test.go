package problem_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

func resolve(t testing.TB, s problem.Spec) problem.Problem {
	t.Helper()
	p, err := s.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func wantRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !refusal.Is(err) {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

var singular = []struct{ target, on, says string }{
	{"1/(x-0.3)", "", "x = 0.3,"},
	{"log(x)", "", "-Inf at x = 0,"},
	{"sin(x)/x", "", "x == 0 ? 1 : sin(x)/x"},
	{"sin(x)/x", "[-1,1]", "x = 0,"},
	{"sin(x)/x", "[-1,2.3]", "x = 0,"},
	{"sin(x-0.3)/(x-0.3)", "", "x = 0.3,"},
	{"sin(x-1e-6)/(x-1e-6)", "", "x = 1e-06,"},
	{"sqrt(x-0.5)", "", "NaN"},
	{"sqrt((x-0.3)^2-1e-20)", "", "NaN"},
	{"exp(1000*x)", "", "+Inf"},
	{"tan(2*x)", "", "without bound near x = 0.78539816339744"},
	{"1/(x*x-0.5)", "", "without bound near x = 0.70710678118654"},
	{"log(abs(x*x-0.5))", "", "without bound"},
	{"1e-9/(x*x-0.5) + 100*x", "", "without bound"},
	{"x == 0 ? 0 : 1/x", "", "without bound near x = 0,"},
	{"1/((x-0.3)^2+(y-0.7)^2)", "", "(0.3, 0.7)"},
	{"sin(x*x+y*y)/(x*x+y*y)", "[-1,2]^2", "(0, 0)"},
	{"tan(x+y)", "", "without bound"},
	{"(x == 0 ? 1 : sin(x)/x) + 1/(y-0.3)", "", "0.3"},
	{"1/(x1+x2+x3+x4+x5+x6+x7+x8+x9+x10-3.3)", "", "a point of [0,1]^10"},
	{"1/x", "cantor", "x = 0,"},
	{"1/(x-0.25)", "cantor", "0.2"},
	{"1/(z-0.3)", "helix", "0.3"},
	{"log(x+y)", "sierpinski", "(0, 0)"},
}

var regular = []struct{ target, on string }{
	{"3", ""},
	{"x == 0 ? 1 : sin(x)/x", ""},
	{"x == 0 ? 1 : sin(x)/x", "[-1,2.3]^3"},
	{"x == 0 ? 0 : x*log(x)", ""},
	{"x == 0 ? 0 : sin(1/x)", "[-1,1]"},
	{"x == 0 ? 0 : exp(-1/x^2)", "[-1,1]"},
	{"x == 0 ? 0 : 1/log(x/2)", ""},
	{"x == 0 ? 0.5 : (1-cos(x))/x^2", "[-1,1]"},
	{"x == y ? 1 : sin(x-y)/(x-y)", ""},
	{"x == 0.3 ? 0 : (x-0.3)/abs(x-0.3)", ""},
	{"sqrt(abs(x-0.3))", ""},
	{"sqrt(x-x*x)", ""},
	{"sqrt(1-x^2)", "[-1,1]"},
	{"x/(x*x-x+1)", ""},
	{"1/((x-0.3)^2+1e-30)", ""},
	{"1/(x-0.5)", "cantor"},
	{"1/((x-0.5)^2+(y-0.5)^2)", "carpet"},
	{"1/((x-0.5)^2+(y-0.5)^2)", "helix"},
	{"sqrt(x)+sqrt(y)+sqrt(1-z)", "menger"},
	{"franke", ""},
}

func TestCheckFiniteFindsWhatSamplesMiss(t *testing.T) {
	for _, c := range singular {
		t.Run(c.target, func(t *testing.T) {
			wantRefusal(t, resolve(t, problem.Spec{Target: c.target, On: c.on}).CheckFinite(t.Context()), c.says)
		})
	}
}

func TestCheckFiniteAcceptsFiniteTargets(t *testing.T) {
	for _, c := range regular {
		if err := resolve(t, problem.Spec{Target: c.target, On: c.on}).CheckFinite(t.Context()); err != nil {
			t.Errorf("%s on %q: %v", c.target, c.on, err)
		}
	}
}

func TestCheckFiniteTriesEveryPointOfACloud(t *testing.T) {
	cloud, err := domain.NewCloud("three", &domain.List{Dims: 1, Coordinates: []float64{1, 2, 4}})
	if err != nil {
		t.Fatal(err)
	}
	pole := func(at float64) problem.Problem {
		return problem.Problem{Set: cloud, Target: formula.Func(func(x []float64) float64 { return 1 / (x[0] - at) })}
	}
	wantRefusal(t, pole(2).CheckFinite(t.Context()), "x = 2,", "three")
	if err := pole(3).CheckFinite(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestCheckFiniteTriesTheCornersOfAGoFunction(t *testing.T) {
	p := problem.Problem{Set: domain.Cube(2, 0, 1), Target: formula.Func(func(x []float64) float64 { return math.Log(1 + x[0] - x[1]) })}
	wantRefusal(t, p.CheckFinite(t.Context()), "(0, 1)")
}

func TestCheckFiniteStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := resolve(t, problem.Spec{Target: "x == y ? 1 : sin(x-y)/(x-y)"}).CheckFinite(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCheckFinite(b *testing.B) {
	for _, c := range regular {
		p := resolve(b, problem.Spec{Target: c.target, On: c.on})
		b.Run(c.target, func(b *testing.B) {
			for b.Loop() {
				_ = p.CheckFinite(b.Context())
			}
		})
	}
}

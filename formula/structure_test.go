package formula_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/formula"
)

func parsed(t *testing.T, text string) *formula.Formula {
	t.Helper()
	f, err := formula.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestLetsFollowTheStructure(t *testing.T) {
	for text, want := range map[string][]string{
		"exp(x*y)*sin(3*x+2*y+z)": {"mul1", "exp1", "sin1", "result"},
		"(x^2+sin(x))*y":          {"add1", "result"},
		"sqrt(x^2+y^2)":           {"mul1", "mul2", "result"},
		"sin(exp(x))*x":           nil,
		"sin(x+y)":                nil,
		"x*y":                     nil,
		"x < y ? sin(x)*y : 0":    nil,
		"let u = x*y; exp(u)*x":   nil,
	} {
		f := parsed(t, text)
		var got []string
		if g := f.WithLets(); g != nil {
			if !g.Equal(f) {
				t.Errorf("%s has become another formula", text)
			}
			for _, part := range g.Composition(0).Parts {
				if !part.Sum {
					got = append(got, part.Name)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the parts %q, want %q", text, got, want)
		}
	}
}

func TestReLUFormIsTheFormula(t *testing.T) {
	for _, text := range []string{
		"abs(x-y)", "3", "x/4-y", "min(x, 2*y, 0.5) - max(abs(x), y)", "abs(abs(x-0.25)-y)/2", "relu(x+y)",
		"x < y ? x : y", "x >= 0.25 ? 3*x-0.5 : x", "abs(x) < 1 ? 1-abs(x) : 0",
	} {
		f := parsed(t, text)
		parts := f.ReLUForm(2)
		rapid.Check(t, func(t *rapid.T) {
			sixteenths := rapid.Map(rapid.IntRange(-32, 32), func(i int) float64 { return float64(i) / 16 })
			values, last := rapid.SliceOfN(sixteenths, 2, 2).Draw(t, "x"), math.NaN()
			for _, part := range parts {
				last, _ = part.Bias.Float64()
				for i, read := range part.Reads {
					weight, _ := part.Weights[i].Float64()
					last += weight * values[read]
				}
				values = append(values, max(last, 0))
			}
			if want := f.At(values); last != want {
				t.Fatalf("%s is %v at %v, and its form gives %v", text, want, values[:2], last)
			}
		})
	}
	for _, text := range []string{"x*y", "abs(x*x)", "x < 0.5 ? 0 : 1", "x < 0.5 ? x : y", "x < 0.5 ? x : 1.25-x", "floor(x)", "x < y", "x*x < 1 ? 1-x*x : 0"} {
		if parsed(t, text).ReLUForm(2) != nil {
			t.Errorf("%s is taken for piecewise linear", text)
		}
	}
}

func TestAlongEnclosesHighOrdersOnlyWhereTheyExist(t *testing.T) {
	box := []formula.Interval{{Lo: 0, Hi: 1}, {Lo: -1, Hi: 2}}
	f := parsed(t, "exp(2*x)*abs(y)")
	if c := f.Along(0, 5).Enclose(nil, box)[5]; !c.Contains(32./120*2*math.Exp(1.999)) || !c.IsFinite() {
		t.Errorf("along x the fifth coefficient is %v", c)
	}
	if c := f.Along(1, 2).Enclose(nil, box)[2]; c.IsFinite() {
		t.Errorf("across the kink the second coefficient is %v", c)
	}
}

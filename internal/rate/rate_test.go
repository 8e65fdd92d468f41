package rate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/domain/problem"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func ExampleFit() {
	fmt.Println(Fit([]Point{{X: 2, Y: 0.26}, {X: 4, Y: 0.061}, {X: 8, Y: 0.016}, {X: 16, Y: 0.0039}}))
	// Output: -2.01 ± 0.09
}

func near(got *float64, want, tolerance float64) bool {
	return got != nil && math.Abs(*got-want) <= tolerance
}

// By hand, for the logarithms (0,0), (1,1), (2,1), (3,3): Sxx = 5, Sxy = 4.5, and the
// residuals' squares sum to 0.7. Student's t with 2 degrees of freedom is 4.302653.
func TestFitByHand(t *testing.T) {
	var points []Point
	for x, y := range []float64{0, 1, 1, 3} {
		points = append(points, Point{X: math.Exp(float64(x)), Y: math.Exp(y)})
	}
	r, se := Fit(points), math.Sqrt(0.7/2/5)
	if !near(r.Fitted, 0.9, 1e-12) || !near(r.StandardError, se, 1e-12) || !near(r.Margin, 4.302653*se, 1e-6) {
		t.Errorf("got %v", r)
	}
}

func TestGroupsHaveTheirOwnConstants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slope := rapid.Float64Range(-8, 8).Draw(t, "slope")
		var points []Point
		for group, c := range rapid.SliceOfN(rapid.Float64Range(1e-6, 1e6), 1, 4).Draw(t, "constants") {
			for k := range 3 {
				x := math.Exp2(float64(k + group))
				points = append(points, Point{x, c * math.Pow(x, slope), group})
			}
		}
		if r := Fit(points); !near(r.Fitted, slope, 1e-9) || !near(r.Margin, 0, 1e-9) {
			t.Fatalf("got %v", r)
		}
	})
}

func TestNoFitSaysWhy(t *testing.T) {
	for why, points := range map[string][]Point{
		"has 0":        nil,
		"has 2":        {{X: 1, Y: 1}, {X: 2, Y: 1}, {X: 2, Y: 3}},
		"has 1":        {{1, 1, 0}, {2, 1, 1}, {3, 1, 2}},
		"no logarithm": {{X: 1, Y: 1}, {X: 2, Y: 0}, {X: 3, Y: math.NaN()}},
	} {
		if r := Fit(points); r.Fitted != nil || !strings.Contains(r.Why, why) {
			t.Errorf("%v: got %+v, want %q", points, r, why)
		}
	}
}

func TestExponent(t *testing.T) {
	for _, c := range []struct {
		target, on  string
		limit, want float64
		source      Source
	}{
		{"sin(2*pi*x)", "", 1, 1, Known},
		{"3", "", 2, 2, Known},
		{"franke", "", 3, 3, Known},
		{"sin(40*x)", "", 6, 6, Known},
		{"abs(x-0.3)", "", 1, 1, Estimated},
		{"abs(x-0.3)", "", 3, 1, Estimated},
		{"sqrt(x)", "", 1, 0.5, Estimated},
		{"sqrt(abs(x-0.3))", "", 1, 0.5, Estimated},
		{"sin(x/9) + abs(x-30)^0.25", "[-100,100]", 1, 0.25, Estimated},
		{"((x-0.3)^2 + (y-0.4)^2 + (z-0.7)^2)^0.125", "", 1, 0.25, Estimated},
		{"abs(x+y-0.7)^0.5", "", 1, 0.5, Estimated},
		{"abs(x-0.3)^2.5", "", 3, 2.5, Estimated},
		{"weierstrass", "", 1, math.Ln2 / math.Log(3), Estimated},
		{"x > 0.3 ? 1 : 0", "", 1, 0, Estimated},
		{"sqrt(abs(x-0.25))", "cantor", 1, 0.5, Estimated},
		{"sqrt(abs(x-0.5))", "cantor", 1, 1, Estimated}, // the cusp is off the set
		{"sqrt(abs(z-0.3))", "helix", 2, 0.5, Estimated},
	} {
		p, err := problem.Spec{Target: c.target, On: c.on}.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		got, err := Exponent(t.Context(), p, c.limit)
		if err != nil || !near(&got.Value, c.want, 0.02) || got.Source != c.source {
			t.Errorf("%s on %q up to %v: got %v, %v; want %v (%s)", c.target, c.on, c.limit, got, err, c.want, c.source)
		}
	}
}

func TestDimension(t *testing.T) {
	for on, want := range map[string]Quantity{"sierpinski": {math.Log2(3), Known}, "(t, t^2, t^3)": {1, Estimated}} {
		set, err := problem.Spec{On: on}.ResolveSet()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Dimension(t.Context(), set); err != nil || !near(&got.Value, want.Value, 0.05) || got.Source != want.Source {
			t.Errorf("%s: got %v, %v", on, got, err)
		}
	}
}

func TestAFitWiderThanItsSlopeIsNotShown(t *testing.T) {
	wide := Fit([]Point{{X: 1, Y: 1}, {X: 2, Y: 0.3}, {X: 4, Y: 0.25}})
	if shown := wide.Shown(); !near(wide.Fitted, -1, 1e-12) || shown.Fitted != nil || shown.Margin != nil || !strings.Contains(shown.Why, "any slope") {
		t.Errorf("%v is shown as %+v", wide, shown)
	}
	if narrow := Fit([]Point{{X: 1, Y: 1}, {X: 2, Y: 0.49}, {X: 4, Y: 0.25}}); !near(narrow.Shown().Fitted, -1, 1e-12) {
		t.Errorf("%v is not shown", narrow)
	}
}

func TestTheTypicalExponentIgnoresALoneCusp(t *testing.T) {
	for target, want := range map[string]float64{"sqrt(abs(x-0.3))": 2, "abs(x-0.3)": 2, "weierstrass": math.Log(2) / math.Log(3)} {
		p, _ := problem.Spec{Target: target}.Resolve()
		if got, err := TypicalExponent(t.Context(), p); err != nil || !(math.Abs(got.Value-want) < 0.05) {
			t.Errorf("%s: got %v and %v, want %.2f", target, got, err, want)
		}
	}
}

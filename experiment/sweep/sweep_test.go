package sweep_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/rate"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "cusp")
	defer os.RemoveAll(dir)
	p, _ := problem.Spec{Target: "sqrt(abs(x-0.3))"}.Resolve()
	pinned, _ := tasks.Pin(p)

	folder, _ := tasks.Create(ctx, dir, &sweep.Sweep{Problem: pinned, N: []int{2, 4, 8, 16}, L: []int{2, 4, 8}, Samples: 1000})
	_ = folder.Run(ctx, tasks.Options{})
	summary, _ := sweep.Summarize(folder)
	fmt.Println("fitted", summary.Rate, "predicted", *summary.Rate.Predicted)
	// Output: fitted -1.03 ± 0.06 predicted -1
}

func run(t *testing.T, spec problem.Spec, s *sweep.Sweep) *sweep.Summary {
	t.Helper()
	p, err := spec.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	s.Problem, _ = tasks.Pin(p)
	s.Samples = 2000
	folder, err := tasks.Create(t.Context(), t.TempDir(), s)
	if err == nil {
		err = folder.Run(t.Context(), tasks.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	summary, err := sweep.Summarize(folder)
	if err != nil || len(summary.Missing) > 0 {
		t.Fatal(summary, err)
	}
	return summary
}

// holds checks the prediction, and that the fit is within 15% of it.
func holds(t *testing.T, r rate.Rate, want float64) {
	t.Helper()
	if r.Fitted == nil || r.Predicted == nil {
		t.Fatalf("got %+v", r)
	}
	t.Logf("fitted %v, predicted %.2f", r, *r.Predicted)
	if !(math.Abs(*r.Predicted/want-1) < 0.01 && math.Abs(*r.Fitted/want-1) <= 0.15) {
		t.Errorf("want %.2f", want)
	}
}

func TestEachSmoothnessHasItsRate(t *testing.T) {
	summary := run(t, problem.Spec{Target: "sin(2*pi*x)"}, &sweep.Sweep{N: []int{2, 4, 8}, L: []int{2, 3}, Smoothness: []float64{1, 3}})
	for i, want := range []float64{-2, -6} {
		holds(t, summary.Series[i].Size, want)
		holds(t, summary.Series[i].N, want)
		if p := summary.Series[i].Prediction; p.Estimated() || summary.Series[i].L.Fitted != nil {
			t.Errorf("predicted from %+v; two values of L gave %v", p, summary.Series[i].L)
		}
	}
}

func TestWithoutSmoothingTheRateIsOfTheMeanError(t *testing.T) {
	s := &sweep.Sweep{N: []int{2}, L: []int{2, 4, 8}, Recipe: recipe.Recipe{Smoothing: construct.NoSmoothing}}
	holds(t, run(t, problem.Spec{Target: "sin(2*pi*x)"}, s).Rate, -2)
}

func TestStatedNumbersPredict(t *testing.T) {
	s := &sweep.Sweep{N: []int{2}, L: []int{2}, Smoothness: []float64{2}, Dimension: 4, Recipe: recipe.Recipe{HolderExponent: 1.5}}
	summary := run(t, problem.Spec{Target: "x^3"}, s)
	if p := summary.Series[0].Prediction; *summary.Rate.Predicted != -0.75 || p.Exponent.Source != rate.Stated || p.Dimension.Source != rate.Stated {
		t.Errorf("got %+v", p)
	}
}

func TestTheFloorStaysOutOfTheFit(t *testing.T) {
	s := &sweep.Sweep{N: []int{2, 3, 4, 32}, L: []int{2}, Smoothness: []float64{6}, Precision: []engine.Precision{engine.Float64, engine.Float32}}
	summary := run(t, problem.Spec{Target: "sin(2*pi*x)"}, s)
	double, single := summary.Series[0], summary.Series[1]
	holds(t, double.Size, -12)
	if double.Size.Points != 3 || !double.Rows[3].Floor {
		t.Errorf("float64 fitted %d points", double.Size.Points)
	}
	if single.Size.Fitted != nil || !strings.Contains(single.Size.Why, "floor") {
		t.Errorf("float32 gave %+v", single.Size)
	}
}

func TestShortWordsAreAFloorToo(t *testing.T) {
	s := &sweep.Sweep{N: []int{4, 8, 16, 48}, L: []int{2}, Smoothness: []float64{2}}
	s.Recipe.WordBits = 24
	series := run(t, problem.Spec{Target: "sin(2*pi*x)"}, s).Series[0]
	holds(t, series.Size, -4)
	if !series.Rows[3].Floor {
		t.Errorf("fitted %d points", series.Size.Points)
	}
}

// In three dimensions N = 1 and 2 give one cell, and N = 3 and 4 give two along a side.
func TestTheSameNetworkCountsOnce(t *testing.T) {
	s := &sweep.Sweep{N: []int{4, 3, 2, 1, 8, 16}, L: []int{1}, Smoothness: []float64{1}}
	summary := run(t, problem.Spec{Target: "sin(3*x)*y+z"}, s)
	for _, row := range summary.Rows {
		if row.Repeat != (row.N == 2 || row.N == 4) {
			t.Errorf("N = %d with %d cells: repeat is %v", row.N, *row.Cells, row.Repeat)
		}
	}
	if summary.Rate.Points != 4 || summary.WidthDepth.Points != 3 || summary.WidthDepth.Fitted == nil {
		t.Errorf("got %+v, and without the constant network %+v", summary.Rate, summary.WidthDepth)
	}
}

func TestCoarseCellsSeeOnlyTheCore(t *testing.T) {
	sweepOf := func(thicken float64) *sweep.Summary {
		s := &sweep.Sweep{N: []int{4, 8, 16}, L: []int{2}, Smoothness: []float64{1}}
		return run(t, problem.Spec{Target: "sin(3*x)", On: "cantor", Thicken: thicken}, s)
	}
	core, solid := -2*math.Log2(3), -2.0
	holds(t, sweepOf(1e-9).Rate, core)
	holds(t, sweepOf(0.5).Rate, solid)
	// Only the first row is coarse, so the first of the two steps has the mean of the rates.
	if between := sweepOf(5e-4); !(math.Abs(*between.Rate.Predicted-(core+3*solid)/4) < 1e-9) {
		t.Errorf("predicted %g", *between.Rate.Predicted)
	}
}

func TestTheFixedDepthRate(t *testing.T) {
	summary := run(t, problem.Spec{Target: "abs(x-0.3)"}, &sweep.Sweep{N: []int{32, 64, 128}, L: []int{1}})
	holds(t, *summary.Series[0].FixedDepth, -1)
}

func TestTheLpErrorIsWithinItsBound(t *testing.T) {
	s := &sweep.Sweep{N: []int{7}, L: []int{2}, P: 3, Recipe: recipe.Recipe{Smoothing: construct.NoSmoothing}}
	row := run(t, problem.Spec{Target: "x"}, s).Rows[0]
	if want := 131.0 / (7 * 7 * 2 * 2 * 2); row.LpBound == nil || !(math.Abs(*row.LpBound/want-1) < 1e-6 && *row.Error < want) {
		t.Errorf("the error is %g, and the bound %v", *row.Error, row.LpBound)
	}
}

// By error only the continuous method grows in depth, and so only it has the theorems' whole rate.
func TestASearchByErrorHasTheRateOfItsDepth(t *testing.T) {
	s := &sweep.Sweep{Method: []recipe.Method{recipe.Continuous, recipe.Smooth}, Smoothness: []float64{0.5}, Error: []float64{0.02, 0.01, 0.005}}
	summary := run(t, problem.Spec{Target: "sqrt(abs(x-0.3))"}, s)
	for i, want := range []float64{-1, -0.5} {
		if r := summary.Series[i].Nonzeros; *r.Predicted != want || !(math.Abs(*r.Fitted-want) < 0.25) {
			t.Errorf("%s: fitted %v and predicted %v, want %v", summary.Series[i].Method, r, *r.Predicted, want)
		}
	}
}

func TestEachMethodHasItsRateAgainstTheNonzeros(t *testing.T) {
	methods := []recipe.Method{recipe.Interpolation, recipe.Yarotsky, recipe.Chebyshev}
	summary := run(t, problem.Spec{Target: "sin(2*pi*x)"}, &sweep.Sweep{Method: methods, Smoothness: []float64{1, 2}, Error: []float64{3e-2, 1e-2, 3e-3}})
	if len(summary.Series) != 4 || len(summary.Winners) != 3 {
		t.Fatalf("%d series, and %q", len(summary.Series), summary.Verdict)
	}
	holds(t, summary.Rate, -2)
	holds(t, summary.Series[1].ValuesSeen, -1)
	if polynomial := summary.Series[3]; polynomial.Nonzeros.Predicted != nil || !polynomial.Prediction.Unlimited {
		t.Errorf("an analytic target has the prediction %+v", polynomial.Prediction)
	}
	for _, w := range summary.Winners {
		if w.Name != "interpolation" || !w.Proved {
			t.Errorf("%+v", w)
		}
	}
}

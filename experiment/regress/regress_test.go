package regress_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/regress"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/rate"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "helix")
	defer os.RemoveAll(dir)
	p, _ := problem.Spec{Target: "sin(3*x1)*x2+x3", On: "helix"}.Resolve()
	pinned, _ := tasks.Pin(p)

	r := &regress.Regression{
		Problem: pinned, Smoothness: 2, Noise: 0.1, Sizes: []int{250, 1000, 4000, 16000},
		Estimators: []regress.Estimator{regress.LeastSquares}, Samples: 5000,
	}
	_ = r.Prepare(ctx)
	folder, _ := tasks.Create(ctx, dir, r)
	_ = folder.Run(ctx, tasks.Options{})
	summary, _ := regress.Summarize(folder)
	fmt.Printf("fitted %.1f, predicted %.1f\n", *summary.Rate.Fitted, *summary.Rate.Predicted)
	// Output: fitted -0.8, predicted -0.8
}

func run(t *testing.T, target string, r *regress.Regression) *regress.Summary {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := problem.Spec{Target: target}.Resolve()
	must(err)
	r.Problem, _ = tasks.Pin(p)
	r.Samples = cmp.Or(r.Samples, 2000)
	must(r.Prepare(t.Context()))
	folder, err := tasks.Create(t.Context(), t.TempDir(), r)
	must(err)
	must(folder.Run(t.Context(), tasks.Options{}))
	summary, err := regress.Summarize(folder)
	must(err)
	if len(summary.Missing) > 0 {
		t.Fatal(summary.Missing)
	}
	return summary
}

func TestATaskThatDoesNotExistIsRefused(t *testing.T) {
	r := &regress.Regression{Noise: 0.1, Sizes: []int{10}, Repetitions: 1, Estimators: []regress.Estimator{regress.LeastSquares}}
	run(t, "x", r)
	for _, i := range []int{-1, 1} {
		if _, err := r.Run(t.Context(), i, tasks.Workspace{}); err == nil || !strings.Contains(err.Error(), "no such task") {
			t.Errorf("task %d gave %v", i, err)
		}
	}
}

// The means of K cells of f(x) = x have the bias 1/(12K²) and the variance about σ²K/n.
func TestRiskOfCellMeansHasItsClosedForm(t *testing.T) {
	const n, k, noise = 1000, 10.0, 0.5
	s := run(t, "x", &regress.Regression{Sizes: []int{n}, Noise: noise, Repetitions: 60, Estimators: []regress.Estimator{regress.LeastSquares}})
	got, want := s.Rows[0].Estimates[regress.LeastSquares], 1/(12*k*k)+noise*noise*k/n
	if got.K != k || got.Runs != 60 || !(math.Abs(*got.Risk.Mean/want-1) < 0.15) {
		t.Errorf("K = %d and the risk is %v, want %v", got.K, *got.Risk.Mean, want)
	}
	if !near(*got.Bias, 1/(12*k*k), 0.1) || !near(*got.Variance, noise*noise*k/n, 0.15) {
		t.Errorf("the squared bias is %v and the variance %v", *got.Bias, *got.Variance)
	}
	if s.Rate.Fitted != nil || s.Rate.Why == "" || *s.Rate.Predicted != -2.0/3 {
		t.Errorf("one size gives %+v", s.Rate)
	}
}

func TestArchitectureFollowsTheTheorem(t *testing.T) {
	r := &regress.Regression{Smoothness: 1, Dimension: rate.Quantity{Value: 2}, SizeConstant: 400, L: 20}
	for _, n := range []float64{1e3, 1e6} {
		width, depth := r.Architecture(int(n))
		epsilon, size := math.Pow(math.Log(n)/n, 0.25), float64(width*r.L)/r.SizeConstant
		if !(math.Abs(size*size*epsilon*epsilon-1) < 0.03) || !(math.Abs(float64(depth)-20-20*math.Sqrt(math.Log(20)/math.Log(float64(width)))) <= 0.5) {
			t.Errorf("n = %v: %d × %d", n, width, depth)
		}
	}
}

func TestBothEstimatorsLearnFromTheSameSample(t *testing.T) {
	r := &regress.Regression{Sizes: []int{2000}, Noise: 0.3, Repetitions: 2, Training: train.Options{Steps: 500}}
	at := run(t, "sin(6*x)", r).Rows[0].Estimates
	trained, cells := at[regress.Trained], at[regress.LeastSquares]
	if trained.Each[0].Seed != cells.Each[0].Seed || trained.Each[0].Seed == trained.Each[1].Seed || trained.Each[0].Training.ValuesSeen != 2000 {
		t.Errorf("%+v and %+v", trained.Each[0], cells.Each[0])
	}
	if width, depth := r.Architecture(2000); trained.Network.Width != width || trained.Network.Depth != depth || !(*trained.Risk.Max < 0.01) {
		t.Errorf("%+v has the risk %v, and the noise's variance is 0.09", trained.Network, *trained.Risk.Max)
	}
}

func TestDivergedRunsAreCounted(t *testing.T) {
	s := run(t, "x", &regress.Regression{Sizes: []int{50, 100, 200}, Noise: 0.1, Repetitions: 2, Training: train.Options{Optimizer: train.SGD, Rate: 1e9}})
	if e := s.Rows[0].Estimates[regress.Trained]; e.Runs != 2 || e.Diverged != 2 || e.Risk.Mean != nil || e.Bias != nil || e.Variance != nil {
		t.Errorf("%+v", e)
	}
	if slope := s.Rates[regress.Trained]; slope.Fitted != nil || !strings.Contains(slope.Why, "diverged in 2 of 2 runs") || s.Rate.Fitted == nil {
		t.Errorf("trained has %+v, and least squares %+v", slope, s.Rate)
	}
}

func TestACompositionHasTheRateOfItsHardestComponent(t *testing.T) {
	r := &regress.Regression{Composed: true, Smoothness: 2, Sizes: []int{100}, Repetitions: 1, Estimators: []regress.Estimator{regress.LeastSquares, regress.Trained}, Training: train.Options{Steps: 10}}
	s := run(t, "let a = x1*x2; let b = sin(x3+x4); a+b", r)
	if r.Hardest.Name != "a" || s.RateOf != regress.Trained || *s.Rate.Predicted != -4.0/6 || *s.Rates[regress.LeastSquares].Predicted != -0.5 {
		t.Errorf("%+v gives %s the prediction %v", r.Hardest, s.RateOf, *s.Rate.Predicted)
	}
	if e := s.Rows[0].Estimates[regress.Trained]; e.Bias != nil || e.Variance != nil || e.WhyUnsplit == "" {
		t.Errorf("one repetition gives %+v", e)
	}
}

package train

import (
	"math"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

const wave = "sin(2*pi*x)"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func posed(target, on string) problem.Problem {
	return must(problem.Spec{Target: target, On: on}.Resolve())
}

// small is a job that takes a few milliseconds.
func small(target, on string) Job {
	return Job{Problem: posed(target, on), Options: Options{Hidden: []int{32, 32}, Steps: 400, Batch: 64}, Engine: engine.Options{Device: "cpu"}}
}

func constructed(t *testing.T, n, l int) *network.Network {
	t.Helper()
	return must(recipe.Recipe{N: n, L: l}.Build(t.Context(), posed(wave, ""))).Network
}

// errorOf returns the largest and the root mean square error at random points.
func errorOf(t *testing.T, net *network.Network, p problem.Problem) (largest, rms float64) {
	t.Helper()
	table := must(Sample(t.Context(), p, 4000, 0, 99))
	program, y := must(engine.Load(t.Context(), net, nil, engine.Options{Device: "cpu"})), make([]float64, len(table.Labels))
	defer program.Close()
	if err := program.Predict(t.Context(), table.Points.Coordinates, y); err != nil {
		t.Fatal(err)
	}
	for i := range y {
		largest, rms = max(largest, math.Abs(y[i]-table.Labels[i])), math.Hypot(rms, y[i]-table.Labels[i])
	}
	return largest, rms / math.Sqrt(float64(len(y)))
}

func refused(t *testing.T, text string, job Job) {
	t.Helper()
	if _, err := Run(t.Context(), job); !refusal.Is(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a refusal with %q", err, text)
	}
}

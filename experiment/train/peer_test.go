package train

import (
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/peers"
)

type answer struct {
	Losses, Weights []float64
	StepsPerSecond  float64 `json:"steps_per_second"`
}

func askPyTorch(t testing.TB, request map[string]any) (a answer) {
	t.Helper()
	python := os.Getenv("PEERS_PYTHON")
	if python == "" {
		t.Skip("PEERS_PYTHON does not name a Python with PyTorch")
	}
	if err := peers.Train(t.Context(), python, request, &a); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestTenStepsAgreeWithPyTorch(t *testing.T) {
	for precision, tolerance := range map[engine.Precision]float64{engine.Float64: 1e-11, engine.Float32: 1e-4} {
		for _, optimizer := range []Optimizer{Adam, SGD} {
			job := small("franke", "")
			job.Hidden, job.Start, job.Optimizer, job.Steps, job.Engine.Precision = []int{33, 64, 20}, He, optimizer, 10, precision
			s := must(open(t.Context(), job))
			d := must(optimizers[optimizer].load(t.Context(), s, s.phases[0])).(*fusedDescent)
			start, rates := must(d.state()).Weights, []float64{}
			losses := must(d.take(t.Context(), 0, s.Steps, func(step int) float64 {
				rates = append(rates, s.Rate*Cosine.factor(step, s.Steps))
				return rates[step]
			}))
			weights, batches := must(d.state()).Weights, []float64{}
			for step := range s.Steps {
				batches = append(batches, d.sampler.Batch(d.source.(fresh).seedOf(step))...)
			}
			want := askPyTorch(t, map[string]any{"widths": s.widths(), "precision": precision, "optimizer": optimizer, "weights": start, "rates": rates, "batches": batches})
			lossGap, weightGap := floats.Distance(losses, want.Losses, 2)/slices.Max(losses), floats.Distance(weights, want.Weights, 2)/floats.Distance(weights, start, 2)
			t.Logf("%s in %s: the losses differ by %.2g, and the weights by %.2g of the way that they went", optimizer, precision, lossGap, weightGap)
			if !(math.Max(lossGap, weightGap) <= tolerance) {
				t.Error("that is too much")
			}
		}
	}
}

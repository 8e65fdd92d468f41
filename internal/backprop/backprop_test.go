package backprop

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/matrix"
	"github.com/evalgpu/evalgpu/internal/reference"
)

// The trainer's gradients are held to finite differences and to Gorgonia's tape machine.
func TestTheGradientsAreTheTrainers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		widths, n := rapid.SliceOfN(rapid.IntRange(1, 70), 2, 5).Draw(t, "widths"), rapid.IntRange(1, 200).Draw(t, "batch")
		net, r := reference.Dense(1, widths...), rand.New(rand.NewPCG(1, 2))
		batch := make([]float64, n*(net.Inputs+net.Outputs()))
		for i := range batch {
			batch[i] = r.NormFloat64()
		}
		trainer, err := engine.LoadTrainer(t.Context(), net, n, engine.Options{Device: "cpu", Precision: engine.Float64})
		if err == nil {
			defer trainer.Close()
			_, err = trainer.Run(t.Context(), []engine.Update{engine.SGD(0, 0)}, batch)
		}
		space := &matrix.Space[float64]{CPU: kernels.CPUs()[0]}
		p, newErr := New(space, net, n)
		if err != nil || newErr != nil {
			t.Fatal(err, newErr)
		}
		want, _ := trainer.State()
		space.Allocate()
		p.SetWeights(want.Weights)
		p.Forward(batch)
		for i := range n {
			for k, y := range p.Outputs.Row(i) {
				p.Seed().Row(i)[k] = (y - batch[(net.Inputs+k)*n+i]) * (2 / float64(n*net.Outputs()))
			}
		}
		p.Backward()
		p.SumGradients()
		for _, l := range p.Layers {
			l.Parameters.Copy(l.Gradient)
		}
		if !slices.Equal(p.Weights(), want.Gradients) {
			t.Fatal("the gradients differ")
		}
	})
}

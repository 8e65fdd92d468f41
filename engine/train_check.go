package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/evalgpu/evalgpu/engine/cpu"
	"github.com/evalgpu/evalgpu/engine/cuda"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/plan"
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/splitmix"
	"github.com/evalgpu/evalgpu/kernels"
)

// trialBatch fills a few blocks and part of another, and costs the CPU little at any size of network.
const trialBatch = 13

// checkTraining fails unless a card trains the network to the CPU's bits.
func checkTraining[T kernels.Float](ctx context.Context, passes graph.Passes, card cuda.Card, set kernels.CPU) error {
	passes.Batch = min(passes.Batch, trialBatch)
	p := plan.Compile(&passes, kernels.SizeOf[T]())
	onCard, err := cuda.LoadTrainer[T](p, card)
	if err != nil {
		return err
	}
	got, cardErr := trial(ctx, p, onCard)
	want, cpuErr := trial(ctx, p, cpu.LoadTrainer[T](p, set, 1))
	if err := errors.Join(cardErr, cpuErr); err != nil {
		return err
	}
	return card.Agrees("losses and weights", got, want)
}

// trial takes two steps, so that one reads updated weights, and closes the trainer.
// It returns the losses and then the state.
func trial(ctx context.Context, p *plan.Plan, t backend.Trainer) (numbers []float64, err error) {
	defer func() { err = errors.Join(err, t.Close()) }()
	rules := []kernels.Rule[float64]{Adam(1e-3, 0.9, 0.999, 1).rule, Adam(1e-3, 0.9, 0.999, 2).rule}
	batches := make([]float64, len(rules)*p.BatchNumbers)
	for i := range batches {
		batches[i] = splitmix.Unit(splitmix.At(0, uint64(i)))
	}
	if err := t.SetState(p.Start()); err != nil {
		return nil, err
	}
	losses, err := t.Run(ctx, rules, batches)
	if err != nil {
		return nil, err
	}
	state, err := t.State()
	return append(losses, slices.Concat(state[:]...)...), err
}

//go:build gpu

package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/cpu"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/plan"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// trialBatch fills a few tiles and part of another, and costs the CPU little at any size of network.
const trialBatch = 13

// trialRules are two steps of Adam, so that one reads updated weights.
var trialRules = slices.Repeat([]kernels.Rule[float64]{{Keep: 0.9, Gain: 0.1, KeepSquare: 0.999, GainSquare: 0.001, Rate: -3e-4, Epsilon: 1e-9}}, 2)

// checkSchedules returns those of the schedules that train the network to the CPU's bits, which is
// at least one, and a notice for each other.
func checkSchedules[T kernels.Float](ctx context.Context, d *device, passes ir.Passes, schedules []string) (trusted, notices []string, err error) {
	passes.Batch = min(passes.Batch, trialBatch)
	p := plan.Compile(&passes, sizeOf[T]())
	batches := backend.Batches{Numbers: make([]float64, len(trialRules)*p.BatchNumbers)}
	for i := range batches.Numbers {
		batches.Numbers[i] = splitmix.Unit(splitmix.At(0, uint64(i)))
	}
	onCPU := cpu.LoadTrainer[T](p, kernels.CPUs()[0], 1)
	want, err := trial(p, onCPU, func() ([]float64, error) { return onCPU.Run(ctx, trialRules, batches) })
	if err != nil {
		return nil, nil, err
	}
	t, err := newTrainer[T](d, p, len(trialRules))
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	var last error
	for _, schedule := range schedules {
		got, err := trial(p, t, func() ([]float64, error) { return t.runAlone(ctx, schedule, batches) })
		if err != nil {
			return nil, nil, err
		}
		if wrong := agree("losses and weights", got, want); wrong != nil {
			last, notices = wrong, append(notices, passedOver(d.Card, "training, "+schedule, wrong))
		} else {
			trusted = append(trusted, schedule)
		}
	}
	if len(trusted) == 0 {
		return nil, nil, fmt.Errorf("%v: training: %w", d.Card, untrusted(last))
	}
	return trusted, notices, nil
}

// trial runs from the plan's first weights, and returns the losses and then the state.
func trial(p *plan.Plan, t backend.Trainer, run func() ([]float64, error)) ([]float64, error) {
	if err := t.SetState(p.Start()); err != nil {
		return nil, err
	}
	losses, err := run()
	if err != nil {
		return nil, err
	}
	state, err := t.State()
	return append(losses, slices.Concat(state[:]...)...), err
}

// runAlone takes the trial's steps on the trainer's own stream.
func (t *trainer[T]) runAlone(ctx context.Context, schedule string, batches backend.Batches) ([]float64, error) {
	return t.runAll(ctx, trialRules, batches, func(r *request) error {
		jobs := t.memory.next + uint64(t.memory.left-alignment)/alignment*alignment // the last of the room for sampling
		return t.do("training", func() error {
			return shapeOf[T](t.device, t.Plan, nil).launch(&t.queue, jobs, schedule, []*request{r}, math.MaxInt32)
		})
	})
}

// checkSampler leaves a sampler's batches to the host, unless the card makes the first with the CPU's bits.
func (t *trainer[T]) checkSampler(at uint64, batches backend.Batches, spare arena) error {
	// The longest queue leaves the least room for the formulas.
	spare.left = min(spare.left, samplingBytes) - aligned(8*t.steps)
	got := make([]float64, t.BatchNumbers)
	reason := t.sample(at, batches.Sampler, batches.Seeds[:1], spare)
	if reason == nil {
		t.fetch(bytesOf(got), at)
	}
	if err := t.wait(); err != nil {
		return err
	}
	reason = cmp.Or(reason, agree("batch", got, batches.At(0, make([]float64, t.BatchNumbers))))
	t.sampler, t.sampleOnHost = batches.Sampler, reason != nil
	if reason != nil && !errors.Is(reason, errUnsuitable) {
		t.notices = append(t.notices, passedOver(t.Card, "making batches", reason))
	}
	return nil
}

package cpu

import (
	"context"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/internal/kernels"
	training "github.com/evalgpu/evalgpu/internal/plan"
)

const (
	// threadWork is the number of a step's terms that repays another thread.
	threadWork = 4 << 20
	// The parts that the work is cut into, which stay in the second cache.
	partPoints, partRows, partColumns = 128, 64, 256
)

type trainer[T kernels.Float] struct {
	*training.Plan
	set      kernels.CPU
	memory   []T
	batch    []float64
	steppers []*kernels.Stepper[T] // one for each thread
	// points is the number that a thread takes through the network at a time.
	points    int
	gradients []kernels.Step
}

// LoadTrainer loads a plan for at most so many threads.
func LoadTrainer[T kernels.Float](p *training.Plan, set kernels.CPU, threads int) backend.Trainer {
	t := &trainer[T]{Plan: p, set: set, memory: aligned[T](p.Length * kernels.SizeOf[T]()), batch: make([]float64, p.BatchNumbers)}
	work := p.Work * kernels.SizeOf[T]() / 4
	if len(p.Table) > 0 {
		work *= 8 // a sparse term costs about that much more
	}
	for range max(1, min(threads, work/threadWork)) {
		t.steppers = append(t.steppers, kernels.NewStepper(set, t.memory, p.Table, p.Block))
	}
	t.points = ((min(partPoints, max(1, p.Batch/len(t.steppers)))-1)/p.Grain + 1) * p.Grain
	for _, s := range p.Gradients {
		for column := 0; column < s.Columns; column += partColumns {
			for row := 0; row < s.Rows; row += partRows {
				t.gradients = append(t.gradients, s.Part(row, partRows, column, partColumns))
			}
		}
	}
	return t
}

func (t *trainer[T]) Name() string { return t.set.On(len(t.steppers)) }

func (t *trainer[T]) Run(ctx context.Context, rules []kernels.Rule[float64], batches backend.Batches) ([]float64, error) {
	workers := newPool(len(t.steppers))
	defer workers.close()
	losses := make([]float64, len(rules))
	for i := range rules {
		batch, rule := batches.At(i, t.batch), kernels.RuleIn[T](rules[i])
		workers.run((t.Batch-1)/t.points+1, func(thread, part int) {
			for s := 0; s < len(t.PerPoint) && ctx.Err() == nil; s++ {
				step := t.PerPoint[s].Part(part*t.points, t.points, 0, t.PerPoint[s].Columns)
				t.steppers[thread].Run(&step, batch)
			}
		})
		if err := ctx.Err(); err != nil { // no weight has changed yet
			return losses[:i], err
		}
		workers.run(len(t.gradients)+1, func(thread, part int) {
			stepper := t.steppers[thread]
			if part == len(t.gradients) {
				losses[i] = stepper.Loss(&t.Loss)
			} else {
				stepper.Run(&t.gradients[part], nil)
				stepper.Update(&t.gradients[part], &rule)
			}
		})
	}
	return losses, nil
}

func (t *trainer[T]) Stride() int { return 1 }

func (t *trainer[T]) Notices() []string { return nil }

func (t *trainer[T]) State() (training.State, error) { return training.Get(t.Plan, t.memory), nil }

func (t *trainer[T]) SetState(s training.State) error {
	clear(t.memory)
	training.Put(t.Plan, s, t.memory)
	return nil
}

func (t *trainer[T]) Close() error { return nil }

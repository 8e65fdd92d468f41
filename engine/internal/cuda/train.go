//go:build gpu

package cuda

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/cuda/loader"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/plan"
)

// The most steps, terms and batches' bytes that a trainer queues at once.
const queuedSteps, queuedWork, queuedBytes = 1024, 1 << 36, 8 << 20

// A trainer is a plan on a card. It moves its own data, and its ensemble takes its steps.
type trainer[T kernels.Float] struct {
	*device
	*plan.Plan
	queue
	memory arena
	// job has the addresses that no step changes, and parts those of each height of tile.
	job   job
	parts map[int]parts
	// queued has room for the batches, rules and losses of so many steps, and for making the batches.
	queued arena
	steps  int

	ensemble *ensemble
	// sampler is the last one that the card was checked on, and sampleOnHost says that it cannot do that one.
	sampler      *backend.Sampler
	sampleOnHost bool
	notices      []string
}

// LoadTrainer puts a network on a card, which must first train it to the CPU's bits. If only
// is one of the [ptx.Schedules], the card uses no other where it can.
func LoadTrainer[T kernels.Float](ctx context.Context, passes *ir.Passes, card Card, only string) (backend.Trainer, error) {
	d, err := openDevice(card)
	if err != nil {
		return nil, err
	}
	p := plan.Compile(passes, sizeOf[T]())
	t, err := newTrainer[T](d, p, queuedSteps)
	if err != nil {
		return nil, err
	}
	t.ensemble, err = join(shapeOf[T](d, p, schedulesFor(p, only)))
	if err == nil {
		err = t.ensemble.checkOnce(func(schedules []string) ([]string, []string, error) {
			return checkSchedules[T](ctx, d, *passes, schedules)
		})
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.notices = slices.Clone(t.ensemble.notices)
	return t, nil
}

func newTrainer[T kernels.Float](d *device, p *plan.Plan, steps int) (*trainer[T], error) {
	t := &trainer[T]{device: d, Plan: p, parts: map[int]parts{}}
	if err := d.do("loading the network for training", func() error { return t.load(steps) }); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// samplingBytes is the room for a sampler's formulas and their registers.
const samplingBytes = 1 << 20

func (t *trainer[T]) load(steps int) (err error) {
	sums := append([]kernels.Step{t.Loss}, t.Gradients...)
	low, tall := cutGradients(sums, 1), cutGradients(sums, tallRows(sizeOf[T]()))
	tables := [][]byte{bytesOf(t.Table), bytesOf(t.PerPoint), bytesOf(sums), bytesOf(low), bytesOf(tall)}
	own := t.Length * sizeOf[T]()
	fixed := aligned(own) + samplingBytes + 8*alignment
	for _, table := range tables {
		fixed += aligned(len(table))
	}
	stepBytes := 8*t.BatchNumbers + sizeOf[kernels.Rule[T]]() + 2*8 // with its seed and its loss
	t.memory, t.steps, err = allocate(fixed, stepBytes, min(steps, queuedWork/t.Work, queuedBytes/stepBytes))
	if err == nil {
		err = t.open()
	}
	if err != nil {
		return err
	}
	t.queued = t.memory
	t.job = job{memory: t.queued.take(own), perPointSteps: len(t.PerPoint), batch: t.Batch, batchNumbers: t.BatchNumbers, block: t.Block}
	t.zero(t.job.memory, own)
	upload := func(i int) uint64 { return t.upload(&t.queued, tables[i]) }
	t.job.table, t.job.perPoint, t.job.sums = upload(0), upload(1), upload(2)
	t.parts[1], t.parts[tallRows(sizeOf[T]())] = parts{upload(3), len(low)}, parts{upload(4), len(tall)}
	return t.wait()
}

func (t *trainer[T]) Name() string { return t.String() }

func (t *trainer[T]) Stride() int { return t.steps }

func (t *trainer[T]) Notices() []string { return t.notices }

func (t *trainer[T]) Run(ctx context.Context, rules []kernels.Rule[float64], batches backend.Batches) ([]float64, error) {
	return t.runAll(ctx, rules, batches, t.ensemble.take)
}

// runAll cuts the steps into queues, and has take do each.
func (t *trainer[T]) runAll(ctx context.Context, rules []kernels.Rule[float64], batches backend.Batches, take func(*request) error) ([]float64, error) {
	losses := make([]float64, len(rules))
	for first := 0; first < len(rules); first += t.steps {
		n := min(t.steps, len(rules)-first)
		done, err := t.run(ctx, rules[first:][:n], batches.From(first, t.BatchNumbers), losses[first:], take)
		if err != nil {
			return losses[:first+done], err
		}
	}
	return losses, nil
}

// run does one queue, and returns how many of its steps were taken.
func (t *trainer[T]) run(ctx context.Context, rules []kernels.Rule[float64], batches backend.Batches, losses []float64, take func(*request) error) (int, error) {
	rounded := make([]kernels.Rule[T], len(rules))
	for i, rule := range rules {
		rounded[i] = kernels.RuleIn[T](rule)
	}
	r := &request{ctx: ctx, job: t.job, parts: t.parts, ruleBytes: sizeOf[kernels.Rule[T]]()}
	err := t.do("preparing the batches", func() error {
		memory := t.queued
		r.steps, r.rules, r.losses = len(rules), t.upload(&memory, bytesOf(rounded)), memory.take(8*len(rules))
		r.batches = memory.take(8 * len(rules) * t.BatchNumbers)
		return cmp.Or(t.fillBatches(r.batches, len(rules), batches, memory), t.wait())
	})
	if err != nil {
		return 0, err
	}
	err = take(r)
	fetchErr := t.do("reading the losses", func() error {
		t.fetch(bytesOf(losses[:r.done]), r.losses)
		return t.wait()
	})
	if fetchErr != nil {
		return 0, cmp.Or(err, fetchErr)
	}
	return r.done, err
}

// fillBatches has the card make them if it can, in the spare memory.
func (t *trainer[T]) fillBatches(at uint64, n int, batches backend.Batches, spare arena) error {
	if batches.Sampler == nil {
		t.send(at, bytesOf(batches.Numbers[:n*t.BatchNumbers]))
		return nil
	}
	if batches.Sampler != t.sampler {
		if err := t.checkSampler(at, batches, spare); err != nil {
			return err
		}
	}
	if !t.sampleOnHost {
		return t.sample(at, batches.Sampler, batches.Seeds[:n], spare)
	}
	room := make([]float64, t.BatchNumbers)
	for i := range n {
		t.send(at+uint64(8*i*len(room)), bytesOf(batches.At(i, room)))
	}
	return nil
}

// sample returns errUnsuitable if the formulas do not fit the spare memory.
func (t *trainer[T]) sample(at uint64, sampler *backend.Sampler, seeds []uint64, spare arena) error {
	kernel, err := t.function("survey", "make_batches")
	if err != nil {
		return loader.Explain(err)
	}
	s, scales := sampling{&sampler.Points, sampler.Target}, bytesOf(sampler.Scales)
	room := spare.left - aligned(8*len(seeds)) - aligned(len(scales)) - s.bytes(0)
	blocks := min(room/s.blockBytes(), ceilDiv(len(seeds)*t.Batch, pointThreads))
	if blocks < 1 {
		return errUnsuitable
	}
	formulas, registers := s.upload(&t.queue, &spare, blocks)
	t.launch(kernel, grid{blocks: blocks, threads: pointThreads},
		formulas, registers, t.upload(&spare, bytesOf(seeds)), s.stretch(), uint64(len(seeds)), uint64(t.Batch), t.upload(&spare, scales), at)
	return nil
}

func (t *trainer[T]) State() (plan.State, error) {
	blocks := make([]T, kernels.Blocks*t.Block)
	err := t.do("reading the weights", func() error {
		t.fetch(bytesOf(blocks), t.job.memory)
		return t.wait()
	})
	return plan.Get(t.Plan, blocks), err
}

func (t *trainer[T]) SetState(s plan.State) error {
	head := make([]T, t.Head)
	plan.Put(t.Plan, s, head)
	return t.do("writing the weights", func() error {
		t.zero(t.job.memory, t.Length*sizeOf[T]()) // a run that diverged leaves NaNs in the padding
		t.send(t.job.memory, bytesOf(head))
		return t.wait()
	})
}

func (t *trainer[T]) Close() (err error) {
	if t.ensemble != nil {
		err = t.ensemble.leave()
	}
	return errors.Join(err, t.do("freeing memory", func() error { return cmp.Or(t.close(), t.memory.free()) }))
}

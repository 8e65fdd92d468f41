//go:build gpu

package cuda

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/evalgpu/evalgpu/engine/cuda/internal/loader"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/plan"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/kernels"
	ptx "github.com/evalgpu/evalgpu/kernels/cuda"
)

// The most steps, terms and batches' bytes that are queued before the host waits,
// and can be interrupted.
const queuedSteps, queuedWork, queuedBytes = 256, 1 << 36, 32 << 20

// trainModules has the cards that have compiled the training kernels. opening guards it.
var trainModules = map[*device]cu.Module{}

type trainer[T kernels.Float] struct {
	*device
	*plan.Plan
	queue
	perPoint, gradients cu.Function
	// The kernels' first arguments, which no step changes, and their shapes.
	perPointArguments, gradientArguments []uint64
	perPointThreads, gradientBlocks      int

	memory cu.DevicePtr // the plan's, followed by everything else
	// queued has room for the batches, rules and losses of so many steps.
	queued arena
	steps  int
	pinned []float64
}

// A part is a block's share of a gradient. train.cu repeats it.
type part struct{ step, first int }

// partThreads is small, so that a small network's gradients still fill the card.
const partThreads = 128

// LoadTrainer puts a plan on a card.
func LoadTrainer[T kernels.Float](p *plan.Plan, card Card) (backend.Trainer, error) {
	d, err := openDevice(card)
	if err != nil {
		return nil, err
	}
	t := &trainer[T]{device: d, Plan: p}
	if err := d.do("loading the network for training", t.load); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *trainer[T]) findKernels() (err error) {
	opening.Lock()
	defer opening.Unlock()
	module, ok := trainModules[t.device]
	if !ok {
		if module, err = cu.LoadData(ptx.TrainPTX); err != nil {
			return err
		}
		trainModules[t.device] = module
	}
	suffix := fmt.Sprint("_float", 8*kernels.SizeOf[T]())
	if t.perPoint, err = module.Function("per_point" + suffix); err == nil {
		t.gradients, err = module.Function("gradients" + suffix)
	}
	return err
}

func (t *trainer[T]) load() (err error) {
	if err := t.findKernels(); err != nil {
		return err
	}
	for _, s := range t.PerPoint {
		t.perPointThreads = max(t.perPointThreads, min(ptx.TrainThreads, ceilDiv(s.Columns, ptx.Warp)*ptx.Warp))
	}
	sums, parts := append([]kernels.Step{t.Loss}, t.Gradients...), []part{{}}
	for i := 1; i < len(sums); i++ {
		for first := 0; first < ceilDiv(sums[i].Rows, ptx.TrainRows)*sums[i].Columns; first += partThreads {
			parts = append(parts, part{i, first})
		}
	}
	t.gradientBlocks = len(parts)
	t.steps = max(1, min(queuedSteps, queuedWork/t.Work, queuedBytes/8/t.BatchNumbers))

	own := t.Length * kernels.SizeOf[T]()
	queued := aligned(8*t.steps*t.BatchNumbers) + aligned(t.steps*int(unsafe.Sizeof(kernels.Rule[T]{}))) + aligned(8*t.steps)
	all := aligned(own) + aligned(bytesOf(t.Table)) + aligned(bytesOf(t.PerPoint)) + aligned(bytesOf(sums)) + aligned(bytesOf(parts)) + queued
	if t.memory, err = cu.MemAlloc(int64(all)); errors.Is(err, cu.OutOfMemory) {
		return refusal.Errorf("the card has less than the %d MiB free that this takes; choose a smaller network or batch, or use the CPU", ceilDiv(all, 1<<20))
	} else if err != nil {
		return err
	}
	if t.stream, err = cu.MakeStream(cu.NonBlocking); err != nil {
		return err
	}
	if t.pinned, err = loader.AllocPinned(pinnedNumbers); err != nil {
		return err
	}
	t.err = cu.MemsetD8Async(t.memory, 0, int64(own), t.stream)
	t.queued = arena{uint64(t.memory), all}
	memory, table := t.queued.take(own), upload(&t.queue, &t.queued, t.Table)
	t.perPointArguments = []uint64{memory, table, upload(&t.queue, &t.queued, t.PerPoint), uint64(len(t.PerPoint))}
	t.gradientArguments = []uint64{memory, table, upload(&t.queue, &t.queued, sums), upload(&t.queue, &t.queued, parts), uint64(t.Block)}
	return t.wait()
}

func (t *trainer[T]) Name() string { return fmt.Sprintf("%s (%s)", t.ID(), t.Card.Name) }

func (t *trainer[T]) Run(ctx context.Context, rules []kernels.Rule[float64], batches []float64) (losses []float64, err error) {
	for len(losses) < len(rules) && err == nil {
		if err := ctx.Err(); err != nil {
			return losses, err
		}
		first, n := len(losses), min(t.steps, len(rules)-len(losses))
		if err = t.do("training", func() error { return t.run(rules[first:][:n], batches[first*t.BatchNumbers:][:n*t.BatchNumbers]) }); err == nil {
			losses = append(losses, t.pinned[:n]...)
		}
	}
	return losses, err
}

// run leaves the losses in pinned memory.
func (t *trainer[T]) run(rules []kernels.Rule[float64], batches []float64) error {
	rounded := make([]kernels.Rule[T], len(rules))
	for i, rule := range rules {
		rounded[i] = kernels.RuleIn[T](rule)
	}
	memory := t.queued
	batch, rule, losses := upload(&t.queue, &memory, batches), upload(&t.queue, &memory, rounded), memory.take(8*len(rules))
	for i := range rules {
		t.launch(t.perPoint, ceilDiv(t.Batch, ptx.TrainRows), t.perPointThreads, 0, append(t.perPointArguments, batch+uint64(8*i*t.BatchNumbers))...)
		t.launch(t.gradients, t.gradientBlocks, partThreads, 0, append(t.gradientArguments, rule+uint64(bytesOf(rounded[:i])), losses+uint64(8*i))...)
	}
	t.fetch(t.pinned[:len(rules)], losses)
	return t.wait()
}

func (t *trainer[T]) State() (plan.State, error) {
	blocks := make([]T, kernels.Blocks*t.Block)
	words := unsafe.Slice((*float64)(unsafe.Pointer(&blocks[0])), bytesOf(blocks)/8)
	err := t.do("reading the weights", func() (err error) {
		for first := 0; first < len(words) && err == nil; first += len(t.pinned) {
			t.fetch(t.pinned[:min(len(t.pinned), len(words)-first)], uint64(t.memory)+uint64(8*first))
			err = t.wait()
			copy(words[first:], t.pinned)
		}
		return err
	})
	return plan.Get(t.Plan, blocks), err
}

func (t *trainer[T]) SetState(s plan.State) error {
	head := make([]T, t.Head)
	plan.Put(t.Plan, s, head)
	return t.do("writing the weights", func() error {
		upload(&t.queue, &arena{uint64(t.memory), aligned(bytesOf(head))}, head)
		return t.wait()
	})
}

func (t *trainer[T]) Close() error {
	return t.do("freeing memory", func() (err error) {
		if t.stream != (cu.Stream{}) {
			err = t.stream.Destroy()
		}
		if t.pinned != nil {
			err = errors.Join(err, cu.MemFreeHost(unsafe.Pointer(&t.pinned[0])))
		}
		if t.memory != 0 {
			err = errors.Join(err, cu.MemFree(t.memory))
		}
		return err
	})
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

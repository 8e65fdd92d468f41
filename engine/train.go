package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/cpu"
	"github.com/evalgpu/evalgpu/engine/internal/cuda"
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/plan"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Trainer is a loss, its gradients and the update of the weights, compiled and
// loaded on a device. In a given precision its steps give the same bits on every
// device and at any thread count. It is for one goroutine at a time.
//
// Trainers of the same shape that run at the same time on a GPU share its launches,
// so a goroutine for each of many seeds fills the card. Each keeps the bits that it has alone.
type Trainer struct {
	backend                         backend.Trainer
	parameters, batch, batchNumbers int
	precision                       Precision
	device                          string
	notices                         []string
	stride                          int
	onGPU                           bool
}

// A State is all that a Trainer remembers. Each list goes layer by layer, with the
// weights in their stored order and then the biases.
type State struct {
	Weights []float64
	// Means and Squares are the optimizer's averages of the gradient and its square. Nil is all 0.
	Means, Squares []float64
	// Gradients are those of the last step. Later steps do not read them.
	Gradients []float64
}

// LoadTrainer lowers a network's mean squared error on batches of so many points to a graph, and compiles it.
func LoadTrainer(ctx context.Context, net *network.Network, batch int, o Options) (*Trainer, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	if batch < 1 {
		return nil, refusal.Errorf("a batch needs at least one point, not %d", batch)
	}
	node, err := plan.Loss(net, batch)
	if err != nil {
		return nil, err
	}
	return CompileTrainer(ctx, node, o)
}

// CompileTrainer differentiates the result of [graph.Loss] and loads both passes on
// the CPU or on one GPU, which must first give the CPU's bits on a few trial steps.
// It starts from a copy of the graph's weights. Auto is Float32.
func CompileTrainer(ctx context.Context, loss *gorgonia.Node, o Options) (*Trainer, error) {
	if err := errors.Join(ctx.Err(), o.Validate()); err != nil {
		return nil, err
	}
	passes, err := ir.ReadPasses(loss, graph.Gradients)
	if err != nil {
		return nil, err
	}
	o = o.normal()
	switch o.Precision {
	case Exact:
		return nil, refusal.Errorf("training runs in float32 or float64, not in exact arithmetic")
	case Float64:
		return loadTrainer[float64](ctx, passes, o)
	}
	o.Precision = Float32
	return loadTrainer[float32](ctx, passes, o)
}

func loadTrainer[T kernels.Float](ctx context.Context, passes *ir.Passes, o Options) (*Trainer, error) {
	where, err := choose(o.Device)
	if err != nil {
		return nil, err
	}
	if o.Threads == 0 || o.Threads > runtime.GOMAXPROCS(0) { // more would only spin
		o.Threads = runtime.GOMAXPROCS(0)
	}
	p := plan.Compile(passes, kernels.SizeOf[T]())
	start := p.Start()
	t := &Trainer{parameters: len(start[kernels.BlockWeights]), batch: p.Batch, batchNumbers: p.BatchNumbers, precision: o.Precision}
	var failures []error
	for i := 0; i < len(where.cards) && t.backend == nil; i++ {
		t.backend, err = cuda.LoadTrainer[T](ctx, passes, where.cards[i], where.kernel)
		if err != nil {
			failures = append(failures, err)
		}
	}
	t.onGPU = t.backend != nil
	t.notices, err = where.settle(ctx, failures, t.onGPU, "Training on the CPU")
	if err != nil {
		return nil, err
	}
	if !t.onGPU {
		t.backend = cpu.LoadTrainer[T](p, where.set, o.Threads)
	}
	t.device, t.stride = t.backend.Name(), t.backend.Stride()
	if err := t.backend.SetState(start); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Run takes a step for each update, and returns each batch's loss from before its
// step. A batch is a column of numbers for each input and then for each label, and
// batches has one after another.
//
// If ctx ends, Run returns its error and the losses of the steps that were taken.
func (t *Trainer) Run(ctx context.Context, updates []Update, batches []float64) ([]float64, error) {
	if len(batches) != len(updates)*t.batchNumbers {
		return nil, refusal.Errorf("%d steps need %d numbers each, and there are %d in all", len(updates), t.batchNumbers, len(batches))
	}
	return t.run(ctx, updates, backend.Batches{Numbers: batches})
}

// RunSampled is Run on the sampler's batch for each seed. A GPU makes those itself.
func (t *Trainer) RunSampled(ctx context.Context, updates []Update, s *Sampler, seeds []uint64) ([]float64, error) {
	if s == nil || int(s.sampler.Points.Count) != t.batch || t.batch*len(s.sampler.Scales) != t.batchNumbers || len(seeds) != len(updates) {
		return nil, refusal.Errorf("each step needs a seed, and the sampler must make batches of %d points with %d numbers in all", t.batch, t.batchNumbers)
	}
	return t.run(ctx, updates, backend.Batches{Sampler: &s.sampler, Seeds: seeds})
}

func (t *Trainer) run(ctx context.Context, updates []Update, batches backend.Batches) ([]float64, error) {
	if t.backend == nil {
		return nil, errClosed
	}
	rules := make([]kernels.Rule[float64], len(updates))
	for i, update := range updates {
		rules[i] = update.rule
	}
	return t.backend.Run(ctx, rules, batches)
}

// Stride is the number of steps that a call of Run should have, at least, to keep the device busy.
func (t *Trainer) Stride() int { return t.stride }

// State returns a copy of what the trainer holds.
func (t *Trainer) State() (State, error) {
	if t.backend == nil {
		return State{}, errClosed
	}
	s, err := t.backend.State()
	return State{s[kernels.BlockWeights], s[kernels.BlockMeans], s[kernels.BlockSquares], s[kernels.BlockGradients]}, err
}

// SetState goes back to an earlier State, or to other weights.
func (t *Trainer) SetState(s State) error {
	if t.backend == nil {
		return errClosed
	}
	blocks := plan.State{kernels.BlockWeights: s.Weights, kernels.BlockMeans: s.Means, kernels.BlockSquares: s.Squares}
	for block, values := range blocks {
		if len(values) != t.parameters && (values != nil || block == kernels.BlockWeights) {
			return refusal.Errorf("the network has %d parameters, and the state %d", t.parameters, len(values))
		}
	}
	return t.backend.SetState(blocks)
}

// Device names what does the work.
func (t *Trainer) Device() string { return t.device }

// OnGPU reports that the steps leave the CPU free.
func (t *Trainer) OnGPU() bool { return t.onGPU }

// Precision returns the arithmetic that was chosen, never Auto.
func (t *Trainer) Precision() Precision { return t.precision }

// Notice is as [Program.Notice].
func (t *Trainer) Notice() string {
	if t.backend == nil {
		return strings.Join(t.notices, " ")
	}
	return strings.Join(slices.Concat(t.notices, t.backend.Notices()), " ")
}

// Close frees the device's memory.
func (t *Trainer) Close() (err error) {
	if t.backend != nil {
		t.notices = append(t.notices, t.backend.Notices()...)
		err, t.backend = t.backend.Close(), nil
	}
	return err
}

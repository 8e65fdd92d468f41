package engine

import (
	"context"
	"errors"
	"runtime"

	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/engine/cpu"
	"github.com/evalgpu/evalgpu/engine/cuda"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/plan"
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/kernels"
	"github.com/evalgpu/evalgpu/network"
)

// A Trainer is a loss, its gradients and the update of the weights, compiled and
// loaded on a device. In a given precision its steps give the same bits on every
// device and at any thread count. It is for one goroutine at a time.
type Trainer struct {
	backend                  backend.Trainer
	parameters, batchNumbers int
	precision                Precision
	device, notice           string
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
	g := gorgonia.NewGraph()
	node, err := graph.Apply(net, graph.Points(g, batch, net.Inputs))
	if err == nil {
		node, err = graph.Loss(node, graph.Points(g, batch, net.Outputs()))
	}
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
	passes, err := graph.ReadPasses(loss)
	if err != nil {
		return nil, err
	}
	switch o = o.normal(); o.Precision {
	case Exact:
		return nil, refusal.Errorf("training runs in float32 or float64, not in exact arithmetic")
	case Float64:
		return loadTrainer[float64](ctx, passes, o)
	}
	o.Precision = Float32
	return loadTrainer[float32](ctx, passes, o)
}

func loadTrainer[T kernels.Float](ctx context.Context, passes *graph.Passes, o Options) (*Trainer, error) {
	where, err := choose(o.Device)
	if err != nil {
		return nil, err
	}
	if o.Threads == 0 || o.Threads > runtime.GOMAXPROCS(0) { // more would only spin
		o.Threads = runtime.GOMAXPROCS(0)
	}
	p := plan.Compile(passes, kernels.SizeOf[T]())
	start := p.Start()
	t := &Trainer{parameters: len(start[kernels.BlockWeights]), batchNumbers: p.BatchNumbers, precision: o.Precision}
	if len(where.cards) == 0 {
		t.backend = cpu.LoadTrainer[T](p, where.set, o.Threads)
	} else if err := checkTraining[T](ctx, *passes, where.cards[0], where.set); err != nil {
		return nil, err
	} else if t.backend, err = cuda.LoadTrainer[T](p, where.cards[0]); err != nil {
		return nil, err
	}
	t.device = t.backend.Name()
	if where.noGPU != nil && !errors.Is(where.noGPU, cuda.ErrNotBuilt) {
		t.notice = "Training on the CPU: " + where.noGPU.Error() + "."
	}
	if err := t.backend.SetState(start); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Run takes a step for each update, and returns each batch's loss from before its
// step. A batch is a column of numbers for each input and then for each label, and
// batches has one after another. A GPU is waited for once in a call, so give it many steps.
//
// If ctx ends, Run returns its error and the losses of the steps that were taken.
func (t *Trainer) Run(ctx context.Context, updates []Update, batches []float64) ([]float64, error) {
	if t.backend == nil {
		return nil, errClosed
	}
	if len(batches) != len(updates)*t.batchNumbers {
		return nil, refusal.Errorf("%d steps need %d numbers each, and there are %d in all", len(updates), t.batchNumbers, len(batches))
	}
	rules := make([]kernels.Rule[float64], len(updates))
	for i, update := range updates {
		rules[i] = update.rule
	}
	return t.backend.Run(ctx, rules, batches)
}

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

// Precision returns the arithmetic that was chosen, never Auto.
func (t *Trainer) Precision() Precision { return t.precision }

// Notice is a sentence for the user if training runs elsewhere than they may expect, and otherwise empty.
func (t *Trainer) Notice() string { return t.notice }

// Close frees the device's memory.
func (t *Trainer) Close() (err error) {
	if t.backend != nil {
		err, t.backend = t.backend.Close(), nil
	}
	return err
}

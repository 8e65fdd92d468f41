package train

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"strings"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/backprop"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/matrix"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A host is the descent of an optimizer that runs on the CPU, whatever the device. The optimizer
// lays its matrices out in the space, and then calls begin.
type host[T kernels.Float] struct {
	*backprop.Passes[T]
	space   *matrix.Space[T]
	phase   Phase
	source  source
	scaling scaling
	notice  string
	// terms is the number in a forward pass.
	terms int

	// step leaves the weights and what is kept as they were if it fails.
	step func(ctx context.Context, step int, rate float64) (loss float64, err error)
	// kept are the matrices that one step leaves to the next, and worst is what an adaptive source does.
	kept  []matrix.Matrix[T]
	worst []float64
}

func newHost[T kernels.Float](s *session, p Phase) (_ *host[T], err error) {
	device, threads := strings.ToLower(strings.TrimSpace(s.Engine.Device)), runtime.GOMAXPROCS(0)
	h := &host[T]{phase: p, source: s.sourceOf(p), scaling: s.scaling, terms: len(parametersOf(s.net)) * p.Batch}
	if source, ok := h.source.(*adaptive); ok {
		h.worst = source.worst
	}
	h.space = &matrix.Space[T]{CPU: kernels.CPUs()[0], Threads: min(cmp.Or(s.Engine.Threads, threads), threads)}
	for _, set := range kernels.CPUs() {
		if device == "cpu:"+set.Name {
			h.space.CPU = set
		}
	}
	if strings.HasPrefix(device, "cuda") {
		h.notice = "SOAP and Gauss–Newton ran on the host's CPU, their gradients too. Only Adam and SGD train on a GPU."
	}
	h.Passes, err = backprop.New(h.space, s.net, p.Batch)
	return h, err
}

func (h *host[T]) begin(s *session) {
	h.space.Allocate()
	h.SetWeights(parametersOf(s.net))
}

// A labelled batch has standardized numbers, and the network's errors on them: a column for each output.
type labelled struct{ numbers, errors []float64 }

func (h *host[T]) newBatch() labelled {
	return labelled{make([]float64, h.phase.Batch*len(h.scaling)), make([]float64, h.phase.Batch*h.Outputs.Columns)}
}

// draw makes a batch of the source, and runs the network on it. It returns the mean squared error.
func (h *host[T]) draw(ctx context.Context, index int, batch labelled) (float64, error) {
	if err := h.source.fill(ctx, index, batch.numbers); err != nil {
		return 0, err
	}
	h.scaling.standardize(batch.numbers)
	h.evaluate(batch)
	if source, ok := h.source.(*adaptive); ok {
		return source.observe(batch.errors), nil
	}
	return meanPower(batch.errors, 2), nil
}

func (h *host[T]) evaluate(batch labelled) {
	h.Forward(batch.numbers)
	n, labels := h.phase.Batch, batch.numbers[len(batch.numbers)-len(batch.errors):]
	for i := range n {
		for j, y := range h.Outputs.Row(i) {
			batch.errors[j*n+i] = float64(y) - labels[j*n+i]
		}
	}
}

// power returns v^p for p ≥ 0.
func power(v float64, p int) float64 {
	product := 1.0
	for range p {
		product *= v
	}
	return product
}

func meanPower(values []float64, p int) (mean float64) {
	for _, v := range values {
		mean = math.FMA(power(v, p-1), v, mean)
	}
	return mean / float64(len(values))
}

func (h *host[T]) take(ctx context.Context, first, n int, rate func(step int) float64) (losses []float64, err error) {
	var worst []float64
	for step := first; step < first+n; step++ {
		worst = append(worst[:0], h.worst...)
		loss, err := h.step(ctx, step, rate(step))
		if err != nil {
			copy(h.worst, worst)
			return losses, err
		}
		losses = append(losses, loss)
		if err := ctx.Err(); err != nil || !finite(loss) {
			return losses, err
		}
	}
	return losses, nil
}

func (h *host[T]) state() (s state, _ error) {
	s.Weights = h.Weights()
	for _, m := range h.kept {
		s.More = m.Append(s.More)
	}
	s.More = append(s.More, h.worst...)
	return s, nil
}

func (h *host[T]) setState(s state) error {
	if now, _ := h.state(); len(s.Weights) != len(now.Weights) || len(s.More) != len(now.More) {
		return refusal.Errorf("the checkpoint does not hold the state of %s for this network; remove it to start again", h.phase.Optimizer)
	}
	h.SetWeights(s.Weights)
	for _, m := range h.kept {
		s.More = m.Read(s.More)
	}
	copy(h.worst, s.More)
	return nil
}

func (h *host[T]) Precision() engine.Precision {
	if kernels.SizeOf[T]() == 4 {
		return engine.Float32
	}
	return engine.Float64
}

func (h *host[T]) Device() string { return h.space.CPU.On(h.space.MostThreads()) }
func (h *host[T]) Notice() string { return h.notice }
func (h *host[T]) Stride() int    { return 1 }
func (h *host[T]) OnGPU() bool    { return false }
func (h *host[T]) Close() error   { return nil }

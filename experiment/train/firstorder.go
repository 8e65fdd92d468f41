package train

import (
	"context"
	"slices"

	"github.com/evalgpu/evalgpu/engine"
)

// fused has what Adam and SGD share: the engine's trainer does their updates itself, on any device.
type fused struct{}

func (fused) defaultSteps() int { return 5000 }

func (fused) cost(float64) float64 { return 1 }

func (fused) memory([]int, int) float64 { return 0 }

type adam struct{ fused }

func (adam) defaultRate(width, depth float64) float64 { return min(0.01, 2/(width*depth)) }

func (adam) load(ctx context.Context, s *session, p Phase) (descent, error) {
	return loadFused(ctx, s, p, func(rate float64, step int) engine.Update { return engine.Adam(rate, *s.Momentum, 0.999, step+1) })
}

type sgd struct{ fused }

func (sgd) defaultRate(width, depth float64) float64 { return min(0.02, 1/width, 8/(width*depth)) }

func (sgd) load(ctx context.Context, s *session, p Phase) (descent, error) {
	return loadFused(ctx, s, p, func(rate float64, _ int) engine.Update { return engine.SGD(rate, *s.Momentum) })
}

type fusedDescent struct {
	*engine.Trainer
	update  func(rate float64, step int) engine.Update
	batch   int
	source  source
	scaling scaling
	// sampler, if set, makes the batches in the source's place.
	sampler *engine.Sampler
	batches []float64
}

func loadFused(ctx context.Context, s *session, p Phase, update func(rate float64, step int) engine.Update) (_ descent, err error) {
	d := &fusedDescent{update: update, batch: p.Batch, source: s.sourceOf(p), scaling: s.scaling}
	if source, ok := d.source.(fresh); ok {
		if d.sampler, err = source.onDevice(s.scaling); err != nil {
			return nil, err
		}
	}
	d.Trainer, err = engine.LoadTrainer(ctx, s.net, p.Batch, s.Engine)
	return d, err
}

func (d *fusedDescent) drawn() int { return d.batch }

func (d *fusedDescent) state() (state, error) {
	s, err := d.State()
	s.Gradients = nil
	return state{State: s}, err
}

func (d *fusedDescent) setState(s state) error { return d.SetState(s.State) }

// groupNumbers bounds the batches that are made at once.
const groupNumbers = 1 << 20

// take runs n steps from the given one, and returns the losses of those that it finished.
func (d *fusedDescent) take(ctx context.Context, first, n int, rate func(step int) float64) (losses []float64, err error) {
	run, most := d.runFilled, max(1, groupNumbers/(d.batch*len(d.scaling)))
	if d.sampler != nil {
		run, most = d.runSampled, groupNumbers
	}
	for len(losses) < n && err == nil {
		next, updates := first+len(losses), make([]engine.Update, min(n-len(losses), most))
		for i := range updates {
			updates[i] = d.update(rate(next+i), next+i)
		}
		var more []float64
		more, err = run(ctx, next, updates)
		losses = append(losses, more...)
	}
	return losses, err
}

func (d *fusedDescent) runFilled(ctx context.Context, first int, updates []engine.Update) ([]float64, error) {
	size := d.batch * len(d.scaling)
	d.batches = slices.Grow(d.batches[:0], len(updates)*size)[:len(updates)*size]
	for i := range updates {
		batch := d.batches[i*size:][:size]
		if err := d.source.fill(ctx, first+i, batch); err != nil {
			return nil, err
		}
		d.scaling.standardize(batch)
	}
	return d.Run(ctx, updates, d.batches)
}

func (d *fusedDescent) runSampled(ctx context.Context, first int, updates []engine.Update) ([]float64, error) {
	seeds := make([]uint64, len(updates))
	for i := range seeds {
		seeds[i] = d.source.(fresh).seedOf(first + i)
	}
	losses, err := d.RunSampled(ctx, updates, d.sampler, seeds)
	// A label that is not finite shows only in the loss. It is the target's fault, and no divergence.
	if i := slices.IndexFunc(losses, func(loss float64) bool { return !finite(loss) }); i >= 0 {
		if bad := d.source.fill(context.WithoutCancel(ctx), first+i, make([]float64, d.batch*len(d.scaling))); bad != nil {
			return losses[:i], bad
		}
	}
	return losses, err
}

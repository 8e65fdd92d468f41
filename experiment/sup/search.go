package sup

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// search turns the worst points that a program saw into a witness, with the
// help of the proof from the weights where that runs.
func (m *measurement) search(ctx context.Context, p *engine.Program, worst []candidate) (witness candidate, err error) {
	// A precision that is too low for the network would lead the search astray.
	if p.Precision() == engine.Float32 || p.Precision() == engine.Float64 && !m.net.FitsFloat64() {
		o := m.Engine
		o.Precision = engine.Auto
		if p, err = engine.Load(ctx, m.net, m.Target, o); err != nil {
			return witness, err
		}
		defer func() { err = errors.Join(err, p.Close()) }()
		seen, err := m.survey(ctx, p, min(m.samples(p), defaultSamples(p)))
		if err != nil {
			return witness, err
		}
		worst = seen.worst
	}
	if worst, err = m.followKinks(progress.Quiet(ctx), p, worst); err != nil {
		return witness, err
	}
	if witness, err = m.bestNear(progress.Quiet(ctx), p, worst); err != nil {
		return witness, err
	}
	return m.prove(ctx, p, witness)
}

// bestNear lets the worst points climb, as p sees them, and confirms the best.
func (m *measurement) bestNear(ctx context.Context, p *engine.Program, worst []candidate) (witness candidate, err error) {
	e := effort{24, 48, 48}
	if p.Precision() == engine.Exact {
		e = effort{4, 32, 32}
	}
	refined, err := m.climb(worst, m.evaluatorOf(ctx, p), e)
	if err != nil {
		return witness, err
	}
	return m.confirm(ctx, slices.Concat(refined, worst))
}

// confirm runs the candidates in exact arithmetic. It returns the one whose error
// is largest both there and as it was seen, so that running the network at the
// witness shows the error too.
func (m *measurement) confirm(ctx context.Context, candidates []candidate) (witness candidate, err error) {
	y, err := m.exactOutputs(ctx, coordinatesOf(candidates))
	if err != nil {
		return witness, err
	}
	values, err := m.Values(ctx, coordinatesOf(candidates))
	if err != nil {
		return witness, err
	}
	best := -1.0
	for i, c := range candidates {
		if math.IsInf(y[i].Mid()-values[i], 0) {
			return witness, refusal.Errorf("the error at %v is beyond float64's range; scale the target and the network down", c.x)
		}
		lower := distanceAtLeast(y[i], m.targetAround(c.x, values[i]))
		if agreed := min(lower, c.err); agreed > best {
			best, witness = agreed, candidate{x: c.x, err: lower}
		}
	}
	return witness, nil
}

// exactOutputs encloses the outputs at the points x, which are rounded only at the end.
// They are those of the model as written, where folding it may have rounded.
func (m *measurement) exactOutputs(ctx context.Context, x []float64) ([]interval.Interval, error) {
	outputs := make([]interval.Interval, len(x)/m.net.Inputs)
	if m.written.Folded() {
		return outputs, parallel.For(ctx, m.Engine.Threads, len(outputs), func(_, i int) error {
			outputs[i] = m.written.Enclose(x[i*m.net.Inputs:][:m.net.Inputs])
			return nil
		})
	}
	exact, err := engine.Load(ctx, m.net, nil, engine.Options{Device: "cpu", Precision: engine.Exact, Threads: m.Engine.Threads})
	if err != nil {
		return nil, err
	}
	y := make([]float64, len(outputs))
	err = errors.Join(exact.Predict(ctx, x, y), exact.Close())
	for i := range y {
		outputs[i] = interval.Around(y[i])
	}
	return outputs, err
}

func distanceAtLeast(a, b interval.Interval) float64 { return max(a.Sub(b).Abs().Lo, 0) }

// targetAround encloses the target's value at x, or else takes it as computed.
func (m *measurement) targetAround(x []float64, computed float64) interval.Interval {
	if f, ok := m.Target.(*formula.Formula); ok {
		if enclosure := f.Enclose(domain.PointBox(x)); enclosure.IsFinite() {
			return enclosure
		}
	}
	return interval.Point(computed)
}

// errorsAt returns the errors as p sees them at the points x, row after row.
func (m *measurement) errorsAt(ctx context.Context, p *engine.Program, x []float64) ([]float64, error) {
	errs := make([]float64, len(x)/p.Inputs())
	if err := p.Predict(ctx, x, errs); err != nil {
		return nil, err
	}
	values, err := m.Values(ctx, x)
	if err != nil {
		return nil, err
	}
	for i := range errs {
		if errs[i] = math.Abs(errs[i] - values[i]); math.IsNaN(errs[i]) {
			errs[i] = math.Inf(1)
		}
	}
	return errs, nil
}

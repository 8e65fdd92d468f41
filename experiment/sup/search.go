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
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// search turns the worst points that a program saw into a witness for each output, with the
// help of the proof from the weights where that runs.
func (m *measurement) search(ctx context.Context, p *engine.Program, seen []findings) (err error) {
	// A precision that is too low for the network would lead the search astray.
	if p.Precision() == engine.Float32 || p.Precision() == engine.Float64 && !m.net.FitsFloat64() {
		o := m.Engine
		o.Precision = engine.Auto
		if p, err = engine.Load(ctx, m.net, nil, o); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.Close()) }()
		if seen, err = m.survey(ctx, p, min(m.samples(p), defaultSamples(p))); err != nil {
			return err
		}
	}
	worst := make([][]candidate, len(seen))
	for k := range seen {
		worst[k] = seen[k].worst
	}
	if err := m.followKinks(progress.Quiet(ctx), p, worst); err != nil {
		return err
	}
	for k, o := range m.outputs {
		if o.witness, err = o.bestNear(progress.Quiet(ctx), p, worst[k]); err != nil {
			return err
		}
	}
	return m.prove(ctx, p)
}

// bestNear lets the worst points climb, as p sees them, and confirms the best.
func (o *output) bestNear(ctx context.Context, p *engine.Program, worst []candidate) (witness candidate, err error) {
	e := effort{24, 48, 48}
	if p.Precision() == engine.Exact {
		e = effort{4, 32, 32}
	}
	e.climbers = max(e.climbers/len(o.outputs), 1) // the outputs share the effort
	refined, err := o.climb(worst, o.evaluatorOf(ctx, p), e)
	if err != nil {
		return witness, err
	}
	return o.confirm(ctx, slices.Concat(refined, worst))
}

// confirm runs the candidates in exact arithmetic. It returns the one whose error
// is largest both there and as it was seen, so that running the network at the
// witness shows the error too. Exact arithmetic is slow, so the worst seen goes first, and mostly suffices.
func (o *output) confirm(ctx context.Context, candidates []candidate) (witness candidate, err error) {
	const rounding = 0x1p-30
	slices.SortStableFunc(candidates, worstFirst)
	best := -1.0
	for _, batch := range [][]candidate{candidates[:1], candidates[1:]} {
		if len(batch) == 0 || best >= (1-rounding)*batch[0].err {
			break
		}
		x := coordinatesOf(batch)
		y, err := o.exact.Output(ctx, x, o.index)
		if err != nil {
			return witness, err
		}
		values, err := o.Values(ctx, x)
		if err != nil {
			return witness, err
		}
		for i, c := range batch {
			if math.IsInf(y[i].Mid()-values[i], 0) {
				return witness, refusal.Errorf("the error at %v is beyond float64's range; scale the target and the network down", c.x)
			}
			lower := distanceAtLeast(y[i], o.targetAround(c.x, values[i]))
			if agreed := min(lower, c.err); agreed > best {
				best, witness = agreed, candidate{x: c.x, err: lower}
			}
		}
	}
	return witness, nil
}

func distanceAtLeast(a, b interval.Interval) float64 { return max(a.Sub(b).Abs().Lo, 0) }

// targetAround encloses the target's value at x, or else takes it as computed.
func (o *output) targetAround(x []float64, computed float64) interval.Interval {
	if f, ok := o.Target.(*formula.Formula); ok {
		if enclosure := f.Enclose(domain.PointBox(x)); enclosure.IsFinite() {
			return enclosure
		}
	}
	return interval.Point(computed)
}

// errorsAt returns the errors as p sees them at the points x, row after row.
func (o *output) errorsAt(ctx context.Context, p *engine.Program, x []float64) ([]float64, error) {
	y := make([]float64, len(x)/p.Inputs()*p.Outputs())
	if err := p.Predict(ctx, x, y); err != nil {
		return nil, err
	}
	errs, err := o.Values(ctx, x)
	for i, f := range errs {
		errs[i] = errorOf(y[i*p.Outputs()+o.index], f)
	}
	return errs, err
}

// errorOf is +Inf where the output y overflowed.
func errorOf(y, f float64) float64 {
	if math.IsNaN(y) {
		return math.Inf(1)
	}
	return math.Abs(y - f)
}

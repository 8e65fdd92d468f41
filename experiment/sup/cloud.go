package sup

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/formula"
)

// maxExactPoints is the largest cloud that is run whole in exact arithmetic, which takes seconds.
const maxExactPoints = 100_000

// smallCloud returns the set's points if they are few enough for boundEach, and otherwise nil.
// A folded model is too slow for that, so the proof picks the points that need it.
func (m *measurement) smallCloud() *domain.List {
	if cloud, ok := m.Set.(domain.Finite); ok && cloud.Points().Len() <= maxExactPoints && !m.model.Folded() {
		return cloud.Points()
	}
	return nil
}

// isExact reports whether the upper bound is the witness's error, up to the rounding of the values at the points.
func (o *output) isExact(points *domain.List) bool {
	scale := o.witness.err
	for x := range slices.Chunk(points.Coordinates, points.Dims) {
		scale = max(scale, math.Abs(o.Target.At(x)))
	}
	return *o.result.Sup.Upper-o.witness.err <= 0x1p-44*scale
}

// boundEach bounds the errors by running every point in exact arithmetic. The bounds
// also hold for what p sees, so that a check with it agrees.
func (m *measurement) boundEach(ctx context.Context, p *engine.Program, targets []*formula.Formula, points *domain.List) ([]*proof.Result, error) {
	y, err := m.exact.Outputs(ctx, points.Coordinates)
	if err != nil {
		return nil, err
	}
	seen := make([]float64, len(y))
	if err := p.Predict(ctx, points.Coordinates, seen); err != nil {
		return nil, err
	}
	results := make([]*proof.Result, len(targets))
	for k, f := range targets {
		result, worst := &proof.Result{Stop: proof.Rounding, Regions: points.Len()}, proof.Witness{Point: points.Row(0)}
		for i := range int(points.Len()) {
			x, place := points.Row(i), i*len(targets)+k
			e := y[place].Sub(f.Enclose(domain.PointBox(x))).Abs()
			if !e.IsFinite() {
				result.Upper = math.Inf(1)
				continue
			}
			result.Upper = max(result.Upper, max(e.Hi, errorOf(seen[place], f.At(x)))+0x1p-50*y[place].Mag())
			if e.Lo > worst.Error {
				worst = proof.Witness{Point: x, Error: e.Lo}
			}
		}
		result.Witnesses, results[k] = []proof.Witness{worst}, result
	}
	return results, nil
}

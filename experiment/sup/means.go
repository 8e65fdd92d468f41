package sup

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// A sample of n points is likely to miss a part of the set of measure 1/n. So a mean error
// is settled only if the worst error found, on a part that large, would raise it by no more than this share.
const settledWithin = 0.05

// A sample that does not settle a mean grows by up to this factor, or to enoughSamples.
const sampleGrowth, enoughSamples = 16, 1 << 16

// reportMeans sets the mean errors that the sample settles, given the worst points that the search knows.
func (m *measurement) reportMeans(ctx context.Context, p *engine.Program, seen *findings, witness candidate) error {
	worst, err := m.aboveRounding(ctx, append(slices.Clone(seen.worst), witness))
	if err != nil {
		return err
	}
	samples := m.samples(p)
	settlesAll := func(count int64) bool {
		return m.unsettled(seen.l2, 2, worst, count) == nil && (m.P == 0 || m.unsettled(seen.lp, m.P, worst, count) == nil)
	}
	limit := max(sampleGrowth*min(samples, defaultSamples(p)), enoughSamples)
	for samples < limit && !settlesAll(samples) {
		for samples < limit && !settlesAll(samples) {
			samples = min(4*samples, limit)
		}
		if seen, err = m.surveyStrata(ctx, p, m.sampleStrata(samples), nil); err != nil {
			return err
		}
		more, err := m.aboveRounding(ctx, seen.worst)
		if err != nil {
			return err
		}
		worst = append(worst, more...)
	}
	settled := func(mean, exponent float64) *float64 {
		c := m.unsettled(mean, exponent, worst, samples)
		if c == nil {
			return spread.Finite(mean)
		}
		m.note("The L%s error is withheld. The error reaches %.4g at %v, on a part of the set that is too small for %s to weigh, and that may rule the mean.",
			numeral.Short(exponent), c.err, c.x, numeral.Plural(samples, "sample"))
		return nil
	}
	m.report.L2 = settled(seen.l2, 2)
	if m.P == 2 {
		m.report.Lp = &Lp{m.P, m.report.L2}
	} else if m.P != 0 {
		m.report.Lp = &Lp{m.P, settled(seen.lp, m.P)}
	}
	return nil
}

// aboveRounding drops the candidates whose error is only that of the last places of the target's values.
func (m *measurement) aboveRounding(ctx context.Context, candidates []candidate) ([]candidate, error) {
	values, err := m.Values(ctx, coordinatesOf(candidates))
	scale := floats.Norm(values, math.Inf(1))
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.err <= 0x1p-48*scale }), err
}

// unsettled returns the worst point that keeps a mean from being settled, or nil.
func (m *measurement) unsettled(mean, exponent float64, worst []candidate, samples int64) (found *candidate) {
	for _, c := range worst {
		share := m.unseenShare(c.x, samples)
		if share > 0 && addNorm(mean, c.err, share, exponent) > (1+settledWithin)*mean && (found == nil || c.err > found.err) {
			found = &c
		}
	}
	return found
}

// unseenShare is the measure of a part of the set around x that the sample may have missed.
func (m *measurement) unseenShare(x []float64, samples int64) float64 {
	switch _, finite := m.Set.(domain.Finite); {
	case finite: // which is run whole
		return 0
	case m.grid == nil || !atWall(m.grid, x):
		return 1 / float64(samples)
	case domain.IsBox(m.Set) && hasOpenRamps(m.grid): // which are strata of their own
		return 0
	}
	return min(1/float64(samples), float64(len(x)*len(m.grid.Offsets))*m.grid.Ramp)
}

// atWall reports whether x is on a ramp of some copy, or in its gate.
func atWall(g *guarantee.Grid, x []float64) bool {
	for _, offsets := range g.Offsets {
		for a, offset := range offsets {
			y := math.FMA(g.Scale[a], x[a], g.Shift[a]) + offset
			wall := math.Round(y)
			if ramps := (y - wall) / g.Ramp; 0 < wall && wall < float64(g.K) && clearBelow+0.25 < ramps && ramps < clearAbove-0.25 {
				return true
			}
		}
	}
	return false
}

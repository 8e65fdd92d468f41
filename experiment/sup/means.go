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
func (m *measurement) reportMeans(ctx context.Context, p *engine.Program) error {
	for _, o := range m.outputs {
		if err := o.addPeaks(ctx, append(slices.Clone(o.seen.worst), o.witness)); err != nil {
			return err
		}
	}
	samples := m.samples(p)
	unsettled := func(o *output) bool {
		return m.unsettled(o.seen.l2, 2, o.peaks, samples) != nil || m.P != 0 && m.unsettled(o.seen.lp, m.P, o.peaks, samples) != nil
	}
	limit := max(sampleGrowth*min(samples, defaultSamples(p)), enoughSamples)
	for samples < limit && slices.ContainsFunc(m.outputs, unsettled) {
		for samples < limit && slices.ContainsFunc(m.outputs, unsettled) {
			samples = min(4*samples, limit)
		}
		seen, err := m.surveyStrata(ctx, p, m.sampleStrata(samples))
		for k := 0; err == nil && k < len(seen); k++ {
			m.outputs[k].seen = seen[k]
			err = m.outputs[k].addPeaks(ctx, seen[k].worst)
		}
		if err != nil {
			return err
		}
	}
	for _, o := range m.outputs {
		o.result.L2 = o.settled(o.seen.l2, 2, samples)
		if m.P == 2 {
			o.result.Lp = &Lp{m.P, o.result.L2}
		} else if m.P != 0 {
			o.result.Lp = &Lp{m.P, o.settled(o.seen.lp, m.P, samples)}
		}
	}
	return nil
}

// settled returns a mean, or else nil with a note.
func (o *output) settled(mean, exponent float64, samples int64) *float64 {
	c := o.unsettled(mean, exponent, o.peaks, samples)
	if c == nil {
		return spread.Finite(mean)
	}
	o.note("The L%s error is withheld. The error reaches %.4g at %v, on a part of the set that is too small for %s to weigh, and that may rule the mean.",
		numeral.Short(exponent), c.err, c.x, numeral.Plural(samples, "sample"))
	return nil
}

// addPeaks leaves out the candidates whose error is only that of the last places of the target's values.
func (o *output) addPeaks(ctx context.Context, candidates []candidate) error {
	values, err := o.Values(ctx, coordinatesOf(candidates))
	scale := floats.Norm(values, math.Inf(1))
	o.peaks = append(o.peaks, slices.DeleteFunc(candidates, func(c candidate) bool { return c.err <= 0x1p-48*scale })...)
	return err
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

package sup

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Part is what was seen on a share of a measurement's points. It can be stored as JSON.
type Part struct {
	Strata []*engine.Part `json:"strata"`
	Device string         `json:"device"`
	// Seconds is 0 on a simulated device.
	Seconds float64 `json:"seconds"`
}

// MeasurePart runs one of several equal shares of the points that [Measure] would,
// counted from 0. Given them all as Options.Parts, Measure does only the rest of its
// work, and gives the same answer.
func MeasurePart(ctx context.Context, net *network.Network, p problem.Problem, o Options, part, parts int) (_ *Part, err error) {
	m, err := newMeasurement(ctx, net, p.Tuple(), o)
	if err != nil {
		return nil, err
	}
	program, err := engine.Load(ctx, net, nil, o.Engine)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(m.rewordTargetError(err), program.Close()) }()
	strata, err := m.strata(ctx, m.samples(program))
	if err != nil {
		return nil, err
	}
	results, err := m.runPart(ctx, program, strata, part, parts)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func (m *measurement) surveyOf(s stratum) engine.Measurement {
	return engine.Measurement{Points: s.points, P: m.P, Keep: keptPerStratum}
}

// runPart returns a Part for each output.
func (m *measurement) runPart(ctx context.Context, p *engine.Program, strata []stratum, part, parts int) ([]*Part, error) {
	var total, before int64
	for _, s := range strata {
		total += s.points.Len() / int64(max(parts, 1))
	}
	sums, began := make([][]*engine.Part, len(m.outputs)), time.Now()
	for _, s := range strata {
		overall := progress.With(ctx, func(stage string, done, _ int64) { progress.Report(ctx, stage, before+done, total) })
		ofStratum, err := p.MeasureOutputs(overall, m.surveyOf(s), m.Targets, part, parts)
		if err != nil {
			return nil, err
		}
		for k := range sums {
			sums[k] = append(sums[k], ofStratum[k])
		}
		before += s.points.Len() / int64(parts)
	}
	results := make([]*Part, len(sums))
	for k := range results {
		results[k] = &Part{Strata: sums[k], Device: p.Device()}
		if !p.Simulated() {
			results[k].Seconds = time.Since(began).Seconds()
		}
	}
	return results, nil
}

// spent returns the devices that ran the parts, and the sum of their times.
func spent(parts []*Part) (devices string, seconds float64) {
	var names []string
	for _, part := range parts {
		names, seconds = append(names, part.Device), seconds+part.Seconds
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and "), seconds
}

// Probes returns the points that [Measure] starts from by default in the program's
// precision: the sample first, and then the places that a sample misses.
func Probes(ctx context.Context, net *network.Network, p problem.Problem, program *engine.Program, seed uint64) (probes []domain.Points, err error) {
	if program == nil {
		return nil, refusal.Errorf("the program is nil")
	}
	m, err := newMeasurement(ctx, net, p.Tuple(), Options{Seed: seed})
	if err != nil {
		return nil, err
	}
	strata, err := m.strata(ctx, defaultSamples(program))
	for _, s := range strata {
		probes = append(probes, s.points)
	}
	return probes, err
}

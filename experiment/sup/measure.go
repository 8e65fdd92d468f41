package sup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/construct/lowerbound"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/network"
)

// Options are the choices of [Measure]. The zero value is right for most uses.
type Options struct {
	Engine engine.Options
	// Samples is the number of stratified points. The default is a million, or
	// 30,000 in exact arithmetic.
	Samples int64
	Seed    uint64
	// P ≥ 1 asks for the Lᵖ error too.
	P float64
	// Prove says when to prove a bound from the weights, and ProofTime for how long
	// at most. The default is 10 s.
	Prove     Proving
	ProofTime time.Duration
	// Parts, if set, are all the results of [MeasurePart], in order.
	Parts []*Part
}

// maxSamples is the limit of Options.Samples.
const maxSamples = 1e14

// Validate reports a fault in the options, so that a caller can learn of it before building a network.
func (o Options) Validate() error {
	if o.Samples < 0 || o.Samples > maxSamples {
		return refusal.Errorf("the number of samples is 1 to %g, not %d", maxSamples, o.Samples)
	}
	if o.P != 0 && !(o.P >= 1 && o.P <= math.MaxFloat64) {
		return refusal.Errorf("p must be finite and at least 1, not %v; the sup error is always measured", o.P)
	}
	return errors.Join(o.Engine.Validate(), proof.Options{Time: o.ProofTime}.Validate())
}

// Measure brackets the sup error of net against a problem's target over its set.
func Measure(ctx context.Context, net *network.Network, p problem.Problem, o Options) (*Report, error) {
	m, err := newMeasurement(ctx, net, p, o)
	if err != nil {
		return nil, err
	}
	if err := m.measure(ctx); err != nil {
		return nil, m.rewordTargetError(err)
	}
	if b := m.report.Sup; b.Upper != nil && !(*b.Lower <= *b.Upper) {
		return nil, fmt.Errorf("the error at %v is %v, above the proved bound %v: this is a bug in evalgpu, or the network's record was edited", b.At, *b.Lower, *b.Upper)
	}
	if d, known := domain.KnownDimension(p.Set); known && m.report.Theorem == nil {
		// No smoothness is stated, so the class is the one that a continuous construction has.
		m.report.LowerBounds = lowerbound.Of(net, &guarantee.Record{Kind: guarantee.Continuous, Dimension: d, Upper: m.report.Sup.Upper})
	}
	return m.report, nil
}

// A measurement is one call of Measure.
type measurement struct {
	problem.Problem
	Options
	net    *network.Network
	report *Report
	// written is the model that net was imported from, or nil if net says it all.
	written steps.Layers
	// grid and suspects say where to look. They need not be right.
	grid     *guarantee.Grid
	suspects [][]float64
}

func newMeasurement(ctx context.Context, net *network.Network, p problem.Problem, o Options) (*measurement, error) {
	if err := errors.Join(o.Validate(), net.Validate(), p.Validate()); err != nil {
		return nil, err
	}
	if net.Inputs != p.Set.Dim() {
		return nil, refusal.Errorf("the network has %d inputs, and the set %v has %d dimensions; name a set that fits", net.Inputs, p.Set, p.Set.Dim())
	}
	if err := p.CheckFinite(ctx); err != nil {
		return nil, err
	}
	m := &measurement{net: net, written: steps.Of(net).Output(0), Problem: p, Options: o, report: newReport(net, p)}
	m.readGuarantee()
	return m, nil
}

// rewordTargetError words the engine's error for a target that is not finite as the problem does.
func (m *measurement) rewordTargetError(err error) error {
	if bad, ok := errors.AsType[*engine.TargetError](err); ok {
		return m.NotFinite(bad.Point)
	}
	return err
}

func (m *measurement) readGuarantee() {
	g, err := guarantee.Of(m.net)
	if err != nil {
		m.note("The construction's record is not used: %v.", err)
	}
	if g == nil {
		return
	}
	if g.Grid.K > 0 {
		m.grid = &g.Grid
	}
	ok, why := g.Covers(m.net, m.Problem)
	if m.written.Folded() {
		ok, why = false, "the model has steps that the construction did not make"
	}
	if ok {
		m.report.adopt(m.net, g)
		m.report.CompareWithRange(m.Problem)
		m.suspects = g.Suspects
	} else {
		m.note("The construction's upper bound does not hold: %s.", why)
	}
}

func (m *measurement) note(format string, args ...any) {
	m.report.Notes = append(m.report.Notes, fmt.Sprintf(format, args...))
}

func (m *measurement) measure(ctx context.Context) (err error) {
	chosen, err := engine.Load(ctx, m.net, m.Target, m.Engine)
	if err != nil {
		return err
	}
	defer func() {
		if notice := chosen.Notice(); notice != "" { // the run may have added to it
			m.note("%s", notice)
		}
		err = errors.Join(err, chosen.Close())
	}()
	seen, err := m.survey(ctx, chosen, m.samples(chosen), m.Parts...)
	if err != nil {
		return err
	}
	run := &Run{Device: seen.devices, Precision: chosen.Precision(), Seed: m.Seed, Points: seen.points}
	run.PointsPerSecond = spread.Finite(float64(seen.points) / seen.seconds)
	m.report.Run = run
	witness, err := m.search(ctx, chosen, seen.worst)
	if err != nil {
		return err
	}
	if m.written.Float32() {
		if witness, err = m.bracketFloat32(ctx, witness, seen.worst); err != nil {
			return err
		}
	}
	m.report.Sup.Lower, m.report.Sup.At = &witness.err, witness.x
	atWitness, err := m.errorsAt(ctx, chosen, witness.x)
	if err != nil {
		return err
	}
	largest := max(seen.worst[0].err, atWitness[0])
	run.MaxError = spread.Finite(largest)
	if err := m.explain(ctx, largest, seen.worst[0].x, witness); err != nil {
		return err
	}
	return m.reportMeans(ctx, chosen, seen, witness)
}

func (m *measurement) samples(p *engine.Program) int64 {
	if m.Samples > 0 {
		return m.Samples
	}
	return defaultSamples(p)
}

func defaultSamples(p *engine.Program) int64 {
	if p.Precision() == engine.Exact {
		return 30_000
	}
	return 1_000_000
}

// explain says why, if the chosen arithmetic saw a worse error at x than the network has.
func (m *measurement) explain(ctx context.Context, seen float64, x []float64, witness candidate) error {
	values, err := m.Values(ctx, slices.Concat(witness.x, x))
	if err != nil {
		return err
	}
	rounding := 0x1p-48 * math.Abs(values[0]) // a few units in the output's last place
	if seen <= 1.01*witness.err+rounding {
		return nil
	}
	if value := m.targetAround(x, values[1]); value.Hi-value.Lo >= seen-witness.err {
		m.note("The error %.4g seen at %v is not confirmed, because float64 cannot settle the target's value there so finely.", seen, x)
		return nil
	}
	precision, bits := m.report.Run.Precision, network.Float64Bits
	if precision == engine.Float32 {
		bits = 24
	}
	why := "Rounding moved the output"
	if need := m.report.Network.Bits; need > bits && (m.net.WordBits > 0 || precision == engine.Float64) {
		why = fmt.Sprintf("The network holds words of %d bits and %s has %d, so it extracts wrong bits", need, precision, bits)
	} else if m.grid != nil && m.grid.Ramp < math.Ldexp(float64(m.grid.K), 3-bits) {
		why = fmt.Sprintf("The ramps at the cells' walls are %.2g of the set wide, which %s cannot resolve", m.grid.Ramp/float64(m.grid.K), precision)
	}
	m.note("In %s the error reached %.4g, more than the network itself has at any point tried. %s. The bracket concerns the network in exact arithmetic, and the mean errors are as seen in %[1]s.", precision, seen, why)
	return nil
}

package sup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/construct/lowerbound"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

// Options are the choices of [Measure]. The zero value is right for most uses.
type Options struct {
	Engine engine.Options
	// Samples is the number of stratified points. The default is a million, or
	// 30,000 in exact arithmetic, and a sixteenth of that with Below.
	Samples int64
	Seed    uint64
	// P ≥ 1 asks for the Lᵖ error too.
	P float64
	// Prove says when to prove a bound from the weights, and ProofTime for how long
	// at most. The default is 10 s.
	Prove     Proving
	ProofTime time.Duration
	// Below, if not 0, asks only whether the sup error is at most this. The work stops once that is
	// proved or a witness exceeds it, and the report has a Verdict.
	Below float64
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
	return errors.Join(o.Engine.Validate(), proof.Options{Time: o.ProofTime, Below: o.Below}.Validate())
}

// Measure brackets the sup error of net against a problem's target over its set.
func Measure(ctx context.Context, net *network.Network, p problem.Problem, o Options) (*Report, error) {
	return MeasureTuple(ctx, net, p.Tuple(), o)
}

// MeasureTuple is [Measure] with a target for each output. The outputs share the sample's run and the proof.
func MeasureTuple(ctx context.Context, net *network.Network, t problem.Tuple, o Options) (*Report, error) {
	m, err := newMeasurement(ctx, net, t, o)
	if err != nil {
		return nil, err
	}
	if err := m.measure(ctx); err != nil {
		return nil, err
	}
	if d, known := domain.KnownDimension(t.Set); known && m.report.Theorem == nil && len(t.Targets) == 1 {
		// No smoothness is stated, so the class is the one that a continuous construction has.
		m.report.LowerBounds = lowerbound.Of(net, &guarantee.Record{Kind: guarantee.Continuous, Dimension: d, Upper: m.report.Sup.Upper})
	}
	return m.report, nil
}

// Distance is [MeasureTuple] with another network's outputs as the targets.
func Distance(ctx context.Context, net, other *network.Network, set domain.Set, o Options) (*Report, error) {
	difference, err := model.Difference(net, other)
	if err != nil {
		return nil, err
	}
	zeros := problem.Tuple{Targets: slices.Repeat([]formula.Target{formula.Affine(0, nil)}, net.Outputs()), Set: set}
	if err := errors.Join(o.Validate(), zeros.Fits(net)); err != nil {
		return nil, err
	}
	m := measurementOf(difference, zeros, o)
	m.report.Target = "another network"
	for _, out := range m.outputs {
		out.result.Target = fmt.Sprintf("its output %d", out.index+1)
	}
	for _, part := range difference.Parts {
		if g, _ := guarantee.Of(part.Net); g != nil && g.Grid.K > 0 && (m.grid == nil || g.Grid.K > m.grid.K) {
			m.grid = &g.Grid
		}
	}
	if err := m.measure(ctx); err != nil {
		return nil, err
	}
	return m.report, nil
}

// A measurement is one call of Measure or its like.
type measurement struct {
	problem.Tuple
	Options
	model   *model.Model
	net     *network.Network // the model's
	exact   *model.Exact
	outputs []*output
	report  *Report
	notes   []note
	// grid and suspects say where to look. They need not be right.
	grid     *guarantee.Grid
	suspects [][]float64
}

// An output is the part of a measurement that concerns one of the network's outputs.
type output struct {
	*measurement
	problem.Problem
	index   int
	result  *Output
	seen    findings
	witness candidate
	// peaks are the worst points that a mean must account for.
	peaks []candidate
}

func newMeasurement(ctx context.Context, net *network.Network, t problem.Tuple, o Options) (*measurement, error) {
	if err := errors.Join(o.Validate(), t.Fits(net)); err != nil {
		return nil, err
	}
	for i := range t.Targets {
		if err := t.Output(i).CheckFinite(ctx); err != nil {
			return nil, err
		}
	}
	m := measurementOf(model.Of(net), t, o)
	if len(m.outputs) == 1 {
		m.outputs[0].readGuarantee()
	}
	return m, nil
}

func measurementOf(model *model.Model, t problem.Tuple, o Options) *measurement {
	m := &measurement{model: model, net: model.Net, Tuple: t, Options: o, report: newReport(model.Parts[0].Net, t.Set.String())}
	var names []string
	for i := range t.Targets {
		p := t.Output(i)
		m.outputs = append(m.outputs, &output{measurement: m, Problem: p, index: i, result: &Output{Target: nameOf(p)}})
		names = append(names, nameOf(p))
	}
	switch {
	case t.Spec != nil:
		m.report.Target = t.Spec.Target
	case len(names) == 1:
		m.report.Target = names[0]
	default:
		m.report.Target = "(" + strings.Join(names, ", ") + ")"
	}
	return m
}

func nameOf(p problem.Problem) string {
	if p.Spec != nil {
		return p.Spec.Target
	}
	if text, ok := p.Target.(fmt.Stringer); ok {
		return text.String()
	}
	return "a Go function"
}

// rewordTargetError words the engine's error for a target that is not finite as the problem does.
func (m *measurement) rewordTargetError(err error) error {
	if bad, ok := errors.AsType[*engine.TargetError](err); ok {
		return m.outputs[bad.Output].NotFinite(bad.Point)
	}
	return err
}

func (o *output) readGuarantee() {
	g, err := guarantee.Of(o.net)
	if err != nil {
		o.note("The construction's record is not used: %v.", err)
	}
	if g == nil {
		return
	}
	if g.Grid.K > 0 {
		o.grid = &g.Grid
	}
	ok, why := g.Covers(o.net, o.Problem)
	if o.model.Folded() {
		ok, why = false, "the model has steps that the construction did not make"
	}
	if ok {
		o.report.adopt(o.net, g)
		o.report.CompareWithRange(o.Problem)
		o.result.Sup, o.suspects = o.report.Sup, g.Suspects
	} else {
		o.note("The construction's upper bound does not hold: %s.", why)
	}
}

// measure fills in the report.
func (m *measurement) measure(ctx context.Context) error {
	if err := m.withPrograms(ctx, m.examine); err != nil {
		return m.rewordTargetError(err)
	}
	return m.conclude()
}

// withPrograms loads the network in the chosen arithmetic and in the exact one, for as long as work takes.
func (m *measurement) withPrograms(ctx context.Context, work func(context.Context, *engine.Program) error) (err error) {
	chosen, err := engine.Load(ctx, m.net, nil, m.Engine)
	if err != nil {
		return err
	}
	defer func() {
		if notice := chosen.Notice(); notice != "" { // the run may have added to it
			m.note("%s", notice)
		}
		err = errors.Join(err, chosen.Close())
	}()
	if m.exact, err = m.model.Exact(ctx, m.Engine.Threads); err != nil {
		return err
	}
	return errors.Join(work(ctx, chosen), m.exact.Close())
}

func (m *measurement) examine(ctx context.Context, chosen *engine.Program) error {
	seen, err := m.survey(ctx, chosen, m.samples(chosen), m.Parts...)
	if err != nil {
		return err
	}
	run := &Run{Device: seen[0].devices, Precision: chosen.Precision(), Seed: m.Seed, Points: seen[0].points}
	run.PointsPerSecond = spread.Finite(float64(run.Points) / seen[0].seconds)
	m.report.Run = run
	for k, o := range m.outputs {
		o.seen = seen[k]
	}
	if err := m.search(ctx, chosen, seen); err != nil {
		return err
	}
	if m.model.Float32() {
		if err := m.bracketFloat32(ctx); err != nil {
			return err
		}
	}
	largest := 0.0
	for _, o := range m.outputs {
		o.result.Sup.Lower, o.result.Sup.At = &o.witness.err, o.witness.x
		atWitness, err := o.errorsAt(ctx, chosen, o.witness.x)
		if err != nil {
			return err
		}
		seen := max(o.seen.worst[0].err, atWitness[0])
		if err := o.explain(ctx, seen, o.seen.worst[0].x, o.witness); err != nil {
			return err
		}
		largest = max(largest, seen)
	}
	run.MaxError = spread.Finite(largest)
	return m.reportMeans(ctx, chosen)
}

func (m *measurement) samples(p *engine.Program) int64 {
	switch {
	case m.Samples > 0:
		return m.Samples
	case m.Below > 0: // the climb and the proof do the rest
		return defaultSamples(p) / 16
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
func (o *output) explain(ctx context.Context, seen float64, x []float64, witness candidate) error {
	values, err := o.Values(ctx, slices.Concat(witness.x, x))
	if err != nil {
		return err
	}
	rounding := 0x1p-48 * math.Abs(values[0]) // a few units in the output's last place
	if seen <= 1.01*witness.err+rounding {
		return nil
	}
	if value := o.targetAround(x, values[1]); value.Hi-value.Lo >= seen-witness.err {
		o.note("The error %.4g seen at %v is not confirmed, because float64 cannot settle the target's value there so finely.", seen, x)
		return nil
	}
	precision, bits := o.report.Run.Precision, network.Float64Bits
	if precision == engine.Float32 {
		bits = 24
	}
	why := "Rounding moved the output"
	if need := max(o.report.Network.Bits, o.net.WordBits); need > bits && (o.net.WordBits > 0 || precision == engine.Float64) {
		why = fmt.Sprintf("The network holds words of %d bits and %s has %d, so it extracts wrong bits", need, precision, bits)
	} else if o.grid != nil && o.grid.Ramp < math.Ldexp(float64(o.grid.K), 3-bits) {
		why = fmt.Sprintf("The ramps at the cells' walls are %.2g of the set wide, which %s cannot resolve", o.grid.Ramp/float64(o.grid.K), precision)
	}
	o.note("In %s the error reached %.4g, more than the network itself has at any point tried. %s. The bracket concerns the network in exact arithmetic, and the mean errors are as seen in %[1]s.", precision, seen, why)
	return nil
}

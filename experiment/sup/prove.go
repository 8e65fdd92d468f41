package sup

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// Proving says when [Measure] proves a bound from the weights.
type Proving int

const (
	// ProveAuto does so if no construction's bound holds and the set has at most three dimensions,
	// and on a cloud of up to 100,000 points, where it makes the sup exact. With Options.Below
	// it does so in any dimension, unless the verdict is known already.
	ProveAuto Proving = iota
	// ProveAlways does so in any case. The report has the smaller of the bounds.
	ProveAlways
	// ProveNever leaves only a construction's bound.
	ProveNever
)

// An Attempt is what the proof from the weights reached.
type Attempt struct {
	// Upper is nil if no finite bound was proved.
	Upper   *float64   `json:"upper"`
	Stop    proof.Stop `json:"stop"`
	Regions int64      `json:"regions"`
	Seconds float64    `json:"seconds"`
}

const (
	maxAutoDimension = 3
	// A bound so many times larger than the target, the error found and 1 says nothing of the network.
	vacuous = 1e6
)

// provable returns the targets if a proof from the weights is to run. Otherwise it may say why not.
func (m *measurement) provable() (targets []*formula.Formula, whyNot string) {
	for _, target := range m.Targets {
		if f, ok := target.(*formula.Formula); ok {
			targets = append(targets, f)
		}
	}
	switch dimension, _ := domain.KnownDimension(m.Set); {
	case m.Prove == ProveNever || m.refuted():
		return nil, ""
	case len(targets) < len(m.Targets):
		return nil, "No bound is proved from the weights, since the target is not a formula."
	case m.Prove == ProveAuto && m.Below == 0 && dimension > maxAutoDimension:
		return nil, fmt.Sprintf("The set has more than %d dimensions, so a proof from the weights runs only on request (`Prove` or `Below`).", maxAutoDimension)
	}
	return targets, ""
}

// refuted reports whether a witness exceeds Below.
func (m *measurement) refuted() bool {
	return m.Below > 0 && slices.ContainsFunc(m.outputs, func(o *output) bool { return o.witness.err > m.Below })
}

// constructionSuffices reports whether a construction's bound leaves nothing for the proof to add.
func (m *measurement) constructionSuffices(cloud *domain.List) bool {
	upper := m.report.Sup.Upper
	switch {
	case upper == nil || m.Prove != ProveAuto:
		return false
	case m.Below > 0:
		return *upper <= m.Below
	}
	return cloud == nil || m.outputs[0].isExact(cloud)
}

// fromWeights runs the proof, given an error that each output is known to have.
func (m *measurement) fromWeights(ctx context.Context, targets []*formula.Formula, lowers []float64, inFloat32 bool) ([]*proof.Result, error) {
	o := proof.Options{Time: m.ProofTime, Threads: m.Engine.Threads, Lowers: lowers, Below: m.Below, Float32: inFloat32}
	if parts := m.model.Parts; len(parts) > 1 {
		return proof.ProveDistance(ctx, parts[0].Net, parts[1].Net, m.Set, o)
	}
	return proof.ProveTuple(ctx, m.net, targets, m.Set, o)
}

// prove bounds the errors from the weights, if that is wanted. It may lead to better witnesses.
func (m *measurement) prove(ctx context.Context, p *engine.Program) (err error) {
	cloud := m.smallCloud()
	if m.constructionSuffices(cloud) {
		return nil
	}
	targets, whyNot := m.provable()
	if whyNot != "" {
		m.note("%s", whyNot)
	}
	if targets == nil {
		return nil
	}
	var lowers []float64
	for _, o := range m.outputs {
		lowers = append(lowers, o.witness.err)
	}
	var results []*proof.Result
	began := time.Now()
	if cloud != nil {
		results, err = m.boundEach(ctx, p, targets, cloud)
	} else {
		results, err = m.fromWeights(ctx, targets, lowers, false)
	}
	seconds := time.Since(began).Seconds()
	for k := 0; err == nil && k < len(results); k++ {
		err = m.outputs[k].adoptWitnesses(ctx, p, results[k].Witnesses)
	}
	if err != nil {
		return err
	}
	for k, result := range results {
		o := m.outputs[k]
		if m.Below > 0 && (result.Upper <= m.Below || m.refuted()) {
			result.Stop = proof.Decided
		} else if m.Below == 0 && result.Upper <= (1+proof.Gap)*o.witness.err {
			result.Stop = proof.Closed
		}
		o.result.Sup.Weights = &Attempt{spread.Finite(result.Upper), result.Stop, result.Regions, seconds}
		o.adoptProof(result, m.isUseless(result.Upper, o.witness.err, targets[k]))
	}
	return nil
}

func (o *output) adoptWitnesses(ctx context.Context, p *engine.Program, witnesses []proof.Witness) error {
	if len(witnesses) == 0 {
		return nil
	}
	var worst []candidate
	for _, w := range witnesses {
		worst = append(worst, candidate{x: w.Point, err: w.Error})
	}
	found, err := o.bestNear(progress.Quiet(ctx), p, worst)
	if found.err > o.witness.err {
		o.witness = found
	}
	return err
}

// isUseless reports whether a bound is infinite or vacuous.
func (m *measurement) isUseless(upper, lower float64, f *formula.Formula) bool {
	return math.IsInf(upper, 1) || upper > max(vacuous*max(lower+f.Enclose(m.Set.Bounds()).Mag(), 1), m.Below)
}

var whyOpen = map[proof.Stop]string{
	proof.Time:     "its time was up; `ProofTime` gives it more",
	proof.Memory:   "it reached its limit of memory; prove the bound on parts of the set",
	proof.Rounding: "float64 cannot bound the error more closely, even at single points",
}

func (o *output) adoptProof(result *proof.Result, useless bool) {
	bracket, upper := &o.result.Sup, result.Upper
	switch {
	case useless && result.Stop == proof.Decided:
	case spread.Finite(upper) == nil && result.Stop == proof.Rounding:
		o.note("The proof from the weights found no finite bound: near some point the target may be undefined, or a neuron beyond float64's range.")
	case spread.Finite(upper) == nil:
		o.note("The proof from the weights had no finite bound when %s.", whyOpen[result.Stop])
	case bracket.Upper != nil && *bracket.Upper < upper:
		o.note("The proof from the weights reached about %.5g, and the construction's bound is smaller.", upper)
	case useless:
		o.note("The proof from the weights had only the useless bound %.2g when %s.", upper, whyOpen[result.Stop])
	default:
		bracket.Upper, bracket.Proof = &upper, new(ByWeights)
		why, open := whyOpen[result.Stop]
		if open && o.Below > 0 {
			o.note("The bracket is true, but does not decide. The proof stopped because %s.", why)
		} else if open {
			o.note("The bracket is true, but wider than %g%%. The proof stopped because %s.", 100*proof.Gap, why)
		}
	}
}

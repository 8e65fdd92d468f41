package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// A Run is one network: the result of one task.
type Run struct {
	Seed uint64 `json:"seed"`
	// Unavailable says why the entry has no meaning for this problem. Nothing else is then set.
	Unavailable string `json:"unavailable,omitempty"`
	// Report is nil if training diverged.
	Report *sup.Report `json:"report"`
	Score
	// Training is nil for a network that is not trained.
	Training *train.Result `json:"training"`
	// Values counts the target's values that went into the network, and Seconds is the
	// time to make it, without measuring. Fine-tuning includes the construction in both.
	Values  int64   `json:"values_seen"`
	Seconds float64 `json:"seconds,omitzero"`
	// Perturbed has an entry for each draw of noise on the weights.
	Perturbed []Perturbed `json:"perturbed,omitempty"`
}

// A Score is what the fits need of a run.
type Score struct {
	// Size is the theorem's: N·L, times √log₃(N+2) for the continuous method. It is 0 without an N and an L.
	Size float64 `json:"size,omitempty"`
	// Error is what the rates are fitted to, and Norm names it. It is the lower end of
	// the sup error, or without smoothing the Lᵖ error. Where the arithmetic saw a far
	// larger error, it is that, and nil if the arithmetic overflowed.
	Error *float64 `json:"error"`
	Norm  string   `json:"norm"`
	// Floor marks an error that is set by the arithmetic and not by the size. It stays out of the fits.
	Floor bool `json:"floor"`
	// LpBound is the theorem's bound on Error, where that is an Lᵖ error and the theorem has one.
	LpBound *float64 `json:"lp_bound,omitempty"`
	// Prediction is nil where no theorem has one, as for training.
	Prediction *Prediction `json:"prediction"`
}

// Run does Tasks()[i]. Its result is a [Run].
func (p *Plan) Run(ctx context.Context, i int, w tasks.Workspace) (any, error) {
	places := p.places()
	if i < 0 || i >= len(places) {
		return nil, refusal.Errorf("the experiment has no such task")
	}
	at := places[i]
	e, run := p.Entries[at.entry], &Run{Seed: at.seed}
	posed, err := p.ProblemOf(e.Series)
	if err != nil {
		return nil, err
	}
	made, err := e.Maker.make(ctx, posed, w, run)
	if made.Network == nil || err != nil {
		return run, err
	}
	o := p.Measure
	o.Engine, o.ProofTime = w.Engine(e.Series.Precision), p.ProofTimes()[at.entry]
	if e.trained() {
		o.Engine.Precision = engine.Auto
	}
	if d, _ := domain.KnownDimension(posed.Set); d > 2 && p.Measure.ProofTime == 0 {
		o.ProofTime = 0 // the default of one measurement, since most such proofs would not close in any time that a user waits
	}
	if run.Report, err = sup.Measure(ctx, made.Network, posed, o); err != nil {
		return nil, err
	}
	magnitude, err := magnitudeOf(ctx, posed)
	if err != nil {
		return nil, err
	}
	run.Score = p.score(e.Size, run.Report, magnitude, made.Guarantee)
	if run.Prediction, err = p.predict(ctx, e, posed, made.Guarantee); err != nil || !p.Perturb {
		return run, err
	}
	run.Perturbed, err = perturb(ctx, made.Network, posed, o, at.seed, p.draws(e))
	return run, err
}

// draws gives every entry as many draws of noise as there are seeds.
func (p *Plan) draws(e Entry) int {
	if e.trained() {
		return 1
	}
	return p.Seeds
}

// markUnavailable records a refusal as the reason why the run is unavailable, and passes on any other error.
func (r *Run) markUnavailable(err error) error {
	if !refusal.Is(err) {
		return err
	}
	*r = Run{Seed: r.Seed, Unavailable: err.Error()}
	return nil
}

func (p *Plan) score(size Size, r *sup.Report, magnitude float64, g *guarantee.Record) Score {
	s := Score{Error: r.Sup.Lower, Norm: "sup"}
	// Rounding dominates if it adds a quarter to the error, or if few bits of the error are left.
	seen, leastError := r.Run.MaxError, 0x1p-42
	if r.Run.Precision == engine.Float32 {
		leastError = 0x1p-21
	}
	roundingDominates := seen == nil || *seen > 1.25**r.Sup.Lower
	switch {
	case p.Mean && r.Lp != nil:
		s.Error, s.Norm = r.Lp.Error, fmt.Sprintf("L%g", r.Lp.P)
	case p.Mean:
		s.Error, s.Norm = r.L2, "L2"
	case roundingDominates:
		s.Error = seen
	}
	s.Floor = roundingDominates || s.Error == nil || *s.Error <= leastError*magnitude
	if g != nil {
		s.Size, s.Floor = g.Size(size.N, size.L), s.Floor || g.Saturated
		if g.Theorem.Norm == s.Norm {
			s.LpBound = g.Theorem.Error
		}
	}
	return s
}

// magnitudeOf is about the largest value of the target.
func magnitudeOf(ctx context.Context, p problem.Problem) (float64, error) {
	values, err := p.Values(ctx, slices.Concat(subsample.Of(p.Set, 256, 0)...))
	return floats.Norm(values, math.Inf(1)), err
}

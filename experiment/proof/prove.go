package proof

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

const (
	// Gap is how far above the lower end a closed bracket's upper end may be, as a fraction.
	Gap         = 0.01
	defaultTime = 10 * time.Second
)

// Options are the choices of [Prove]. The zero value is right for most uses.
type Options struct {
	// Time is when to stop with the bound reached. The default is 10 s.
	Time time.Duration
	// Threads is the number of cores to use. The default is all.
	Threads int
	// Lower is an error that the network is known to have. It saves work, and
	// cannot make the bound false.
	Lower float64
	// Lowers, if not nil, has such an error for each output.
	Lowers []float64
	// Below, if not 0, asks only whether the errors are at most this. The proof stops once that
	// is proved, or a witness exceeds it.
	Below float64
	// Float32 bounds a model that was imported in float32 as it runs, in any order of
	// summation, and not in real numbers.
	Float32 bool
}

// Validate reports a fault in the options.
func (o Options) Validate() error {
	if o.Time < 0 {
		return refusal.Errorf("the time for a proof must be positive, not %v", o.Time)
	}
	for _, lower := range append([]float64{o.Lower}, o.Lowers...) {
		if !(lower >= 0 && lower <= math.MaxFloat64) {
			return refusal.Errorf("a known error must be finite and not negative, not %v", lower)
		}
	}
	if !(o.Below >= 0 && o.Below <= math.MaxFloat64) {
		return refusal.Errorf("`Below` must be positive and finite, not %v", o.Below)
	}
	return engine.Options{Threads: o.Threads}.Validate()
}

// A Result is what a proof established. Unless it stopped for Time, it does not
// depend on the number of threads or their speed.
type Result struct {
	// Upper bounds the error at every point of the set. It may be +Inf.
	Upper float64
	// Witnesses are the points at which the proof raised the lower end, the worst first.
	Witnesses []Witness
	// Regions is how many parts of the set were bounded.
	Regions int64
	Stop    Stop
}

// A Witness is a point of the set where the error is at least Error.
type Witness struct {
	Point []float64
	Error float64
}

// Stop says why a proof ended.
type Stop string

// The reasons to stop.
const (
	Closed   Stop = "gap"      // the bracket is within Gap
	Decided  Stop = "verdict"  // Below is proved or refuted
	Time     Stop = "time"     // the time was up
	Memory   Stop = "memory"   // too many regions were open
	Rounding Stop = "rounding" // smaller regions would not help, since float64 cannot bound a single point better
)

// Prove bounds |net − target| over the set, both as functions of real numbers.
// The network must have one output. If it was imported, the bound is for the model as written.
func Prove(ctx context.Context, net *network.Network, target *formula.Formula, set domain.Set, o Options) (*Result, error) {
	results, err := ProveTuple(ctx, net, []*formula.Formula{target}, set, o)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// ProveTuple is [Prove] with a target and a result for each output. The outputs share their regions.
func ProveTuple(ctx context.Context, net *network.Network, targets []*formula.Formula, set domain.Set, o Options) ([]*Result, error) {
	if err := net.Validate(); err != nil {
		return nil, err
	}
	return prove(ctx, model.Of(net), targets, set, o)
}

// ProveDistance is [ProveTuple] with another network's outputs as the targets.
func ProveDistance(ctx context.Context, net, other *network.Network, set domain.Set, o Options) ([]*Result, error) {
	m, err := model.Difference(net, other)
	if err != nil {
		return nil, err
	}
	return prove(ctx, m, slices.Repeat([]*formula.Formula{formula.Affine(0, nil)}, net.Outputs()), set, o)
}

func prove(ctx context.Context, m *model.Model, targets []*formula.Formula, set domain.Set, o Options) (_ []*Result, err error) {
	tuple := problem.Tuple{Set: set}
	for _, f := range targets {
		if f == nil {
			return nil, refusal.Errorf("a proof needs a target that is a formula")
		}
		tuple.Targets = append(tuple.Targets, f)
	}
	if err := errors.Join(o.Validate(), tuple.Fits(m.Net)); err != nil {
		return nil, err
	}
	if o.Lowers != nil && len(o.Lowers) != len(targets) {
		return nil, refusal.Errorf("there are %d known errors for %d outputs", len(o.Lowers), len(targets))
	}
	if o.Float32 && !m.Float32() {
		return nil, refusal.Errorf("a proof in float32 needs a model that was imported in float32, with its weights unchanged")
	}
	s := newSearch(newBounders(m, targets, set, o), o)
	if _, finite := set.(domain.Finite); finite && !o.Float32 {
		if s.exact, err = m.Exact(ctx, 1); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, s.exact.Close()) }()
	}
	return s.run(ctx, rootsOf(set))
}

// newBounders returns one for each thread.
func newBounders(m *model.Model, formulas []*formula.Formula, set domain.Set, o Options) []*bounder {
	layers, errors := layersOf(m, o.Float32), make([]outputError, len(formulas))
	for k, f := range formulas {
		errors[k] = outputError{target: newTarget(f), weight: o.weight(k)}
	}
	bounders := make([]*bounder, min(cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), batchSize))
	for i := range bounders {
		b := &bounder{propagator: newPropagator(m, layers, o.Float32), errors: slices.Clone(errors), whole: set.Bounds()}
		for k := range b.errors {
			b.errors[k].slopes = make([]interval.Interval, b.dim)
		}
		bounders[i] = b
	}
	return bounders
}

// weight lets all outputs' brackets narrow at the same pace, unless an error is so
// small that its bracket could take all the time.
func (o Options) weight(output int) float64 {
	if o.Lowers == nil || o.Below > 0 || o.Lowers[output] == slices.Max(o.Lowers) {
		return 1
	}
	return min(slices.Max(o.Lowers)/o.Lowers[output], 1/negligible)
}

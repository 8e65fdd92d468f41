package sup

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// A Float32Bracket encloses the sup error of a float32 model as it runs, with its input rounded to float32.
type Float32Bracket struct {
	// Lower is the error at the witness At, rounded down. Runs show it whether they add
	// a neuron's bias first or last. It is nil if the model overflows there.
	Lower *float64  `json:"lower"`
	At    []float64 `json:"at"`
	// Upper is proved from the weights, and holds in any order of summation.
	Upper   *float64 `json:"upper"`
	Weights *Attempt `json:"weights"`
	// Verdict is as a Report's, for this bracket. Only the bracket of all outputs has one.
	Verdict Verdict `json:"verdict,omitempty"`
}

// float32Work is the number of operations that a search spends on a model as it runs.
const float32Work = 1 << 26

// A float32Search looks for an output's largest error as it runs.
type float32Search struct {
	*output
	// runs are the output as written in each network that runs in float32. A second one is subtracted.
	runs []steps.Layers
	// other, for a distance to a network that does not run in float32, is that one in real numbers.
	other *model.Exact
}

// bracketFloat32 starts from the points where the model errs most in real numbers. Its
// search may lead to better witnesses for that error too.
func (m *measurement) bracketFloat32(ctx context.Context) (err error) {
	searches := make([]float32Search, len(m.outputs))
	var other *model.Exact
	for _, part := range m.model.Parts {
		if part.Float32() {
			for k := range searches {
				searches[k].runs = append(searches[k].runs, part.Written.Output(k))
			}
			continue
		}
		if other, err = part.Alone().Exact(ctx, m.Engine.Threads); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, other.Close()) }()
	}
	var lowers []float64
	for k, o := range m.outputs {
		searches[k].output, searches[k].other = o, other
		found, err := searches[k].search(ctx, append(slices.Clone(o.seen.worst), o.witness))
		if err != nil {
			return err
		}
		o.result.Sup.Float32 = &Float32Bracket{Lower: spread.Finite(found.err), At: found.x}
		if o.result.Sup.Float32.Lower == nil {
			o.note("In float32 the model overflows at %v.", found.x)
			continue
		}
		if o.witness, err = o.confirm(ctx, []candidate{o.witness, found}); err != nil {
			return err
		}
		lowers = append(lowers, found.err)
	}
	targets, _ := m.provable()
	if targets == nil || len(lowers) < len(targets) || m.Below > 0 && slices.Max(lowers) > m.Below {
		return nil
	}
	began := time.Now()
	results, err := m.fromWeights(ctx, targets, lowers, true)
	seconds := time.Since(began).Seconds()
	for k := 0; err == nil && k < len(results); k++ {
		err = searches[k].adoptProof(ctx, results[k], seconds, targets[k])
	}
	return err
}

func (s *float32Search) adoptProof(ctx context.Context, result *proof.Result, seconds float64, f *formula.Formula) error {
	b := s.result.Sup.Float32
	var witnesses []candidate
	for _, w := range result.Witnesses {
		witnesses = append(witnesses, candidate{x: w.Point})
	}
	witnesses, err := s.errorsAt(ctx, witnesses, true)
	if err != nil {
		return err
	}
	for _, found := range witnesses {
		if found.err > *b.Lower && !math.IsInf(found.err, 1) {
			b.Lower, b.At = &found.err, found.x
		}
	}
	b.Weights = &Attempt{spread.Finite(result.Upper), result.Stop, result.Regions, seconds}
	switch upper := result.Upper; {
	case upper < *b.Lower:
		return fmt.Errorf("the error in float32 at %v is %v, above the proved bound %v: this is a bug in evalgpu", b.At, *b.Lower, upper)
	case !s.isUseless(upper, *b.Lower, f):
		if exact := s.result.Sup; exact.Upper != nil && exact.Weights != nil && exact.Weights.Stop == proof.Closed {
			upper = max(upper, *exact.Upper) // where each proof stopped must not read as if rounding helped
		}
		b.Upper = &upper
		if result.Stop == proof.Time || result.Stop == proof.Memory {
			s.note("The bound in float32 is true, but may be loose. Its proof stopped because %s.", whyOpen[result.Stop])
		}
	case result.Stop == proof.Rounding:
		s.note("The proof in float32 found no useful bound: near some point rounding may grow or overflow, or the target be undefined.")
	case result.Stop != proof.Decided:
		s.note("The proof in float32 had no useful bound when %s.", whyOpen[result.Stop])
	}
	return nil
}

// search tries the given points and a sample, and lets the worst climb. Its work is fixed.
func (s *float32Search) search(ctx context.Context, worst []candidate) (candidate, error) {
	const perInput, rounds, exactly = 16, 32, 16
	climbers := max(4/len(s.outputs), 1)
	cost := (s.runs[0].Cost() + perInput*s.net.Inputs) * len(s.runs) * len(s.outputs)
	if s.other != nil {
		cost *= exactly
	}
	count := int64(min(max(float32Work/cost, 2*climbers*rounds), 1<<16))
	sample, all := s.Set.Sample(count, s.Seed), slices.Clone(worst)
	for i := range subsample.Indices(sample, count) {
		all = append(all, candidateAt(sample, i))
	}
	evaluate := func(candidates []candidate) error {
		found, err := s.errorsAt(ctx, candidates, false)
		for i := range found {
			candidates[i].err = found[i].err
		}
		return err
	}
	if err := evaluate(all); err != nil {
		return candidate{}, err
	}
	slices.SortStableFunc(all, worstFirst)
	climbed, err := s.climb(all, evaluate, effort{climbers, int(count) / (2 * climbers * rounds), rounds})
	if err == nil {
		climbed, err = s.errorsAt(ctx, append(all[:1], climbed...), true)
	}
	if err != nil {
		return candidate{}, err
	}
	return slices.MinFunc(climbed, worstFirst), nil
}

// errorsAt returns the candidates' snapped points with their errors. To confirm them, it encloses the target.
func (s *float32Search) errorsAt(ctx context.Context, candidates []candidate, confirm bool) (found []candidate, err error) {
	for _, c := range candidates {
		found = append(found, candidate{x: s.snapped(c.x)})
	}
	values := make([]float64, len(found))
	if err := formula.Values(ctx, s.Target, coordinatesOf(found), values); err != nil {
		return nil, err
	}
	var others []interval.Interval
	if s.other != nil {
		if others, err = s.other.Output(ctx, coordinatesOf(found), s.index); err != nil {
			return nil, err
		}
	}
	return found, parallel.For(ctx, s.Engine.Threads, len(found), func(_, i int) error {
		target := interval.Point(values[i])
		if others != nil {
			target = others[i]
		} else if confirm {
			target = s.targetAround(found[i].x, values[i])
		}
		found[i].err = s.errorAt(found[i].x, target)
		return nil
	})
}

// snapped returns the point that a run takes for x if that is in the set, so that a witness can be given to a runtime as it is.
func (m *measurement) snapped(x []float64) []float64 {
	rounded := make([]float64, len(x))
	for a, v := range x {
		rounded[a] = float64(float32(v))
	}
	if solid, ok := m.Set.(domain.Solid); ok && solid.Contains(rounded) {
		return rounded
	}
	return x
}

func (s *float32Search) errorAt(x []float64, target interval.Interval) float64 {
	run := func(biasFirst bool) interval.Interval {
		y := interval.Point(s.runs[0].Run(x, biasFirst)[0])
		for _, second := range s.runs[1:] {
			y = y.Sub(interval.Point(second.Run(x, biasFirst)[0]))
		}
		return y
	}
	return lesserError(target, run(true), run(false))
}

// lesserError is for the outputs in the two usual orders: the engine adds a bias first, and ONNX Runtime last.
func lesserError(target interval.Interval, outputs ...interval.Interval) float64 {
	least := math.Inf(1)
	for _, y := range outputs {
		if y.IsFinite() {
			least = min(least, distanceAtLeast(y, target))
		}
	}
	return least
}

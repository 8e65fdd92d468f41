package sup

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/spread"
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
}

// bracketFloat32 starts from the points where the model errs most in real numbers. It
// returns the witness for that error, or a better one that its own search led to.
func (m *measurement) bracketFloat32(ctx context.Context, witness candidate, worst []candidate) (candidate, error) {
	inFloat32, err := m.searchFloat32(ctx, append(slices.Clone(worst), witness))
	if err != nil {
		return witness, err
	}
	b := &Float32Bracket{Lower: spread.Finite(inFloat32.err), At: inFloat32.x}
	m.report.Sup.Float32 = b
	if b.Lower == nil {
		m.note("In float32 the model overflows at %v.", b.At)
		return witness, nil
	}
	if witness, err = m.confirm(ctx, []candidate{witness, inFloat32}); err != nil {
		return witness, err
	}
	return witness, m.proveFloat32(ctx, b)
}

func (m *measurement) proveFloat32(ctx context.Context, b *Float32Bracket) error {
	f, _ := m.provable()
	if f == nil {
		return nil
	}
	result, seconds, err := timed(func() (*proof.Result, error) {
		return proof.Prove(ctx, m.net, f, m.Set, proof.Options{Time: m.ProofTime, Threads: m.Engine.Threads, Lower: *b.Lower, Float32: true})
	})
	if err != nil {
		return err
	}
	for _, w := range result.Witnesses {
		x := m.snapped(w.Point)
		if found := m.confirmFloat32(x, f.At(x)); found.err > *b.Lower && !math.IsInf(found.err, 1) {
			b.Lower, b.At = &found.err, found.x
		}
	}
	b.Weights = &Attempt{spread.Finite(result.Upper), result.Stop, result.Regions, seconds}
	switch upper := result.Upper; {
	case upper < *b.Lower:
		return fmt.Errorf("the error in float32 at %v is %v, above the proved bound %v: this is a bug in evalgpu", b.At, *b.Lower, upper)
	case !isUseless(upper, *b.Lower, f, m.Set):
		if exact := m.report.Sup; exact.Upper != nil && exact.Weights != nil && exact.Weights.Stop == proof.Closed {
			upper = max(upper, *exact.Upper) // where each proof stopped must not read as if rounding helped
		}
		b.Upper = &upper
		if result.Stop == proof.Time || result.Stop == proof.Memory {
			m.note("The bound in float32 is true, but may be loose. Its proof stopped because %s.", whyOpen[result.Stop])
		}
	case result.Stop == proof.Rounding:
		m.note("The proof in float32 found no useful bound: near some point rounding may grow or overflow, or the target be undefined.")
	default:
		m.note("The proof in float32 had no useful bound when %s.", whyOpen[result.Stop])
	}
	return nil
}

// searchFloat32 tries the given points and a sample, and lets the worst climb. Its work is fixed.
func (m *measurement) searchFloat32(ctx context.Context, worst []candidate) (candidate, error) {
	const work, perInput, climbers, rounds = 1 << 26, 16, 4, 32
	count := int64(min(max(work/(m.written.Cost()+perInput*m.net.Inputs), 2*climbers*rounds), 1<<16))
	sample, all := m.Set.Sample(count, m.Seed), slices.Clone(worst)
	for i := int64(0); i < sample.Len(); i += max(1, sample.Len()/count) {
		all = append(all, candidateAt(sample, i))
	}
	evaluate := func(candidates []candidate) error {
		points, values, err := m.snappedValues(ctx, candidates)
		if err != nil {
			return err
		}
		return parallel.For(ctx, m.Engine.Threads, len(candidates), func(_, i int) error {
			candidates[i].err = m.errorInFloat32(points[i], interval.Point(values[i]))
			return nil
		})
	}
	if err := evaluate(all); err != nil {
		return candidate{}, err
	}
	slices.SortStableFunc(all, worstFirst)
	climbed, err := m.climb(all, evaluate, effort{climbers, int(count) / (2 * climbers * rounds), rounds})
	if err != nil {
		return candidate{}, err
	}
	points, values, err := m.snappedValues(ctx, append(all[:1], climbed...))
	witness := candidate{err: -1}
	for i, x := range points {
		if found := m.confirmFloat32(x, values[i]); found.err > witness.err {
			witness = found
		}
	}
	return witness, err
}

// snappedValues returns the candidates' snapped points, and the target's values there.
func (m *measurement) snappedValues(ctx context.Context, candidates []candidate) (points [][]float64, values []float64, err error) {
	for _, c := range candidates {
		points = append(points, m.snapped(c.x))
	}
	values = make([]float64, len(points))
	return points, values, formula.Values(ctx, m.Target, slices.Concat(points...), values)
}

func (m *measurement) confirmFloat32(snapped []float64, value float64) candidate {
	return candidate{x: snapped, err: m.errorInFloat32(snapped, m.targetAround(snapped, value))}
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

// errorInFloat32 returns the lesser error of the two usual orders: the engine adds a bias first, and ONNX Runtime last.
func (m *measurement) errorInFloat32(x []float64, target interval.Interval) float64 {
	least := math.Inf(1)
	for _, biasFirst := range []bool{true, false} {
		if y := interval.Point(m.written.Run(x, biasFirst)); y.IsFinite() {
			least = min(least, distanceAtLeast(y, target))
		}
	}
	return least
}

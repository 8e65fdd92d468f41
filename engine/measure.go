package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/bytecode"
	"github.com/evalgpu/evalgpu/internal/columnar"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Measurement says where [Program.Measure] takes the error, and what it reports.
type Measurement struct {
	Points domain.Points
	// P is a further exponent to take the mean error in; 0 for none.
	P float64
	// Keep is the number of worst points to return, at least 1.
	Keep int
}

// A Summary is the error over a measurement's points, as the program's arithmetic saw it.
type Summary struct {
	Points int64
	// Worst has the Index and the Error of the worst points, the worst first. No two are from the same
	// 1024 consecutive points, so they tend to lie in different places.
	Worst []worstPoint
	// L2 and Lp are the mean errors (Σ|e|^p / n)^(1/p). Lp is 0 if it was not asked for.
	L2, Lp float64
}

// A worstPoint is the error at one of a measurement's points. It is +Inf where the network overflowed.
type worstPoint struct {
	Index int64
	Error float64
}

// Max returns the largest error.
func (s *Summary) Max() float64 {
	if len(s.Worst) == 0 {
		return 0
	}
	return s.Worst[0].Error
}

// A TargetError says that the target is NaN or infinite at a point.
type TargetError struct {
	Point []float64
	// Output says whose target it is, counted from 0.
	Output int
}

func (e *TargetError) Error() string { return fmt.Sprintf("the target is not finite at %v", e.Point) }

const (
	// The chunk sums of one wave are held at once, and then summed in order.
	waveBatches = 16
	maxWave     = 1 << 28
	// hostNumbers bounds the coordinates in a batch that the host makes.
	hostNumbers = 1 << 18
	// orderedPoints stay in cache, have much to share, and are worth a round trip to a target's program.
	orderedPoints = 1 << 14
)

// Measure returns the error against the program's target over any number of
// points, in constant memory. The result does not depend on the thread count.
func (p *Program) Measure(ctx context.Context, m Measurement) (*Summary, error) {
	whole, err := p.MeasurePart(ctx, m, 0, 1)
	if err != nil {
		return nil, err
	}
	return m.Merge(whole)
}

// MeasurePart is Measure on one of several equal stretches of the points, counted
// from 0. See [Measurement.Merge].
func (p *Program) MeasurePart(ctx context.Context, m Measurement, part, parts int) (*Part, error) {
	if p.target == nil {
		return nil, refusal.Errorf("the program was compiled without a target")
	}
	sums, err := p.MeasureOutputs(ctx, m, []formula.Target{p.target}, part, parts)
	if err != nil {
		return nil, err
	}
	return sums[0], nil
}

// MeasureOutputs is MeasurePart against a target for each output, whatever the program was
// compiled with. It runs each point once.
func (p *Program) MeasureOutputs(ctx context.Context, m Measurement, targets []formula.Target, part, parts int) ([]*Part, error) {
	switch {
	case !m.hasPoints():
		return nil, refusal.Errorf("the measurement has no points")
	case part < 0 || part >= parts:
		return nil, refusal.Errorf("there is no part %d of %d", part, parts)
	case len(targets) != p.outputs:
		return nil, refusal.Errorf("the network has %d outputs, and there are %d targets", p.outputs, len(targets))
	case m.Points.Dim() != p.inputs:
		return nil, refusal.Errorf("the network has %d inputs, and the points %d coordinates", p.inputs, m.Points.Dim())
	case m.P != 0 && !(m.P >= 1 && m.P <= math.MaxFloat64):
		return nil, refusal.Errorf("the exponent p must be at least 1 and finite, not %v", m.P)
	}
	j := &reduction{Program: p, Measurement: m, targets: targets, codes: make([]*formula.Code, len(targets))}
	stratified, inOrder := m.Points.(*domain.Stratified)
	j.shuffled = !inOrder
	sums, limit := make([]*Part, len(targets)), max(16*p.backend.MinBatch, orderedPoints)
	if j.shuffled {
		limit = math.MaxInt // the more points are sorted together, the more they share
	}
	for k, target := range targets {
		sums[k] = &Part{}
		if target, ok := target.(*formula.Formula); ok {
			j.codes[k] = bytecode.Quick(formula.Compile(target))
			if j.codes[k].Inputs > p.inputs {
				return nil, refusal.Errorf("the target uses x%d, and the network has %d inputs", j.codes[k].Inputs, p.inputs)
			}
		}
	}
	limit = min(limit, hostNumbers/max(p.inputs, p.outputs))
	if _, ok := p.backend.Workers[0].(backend.Reducer); ok && inOrder && p.outputs == 1 && j.codes[0] != nil {
		j.onDevice, limit = stratified, math.MaxInt
	}
	first, end := m.stretch(part, parts)
	if err := p.expect(ctx, m.Points, first, end); err != nil {
		return nil, err
	}
	j.total = end - first
	batch := p.batchSize(int(min(max(end-first, 1), maxWave)), backend.ChunkPoints, limit)
	wave := int64(min(waveBatches*cap(p.idle), maxWave/batch) * batch)
	for j.start = first; j.start < end; j.start += wave {
		n := int(min(wave, end-j.start))
		j.chunks = ceilDiv(n, backend.ChunkPoints)
		j.chunkSums = slices.Grow(j.chunkSums[:0], j.chunks*p.outputs)[:j.chunks*p.outputs]
		if err := runBatches(ctx, p, j, n, batch); err != nil {
			return nil, err
		}
		for k := range sums {
			sums[k].add(m, j.start, j.chunkSums[k*j.chunks:][:j.chunks])
		}
	}
	return sums, nil
}

// A reduction is the job of filling one wave's chunk sums.
type reduction struct {
	*Program
	Measurement
	targets  []formula.Target
	codes    []*formula.Code // of those that are formulas
	onDevice *domain.Stratified
	shuffled bool
	start    int64
	// done counts the points that have run, of total.
	done  atomic.Int64
	total int64
	// chunkSums has so many chunks for one output after another.
	chunks    int
	chunkSums []backend.ChunkSum
}

func (j *reduction) do(ctx context.Context, w *worker, first, n int) error {
	reduce := j.onHost
	if j.onDevice != nil {
		reduce = j.onCard
	}
	if err := reduce(ctx, w, first, n); err != nil {
		return err
	}
	progress.Report(ctx, "evaluating", j.done.Add(int64(n)), j.total)
	return nil
}

// onCard leaves the points and the target to the device.
func (j *reduction) onCard(ctx context.Context, w *worker, first, n int) error {
	out := j.chunkSums[first/backend.ChunkPoints:][:ceilDiv(n, backend.ChunkPoints)]
	if err := w.Worker.(backend.Reducer).Reduce(ctx, j.onDevice, j.codes[0], j.P, j.start+int64(first), n, out); err != nil {
		return err
	}
	// A device's sin or exp may differ in the last place, so the host has the
	// last word on whether the target is finite.
	for c := range out {
		offset := c * backend.ChunkPoints
		if math.IsInf(out[c].Max, 0) {
			if err := j.onHost(ctx, w, first+offset, min(backend.ChunkPoints, n-offset)); err != nil {
				return err
			}
		}
	}
	return nil
}

// onHost makes the points and the targets' values here, and asks the worker only for the network.
func (j *reduction) onHost(ctx context.Context, w *worker, first, n int) error {
	start := j.start + int64(first)
	w.points = slices.Grow(w.points[:0], n*j.inputs)[:n*j.inputs]
	w.outputs = slices.Grow(w.outputs[:0], n*j.outputs+n)[:n*j.outputs]
	j.Points.Fill(start, n, w.points, n)
	if i := firstNotFinite(w.points); i >= 0 {
		return refusal.Errorf("point %d has the coordinate %v", start+int64(i%n)+1, w.points[i])
	}
	x := backend.Batch{X: w.points, N: n, PointStride: 1, AxisStride: n, Shuffled: j.shuffled}
	if err := w.Run(ctx, x, w.outputs); err != nil {
		return err
	}
	for k := range j.targets {
		f, err := j.targetValues(ctx, w, k, x)
		if err != nil {
			return err
		}
		if i := firstNotFinite(f); i >= 0 {
			return refusal.Errorf("%w", &TargetError{Point: domain.PointAt(j.Points, start+int64(i)), Output: k})
		}
		y := w.outputs
		if j.outputs > 1 {
			y = y[len(y):] // the room behind them
			for i := range n {
				y = append(y, w.outputs[i*j.outputs+k])
			}
		}
		for from := 0; from < n; from += backend.ChunkPoints {
			to := min(from+backend.ChunkPoints, n)
			j.chunkSums[k*j.chunks+(first+from)/backend.ChunkPoints] = backend.SumChunk(y[from:to], f[from:to], j.P)
		}
	}
	return nil
}

// targetValues evaluates target k on a batch whose coordinates lie in columns.
func (j *reduction) targetValues(ctx context.Context, w *worker, k int, x backend.Batch) ([]float64, error) {
	w.values = slices.Grow(w.values[:0], x.N)[:x.N]
	if j.codes[k] != nil {
		j.codes[k].Evaluate(w.values, x.X, x.AxisStride)
		return w.values, nil
	}
	w.rows = columnar.AppendRows(w.rows[:0], x.X, x.N)
	return w.values, formula.Values(ctx, j.targets[k], w.rows, w.values)
}

func (m Measurement) hasPoints() bool {
	list, isList := m.Points.(*domain.List)
	return m.Points != nil && (!isList || list.Validate() == nil)
}

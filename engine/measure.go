package engine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/formula"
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
type TargetError struct{ Point []float64 }

func (e *TargetError) Error() string { return fmt.Sprintf("the target is not finite at %v", e.Point) }

const (
	// The chunk sums of one wave are held at once, and then summed in order.
	waveBatches = 16
	maxWave     = 1 << 28
	// hostNumbers bounds the coordinates in a batch that the host makes.
	hostNumbers = 1 << 18
	// batchTargetPoints make a round trip to another program worth its cost.
	batchTargetPoints = 1 << 14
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
	if !m.hasPoints() {
		return nil, refusal.Errorf("the measurement has no points")
	}
	switch {
	case part < 0 || part >= parts:
		return nil, refusal.Errorf("there is no part %d of %d", part, parts)
	case p.target == nil:
		return nil, refusal.Errorf("the program was compiled without a target")
	case m.Points.Dim() != p.inputs:
		return nil, refusal.Errorf("the network has %d inputs, and the points %d coordinates", p.inputs, m.Points.Dim())
	case m.P != 0 && !(m.P >= 1 && m.P <= math.MaxFloat64):
		return nil, refusal.Errorf("the exponent p must be at least 1 and finite, not %v", m.P)
	}
	j := &reduction{Program: p, Measurement: m}
	limit := min(hostNumbers/p.inputs, 16*p.backend.MinBatch)
	if _, ok := p.target.(formula.BatchTarget); ok {
		limit = min(hostNumbers/p.inputs, max(limit, batchTargetPoints))
	}
	if _, ok := p.backend.Workers[0].(backend.Reducer); ok && p.targetCode != nil {
		if stratified, ok := m.Points.(*domain.Stratified); ok {
			j.onDevice, limit = stratified, math.MaxInt
		}
	}
	first, end := m.stretch(part, parts)
	if err := p.expect(ctx, m.Points, first, end); err != nil {
		return nil, err
	}
	batch := p.batchSize(int(min(max(end-first, 1), maxWave)), backend.ChunkPoints, limit)
	wave := int64(min(waveBatches*cap(p.idle), maxWave/batch) * batch)
	sums := &Part{}
	for j.start = first; j.start < end; j.start += wave {
		n := int(min(wave, end-j.start))
		chunks := ceilDiv(n, backend.ChunkPoints)
		j.chunkSums = slices.Grow(j.chunkSums[:0], chunks)[:chunks]
		if err := runBatches(ctx, p, j, n, batch); err != nil {
			return nil, err
		}
		sums.add(m, j.start, j.chunkSums)
		progress.Report(ctx, "evaluating", j.start+int64(n)-first, end-first)
	}
	return sums, nil
}

// A reduction is the job of filling one wave's chunk sums.
type reduction struct {
	*Program
	Measurement
	onDevice  *domain.Stratified
	start     int64
	chunkSums []backend.ChunkSum
}

func (j *reduction) do(ctx context.Context, w *worker, first, n int) error {
	out := j.chunkSums[first/backend.ChunkPoints:][:ceilDiv(n, backend.ChunkPoints)]
	start := j.start + int64(first)
	if j.onDevice == nil {
		return j.onHost(ctx, w, start, n, out)
	}
	if err := w.Worker.(backend.Reducer).Reduce(ctx, j.onDevice, j.targetCode, j.P, start, n, out); err != nil {
		return err
	}
	// A device's sin or exp may differ in the last place, so the host has the
	// last word on whether the target is finite.
	for c := range out {
		offset := c * backend.ChunkPoints
		if math.IsInf(out[c].Max, 0) {
			if err := j.onHost(ctx, w, start+int64(offset), min(backend.ChunkPoints, n-offset), out[c:c+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// onHost makes the points and the target's values here, and asks the worker only for the network.
func (j *reduction) onHost(ctx context.Context, w *worker, first int64, n int, out []backend.ChunkSum) error {
	w.points = slices.Grow(w.points[:0], n*j.inputs)[:n*j.inputs]
	w.outputs = slices.Grow(w.outputs[:0], n)[:n]
	j.Points.Fill(first, n, w.points, n)
	if i := firstNotFinite(w.points); i >= 0 {
		return refusal.Errorf("point %d has the coordinate %v", first+int64(i%n)+1, w.points[i])
	}
	x := backend.Batch{X: w.points, N: n, PointStride: 1, AxisStride: n}
	if err := w.Run(ctx, x, w.outputs); err != nil {
		return err
	}
	f, err := j.targetValues(ctx, w, x)
	if err != nil {
		return err
	}
	if i := firstNotFinite(f); i >= 0 {
		return refusal.Errorf("%w", &TargetError{domain.PointAt(j.Points, first+int64(i))})
	}
	for c := range out {
		from, to := c*backend.ChunkPoints, min((c+1)*backend.ChunkPoints, n)
		out[c] = backend.SumChunk(w.outputs[from:to], f[from:to], j.P)
	}
	return nil
}

// targetValues evaluates the target on a batch whose coordinates lie in columns.
func (j *reduction) targetValues(ctx context.Context, w *worker, x backend.Batch) ([]float64, error) {
	w.values = slices.Grow(w.values[:0], x.N)[:x.N]
	if j.targetCode != nil {
		j.targetCode.Evaluate(w.values, x.X, x.AxisStride)
		return w.values, nil
	}
	w.rows = columnar.AppendRows(w.rows[:0], x.X, x.N)
	return w.values, formula.Values(ctx, j.target, w.rows, w.values)
}

func (m Measurement) hasPoints() bool {
	list, isList := m.Points.(*domain.List)
	return m.Points != nil && (!isList || list.Validate() == nil)
}

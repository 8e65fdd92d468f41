package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/columnar"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// What a seed is used for.
const (
	forStart = iota
	forSample
	forBatches
	forRows
	forPhases
)

// random returns stream number index of those for a purpose.
func random(seed, purpose uint64, index int) *rand.Rand {
	key := splitmix.At(seed, purpose)
	return rand.New(rand.NewPCG(key, splitmix.At(key, uint64(index))))
}

// Sample draws n independent points of a problem's set, and labels each with the
// target's value plus Gaussian noise of the given standard deviation.
func Sample(ctx context.Context, p problem.Problem, n int, noise float64, seed uint64) (*domain.Table, error) {
	if err := (Job{Problem: p, Options: Options{Hidden: []int{1}, Points: n, Noise: noise}}).Validate(); err != nil {
		return nil, err
	}
	const chunk = 1024
	s, dim := newSampler(p, noise), p.Set.Dim()
	t := &domain.Table{Points: &domain.List{Dims: dim, Coordinates: make([]float64, 0, n*dim)}, Labels: make([]float64, 0, n)}
	columns := make([]float64, chunk*(dim+1))
	for first := 0; first < n; first += chunk {
		m, r := min(chunk, n-first), random(seed, forSample, first)
		s.independent(r, columns, m)
		if err := s.label(ctx, r, columns, m); err != nil {
			return nil, err
		}
		appendBatch(t, columns, m)
	}
	return t, nil
}

func appendBatch(t *domain.Table, columns []float64, n int) {
	t.Points.Coordinates = columnar.AppendRows(t.Points.Coordinates, columns[:t.Points.Dims*n], n)
	t.Labels = append(t.Labels, columns[t.Points.Dims*n:][:n]...)
}

// A source makes batches: a column for each coordinate, and the labels.
type source interface {
	fill(ctx context.Context, step int, batch []float64) error
}

// A sampler draws labelled points of a problem.
type sampler struct {
	problem.Problem
	noise float64
	// all stands for the whole set, but a cloud has only its own points.
	all  domain.Points
	code *formula.Code
}

func newSampler(p problem.Problem, noise float64) *sampler {
	s := &sampler{Problem: p, noise: noise, all: p.Set.Sample(1<<46, 0)}
	if f, ok := p.Target.(*formula.Formula); ok {
		s.code = formula.Compile(f)
	}
	return s
}

func (s *sampler) independent(r *rand.Rand, columns []float64, n int) {
	for i := range n {
		s.all.Fill(r.Int64N(s.all.Len()), 1, columns[i:], n)
	}
}

// label fills the column after the coordinates.
func (s *sampler) label(ctx context.Context, r *rand.Rand, columns []float64, n int) error {
	dim := s.all.Dim()
	x, labels := columns[:dim*n], columns[dim*n:][:n]
	if s.code != nil {
		s.code.Evaluate(labels, columns, n)
	} else if err := formula.Values(ctx, s.Target, columnar.AppendRows(nil, x, n), labels); err != nil {
		return err
	}
	for i := range labels {
		if !finite(labels[i]) {
			return s.NotFinite(columnar.AppendRows(nil, x, n)[i*dim:][:dim])
		}
		if s.noise != 0 {
			if labels[i] = math.FMA(s.noise, r.NormFloat64(), labels[i]); !finite(labels[i]) {
				return refusal.Errorf("noise of %v makes the labels overflow", s.noise)
			}
		}
	}
	return ctx.Err()
}

// fresh has new points at each step, stratified where the set allows it.
type fresh struct {
	*sampler
	batch int
	seed  uint64
}

func (f fresh) fill(ctx context.Context, step int, batch []float64) error {
	r := random(f.seed, forBatches, step)
	if all, ok := f.all.(*domain.Stratified); ok {
		sample := *all
		sample.Count, sample.Seed = int64(f.batch), r.Uint64() // as seedOf
		sample.Fill(0, f.batch, batch, f.batch)
	} else {
		f.independent(r, batch, f.batch)
	}
	return f.label(ctx, r, batch, f.batch)
}

// seedOf returns that of a step's stratified points.
func (f fresh) seedOf(step int) uint64 { return random(f.seed, forBatches, step).Uint64() }

// onDevice returns a sampler with which the engine makes the batches, or nil if it cannot. Its
// functions are the reproducible ones, so its numbers may differ from fill's in the last places.
func (f fresh) onDevice(s scaling) (*engine.Sampler, error) {
	all, stratified := f.all.(*domain.Stratified)
	target, isFormula := f.Target.(*formula.Formula)
	if !stratified || !isFormula || f.noise != 0 {
		return nil, nil
	}
	points := *all
	points.Count = int64(f.batch)
	var centres, spreads []float64
	for _, scale := range s {
		centres, spreads = append(centres, scale.centre), append(spreads, scale.spread)
	}
	return engine.NewSampler(&points, target, centres, spreads)
}

// epochs go through a table again and again, each in its own order.
type epochs struct {
	*domain.Table
	batch int
	seed  uint64
	epoch int
	order []int
}

func (e *epochs) fill(_ context.Context, step int, batch []float64) error {
	rows := int64(len(e.Labels))
	for i := range e.batch {
		position := int64(step)*int64(e.batch) + int64(i)
		if epoch := int(position / rows); e.order == nil || epoch != e.epoch {
			e.epoch, e.order = epoch, random(e.seed, forBatches, epoch).Perm(len(e.Labels))
		}
		row := e.order[position%rows]
		for a, x := range e.Points.Row(row) {
			batch[a*e.batch+i] = x
		}
		batch[e.Points.Dims*e.batch+i] = e.Labels[row]
	}
	return nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !finite(v) })
}

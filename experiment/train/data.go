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
	forSecondPhase
	forHoldOut
	forValidation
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
	return newSampler(p.Tuple(), noise).sample(ctx, n, seed)
}

func (s *sampler) sample(ctx context.Context, n int, seed uint64) (*domain.Table, error) {
	const chunk = 1024
	dim, outputs := s.Set.Dim(), len(s.Targets)
	t := &domain.Table{Points: &domain.List{Dims: dim, Coordinates: make([]float64, 0, n*dim)}, Labels: make([]float64, 0, n*outputs)}
	columns := make([]float64, chunk*(dim+outputs))
	for first := 0; first < n; first += chunk {
		m, r := min(chunk, n-first), random(seed, forSample, first)
		s.independent(r, columns, m)
		if err := s.label(ctx, r, columns, m); err != nil {
			return nil, err
		}
		appendBatch(t, columns[:m*(dim+outputs)], m)
	}
	return t, nil
}

func appendBatch(t *domain.Table, columns []float64, n int) {
	t.Points.Coordinates = columnar.AppendRows(t.Points.Coordinates, columns[:t.Points.Dims*n], n)
	t.Labels = columnar.AppendRows(t.Labels, columns[t.Points.Dims*n:], n)
}

// A source makes batches: a column for each coordinate, and then for each label.
type source interface {
	fill(ctx context.Context, step int, batch []float64) error
}

// A sampler draws labelled points of a problem.
type sampler struct {
	problem.Tuple
	noise float64
	// all stands for the whole set, but a cloud has only its own points.
	all domain.Points
	// codes has one for each target that is a formula.
	codes []*formula.Code
}

func newSampler(t problem.Tuple, noise float64) *sampler {
	s := &sampler{Tuple: t, noise: noise, all: t.Set.Sample(1<<46, 0), codes: make([]*formula.Code, len(t.Targets))}
	for i, target := range t.Targets {
		if f, ok := target.(*formula.Formula); ok {
			s.codes[i] = formula.Compile(f)
		}
	}
	return s
}

func (s *sampler) independent(r *rand.Rand, columns []float64, n int) {
	for i := range n {
		s.all.Fill(r.Int64N(s.all.Len()), 1, columns[i:], n)
	}
}

// label fills the columns after the coordinates.
func (s *sampler) label(ctx context.Context, r *rand.Rand, columns []float64, n int) error {
	for output := range s.Targets {
		if err := s.labelOutput(ctx, r, columns, n, output); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *sampler) labelOutput(ctx context.Context, r *rand.Rand, columns []float64, n, output int) error {
	dim := s.all.Dim()
	x, labels := columns[:dim*n], columns[(dim+output)*n:][:n]
	if code := s.codes[output]; code != nil {
		code.Evaluate(labels, columns, n)
	} else if err := formula.Values(ctx, s.Targets[output], columnar.AppendRows(nil, x, n), labels); err != nil {
		return err
	}
	for i := range labels {
		if !finite(labels[i]) {
			return s.Output(output).NotFinite(columnar.AppendRows(nil, x, n)[i*dim:][:dim])
		}
		if s.noise != 0 {
			if labels[i] = math.FMA(s.noise, r.NormFloat64(), labels[i]); !finite(labels[i]) {
				return refusal.Errorf("noise of %v makes the labels overflow", s.noise)
			}
		}
	}
	return nil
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
	target, isFormula := f.Targets[0].(*formula.Formula)
	if !stratified || !isFormula || f.noise != 0 || len(f.Targets) > 1 {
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
	rows, labels := e.Points.Len(), e.LabelList()
	for i := range e.batch {
		position := int64(step)*int64(e.batch) + int64(i)
		if epoch := int(position / rows); e.order == nil || epoch != e.epoch {
			e.epoch, e.order = epoch, random(e.seed, forBatches, epoch).Perm(int(rows))
		}
		row := e.order[position%rows]
		for a, x := range e.Points.Row(row) {
			batch[a*e.batch+i] = x
		}
		for k, y := range labels.Row(row) {
			batch[(e.Points.Dims+k)*e.batch+i] = y
		}
	}
	return nil
}

// split returns so many random rows of a table, and the others, both in the table's order.
func split(t *domain.Table, count int, r *rand.Rand) (some, others []int) {
	rows := r.Perm(int(t.Points.Len()))
	slices.Sort(rows[:count])
	slices.Sort(rows[count:])
	return rows[:count], rows[count:]
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !finite(v) })
}

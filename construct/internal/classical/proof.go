package classical

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/bound"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// A Prover bounds an approximant's error by branch and bound over the set.
type Prover struct {
	// Pieces are where it starts, if not at the set's own.
	Pieces []domain.Piece
	// Upper bounds the error at the set's points in a box. It may name the point of the box that seems worst.
	Upper func(box domain.Box) (upper float64, suspect []float64)
	// Gap is how far the bound may stay above the worst error seen. After Patience splits it is a factor of 3.
	Gap      float64
	Patience int
	// Floor is about the least bound that splitting can give.
	Floor float64
}

// sampleOf has the points that are tried before a proof, or in its place.
func sampleOf(ctx context.Context, r *sizing.Request) (piecewise.Sample, error) {
	count := int64(1 << 16)
	if _, isFormula := r.Problem.Target.(*formula.Formula); isFormula {
		count = 1 << 12
	}
	f, err := r.Forecaster()
	if err != nil {
		return piecewise.Sample{}, err
	}
	return piecewise.NewSample(ctx, r.Problem, slices.Concat(f.Probes.Points, Corners(r.Problem.Set), subsample.Of(r.Problem.Set, count, 2)))
}

// Corners returns those of a set's box that are in the set. A sample misses them, and a polynomial is often worst there.
func Corners(set domain.Set) [][]float64 {
	if solid, ok := set.(domain.Solid); ok {
		return slices.DeleteFunc(set.Bounds().Corners(), func(x []float64) bool { return !solid.Contains(x) })
	}
	return nil
}

// bound completes the record, and returns the proved error. If there can be no proof, or a
// sample shows that the error is above what is wanted, it returns an estimate.
func (s *series) bound(ctx context.Context, a *Approximant, wanted float64) (float64, error) {
	const (
		margin    = 1.1 // for what a sample misses
		wideGap   = 2
		endurance = 16 // times the patience
	)
	if a.Prover == nil {
		a.Record.Upper = &a.Drift
		return a.Drift, nil
	}
	p := proof{at: a.At, target: s.request.Problem.Target, box: s.request.Problem.Set.Bounds()}
	sample, err := s.sample()
	if err != nil {
		return 0, err
	}
	witnesses, seen := make([]bound.Witness, len(sample.Points)), 0.0
	err = parallel.For(ctx, 0, len(witnesses), func(_, i int) error {
		witnesses[i] = p.witness(sample.Points[i], sample.Values[i])
		return nil
	})
	for _, w := range witnesses {
		seen = max(seen, w.Error)
	}
	target, provable := method.Provable(&a.Record, s.request.Problem)
	if !provable {
		method.Note(&a.Record, "So the network was sized by its largest error at %s, and may be worse between them.", numeral.Plural(len(witnesses), "point"))
	}
	if err != nil || !provable || seen+a.Drift > wanted {
		return margin*seen + a.Drift, err
	}
	if p.Prover, err = a.Prover(ctx, target); err != nil {
		return 0, err
	}
	search := bound.Search{Gap: p.Gap, Floor: max(a.Drift/8, s.Floor()/2, p.Floor), Splits: endurance * p.Patience, Patience: p.Patience, WideGap: wideGap, Wanted: wanted - a.Drift}
	for _, w := range witnesses {
		search.See(w)
	}
	result, err := p.run(ctx, &search, s.request.Problem.Set)
	if err != nil {
		return 0, err
	}
	if seen = result.Witnesses[0].Error; seen+a.Drift > wanted {
		return margin*seen + a.Drift, nil
	}
	result.Upper = interval.Point(result.Upper).Add(interval.Point(a.Drift)).Hi
	method.RecordBounds(&a.Record, result, formula.Interval{}, formula.Interval{})
	if a.Record.Upper == nil {
		return 0, refusal.Errorf("the %s method %w near %.6g, where the target is not smooth enough or is enclosed too loosely", a.Record.Kind, sizing.ErrUnproved, result.Loosest)
	}
	return result.Upper, nil
}

type proof struct {
	*Prover
	at     func(x []float64) float64
	target formula.Target
	box    domain.Box
}

func (p *proof) run(ctx context.Context, search *bound.Search, set domain.Set) (bound.Result, error) {
	pieces := p.Pieces
	if pieces == nil {
		pieces = set.Pieces()
	}
	regions := make([]region, len(pieces))
	err := parallel.Chunks(ctx, "proving the bound", len(pieces), 256, func(first, end int) error {
		for i := first; i < end; i++ {
			regions[i] = p.region(pieces[i])
		}
		return nil
	})
	if err != nil {
		return bound.Result{}, err
	}
	for _, r := range regions {
		if r.suspect != nil {
			search.See(p.witness(r.suspect, p.target.At(r.suspect)))
		}
		search.Add(r)
	}
	return search.Run(ctx)
}

// witness names as its cell a 64th of the set's box along each axis, so that the suspects lie apart.
func (p *proof) witness(x []float64, value float64) bound.Witness {
	w := bound.Witness{Point: x, Error: math.Abs(value - p.at(x))}
	if !(w.Error <= math.MaxFloat64) { // a piece's point may be just outside the target's domain
		return bound.Witness{Point: x}
	}
	for i, side := range p.box {
		if side.Hi > side.Lo {
			w.Cell = 67*w.Cell + int(64*(x[i]-side.Lo)/(side.Hi-side.Lo))
		}
	}
	return w
}

type region struct {
	proof   *proof
	piece   domain.Piece
	upper   float64
	suspect []float64
}

func (p *proof) region(piece domain.Piece) region {
	upper, suspect := p.Upper(piece.Box())
	if math.IsNaN(upper) {
		upper = math.Inf(1)
	}
	if !domain.FillsItsBox(piece) {
		suspect = nil
	}
	return region{p, piece, upper, suspect}
}

func (r region) Upper() float64 { return r.upper }

func (r region) Probe() (bound.Witness, error) {
	x := r.suspect
	if x == nil {
		x = r.piece.Point()
	}
	return r.proof.witness(x, r.proof.target.At(x)), nil
}

func (r region) Split() (parts []bound.Region, ok bool) {
	for _, piece := range r.piece.Split() {
		parts = append(parts, r.proof.region(piece))
	}
	return parts, parts != nil
}

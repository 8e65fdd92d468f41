package problem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/branch"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// NotFinite returns the refusal for a target that is NaN or infinite at x.
func (p Problem) NotFinite(x []float64) error {
	if err := p.Validate(); err != nil {
		return err
	}
	if len(x) != p.Set.Dim() {
		return refusal.Errorf("%v is not a point of %s", x, p.Set)
	}
	var value [1]float64
	if err := formula.Values(context.Background(), p.Target, x, value[:]); err != nil {
		return err
	}
	return p.notFinite(x, value[0])
}

// Values returns the target's values at the points x, which lie row after row, or refuses one that is not finite.
// It asks for them all at once, so callers should gather their points.
func (p Problem) Values(ctx context.Context, x []float64) ([]float64, error) {
	if p.Set == nil || p.Set.Dim() == 0 {
		return nil, p.Validate()
	}
	dim := p.Set.Dim()
	values := make([]float64, len(x)/dim)
	if err := formula.Values(ctx, p.Target, x, values); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(values, func(v float64) bool { return !finite(v) }); i >= 0 {
		return nil, p.notFinite(x[i*dim:][:dim], values[i])
	}
	return values, nil
}

func (p Problem) notFinite(x []float64, value float64) error {
	if _, ok := p.Target.(formula.BatchTarget); ok {
		name := "the target"
		if p.Spec != nil {
			name += ", " + p.Spec.Target + ","
		}
		return refusal.Errorf("%s is %v at %s, a point of %s; give it a finite value there, or choose a set that leaves the point out with `On`",
			name, value, describe(x), p.Set)
	}
	if !math.IsNaN(value) {
		return refusal.Errorf("the target is %v at %s, a point of %s; choose a set that leaves the point out with `On`, or define the target there with a conditional, such as x == 0 ? 1 : sin(x)/x",
			value, describe(x), p.Set)
	}
	return refusal.Errorf("the target is undefined (NaN) at %s, a point of %s; define it there with a conditional, such as x == 0 ? 1 : sin(x)/x, or choose a set that leaves the point out with `On`",
		describe(x), p.Set)
}

func describe(x []float64) string {
	if len(x) == 1 {
		return fmt.Sprint("x = ", x[0])
	}
	return "x = (" + strings.Join(strings.Fields(strings.Trim(fmt.Sprint(x), "[]")), ", ") + ")"
}

// CheckFinite looks for a point of the set where the target is NaN or infinite,
// or for a pole between two floats, and refuses the problem if it finds one.
// It tries every point of a cloud. Elsewhere it follows a formula's infinite
// enclosures with bounded effort, so passing is no proof.
func (p Problem) CheckFinite(ctx context.Context) error {
	if err := p.Validate(); err != nil {
		return err
	}
	switch set := p.Set.(type) {
	case domain.Finite:
		return p.check(ctx, set.Points().Coordinates)
	case domain.Box:
		if err := p.checkCorners(ctx, set); err != nil {
			return err
		}
	}
	pieces := p.Set.Pieces()
	if f, ok := p.Target.(*formula.Formula); ok {
		return poleSearch{Problem: p, ctx: ctx, formula: f, bounds: p.Set.Bounds()}.run(pieces)
	}
	return p.check(ctx, pieces[0].Point())
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func (p Problem) check(ctx context.Context, x []float64) error {
	_, err := p.Values(ctx, x)
	return err
}

func (p Problem) checkCorners(ctx context.Context, box domain.Box) error {
	return p.check(ctx, slices.Concat(box.Corners()...))
}

// A poleSearch follows the pieces on which a formula's enclosure is infinite.
type poleSearch struct {
	Problem
	ctx     context.Context
	formula *formula.Formula
	bounds  domain.Box
}

// run goes breadth first before it dives, so that one false alarm, such as the guarded
// line of x == 0 ? 1 : sin(x)/x, cannot use up all the effort.
func (s poleSearch) run(pieces []domain.Piece) error {
	const spreadSplits, maxDives = 128, 16
	queue, err := s.unbounded(pieces)
	for range spreadSplits {
		if err != nil || len(queue) == 0 {
			return err
		}
		var parts []domain.Piece
		parts, err = s.refine(queue[0])
		queue = append(queue[1:], parts...)
	}
	s.sortByMagnitude(queue)
	for _, piece := range slices.Backward(queue[max(len(queue)-maxDives, 0):]) {
		if err != nil {
			break
		}
		err = s.dive(piece)
	}
	return err
}

// dive searches depth first, towards large values, for as long as reaching the bottom takes twice.
func (s poleSearch) dive(root domain.Piece) (err error) {
	steps := min(200*len(s.bounds), 2000)
	branch.DepthFirst([]domain.Piece{root}, func(piece domain.Piece) (parts []domain.Piece, ok bool) {
		parts, err = s.refine(piece)
		s.sortByMagnitude(parts)
		steps--
		return parts, err == nil && steps > 0 && s.ctx.Err() == nil
	})
	return cmp.Or(err, s.ctx.Err())
}

func (s poleSearch) sortByMagnitude(pieces []domain.Piece) {
	magnitude := func(p domain.Piece) float64 { return math.Abs(s.formula.At(p.Point())) }
	slices.SortStableFunc(pieces, func(p, q domain.Piece) int { return cmp.Compare(magnitude(p), magnitude(q)) })
}

// unbounded keeps the pieces whose enclosure is infinite, and tries their points.
func (s poleSearch) unbounded(pieces []domain.Piece) (kept []domain.Piece, err error) {
	for _, piece := range pieces {
		if e := s.formula.Enclose(piece.Box()); finite(e.Lo) && finite(e.Hi) {
			continue
		}
		if err := s.check(s.ctx, piece.Point()); err != nil {
			return nil, err
		}
		kept = append(kept, piece)
	}
	return kept, nil
}

// refine returns the unbounded parts of a piece, or tests one that is as good as a point.
func (s poleSearch) refine(piece domain.Piece) ([]domain.Piece, error) {
	box := piece.Box()
	if !s.negligible(box) {
		if parts := piece.Split(); parts != nil {
			return s.unbounded(parts)
		}
	}
	if domain.IsBox(s.Set) {
		if err := s.checkCorners(s.ctx, box); err != nil {
			return nil, err
		}
	}
	x := slices.Clone(piece.Point())
	for a, side := range box {
		if side.Lo <= 0 && 0 <= side.Hi {
			x[a] = 0
		}
	}
	if s.mayEvaluate(x) {
		if err := s.check(s.ctx, x); err != nil {
			return nil, err
		}
	}
	if s.isPole(x, box) {
		return nil, refusal.Errorf("the target grows without bound near %s, on %s; choose a set that leaves the pole out with `On`",
			describe(x), s.Set)
	}
	return nil, nil
}

// mayEvaluate reports whether x is in the set, or within the bounds of one that cannot tell.
func (s poleSearch) mayEvaluate(x []float64) bool {
	if solid, ok := s.Set.(domain.Solid); ok {
		return solid.Contains(x)
	}
	return s.bounds.Contains(x)
}

// negligible stops a dive towards 0, where floats go on for a thousand halvings.
func (s poleSearch) negligible(box domain.Box) bool {
	for a, side := range box {
		whole := s.bounds[a].Hi - s.bounds[a].Lo
		if side.Hi-side.Lo > 0x1p-80*whole && side.Hi > math.Nextafter(side.Lo, side.Hi) {
			return false
		}
	}
	return true
}

// isPole reports whether the target diverges as x is approached along some axis.
func (s poleSearch) isPole(x []float64, box domain.Box) bool {
	for a, side := range box {
		step := max(side.Hi-side.Lo, 0x1p-52*math.Abs(x[a]), 0x1p-80*(s.bounds[a].Hi-s.bounds[a].Lo))
		if _, ok := s.Set.(domain.Constrained); ok { // its points keep this far from its edge
			step = max(step, 0x1p-46*s.bounds[a].Mag())
		}
		if s.diverges(x, a, step) || s.diverges(x, a, -step) {
			return true
		}
	}
	return false
}

// diverges steps towards x, 8 times closer each time, and reports whether the
// target keeps moving one way by steps that do not shrink. A logarithm's are equal.
func (s poleSearch) diverges(x []float64, axis int, step float64) bool {
	y := slices.Clone(x)
	var values []float64
	for distance := 0x1p30 * step; math.Abs(distance) >= 0x1p6*math.Abs(step) && len(values) < 9; distance /= 8 {
		y[axis] = x[axis] + distance
		if !s.mayEvaluate(y) {
			return false
		}
		values = append(values, s.formula.At(y))
	}
	largest := values[1] - values[0]
	if !(math.Abs(largest) > 0x1p-40*math.Abs(values[0])) {
		return false // rounding noise
	}
	for i := 2; i < len(values); i++ {
		growth := (values[i] - values[i-1]) / largest
		if !(growth > 0.9) {
			return false
		}
		largest *= max(growth, 1)
	}
	return true
}

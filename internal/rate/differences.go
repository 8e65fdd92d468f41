package rate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/climb"
)

const (
	coarsest, finest = 3, 22 // steps are 2^−level of the set's box
	beamWidth        = 96
	// A piece is several steps long, so that few pieces feel any one cusp.
	pieceSteps = 8
)

// differences returns the largest difference of the given order, for ever shorter
// steps, until rounding drowns it. A beam search follows the roughest pieces of the set down.
func differences(ctx context.Context, p problem.Problem, order int) (points []Point, err error) {
	s := &roughSearch{Problem: p, order: order, bounds: p.Set.Bounds(), random: rand.New(rand.NewPCG(1, 2))}
	beam := p.Set.Pieces()
	for level := coarsest; level <= finest; level++ {
		s.step = math.Ldexp(1, -level)
		roughest, split := []stencil(nil), false
		for again := true; again; split = split || again {
			beam, again = s.split(beam)
			if beam, roughest, err = s.prune(ctx, beam); err != nil {
				return nil, err
			}
		}
		roughest = roughest[:min(len(roughest), 4)]
		if err := s.climb(ctx, roughest, s.anyLength, 250, 8); err != nil {
			return nil, err
		}
		largest := 0.0
		for _, at := range roughest {
			largest = max(largest, at.difference)
		}
		if drowned := largest <= math.Ldexp(s.largestValue, order-44); drowned || !split && level > coarsest+6 {
			break
		}
		points = append(points, Point{X: s.step, Y: largest})
	}
	return points, nil
}

// A roughSearch works in coordinates in which the set's box is the unit cube.
type roughSearch struct {
	problem.Problem
	order        int
	bounds       domain.Box
	random       *rand.Rand
	step         float64
	largestValue float64
}

// A stencil is order + 1 points in a line, near a piece of the set.
type stencil struct {
	piece             domain.Piece
	offset, direction []float64 // of its middle from the piece's point, in steps
	difference        float64
}

func (s *roughSearch) split(beam []domain.Piece) (finer []domain.Piece, split bool) {
	for _, piece := range beam {
		var parts []domain.Piece
		for a, side := range piece.Box() {
			if parts == nil && side.Hi-side.Lo > pieceSteps*s.step*(s.bounds[a].Hi-s.bounds[a].Lo) {
				parts = piece.Split()
			}
		}
		if parts == nil {
			parts = []domain.Piece{piece}
		} else {
			split = true
		}
		finer = append(finer, parts...)
	}
	return finer, split
}

// prune keeps the pieces with the largest differences, and returns their best stencils.
func (s *roughSearch) prune(ctx context.Context, beam []domain.Piece) (kept []domain.Piece, best []stencil, err error) {
	for _, piece := range beam {
		best = append(best, stencil{piece, make([]float64, len(s.bounds)), make([]float64, len(s.bounds)), -1})
	}
	if err := s.climb(ctx, best, func() float64 { return 0.5 }, 1, 16); err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(best, func(a, b stencil) int { return cmp.Compare(b.difference, a.difference) })
	best = best[:min(len(best), beamWidth)]
	for _, b := range best {
		kept = append(kept, b.piece)
	}
	return kept, best, nil
}

// climb moves stencils in place, by steps of the given lengths.
func (s *roughSearch) climb(ctx context.Context, stencils []stencil, length func() float64, rounds, tries int) error {
	hill := climb.Hill[stencil]{
		Step:   func(from stencil) stencil { return s.move(from, length()) },
		Height: func(at stencil) float64 { return at.difference },
	}
	return hill.Together(stencils, rounds, tries, func(tried []stencil) error { return s.measure(ctx, tried) })
}

// anyLength draws from all scales, since a cusp shows in full only to a point that is right on it.
func (s *roughSearch) anyLength() float64 { return math.Exp2(-16 * s.random.Float64()) }

// move shifts a stencil at random, and half the time turns it too.
func (s *roughSearch) move(from stencil, length float64) stencil {
	to := stencil{piece: from.piece, offset: slices.Clone(from.offset), direction: slices.Clone(from.direction)}
	turn := from.difference < 0 || s.random.IntN(2) == 0
	for a := range to.offset {
		to.offset[a] = min(max(to.offset[a]+length*pieceSteps/2*s.random.NormFloat64(), -pieceSteps), pieceSteps)
		if turn {
			to.direction[a] += length * s.random.NormFloat64()
		}
	}
	floats.Scale(1/floats.Norm(to.direction, 2), to.direction)
	return to
}

// measure sets the differences. One is 0 where the target is not finite, and off a region.
func (s *roughSearch) measure(ctx context.Context, stencils []stencil) error {
	var x []float64
	var inside []*stencil
	for i := range stencils {
		if points := s.pointsOf(stencils[i]); points != nil {
			x, inside = append(x, points...), append(inside, &stencils[i])
		}
	}
	values := make([]float64, len(inside)*(s.order+1))
	if err := formula.Values(ctx, s.Target, x, values); err != nil {
		return err
	}
	for i, at := range inside {
		at.difference = s.difference(values[i*(s.order+1):][:s.order+1])
	}
	return nil
}

// pointsOf returns nil for a stencil that leaves a region. One that would leave the box is pushed back in.
func (s *roughSearch) pointsOf(at stencil) (points []float64) {
	anchor, x := at.piece.Point(), make([]float64, len(s.bounds))
	for k := range s.order + 1 {
		for a, side := range s.bounds {
			unit := s.step * (side.Hi - side.Lo)
			reach := unit * math.Abs(at.direction[a])
			middle := min(max(anchor[a]+unit*at.offset[a], side.Lo+reach), side.Hi-reach)
			x[a] = min(max(middle+unit*at.direction[a]*(2*float64(k)/float64(s.order)-1), side.Lo), side.Hi)
		}
		if region, ok := s.Set.(domain.Constrained); ok && !region.Contains(x) {
			return nil
		}
		points = append(points, x...)
	}
	return points
}

func (s *roughSearch) difference(values []float64) float64 {
	sum, binomial := 0.0, 1.0
	for k, value := range values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return 0
		}
		s.largestValue = max(s.largestValue, math.Abs(value))
		sum += binomial * value
		binomial *= -float64(s.order-k) / float64(k+1)
	}
	return math.Abs(sum)
}

package domain

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// CountOutside returns the number of points that are provably outside a set. Only a box
// and a region are tested to the last digit. On a thinner set a point counts as inside if
// it is within about 2^−19 of the set's size, since files round their numbers. The effort
// is bounded: if complete is false, more points may be outside.
func CountOutside(ctx context.Context, s Set, points *List) (count int64, complete bool, err error) {
	if err := errors.Join(Validate(s), points.Validate()); err != nil {
		return 0, false, err
	}
	if points.Dims != s.Dim() {
		return 0, false, refusal.Errorf("%s lies in ℝ^%d, and the points in ℝ^%d", s, s.Dim(), points.Dims)
	}
	exact, ok := s.(interface{ excludes(x []float64) bool })
	if !ok {
		return countOutsideInParts(ctx, s, points)
	}
	for i := range int(points.Len()) {
		if i%4096 == 0 && ctx.Err() != nil {
			return 0, false, ctx.Err()
		}
		if exact.excludes(points.Row(i)) {
			count++
		}
	}
	return count, true, nil
}

// excludes differs from !Contains on the boundary, which belongs to the region.
func (r *Region) excludes(x []float64) bool {
	return !r.box.Contains(x) || r.condition.At(x) != 1 && r.condition.Enclose(PointBox(x).Enlarged(r.margins)).Hi < 1
}

// The effort is counted in coordinates that are compared, and a split costs like many.
const mostEffort, splitEffort = 1 << 27, 1 << 10

// countOutsideInParts shares the effort among parts of the points that fit in the cache.
func countOutsideInParts(ctx context.Context, s Set, points *List) (count int64, complete bool, err error) {
	n, length := int(points.Len()), 1<<16
	if _, ok := s.(Charted); !ok { // a cloud's pieces are too costly to make again
		length = max(n, 1)
	}
	var outside atomic.Int64
	var incomplete atomic.Bool
	err = parallel.Chunks(ctx, "", n, length, func(first, end int) error {
		part := &List{Dims: points.Dims, Coordinates: points.Coordinates[first*points.Dims : end*points.Dims]}
		count, complete, err := countOutsidePieces(ctx, s, part, mostEffort*(end-first)/n)
		outside.Add(count)
		incomplete.CompareAndSwap(false, !complete)
		return err
	})
	return outside.Load(), !incomplete.Load(), err
}

// countOutsidePieces subdivides the set breadth first, where there are points.
func countOutsidePieces(ctx context.Context, s Set, points *List, allowed int) (count int64, complete bool, err error) {
	type open struct {
		pieces []Piece
		rows   []int32 // of the points that may be in them
	}
	tolerance := 0x1p-20 * s.Bounds().Side()
	slack := slices.Repeat([]float64{tolerance}, s.Dim())
	inside, scratch := make([]bool, points.Len()), make([]int32, points.Len())
	queue := []open{{s.Pieces(), (&Cloud{points: points}).rows()}}
	for effort := 0; len(queue) > 0 && effort <= allowed; queue = queue[1:] {
		for _, piece := range queue[0].pieces {
			if err := ctx.Err(); err != nil {
				return 0, false, err
			}
			box := piece.Box().Enlarged(slack)
			rows := slices.DeleteFunc(box.holding(points, queue[0].rows, scratch), func(i int32) bool { return inside[i] })
			effort += (len(queue[0].rows) + splitEffort) * s.Dim()
			if len(rows) == 0 {
				continue
			}
			if parts := splitAbove(piece, tolerance); parts != nil {
				queue = append(queue, open{parts, slices.Clone(rows)})
				continue
			}
			for _, i := range rows {
				inside[i] = true
			}
		}
		queue[0] = open{}
	}
	complete = true
	for _, left := range queue {
		for _, i := range left.rows {
			complete = complete && inside[i]
			inside[i] = true
		}
	}
	for _, in := range inside {
		if !in {
			count++
		}
	}
	return count, complete, nil
}

// holding returns, in scratch, those of the rows whose points are in the box. It takes an axis
// at a time and has no branch on the points, since that could not be predicted.
func (b Box) holding(points *List, rows, scratch []int32) []int32 {
	for a, side := range b {
		kept := 0
		for _, row := range rows {
			x, above, below := points.Coordinates[int(row)*len(b)+a], 0, 0
			if side.Lo <= x {
				above = 1
			}
			if x <= side.Hi {
				below = 1
			}
			scratch[kept] = row
			kept += above & below
		}
		rows = scratch[:kept]
	}
	return rows
}

func splitAbove(p Piece, size float64) []Piece {
	if FillsItsBox(p) || p.Box().Side() <= size {
		return nil
	}
	return p.Split()
}

package piecewise

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// ErrorFloor is the least error that is aimed at, as a fraction of the target's
// size. Below it the network's own rounding in float64 would show.
const ErrorFloor = 0x1p-44

// FloorOf returns that error for a target of the given magnitude and range. A network
// adds the least value last, so a large constant in the target is rounded only once.
func FloorOf(size, spread float64) float64 {
	return ErrorFloor * max(size/16, min(size, 16*spread))
}

// An Expander gives a target's Taylor polynomials.
type Expander struct {
	Problem problem.Problem
	Basis   *poly.Basis
	taylor  *formula.Taylor // nil for degree 0, which any target has
}

// NewExpander refuses a target that has no derivatives of the given order.
func NewExpander(p problem.Problem, degree int) (*Expander, error) {
	e := &Expander{Problem: p}
	if degree > 0 {
		target, ok := p.Target.(*formula.Formula)
		if !ok {
			return nil, refusal.Errorf("a smoothness above 1 needs the target's derivatives, so the target must be a formula")
		}
		var err error
		if e.taylor, err = target.Taylor(p.Set.Dim(), degree); err != nil {
			return nil, fmt.Errorf("a smoothness s needs the derivatives of order ⌈s⌉ − 1: %w", err)
		}
	}
	e.Basis = poly.NewBasis(p.Set.Dim(), degree)
	return e, nil
}

// At appends the coefficients at x.
func (e *Expander) At(dst, x []float64) []float64 {
	if e.taylor == nil {
		return append(dst, e.Problem.Target.At(x))
	}
	return e.taylor.At(dst, x)
}

// AtAll returns the coefficients at many points, one after another.
func (e *Expander) AtAll(ctx context.Context, points [][]float64) (all []float64, err error) {
	if e.taylor == nil {
		all = make([]float64, len(points))
		return all, formula.Values(ctx, e.Problem.Target, slices.Concat(points...), all)
	}
	for _, x := range points {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		all = e.taylor.At(all, x)
	}
	return all, nil
}

// remainderTaylor returns the expansion that holds the remainder of a polynomial of
// the given degree, or nil if that costs far more than the polynomial itself.
func remainderTaylor(target *formula.Formula, dim, degree int) *formula.Taylor {
	const fewAxes, fewProducts = 12, 1 << 12
	if dim > fewAxes && method.CoefficientCount(2*dim, degree+1) > fewProducts {
		return nil
	}
	taylor, err := target.Taylor(dim, degree+1)
	if err != nil {
		return nil
	}
	return taylor
}

// GridAtFloor returns a K at which Taylor's remainder is below the error floor on all
// of a box, or MostCells + 1 if none is known or ctx ends.
func (e *Expander) GridAtFloor(ctx context.Context, box domain.Box) int {
	const unknown, parts = method.MostCells + 1, 64
	target, ok := e.Problem.Target.(*formula.Formula)
	if !ok {
		return unknown
	}
	taylor := remainderTaylor(target, len(box), e.Basis.Degree)
	if taylor == nil {
		return unknown
	}
	pieces := box.Pieces()
	for range parts {
		if halves := pieces[0].Split(); halves != nil {
			pieces = append(pieces[1:], halves...)
		}
	}
	radii := make([]float64, len(box))
	for i, side := range box {
		radii[i] = (side.Hi - side.Lo) / 2
	}
	basis := poly.NewBasis(len(box), e.Basis.Degree+1)
	powers := basis.Powers(radii)
	orders := make([]float64, basis.Degree+1) // the most that each order adds, with one cell
	least, most := math.Inf(1), math.Inf(-1)
	for done, piece := range pieces {
		if ctx.Err() != nil {
			return unknown
		}
		sums := make([]float64, len(orders))
		for i, c := range taylor.Enclose(nil, piece.Box()) {
			order := basis.Terms[i].Order
			sums[order] += float64(c.Mag() * powers[i])
			orders[order] = max(orders[order], sums[order])
		}
		if v := target.At(piece.Point()); !math.IsNaN(v) {
			least, most = min(least, v), max(most, v)
		}
		progress.Report(ctx, "bounding the derivatives", int64(done+1), int64(len(pieces)))
	}
	k, size := 1.0, max(-least, most, 0)
	for order := 1; order <= basis.Degree; order++ {
		allowed := 4 * size // terms far larger than the target would cancel, and lose digits
		if order == basis.Degree {
			allowed = FloorOf(size, most-least)
		}
		if orders[order] != 0 {
			k = max(k, math.Ceil(math.Pow(orders[order]/allowed, 1/float64(order))))
		}
	}
	if !(k < unknown) {
		return unknown
	}
	return int(k)
}

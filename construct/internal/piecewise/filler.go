package piecewise

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
)

// A filler writes the polynomials before they are rounded.
type filler struct {
	*Table
	target  *Expander
	bounds  domain.Box
	perCell []float64 // turns each coefficient into units of cells
	size    float64   // the target's, on a sample
	// constants counts the cells that kept only a value.
	constants atomic.Int64
}

// fill expands the target at the centres of some cells. One need not lie on the set, and may be
// a singularity. If the result is undefined or wild, it expands at a point of the set,
// and failing that keeps the value there. The proof takes whatever was stored.
func (f *filler) fill(ctx context.Context, j, first, end int) error {
	c := f.Covers[j]
	var onSet, centres [][]float64
	for cell := first; cell < end; cell++ {
		onSet = append(onSet, pointNear(c, cell))
		if !f.isolates {
			centres = append(centres, f.centre(c, cell))
		}
	}
	values, err := method.ValuesAt(ctx, f.target.Problem, slices.Concat(onSet...))
	if err != nil {
		return err
	}
	atCentres, err := f.target.AtAll(ctx, centres)
	if err != nil {
		return err
	}
	for i, value := range values {
		cell, coefficients := first+i, f.Coefficients(j, first+i)
		if !f.isolates {
			copy(coefficients, atCentres[i*len(coefficients):])
			if f.recentre(j, cell, centres[i], value) {
				continue
			}
			coefficients[0] = value
			if f.Basis.Degree > 0 {
				f.target.At(coefficients[:0], onSet[i])
			}
			if f.recentre(j, cell, onSet[i], value) {
				continue
			}
		}
		f.constants.Add(1)
		clear(coefficients)
		coefficients[0] = value
	}
	return nil
}

func (f *filler) centre(c *cover.Cover, cell int) []float64 {
	centre := make([]float64, len(f.bounds))
	for i, k := range c.Cell(cell) {
		centre[i] = method.Clamp((float64(k)+0.5-c.Grid.Shift[i])/c.Grid.Scale[i], f.bounds[i])
	}
	return ExpansionPoint(f.target.Problem.Set, centre, c.Grid.Scale)
}

// recentre turns a cell's coefficients, which are those at x, into its own coordinates. It reports whether they are tame.
func (f *filler) recentre(j, cell int, x []float64, value float64) bool {
	const wild = 1 << 10
	coefficients, t := f.Coefficients(j, cell), f.Local(j, cell, x)
	floats.Mul(coefficients, f.perCell)
	floats.Scale(-1, t)
	f.Basis.Move(coefficients, t)
	return swing(coefficients, f.powers)+math.Abs(coefficients[0]) <= min(wild*max(f.size, math.Abs(value)), method.LargestValue)
}

// ExpansionPoint returns a cell's centre, or a region's nearest point to it, since the target may be undefined outside.
func ExpansionPoint(set domain.Set, centre, scales []float64) []float64 {
	const partsOfCell = 8
	region, ok := set.(domain.Constrained)
	if !ok || region.Contains(centre) {
		return centre
	}
	units := make([]float64, len(centre))
	for i, scale := range scales {
		units[i] = 1 / (partsOfCell * scale)
	}
	return region.Nearest(centre, units)
}

// pointNear returns a point of the set in a cell, or else in a cell found about then.
func pointNear(c *cover.Cover, cell int) []float64 {
	for away := 0; ; away++ {
		for _, i := range []int{cell - away, cell + away} {
			if i >= 0 && i < c.Len() && c.Point(i) != nil {
				return c.Point(i)
			}
		}
	}
}

package construct

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/parallel"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/formula"
)

// polynomials is the table of a piecewise polynomial network. Each is written in
// its cell's local coordinates t = y − cell − 1/2.
type polynomials struct {
	*tiling
	basis *poly.Basis
	// of has each copy's coefficients, cell after cell. They are multiples of 2^quantum.
	of      [][]float64
	quantum int
	radius  float64          // bounds |t_i| on the set
	values  formula.Interval // holds all that the network can compute for a polynomial
	budget  float64          // bounds the error of its products
}

func (p *polynomials) at(j, cell int) []float64 {
	return p.of[j][cell*len(p.basis.Terms):][:len(p.basis.Terms)]
}

// local returns x in the coordinates of a cell.
func (p *polynomials) local(j, cell int, x []float64) []float64 {
	c, t := p.covers[j], make([]float64, len(x))
	for i, k := range c.Cell(cell) {
		t[i] = math.FMA(c.Grid.Scale[i], x[i], c.Grid.Shift[i]-float64(k)-0.5)
	}
	return t
}

// locate returns the cell in which copy j places x.
func (p *polynomials) locate(j int, x []float64) (cell int, stored bool) {
	position := make([]int32, len(x))
	p.covers[j].Grid.Locate(x, position)
	return p.covers[j].Find(position)
}

// output returns about what the network gives at x, and the cell that gives it. That
// is the largest of the copies' values with gates, and near the first copy's otherwise.
func (p *polynomials) output(x []float64) (value float64, cell int, stored bool) {
	for j := range p.covers {
		if i, ok := p.locate(j, x); ok && (!stored || p.grid.Smoothing == Gate) {
			v := p.basis.At(p.at(j, i), p.local(j, i, x))
			if !stored {
				value, cell, stored = v, i*len(p.covers)+j, true
			}
			value = max(value, v)
		}
	}
	return value, cell, stored
}

// expand fills the table with the target's Taylor polynomials, and rounds them.
func (g *Guarantee) expand(ctx context.Context, target *expander, tiles *tiling, wordLimit int) (*polynomials, error) {
	if tiles.isolates {
		target = &expander{problem: target.problem, basis: poly.NewBasis(len(tiles.grid.Scale), 0)}
	}
	p := &polynomials{tiling: tiles, basis: target.basis, radius: 0.5 + shiftStep}
	for _, offsets := range p.grid.Offsets {
		p.radius = max(p.radius, 0.5+shiftStep+floats.Norm(offsets, math.Inf(1)))
	}
	widths := make([]float64, len(p.grid.Scale))
	for i, scale := range p.grid.Scale {
		widths[i] = 1 / scale
	}
	sample, err := sampleTarget(target.problem)
	if err != nil {
		return nil, err
	}
	filler := filler{p, target, target.problem.Set.Bounds(), p.basis.Powers(widths), floats.Norm(sample.values, math.Inf(1))}
	for j, c := range p.covers {
		p.of = append(p.of, make([]float64, c.Len()*len(p.basis.Terms)))
		err := parallel.Chunks(ctx, "expanding the target", c.Len(), 64, func(first, end int) (err error) {
			for cell := first; cell < end && err == nil; cell++ {
				err = filler.fill(j, cell)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return p, g.round(p, p.errorOn(sample), wordLimit)
}

// A filler writes the polynomials before they are rounded.
type filler struct {
	*polynomials
	target  *expander
	bounds  domain.Box
	perCell []float64 // turns each coefficient into units of cells
	size    float64   // the target's, on a sample
}

// fill expands the target at a cell's centre. That need not lie on the set, and may be
// a singularity. If the result is undefined or wild, it expands at a point of the set,
// and failing that keeps the value there. The proof takes whatever was stored.
func (f filler) fill(j, cell int) error {
	const wild = 1 << 10
	c, coefficients := f.covers[j], f.at(j, cell)
	onSet := pointNear(c, cell)
	value, err := valueAt(f.target.problem, onSet)
	if err != nil {
		return err
	}
	centre := make([]float64, len(f.bounds))
	for i, k := range c.Cell(cell) {
		centre[i] = clamp((float64(k)+0.5-c.Grid.Shift[i])/c.Grid.Scale[i], f.bounds[i])
	}
	places := [][]float64{centre, onSet}
	if f.isolates {
		places = nil
	}
	for _, x := range places {
		floats.Mul(f.target.at(coefficients[:0], x), f.perCell)
		t := f.local(j, cell, x)
		floats.Scale(-1, t)
		f.basis.Move(coefficients, t)
		if floats.Norm(coefficients, 1) <= min(wild*max(f.size, math.Abs(value)), largestValue) {
			return nil
		}
	}
	clear(coefficients)
	coefficients[0] = value
	return nil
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

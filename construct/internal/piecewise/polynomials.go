// Package piecewise has tables of polynomials on the cells that a set meets: it fills and rounds them, proves
// their error by Taylor's theorem and branch and bound, and builds the network that evaluates them.
package piecewise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// Table is the table of a piecewise polynomial network. Each is written in
// its cell's local coordinates t = y − cell − 1/2.
type Table struct {
	*Tiling
	Basis *poly.Basis
	// Of has each copy's coefficients, cell after cell. They are multiples of 2^quantum.
	Of      [][]float64
	Quantum int
	Radius  float64          // bounds |t_i| on the set
	powers  []float64        // bounds each monomial there
	Values  formula.Interval // holds all that the network can compute for a polynomial
	Budget  float64          // bounds the error of its products
}

// NewTable returns a table of zeros.
func NewTable(tiles *Tiling, basis *poly.Basis) *Table {
	p := &Table{Tiling: tiles, Basis: basis}
	for j, offsets := range p.Grid.Offsets {
		p.Radius = max(p.Radius, 0.5+partition.ShiftStep+floats.Norm(offsets, math.Inf(1)))
		p.Of = append(p.Of, make([]float64, p.Covers[j].Len()*len(basis.Terms)))
	}
	p.powers = p.Basis.Powers(slices.Repeat([]float64{p.Radius}, len(p.Grid.Scale)))
	return p
}

// Coefficients returns those of one of copy j's cells, in the table's own memory.
func (p *Table) Coefficients(j, cell int) []float64 {
	return p.Of[j][cell*len(p.Basis.Terms):][:len(p.Basis.Terms)]
}

// Local returns x in the coordinates of a cell.
func (p *Table) Local(j, cell int, x []float64) []float64 {
	c, t := p.Covers[j], make([]float64, len(x))
	for i, k := range c.Cell(cell) {
		t[i] = math.FMA(c.Grid.Scale[i], x[i], c.Grid.Shift[i]-float64(k)-0.5)
	}
	return t
}

// Locate returns the cell in which copy j places x.
func (p *Table) Locate(j int, x []float64) (cell int, stored bool) {
	position := make([]int32, len(x))
	p.Covers[j].Grid.Locate(x, position)
	return p.Covers[j].Find(position)
}

// Output returns about what the network gives at x, and the cell that gives it. That
// is the largest of the copies' values with gates, and near the first copy's otherwise.
func (p *Table) Output(x []float64) (value float64, cell int, stored bool) {
	for j := range p.Covers {
		if i, ok := p.Locate(j, x); ok && (!stored || p.Grid.Smoothing == guarantee.Gate) {
			v := p.Basis.At(p.Coefficients(j, i), p.Local(j, i, x))
			if !stored {
				value, cell, stored = v, i*len(p.Covers)+j, true
			}
			value = max(value, v)
		}
	}
	return value, cell, stored
}

// Expand fills the table with the target's Taylor polynomials, and rounds them.
func Expand(ctx context.Context, g *guarantee.Record, target *Expander, tiles *Tiling, wordLimit int) (*Table, error) {
	if tiles.isolates {
		target = &Expander{Problem: target.Problem, Basis: poly.NewBasis(len(tiles.Grid.Scale), 0)}
	}
	p := NewTable(tiles, target.Basis)
	widths := make([]float64, len(p.Grid.Scale))
	for i, scale := range p.Grid.Scale {
		widths[i] = 1 / scale
	}
	sample, err := NewSample(ctx, target.Problem, subsample.Of(target.Problem.Set, 4096, 1))
	if err != nil {
		return nil, err
	}
	filler := &filler{Table: p, target: target, bounds: target.Problem.Set.Bounds(), perCell: p.Basis.Powers(widths), size: floats.Norm(sample.Values, math.Inf(1))}
	chunk := 64
	if p.Basis.Degree == 0 { // values alone are cheap, and may take a round trip
		chunk = 4096
	}
	var cells int64
	for j, c := range p.Covers {
		cells += int64(c.Len())
		err := parallel.Chunks(ctx, "expanding the target", c.Len(), chunk, func(first, end int) error {
			return filler.fill(ctx, j, first, end)
		})
		if err != nil {
			return nil, err
		}
	}
	if p.Basis.Degree > 0 && 2*filler.constants.Load() > cells {
		method.Note(g, "Most cells hold only a constant, so the error is that of smoothness 1: the target's derivatives there are undefined, beyond float64, or too large for the cells. Rescale its variables, or use more cells.")
	}
	return p, Round(g, p, p.errorOn(sample), wordLimit)
}

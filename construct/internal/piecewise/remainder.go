package piecewise

import (
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A Remainder bounds the difference between the target and a cell's polynomial on a box.
type Remainder struct {
	table     *Table
	expansion *poly.Expansion
}

// NewRemainder prepares the expansions of a target.
func NewRemainder(target *formula.Formula, table *Table) (*Remainder, error) {
	order := table.Basis.Degree
	if remainderTaylor(target, len(table.Grid.Scale), order) != nil {
		order++
	}
	expansion, err := poly.NewExpansion(target, order, table.Grid.Scale)
	return &Remainder{table, expansion}, err
}

// Bound is for one of copy j's cells.
func (r *Remainder) Bound(j, cell int, box domain.Box) float64 {
	c, model := r.table.Covers[j], r.expansion.On(box)
	t := make(domain.Box, len(box))
	for i, k := range c.Cell(cell) {
		t[i] = model.Mid[i].Mul(interval.Point(c.Grid.Scale[i])).Add(interval.Point(c.Grid.Shift[i])).Sub(interval.Point(float64(k) + 0.5))
	}
	return model.Distance(r.table.Basis.Moved(r.table.Coefficients(j, cell), t))
}

package piecewise

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/network"
)

// Build builds the copies and joins them. Inside the network a polynomial is
// taken relative to its least value, in a unit that brings it into [0,1].
func Build(ctx context.Context, g *guarantee.Record, p *Table, o method.Options) (*network.Network, error) {
	grid, span := &p.Grid, p.Values.Hi-p.Values.Lo
	unit := whole.CeilLog2(span)
	g.Layout = &guarantee.Layout{Degree: p.Basis.Degree}
	// A few cells have no use for a great width, whose layers are dense.
	const alwaysCheap = 64
	folds := o.Folds(min(g.N, max(whole.CeilRoot(p.Cells(), 2), alwaysCheap)))
	stair := gadget.Stair{Radix: 16, Ramp: grid.RampExponent()}
	if folds > 0 {
		stair.Radix = 1 << folds
	}
	c, x := circuit.New(len(grid.Scale))
	scaled := partition.Scaled(grid, x)
	// The local coordinates need the inputs up to both ends, where the views stop short.
	lifted := make([]circuit.Signal, len(x))
	for i, y := range scaled {
		lifted[i] = gadget.Clamp(y.Add(circuit.Float(0.5)), circuit.Int(grid.K+1))
	}
	inTargetUnits := func(z circuit.Signal) circuit.Signal { return z.Shift(unit).Add(circuit.Float(p.Values.Lo)) }
	var values, gates []circuit.Signal
	bits := 0
	for j, y := range partition.Views(grid, scaled) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		keys, err := newKeys(ctx, p.Covers[j], o.WordLimit(), o.Seed)
		if err != nil {
			return nil, err
		}
		memory, least := p.memory(j, keys)
		if err := method.Arrange(g, &memory, o); err != nil {
			return nil, err
		}
		bits = max(bits, memory.WordBits())

		h := Horner{Basis: p.Basis, Radius: p.Radius, Folds: folds}
		cell := make([]circuit.Signal, len(y))
		for i := range y {
			cell[i] = stair.Floor(y[i], grid.K)
			h.T = append(h.T, circuit.Own(lifted[i].Add(circuit.Float(grid.Offsets[j][i])).Sub(cell[i])).Sub(circuit.Int(1)))
		}
		circuit.Mark("staircase", slices.Concat(cell, h.T[:len(h.T)*min(p.Basis.Degree, 1)])...)
		fields, found := memory.Recall(keys.key(cell))
		for i, field := range fields {
			h.Coefficients = append(h.Coefficients, field.Add(circuit.Float(least[i])).Shift(p.Quantum-unit))
			largest := max(-least[i], least[i]+float64(slices.Max(memory.Columns[i])))
			h.Sizes = append(h.Sizes, math.Ldexp(largest, p.Quantum-unit))
		}
		value, _ := h.Evaluate(0, math.Ldexp(p.Budget, -unit))
		circuit.Mark("polynomial", inTargetUnits(value))
		// On a ramp found is garbage, so it must not be able to open the gate.
		missing := circuit.ReLU(circuit.Int(1).Sub(found))
		values, gates = append(values, value), append(gates, circuit.Own(missing.Add(partition.Gate(grid, y, folds))))
		circuit.Mark("gate", gates[j])
	}
	top := partition.Join(grid.Smoothing, values, gates, dyadic.Float(span).Shift(-unit))
	circuit.Mark("join", inTargetUnits(top))
	net, err := c.Finish(inTargetUnits(top))
	if err != nil {
		return nil, err
	}
	net.WordBits, g.Stages = bits, c.Stages()
	return net, nil
}

// memory returns a copy's coefficients as non-negative integers, and for each
// column the number of quanta to add to them.
func (p *Table) memory(j int, keys *keys) (m gadget.Memory, least []float64) {
	m.Keys = keys.sorted
	quanta := make([]float64, len(keys.cells))
	for term := range p.Basis.Terms {
		for i, cell := range keys.cells {
			c := p.Coefficients(j, cell)[term]
			if term == 0 {
				c -= p.Values.Lo
			}
			quanta[i] = math.Ldexp(c, -p.Quantum)
		}
		lowest, column := slices.Min(quanta), make([]int, len(quanta))
		for i, v := range quanta {
			column[i] = int(v - lowest)
		}
		m.Columns, least = append(m.Columns, column), append(least, lowest)
	}
	return m, least
}

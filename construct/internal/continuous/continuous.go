// Package continuous is Shen, Yang and Zhang's Theorems 1.1, 2.1 and 2.5: a network that is constant on each
// cell. bound.go has the proof of its error, and series.go the forecasts that size it.
package continuous

import (
	"cmp"
	"context"
	"math"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Build is construct.Continuous. With K it finds a layout that Within holds.
func Build(ctx context.Context, p problem.Problem, o method.Options) (*method.Result, error) {
	if err := check(p, o); err != nil {
		return nil, err
	}
	plan, err := layOut(p.Set, o)
	if err != nil {
		return nil, err
	}
	preferred := max(partition.UsualRamp, partition.NarrowestRamp(plan.k, network.Float64Bits))
	ramp, err := partition.ChooseRamp(o.Ramp, preferred, partition.WidestRamp(o.Smoothing, plan.dim), partition.NarrowestRamp(plan.k, plan.wordLimit))
	if err != nil {
		return nil, err
	}
	if err := p.CheckFinite(ctx); err != nil {
		return nil, err
	}
	g := &guarantee.Record{Kind: guarantee.Continuous, Spec: p.Spec, Problem: p.Fingerprint(), N: o.N, L: o.L, Cells: int64(plan.cells), Dimension: method.DimensionOf(p.Set)}
	tabulate := levelsOnSet
	if isSolidBox(p.Set) {
		tabulate = levelsOnBox
	}
	table, err := tabulate(ctx, g, p, o, plan, ramp)
	if err != nil {
		return nil, err
	}
	partition.NoteRamp(g, o.Ramp)
	net, err := assemble(ctx, g, plan, table)
	if err != nil {
		return nil, err
	}
	if o.K != 0 {
		g.N, g.L = parametersFor(plan.dim, o.Smoothing, net.Size())
	}
	if err := stateTheorem(ctx, g, p, o, plan.axes); err != nil {
		return nil, err
	}
	if net, err = method.Conform(g, net, o); err != nil {
		return nil, err
	}
	if !o.Within.Holds(method.ShapeOf(net.Size())) {
		return nil, o.Within.TooSmall(o.K)
	}
	return method.Seal(g, net)
}

func check(p problem.Problem, o method.Options) error {
	switch err := cmp.Or(p.Validate(), o.Check()); {
	case err != nil:
		return err
	case o.Smoothness > 1:
		return refusal.Errorf("the continuous method does not use a smoothness above 1; add `Method: Smooth`")
	case o.P != 0 && !(o.P >= 1):
		return refusal.Errorf("an Lᵖ error needs p ≥ 1, not %g", o.P)
	case o.K == 0 && o.Within == method.Shape{}:
		return method.CheckParameters(o.N, o.L)
	case o.K < 1 || o.N != 0 || o.L != 0:
		return refusal.Errorf("give N and L, or else a K of at least 1 and perhaps a shape")
	}
	return nil
}

// levelsOnBox sets the grid, and returns the table with its bound proved.
func levelsOnBox(ctx context.Context, g *guarantee.Record, p problem.Problem, o method.Options, plan layout, ramp int) (*method.Levels, error) {
	g.Grid = partition.NewGrid(solidBounds(p.Set.Bounds()), plan.k, o.Smoothing)
	samples, err := sampleCentres(ctx, p, &g.Grid, plan)
	if err != nil {
		return nil, err
	}
	table := roundToLevels(samples, plan)
	if o.Smoothing == guarantee.NoSmoothing && o.Ramp == 0 {
		ramp = rampForLp(g, cmp.Or(o.P, 2), table.Top, plan)
	}
	setRampAlong(&g.Grid, plan.axes, ramp)
	return table, proveLevels(ctx, g, p, table, plan)
}

// rampForLp returns a ramp so narrow that the ramps, which have measure dδ and an
// error of up to top levels, add a sixteenth of a level to the Lᵖ error.
func rampForLp(g *guarantee.Record, p float64, top int, plan layout) int {
	wanted := math.Floor(-p*math.Log2(16*float64(max(top, 1))) - math.Log2(float64(plan.dim)))
	narrowest := partition.NarrowestRamp(g.Grid.K, plan.wordLimit)
	if wanted < float64(narrowest) {
		method.Note(g, "The ramps cannot be narrower than 2^%d of a cell at this precision, so they may raise the L%g error.", narrowest, p)
		return narrowest
	}
	return max(narrowest, min(partition.UsualRamp, int(wanted)))
}

func assemble(ctx context.Context, g *guarantee.Record, plan layout, table *method.Levels) (*network.Network, error) {
	longest := max(plan.entries-1, whole.Bits(table.Top)+1)
	if longest > plan.wordLimit {
		return nil, refusal.Errorf("the target takes %d levels, which do not fit words of %d bits; allow %d bits", table.Top+1, plan.wordLimit, whole.Bits(table.Top)+1)
	}
	grid, walks := &g.Grid, walks(table, plan)
	c, x := circuit.New(len(grid.Scale))
	var values, gates []circuit.Signal
	for _, y := range partition.Views(grid, partition.Scaled(grid, x)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		y = along(y, plan.axes)
		values = append(values, plan.read(walks, y, grid.RampExponent()))
		gates = append(gates, partition.Gate(grid, y, 0))
		circuit.Mark("gate", gates[len(gates)-1])
	}
	level := partition.Join(grid.Smoothing, values, gates, dyadic.Int(table.Top))
	circuit.Mark("join", level)
	net, err := c.Finish(level.Mul(dyadic.Float(table.Step)).Add(circuit.Float(table.Low)))
	if err != nil {
		return nil, err
	}
	net.WordBits, g.Stages = partition.BitsNeeded(grid, max(longest, whole.Bits(plan.words))), c.Stages()
	return net, nil
}

// read is one copy: the level of the cell that y is in.
func (p layout) read(walks *gadget.Walks, y []circuit.Signal, ramp int) circuit.Signal {
	reals := gadget.Stair{Radix: p.radix, Ramp: ramp}
	var line circuit.Signal
	cell := make([]circuit.Signal, p.dim)
	for i, coordinate := range y[:p.dim-1] {
		cell[i] = reals.Floor(coordinate, p.k)
		line = line.Times(p.k).Add(cell[i])
	}
	wordInLine, rest := reals.Divide(y[p.dim-1], p.wordsPerLine, dyadic.Int(p.entries))
	entry := reals.Floor(rest, p.entries)
	cell[p.dim-1] = wordInLine.Times(p.entries).Add(entry)
	circuit.Mark("staircase", cell...)
	word := circuit.Own(line.Times(p.wordsPerLine).Add(wordInLine))

	integers := gadget.Stair{Radix: p.radix, Ramp: gadget.Integers}
	row, column := integers.Divide(word, p.table.Rows(p.words), dyadic.Int(p.table.Columns))
	return walks.Read(p.table, row, column, entry, p.group)
}

package classical

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// GridRungs are those of a family whose size is a grid's K, and whose forecast is at most 1.4 times an error that was seen.
var GridRungs = Rungs{Parts: 12, LeastShare: 0.7}

// NodeGrid cuts each side of a box into k cells. With y for x in cells, its nodes are at y = 0…k. On a flat axis y is 0.
func NodeGrid(box domain.Box, k int) guarantee.Grid {
	g := partition.NewGrid(box, k, guarantee.NoSmoothing)
	for i, side := range box {
		if partition.IsFlat(side) {
			g.Scale[i], g.Shift[i] = 0, 0
		}
	}
	return g
}

// NodeAt returns a node's coordinate along an axis, within the box.
func NodeAt(g *guarantee.Grid, box domain.Box, axis, position int) float64 {
	if position == 0 {
		return box[axis].Lo
	}
	return method.Clamp(g.Coordinate(axis, float64(position)), box[axis])
}

// AppendNode appends all of a node's coordinates to x.
func AppendNode(x []float64, g *guarantee.Grid, box domain.Box, node []int) []float64 {
	for axis, position := range node {
		x = append(x, NodeAt(g, box, axis, position))
	}
	return x
}

// Cells returns the range of y on a side of a box, rounded to the nearest.
func Cells(g *guarantee.Grid, axis int, side formula.Interval) formula.Interval {
	inside := formula.Interval{Hi: float64(g.K)}
	at := func(x float64) float64 { return method.Clamp(math.FMA(g.Scale[axis], x, g.Shift[axis]), inside) }
	return formula.Interval{Lo: at(side.Lo), Hi: at(side.Hi)}
}

// Slack bounds the rounding of y, and that of the nodes' coordinates, in cells.
func Slack(g *guarantee.Grid) float64 { return 0x1p-50 * float64(g.Reach()+1) }

// Hidden bounds what the nodes add that rounding hides from a point. Their weights are within the slack of 0.
func Hidden(g *guarantee.Grid, magnitude float64) float64 {
	return 8 * float64(len(g.Scale)+1) * Slack(g) * magnitude
}

// A GridFamily is the part of a [Family] that those on a [NodeGrid] share.
type GridFamily struct {
	*sizing.Forecaster
	// Order is the power of 1/K at which the error falls, at best.
	Order int
	// PerCell is about the number of nodes for each cell that a thin set meets, and PerNode the weights for each node.
	PerCell, PerNode float64
}

// Nodes returns about how many the set needs.
func (f GridFamily) Nodes(k int) float64 {
	all := 1.0
	for _, side := range f.Bounds {
		if !partition.IsFlat(side) {
			all *= float64(k + 1)
		}
	}
	return min(all, f.PerCell*f.CellCount(k+1))
}

// Weights implements [Family].
func (f GridFamily) Weights(k int) float64 { return f.PerNode * f.Nodes(k) }

// Noise is about what rounding adds to the proved error.
func (f GridFamily) Noise(k int) float64 { return Hidden(new(NodeGrid(f.Bounds, k)), f.Magnitude) }

// Floor implements [Family].
func (f GridFamily) Floor() float64 { return max(f.Forecaster.Floor(), 4*f.Noise(1)) }

// Finest implements [Family].
func (f GridFamily) Finest(weights float64) int {
	const mostSide = 1 << 20
	return whole.Largest(min(mostSide, partition.FinestFittedGrid(f.Bounds)), func(k int) bool {
		return f.Weights(k) <= Affordable(weights) && (k == 1 || 4*f.Noise(k) <= f.Spread*math.Pow(float64(k), -float64(f.Order)))
	})
}

// Affordable returns the most weights in a classical network, for a search's effort. Each takes a neuron's share
// of the work, and not a table entry's.
func Affordable(effort float64) float64 {
	return min(effort, memory.Budget()/method.BytesPerWeight/2) / 2
}

// ValuesOffSet returns the target at points of the set's box, row after row. Its refusal says why they are needed.
func ValuesOffSet(ctx context.Context, p problem.Problem, need string, x []float64) ([]float64, error) {
	dim := p.Set.Dim()
	values := make([]float64, len(x)/dim)
	if err := formula.Values(ctx, p.Target, x, values); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(values, func(v float64) bool { return !(math.Abs(v) <= method.LargestValue) }); i >= 0 {
		return nil, refusal.Errorf("%s, also off the set, and it is %v at %.6g", need, values[i], x[i*dim:][:dim])
	}
	return values, nil
}

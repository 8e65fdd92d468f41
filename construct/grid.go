package construct

import (
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A Grid says where a network's cells and ramps are.
//
// Copy j sees y_i = Scale[i]·x_i + Shift[i] + Offsets[j][i], exactly. Its cells are
// y_i ∈ [k, k+1) for k = 0…K−1, the first and the last reaching to infinity, and
// its ramps are y_i ∈ (k − Ramp, k) for k = 1…K−1.
type Grid struct {
	K         int         `json:"K"`
	Scale     []float64   `json:"scale"`
	Shift     []float64   `json:"shift"`
	Ramp      float64     `json:"ramp"`
	Offsets   [][]float64 `json:"offsets"`
	Smoothing Smoothing   `json:"smoothing"`
}

// newGrid cuts each side of a box into k cells. It has no copies yet.
func newGrid(box domain.Box, k int, smoothing Smoothing) Grid {
	g := Grid{K: k, Smoothing: smoothing}
	for _, side := range box {
		scale := float64(k) / (side.Hi - side.Lo)
		g.Scale, g.Shift = append(g.Scale, scale), append(g.Shift, 0-float64(scale*side.Lo))
	}
	return g
}

// finestGrid returns the largest K that float64 resolves on a box, or 0.
func finestGrid(box domain.Box) int {
	const (
		floatsPerCell = 1 << 8
		narrowest     = 0x1p-1000
	)
	k := float64(mostCells)
	for _, side := range box {
		far, length := max(-side.Lo, side.Hi), side.Hi-side.Lo
		if length > 1/narrowest {
			return 0
		}
		k = min(k, length/max(floatsPerCell*(far-math.Nextafter(far, 0)), narrowest))
	}
	return int(k)
}

func (g *Grid) validate(inputs int) error {
	wrongLength := func(row []float64) bool { return len(row) != inputs }
	switch {
	case wrongLength(g.Scale) || wrongLength(g.Shift) || slices.ContainsFunc(g.Offsets, wrongLength):
		return errors.New("its grid and the network differ in dimension")
	case g.K < 1 || len(g.Offsets) == 0 || g.Ramp <= 0 || g.Ramp > 1 || slices.Min(g.Scale) <= 0:
		return errors.New("its grid is empty")
	}
	return nil
}

func (g *Grid) rampExponent() int { return whole.FloorLog2(g.Ramp) }

// coordinate returns about the x that is y cells along an axis.
func (g *Grid) coordinate(axis int, y float64) float64 { return (y - g.Shift[axis]) / g.Scale[axis] }

// span encloses the x that copies with offsets from least to most place in a
// cell of an axis, within the given side of the set's box.
func (g *Grid) span(axis, cell int, least, most float64, side formula.Interval) formula.Interval {
	wall := func(k int, offset float64) formula.Interval {
		y := interval.Point(float64(k)).Sub(interval.Point(offset))
		return y.Sub(interval.Point(g.Shift[axis])).Div(interval.Point(g.Scale[axis]))
	}
	if cell > 0 {
		side.Lo = max(side.Lo, wall(cell, most).Lo)
	}
	if cell < g.K-1 {
		side.Hi = min(side.Hi, wall(cell+1, least).Hi)
	}
	return side
}

// scaled returns the inputs in units of cells.
func (g *Grid) scaled(x []circuit.Signal) []circuit.Signal {
	y := make([]circuit.Signal, len(x))
	for i := range x {
		y[i] = x[i].Mul(dyadic.Float(g.Scale[i])).Add(circuit.Float(g.Shift[i]))
	}
	return y
}

// views returns what each copy sees of the scaled inputs. They stop in the middle
// of the last cell, so that no offset takes them past it.
func (g *Grid) views(scaled []circuit.Signal) [][]circuit.Signal {
	views := make([][]circuit.Signal, len(g.Offsets))
	for i, y := range scaled {
		y = gadget.Clamp(y, circuit.Float(float64(g.K)-0.5))
		for j, offsets := range g.Offsets {
			views[j] = append(views[j], circuit.ReLU(y.Add(circuit.Float(offsets[i]))))
		}
	}
	return views
}

// gate returns the gate of the copy that sees y, or 0 if it needs none.
func (g *Grid) gate(y []circuit.Signal) circuit.Signal {
	if g.Smoothing != Gate || g.K == 1 {
		return circuit.Signal{}
	}
	return gadget.Gate(y, g.K, g.rampExponent())
}

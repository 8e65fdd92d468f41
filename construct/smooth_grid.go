package construct

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
)

// fittedGrid is newGrid for a box that may be flat, or thinner than float64 resolves,
// along some axes. Its shifts are short, so that adding an offset is exact.
func fittedGrid(box domain.Box, k int, smoothing Smoothing) Grid {
	g := Grid{K: k, Smoothing: smoothing}
	for _, side := range box {
		length, margin := max(side.Hi-side.Lo, float64(k)*narrowestCell(side)), 0.0
		if isFlat(side) {
			length, margin = max(side.Mag(), box.Side(), 0x1p-500), 0.5
		}
		scale := float64(k) / length
		g.Scale, g.Shift = append(g.Scale, scale), append(g.Shift, math.Round((margin-float64(scale*side.Lo))/shiftStep)*shiftStep+0)
	}
	return g
}

// shiftStep divides the shifts of a fitted grid, so the box may overhang it by half of that.
const shiftStep = 0x1p-12

func narrowestCell(side formula.Interval) float64 { return max(0x1p-30*side.Mag(), 0x1p-1000) }

func isFlat(side formula.Interval) bool { return side.Hi-side.Lo <= narrowestCell(side)/1024 }

// finestFittedGrid returns the K past which no axis gets finer.
func finestFittedGrid(box domain.Box) int {
	k := 1.0
	for _, side := range box {
		k = max(k, (side.Hi-side.Lo)/narrowestCell(side))
	}
	return int(min(k, mostCells))
}

// reach returns the largest number, in cells, that the first layer computes with.
func (g *Grid) reach() int { return g.K + int(max(-slices.Min(g.Shift), slices.Max(g.Shift))) }

// size returns a box's longest side, in cells.
func (g *Grid) size(box domain.Box) float64 {
	longest := 0.0
	for i, side := range box {
		longest = max(longest, (side.Hi-side.Lo)*g.Scale[i])
	}
	return longest
}

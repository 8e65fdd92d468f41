package cover

import (
	"math"
	"math/big"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// maxK is the largest number of cells along an axis.
const (
	maxLevel = 30
	maxK     = 1 << maxLevel
)

// A Grid has K cells along each axis. On axis a, the point x is in cell
// floor(Scale[a]·x[a] + Shift[a]), taken exactly and clamped to 0 … K−1.
type Grid struct {
	K            int
	Scale, Shift []float64
	// Margin adds to a cover the cells that come within this distance of the set,
	// in cells and along every axis.
	Margin float64
}

// CubeGrid cuts into k parts each side of the smallest cube that holds the box
// and shares its lowest corner.
func CubeGrid(box domain.Box, k int) Grid { return gridOf(box, k, false) }

// gridOf is CubeGrid or, with rescale, cuts each side of the box itself into k parts.
func gridOf(box domain.Box, k int, rescale bool) Grid {
	g := Grid{K: k, Scale: make([]float64, len(box)), Shift: make([]float64, len(box))}
	length := box.Side()
	for a, side := range box {
		if rescale {
			length = side.Hi - side.Lo
		}
		if length > 0 {
			g.Scale[a] = float64(k) / length
			g.Shift[a] = -side.Lo * g.Scale[a]
		}
	}
	return g
}

func (g Grid) validate(dim int) error {
	if g.K < 1 || g.K > maxK {
		return refusal.Errorf("a grid has 1 to %d cells along an axis, not %d", maxK, g.K)
	}
	if len(g.Scale) != dim || len(g.Shift) != dim {
		return refusal.Errorf("a grid in ℝ^%d needs a scale and a shift for each axis, and has %d and %d", dim, len(g.Scale), len(g.Shift))
	}
	for a := range dim {
		if size := g.Scale[a] + math.Abs(g.Shift[a]) + g.Margin; !(g.Scale[a] >= 0 && g.Margin >= 0 && size <= math.MaxFloat64) {
			return refusal.Errorf("axis %d of the grid has scale %v, shift %v and margin %v; all must be finite, and only the shift may be negative",
				a+1, g.Scale[a], g.Shift[a], g.Margin)
		}
	}
	return nil
}

// Locate writes the cell of x to cell.
func (g Grid) Locate(x []float64, cell []int32) {
	for a, scale := range g.Scale {
		cell[a] = g.index(scale, x[a], g.Shift[a])
	}
}

// index returns floor(scale·x + shift), clamped.
func (g *Grid) index(scale, x, shift float64) int32 {
	y := math.FMA(scale, x, shift)
	switch {
	case y < 1:
		return 0
	case y >= float64(g.K):
		return int32(g.K - 1)
	}
	// Rounding is monotone, so it can cross a wall only by landing on it.
	k := int32(y)
	if y == float64(k) && roundedUp(scale, x, shift, y) {
		return k - 1
	}
	return k
}

// roundedUp reports whether scale·x + shift is less than y, the whole number that it rounds to.
func roundedUp(scale, x, shift, y float64) bool {
	if rest := y - shift; y-rest == shift && rest+shift == y { // so rest is exact (Dekker)
		return math.FMA(scale, x, -rest) < 0
	}
	exact := func(v float64) *big.Float { return new(big.Float).SetPrec(4400).SetFloat64(v) }
	sum := exact(scale)
	return sum.Mul(sum, exact(x)).Add(sum, exact(shift)).Cmp(exact(y)) < 0
}

// A block is the cells from lo to hi, both included.
type block struct{ lo, hi []int32 }

// touched sets b to the cells that a box touches.
func (g *Grid) touched(box domain.Box, b *block) {
	scales, shifts, lo, hi, k := g.Scale[:len(box)], g.Shift[:len(box)], b.lo[:len(box)], b.hi[:len(box)], float64(g.K)
	for a, side := range box {
		below, above := shifts[a], shifts[a]
		if g.Margin > 0 {
			below, above = math.Nextafter(below-g.Margin, math.Inf(-1)), math.Nextafter(above+g.Margin, math.Inf(1))
		}
		from, to := math.FMA(scales[a], side.Lo, below), math.FMA(scales[a], side.Hi, above)
		lo[a], hi[a] = int32(from), int32(to)
		if offWalls := from > 0 && to < k && from != float64(lo[a]) && to != float64(hi[a]); !offWalls {
			lo[a], hi[a] = g.index(scales[a], side.Lo, below), g.index(scales[a], side.Hi, above)
		}
	}
}

// around sets box to one that every box meets which touches a cell of b.
func (g *Grid) around(b *block, box domain.Box) {
	for a, scale := range g.Scale {
		slack := g.Margin + 0x1p-40*(float64(g.K)+math.Abs(g.Shift[a])+g.Margin) // far more than is rounded
		box[a] = formula.Interval{Lo: math.Inf(-1), Hi: math.Inf(1)}
		if scale > 0 && b.lo[a] > 0 {
			box[a].Lo = (float64(b.lo[a]) - g.Shift[a] - slack) / scale
		}
		if scale > 0 && int(b.hi[a]) < g.K-1 {
			box[a].Hi = (float64(b.hi[a]+1) - g.Shift[a] + slack) / scale
		}
	}
}

// size returns a box's longest side, in cells.
func (g *Grid) size(box domain.Box) (size float64) {
	for a, side := range box {
		if length := g.Scale[a] * (side.Hi - side.Lo); length > size {
			size = length
		}
	}
	return size
}

// close reports whether two points are so near, for this size of cell, that they show no more than one.
func (g Grid) close(x, y []float64) bool {
	const near = 1.0 / 64 // in cells, summed over the axes, since that is what a curve takes to cross one
	distance := 0.0
	for a, scale := range g.Scale {
		distance += scale * math.Abs(x[a]-y[a])
	}
	return distance <= near
}

func (b *block) include(cell []int32) {
	for a, k := range cell {
		b.lo[a], b.hi[a] = min(b.lo[a], k), max(b.hi[a], k)
	}
}

func (b *block) count() float64 {
	n := 1.0
	for a := range b.lo {
		n *= float64(b.hi[a]-b.lo[a]) + 1
	}
	return n
}

// next moves cell on through the block, the last axis fastest, and reports whether it could.
func (b *block) next(cell []int32) bool {
	lo, hi := b.lo[:len(cell)], b.hi[:len(cell)]
	for a := len(cell) - 1; a >= 0; a-- {
		if cell[a] < hi[a] {
			cell[a]++
			return true
		}
		cell[a] = lo[a]
	}
	return false
}

// centre returns the middle of a cell along one axis, whose scale is not 0.
func (g Grid) centre(axis int, k int32) float64 {
	return (float64(k) + 0.5 - g.Shift[axis]) / g.Scale[axis]
}

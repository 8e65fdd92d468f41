package construct

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
)

// narrowRamp is the exponent of the ramps' width where they should be hard to hit.
const narrowRamp = -32

// dimensionOf returns the dimension of a set, or an upper bound on it.
func dimensionOf(set domain.Set) float64 {
	if _, isCloud := set.(*domain.Cloud); isCloud {
		return 0
	}
	if dimension, known := domain.KnownDimension(set); known {
		return dimension
	}
	if sample, ok := set.Sample(1, 0).(*domain.Stratified); ok {
		return float64(min(sample.Chart.Inputs, set.Dim()))
	}
	return float64(set.Dim())
}

// fewestCopies returns how many copies should do. A point of a set of dimension d
// lies on the walls of d gated copies at most, if their offsets are generic. Proving
// that of a surface is slow, so it must save half of the copies.
func fewestCopies(set domain.Set, smoothing Smoothing) int {
	usual, few := smoothing.copies(set.Dim()), int(math.Ceil(dimensionOf(set)))+1
	if smoothing == Gate && (few <= 2 || 2*few <= usual) {
		return min(few, usual)
	}
	return usual
}

// drawOffsets gives the grid some copies with small random offsets.
func (g *Grid) drawOffsets(copies int, random *rand.Rand) {
	spread := 0x1p-8
	if copies > 2 {
		spread = 0x1p-4 // a surface is cut into pieces this small along every wall
	}
	g.Offsets = make([][]float64, copies)
	for j := range g.Offsets {
		for range g.Scale {
			g.Offsets[j] = append(g.Offsets[j], g.Ramp*math.Floor(random.Float64()*spread/g.Ramp))
		}
	}
}

// isOpen reports whether a copy's gate is 0 on all of a box, with δ/4 to spare. The
// spare also covers the rounding here.
func (g *Grid) isOpen(offsets []float64, box domain.Box) bool {
	inside := formula.Interval{Hi: float64(g.K) - 0.5}
	for i, side := range box {
		lo := clamp(math.FMA(g.Scale[i], side.Lo, g.Shift[i]), inside) + offsets[i]
		hi := clamp(math.FMA(g.Scale[i], side.Hi, g.Shift[i]), inside) + offsets[i]
		if math.Floor(lo-1.75*g.Ramp) != math.Floor(hi+2.75*g.Ramp) {
			return false
		}
	}
	return true
}

// alwaysOpen proves by subdivision that every point of the set has an open copy. It
// gives up after a number of splits in proportion to the cells.
func (g *Grid) alwaysOpen(ctx context.Context, set domain.Set, cells int) (bool, error) {
	someOpen := func(box domain.Box) bool {
		return slices.ContainsFunc(g.Offsets, func(offsets []float64) bool { return g.isOpen(offsets, box) })
	}
	if cloud, ok := set.(*domain.Cloud); ok {
		for x := range slices.Chunk(cloud.Points().Coordinates, cloud.Dim()) {
			if !someOpen(domain.PointBox(x)) {
				return false, nil
			}
		}
		return true, nil
	}
	todo := slices.Clone(set.Pieces())
	for splits := whole.Mul(512, cells+128); len(todo) > 0; {
		piece := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		box := piece.Box()
		if someOpen(box) {
			continue
		}
		parts := piece.Split()
		if splits--; splits < 0 || parts == nil || g.size(box) < g.Ramp || ctx.Err() != nil {
			return false, ctx.Err()
		}
		todo = append(todo, parts...)
	}
	return true, nil
}

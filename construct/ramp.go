package construct

import (
	"math"

	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// usualRamp is the exponent of the ramps' width, in cells, unless there is a
// reason for another.
const usualRamp = -20

// rampBits returns the precision in which positions up to k are rounded by far
// less than a ramp of width 2^ramp.
func rampBits(k, ramp int) int {
	const guardBits = 6
	return whole.Bits(k) - ramp + guardBits
}

// narrowestRamp is the inverse of rampBits.
func narrowestRamp(k, bits int) int { return rampBits(k, 0) - max(bits, network.Float64Bits) }

// chooseRamp returns the exponent of the ramps' width on a grid with k cells a side.
// A width that is asked for is rounded down to a power of two, since a step divides by it.
func chooseRamp(asked float64, smoothing Smoothing, dim, k, wordBits int) (int, error) {
	widest, narrowest := smoothing.widestRamp(dim), narrowestRamp(k, wordBits)
	if asked == 0 {
		return min(widest, max(usualRamp, narrowestRamp(k, network.Float64Bits))), nil
	}
	if ramp := whole.FloorLog2(asked); asked > 0 && narrowest <= ramp && ramp <= widest {
		return ramp, nil
	}
	return 0, refusal.Errorf("the ramp cannot be %g of a cell: with %d cells a side and the smoothing %q it must be between %g and %g",
		asked, k, smoothing, math.Ldexp(1, narrowest), math.Ldexp(1, widest))
}

// setRamp gives the grid its ramps and the usual copies.
func (g *Guarantee) setRamp(ramp int, asked float64) {
	grid := &g.Grid
	grid.Ramp = math.Ldexp(1, ramp)
	if asked != 0 && asked != grid.Ramp {
		g.note("The ramp is rounded down to a power of two, 2^%d of a cell.", ramp)
	}
	smoothing := grid.Smoothing
	if grid.K == 1 {
		smoothing = NoSmoothing // one cell has no walls
	}
	grid.Offsets = smoothing.offsets(len(grid.Scale), grid.Ramp)
}

// bitsNeeded returns a network's WordBits: its longest integer, or more if its
// ramps are too narrow for float64.
func (g *Grid) bitsNeeded(longestInteger int) int {
	if bits := rampBits(g.K, g.rampExponent()); bits > network.Float64Bits {
		return max(bits, longestInteger)
	}
	return longestInteger
}

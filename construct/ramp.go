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

// chooseRamp returns the exponent of the ramps' width, between two others. A width
// that is asked for is rounded down to a power of two, since a step divides by it.
func chooseRamp(asked float64, preferred, widest, narrowest int) (int, error) {
	if asked == 0 {
		return min(widest, max(preferred, narrowest)), nil
	}
	if ramp := whole.FloorLog2(asked); asked > 0 && narrowest <= ramp && ramp <= widest {
		return ramp, nil
	}
	return 0, refusal.Errorf("the ramp cannot be %g of a cell: at this size and smoothing it must be between %g and %g",
		asked, math.Ldexp(1, narrowest), math.Ldexp(1, widest))
}

// setRamp gives the grid its ramps and the usual copies.
func (g *Grid) setRamp(ramp int) {
	smoothing := g.Smoothing
	if g.K == 1 {
		smoothing = NoSmoothing // one cell has no walls
	}
	g.Ramp = math.Ldexp(1, ramp)
	g.Offsets = smoothing.offsets(len(g.Scale), g.Ramp)
}

func (g *Guarantee) noteRamp(asked float64) {
	if asked != 0 && asked != g.Grid.Ramp {
		g.note("The ramp is rounded down to a power of two, 2^%d of a cell.", g.Grid.rampExponent())
	}
}

// bitsNeeded returns a network's WordBits: its longest integer, or more if its
// ramps are too narrow for float64.
func (g *Grid) bitsNeeded(longestInteger int) int {
	if bits := rampBits(g.K, g.rampExponent()); bits > network.Float64Bits {
		return max(bits, longestInteger)
	}
	return longestInteger
}

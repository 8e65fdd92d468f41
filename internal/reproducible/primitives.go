// Package reproducible has elementary functions that give the same bits on every
// processor and every GPU, which neither package math nor CUDA's library does.
//
// They use only operations that IEEE 754 defines. internal/kernels/cuda/generate translates the other
// files to CUDA, so those keep to the little of Go that it knows. A product that feeds a sum is
// either fused by math.FMA or rounded by float64(), since a compiler may otherwise do either.
//
// Each result is within 4 units in the last place of the true value, and is that value if it is a float64.
package reproducible

import "math/bits"

// polynomial has the coefficients of x⁰, x¹ and so on, in groups of four. It fuses nothing, since
// on a CPU each math.FMA first tests for the instruction.
func polynomial(x float64, coefficients []float64) float64 {
	square, total := float64(x*x), 0.0
	for end := len(coefficients); end >= 4; end -= 4 {
		c := (*[4]float64)(coefficients[end-4:])
		total = c[0] + (float64(c[1]*x) + float64(square*(c[2]+float64(c[3]*x)+float64(total*square))))
	}
	return total
}

func mulHigh(a, b uint64) uint64 {
	high, _ := bits.Mul64(a, b)
	return high
}

// Constants are those of Exp, Sin, Cos and Log, for the generator of their vector forms: ln 2 and π/2 in parts, and the series.
var Constants = struct{ Ln2, HalfPi, Exp, Sin, Cos, Log []float64 }{
	[]float64{ln2Hi, ln2Lo}, []float64{halfPiHi, halfPiMid, halfPiLo}, expSeries, sinSeries, cosSeries, logSeries,
}

// Package elementary has the float64 functions that package math lacks, or
// computes too coarsely on part of their domain for intervals to rely on.
package elementary

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/reproducible"
)

const smallestNormal = 0x1p-1022

// Log is the natural logarithm. On amd64 math.Log misreads subnormal numbers.
func Log(x float64) float64 {
	if x < smallestNormal {
		return reproducible.Log(x)
	}
	return math.Log(x)
}

// Pow is math.Pow, but for subnormal x, where that inherits math.Log's fault, and where it
// may miss a result that is a float64, as in 9^1.5. A root is one only if x is a square.
func Pow(x, y float64) float64 {
	root := math.Sqrt(x)
	mayBeExact := math.FMA(root, root, -x) == 0 && y != math.Floor(y) && 1024*y == math.Floor(1024*y)
	if mayBeExact || 0 < x && x < smallestNormal {
		return reproducible.Pow(x, y)
	}
	return math.Pow(x, y)
}

// Asin keeps its relative accuracy near ±1, where math.Asin cancels in 1−x².
func Asin(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }

// Acos keeps its relative accuracy near 1, where math.Acos cancels in π/2−asin x.
func Acos(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

// Atan2 is the angle of the point (x, y), in (−π, π]. It is 0 at the origin and,
// as befits a function of real numbers, takes −0 for 0.
func Atan2(y, x float64) float64 {
	if y == 0 && x >= 0 {
		return 0
	}
	// Working on |y| keeps the sign when y/x underflows.
	angle := math.Atan2(math.Abs(y), x)
	if y < 0 {
		return -angle
	}
	return angle
}

// Sinc is sin(x)/x, and 1 at 0.
func Sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(x) / x
}

// Sech is 1/cosh x, also where cosh x overflows.
func Sech(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	return 2 * small / (1 + small*small)
}

// Sigmoid is 1/(1 + e⁻ˣ), also where e⁻ˣ overflows.
func Sigmoid(x float64) float64 {
	small := math.Exp(-math.Abs(x))
	if x < 0 {
		return small / (1 + small)
	}
	return 1 / (1 + small)
}

// Softplus is ln(1 + eˣ), also where eˣ overflows.
func Softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

package interval

import "math"

// Go cannot set the rounding mode. Each operation here rounds to nearest, finds
// the sign of its error exactly, and moves one place if it fell short.

// Below this size the error of a product may itself underflow.
const tiny = 0x1p-960

// up returns x, or the next float64 above it if the shortfall is positive.
// That is a coin toss, so the code is shaped to compile without a branch.
func up(x, shortfall float64) float64 {
	bits := int64(math.Float64bits(x))
	var short int64
	if shortfall > 0 {
		short = 1
	}
	return math.Float64frombits(uint64(bits + (bits>>63|1)&-short))
}

func next(x float64) float64 { return math.Nextafter(x, inf) }

// aboveRounded bounds a nonzero number from above, given its nearest float64.
// An underflow to −0 was negative and stays at or below 0.
func aboveRounded(x float64) float64 {
	if x == 0 && math.Signbit(x) {
		return 0
	}
	return next(x)
}

func addUp(a, b float64) float64 {
	sum := a + b
	ofB := sum - a
	shortfall := (a - (sum - ofB)) + (b - ofB) // Knuth's two-sum
	if math.IsNaN(shortfall) {
		return next(sum)
	}
	return up(sum, shortfall)
}

func mulUp(a, b float64) float64 {
	product := float64(a * b)
	if product > tiny || product < -tiny {
		return up(product, math.FMA(a, b, -product))
	}
	if a == 0 || b == 0 {
		return 0
	}
	return aboveRounded(product)
}

// divUp needs b > 0, and a or b finite.
func divUp(a, b float64) float64 {
	quotient := a / b
	if math.Abs(a) > tiny && math.Abs(quotient) > tiny {
		return up(quotient, math.FMA(-quotient, b, a))
	}
	if a == 0 {
		return 0
	}
	return aboveRounded(quotient)
}

func addDown(a, b float64) float64 { return 0 - addUp(-a, -b) }
func mulDown(a, b float64) float64 { return 0 - mulUp(-a, b) }
func divDown(a, b float64) float64 { return 0 - divUp(-a, b) }

func sqrtUp(x float64) float64 {
	root := math.Sqrt(x)
	if 0 < x && x < tiny {
		return next(root)
	}
	return up(root, math.FMA(-root, root, x))
}

func sqrtDown(x float64) float64 {
	root := math.Sqrt(x)
	if 0 < x && x < tiny {
		return -next(-root)
	}
	return -up(-root, math.FMA(root, root, -x))
}

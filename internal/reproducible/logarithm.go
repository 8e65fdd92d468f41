package reproducible

import "math"

// logSeries is 2/5, 2/7, …
var logSeries = []float64{
	2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25, 2.0 / 27,
}

// A logSplit is a positive number as 2^k·(1+s)/(1−s), with |s| < 0.172. Its logarithm is
// k·ln 2 + 2s + 2s³/3 + 2s⁵/5 + …
type logSplit struct {
	k float64
	s pair
}

func splitForLog(x float64) logSplit {
	const rootOfHalf = 0x3fe6a09e667f3bcd
	k := int64(0)
	if x < 0x1p-1022 {
		x *= 0x1p54
		k = -54
	}
	exponent := int64(math.Float64bits(x)-rootOfHalf) >> 52
	m := math.Float64frombits(math.Float64bits(x) - uint64(exponent)<<52)
	divisor := orderedSum(1, m)
	inverse := 1 / divisor.hi
	s := float64((m - 1) * inverse)
	remainder := math.FMA(-s, divisor.lo, math.FMA(-s, divisor.hi, m-1))
	return logSplit{float64(k + exponent), pair{s, float64(remainder * inverse)}}
}

// preciseLog has about 64 bits, for a positive finite x.
func preciseLog(x float64) pair {
	const twoThirdsHi = 0x1.5555555555555p-1
	split := splitForLog(x)
	square := times(split.s, split.s)
	factor := orderedSum(twoThirdsHi, float64(square.hi*polynomial(square.hi, logSeries)))
	rest := times(times(square, split.s), pair{factor.hi, factor.lo + (2.0/3 - twoThirdsHi)})
	series := plus(pair{split.s.hi + split.s.hi, split.s.lo + split.s.lo}, rest)
	return plus(times(pair{split.k, 0}, pair{ln2Hi, ln2Lo}), series)
}

// logPlus is ln x + small.
func logPlus(x, small float64) float64 {
	if x == 0 {
		return math.Inf(-1)
	}
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Sqrt(x) // NaN, or +Inf
	}
	split := splitForLog(x)
	s, square := split.s.hi, split.s.hi*split.s.hi
	whole := times(pair{split.k, 0}, pair{ln2Hi, ln2Lo})
	head := orderedSum(whole.hi, s+s)
	tail := math.FMA(square*s, math.FMA(square, polynomial(square, logSeries), 2.0/3), math.FMA(2, split.s.lo, small))
	return head.hi + (head.lo + whole.lo + tail)
}

// Log is the natural logarithm.
func Log(x float64) float64 { return logPlus(x, 0) }

// Log1p is ln(1 + x).
func Log1p(x float64) float64 {
	s := sum(1, x)
	return logPlus(s.hi, s.lo/s.hi)
}

// Softplus is ln(1 + eˣ).
func Softplus(x float64) float64 {
	if x > 0 {
		return x + Log1p(Exp(-x))
	}
	return Log1p(Exp(x))
}

// From here on, x² ± 1 rounds to x².
const large = 0x1p28

// Asinh is the inverse of Sinh.
func Asinh(x float64) float64 {
	a, square := math.Abs(x), float64(x*x)
	if a > large {
		return math.Copysign(logPlus(a, math.Ln2), x)
	}
	return math.Copysign(Log1p(a+square/(1+math.Sqrt(1+square))), x)
}

// Acosh is the inverse of Cosh.
func Acosh(x float64) float64 {
	if x < 1 {
		return math.NaN()
	}
	if x > large {
		return logPlus(x, math.Ln2)
	}
	return Log1p((x - 1) + math.Sqrt(math.FMA(x, x, -1)))
}

// Atanh is the inverse of Tanh.
func Atanh(x float64) float64 {
	a := math.Abs(x)
	if a >= 1 {
		return math.Copysign(Log(1-a), x)
	}
	return math.Copysign(Log1p((a+a)/(1-a))/2, x)
}

// Pow is xʸ, with the special cases of C's pow.
func Pow(x, y float64) float64 {
	if y == 0 || x == 1 {
		return 1
	}
	if math.IsNaN(x) || math.IsNaN(y) {
		return x + y
	}
	base, whole := math.Abs(x), math.Floor(y) == y
	finite := base > 0 && base <= math.MaxFloat64
	if x < 0 && finite && !whole {
		return math.NaN()
	}
	size := 0.0
	if base == 1 {
		size = 1
	} else if finite && math.Abs(y) < 0x1p100 {
		size = expOfPair(times(preciseLog(base), pair{y, 0}))
	} else if (base > 1) == (y > 0) {
		size = math.Inf(1)
	}
	if whole && math.Floor(y/2) != y/2 {
		return math.Copysign(size, x)
	}
	return size
}

// Cbrt is the real cube root.
func Cbrt(x float64) float64 {
	const thirdHi = 0x1.5555555555555p-2
	if !(math.Abs(x) > 0 && math.Abs(x) <= math.MaxFloat64) {
		return x
	}
	return math.Copysign(expOfPair(times(preciseLog(math.Abs(x)), pair{thirdHi, 1.0/3 - thirdHi})), x)
}

package reproducible

import "math"

const (
	ln2Hi = 0x1.62e42fefa39efp-1
	ln2Lo = math.Ln2 - ln2Hi
)

// expSeries is 1/3!, 1/4!, …
var expSeries = []float64{
	1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
	1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800, 1.0 / 87178291200,
}

// expm1Reduced is e^(x − k·ln 2) − 1 to about 58 bits, where k is the nearest to x/ln 2.
func expm1Reduced(x pair, k float64) pair {
	r, rest := math.FMA(-k, ln2Hi, x.hi), math.FMA(-k, ln2Lo, x.lo) // r is exact
	square := product(r, r)
	head := orderedSum(r, float64(square.hi/2))
	tail := math.FMA(square.hi*r, polynomial(r, expSeries), math.FMA(0.5, square.lo, head.lo))
	return pair{head.hi, math.FMA(rest, 1+(head.hi+tail), tail)}
}

func expOfPair(x pair) float64 {
	if x.hi < -746 {
		return 0
	}
	if !(x.hi < 710) {
		return x.hi + math.Inf(1)
	}
	k := nearest(x.hi, math.Log2E)
	less := expm1Reduced(x, k)
	head := orderedSum(1, less.hi)
	half := int64(k) >> 1 // 2^k itself may be out of range
	return float64((head.hi + (head.lo + less.lo)) * powerOfTwo(half) * powerOfTwo(int64(k)-half))
}

// Exp is eˣ.
func Exp(x float64) float64 { return expOfPair(pair{x, 0}) }

// Expm1 is eˣ − 1.
func Expm1(x float64) float64 {
	if !(math.Abs(x) < 40) {
		return Exp(x) - 1
	}
	k := nearest(x, math.Log2E)
	less, scale := expm1Reduced(pair{x, 0}, k), powerOfTwo(int64(k))
	return plus(sum(scale, -1), pair{float64(scale * less.hi), float64(scale * less.lo)}).hi
}

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	if !(math.Abs(x) < 40) {
		return math.Copysign(Cosh(x), x)
	}
	t := Expm1(math.Abs(x))
	return math.Copysign((t+t/(t+1))/2, x)
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.Abs(x) > 711 {
		return math.Inf(1)
	}
	half := expOfPair(plus(pair{math.Abs(x), 0}, pair{-ln2Hi, -ln2Lo}))
	return half + 0.25/half
}

// Tanh is the hyperbolic tangent.
func Tanh(x float64) float64 {
	if math.Abs(x) > 20 {
		return math.Copysign(1, x)
	}
	t := Expm1(2 * math.Abs(x))
	return math.Copysign(t/(t+2), x)
}

// Sech is 1/cosh x.
func Sech(x float64) float64 {
	if math.Abs(x) > 40 {
		return 2 * Exp(-math.Abs(x))
	}
	return 1 / Cosh(x)
}

// Sigmoid is 1/(1 + e⁻ˣ).
func Sigmoid(x float64) float64 {
	small := Exp(-math.Abs(x))
	if x < 0 {
		return small / (1 + small)
	}
	return 1 / (1 + small)
}

// erfSeries is that of erf(x)/x in x²: (2/√π)·(−1)ⁿ/(n!·(2n+1)).
var erfSeries = []float64{
	2 / math.SqrtPi / 1, -2 / math.SqrtPi / 3, 2 / math.SqrtPi / 10, -2 / math.SqrtPi / 42,
	2 / math.SqrtPi / 216, -2 / math.SqrtPi / 1320, 2 / math.SqrtPi / 9360, -2 / math.SqrtPi / 75600,
	2 / math.SqrtPi / 685440, -2 / math.SqrtPi / 6894720, 2 / math.SqrtPi / 76204800, -2 / math.SqrtPi / 918086400,
	2 / math.SqrtPi / 11975040000, -2 / math.SqrtPi / 168129561600, 2 / math.SqrtPi / 2528170444800, -2 / math.SqrtPi / 40537905408000,
	2 / math.SqrtPi / 690452066304000, -2 / math.SqrtPi / 12449059983360000, 2 / math.SqrtPi / 236887827111936000, -2 / math.SqrtPi / 4744158915944448000,
}

// gaussian is exp(−n²/4) from n = 1 on.
var gaussian = []float64{
	0.7788007830714049, 0.36787944117144233, 0.10539922456186433, 0.01831563888873418,
	0.0019304541362277093, 0.00012340980408667956, 4.785117392129009e-06, 1.1253517471925912e-07,
	1.6052280551856116e-09, 1.3887943864964021e-11, 7.287724095819692e-14, 2.3195228302435696e-16,
}

// Erf is the error function.
func Erf(x float64) float64 {
	if !(math.Abs(x) >= 1) {
		return x * polynomial(float64(x*x), erfSeries)
	}
	return math.Copysign(1-gaussianTail(math.Abs(x)), x)
}

// Erfc is 1 − erf x.
func Erfc(x float64) float64 {
	if x > 0.4 {
		return gaussianTail(x)
	}
	return 1 - float64(Erf(x))
}

// gaussianTail is erfc a by the trapezoidal rule with step ½, less the residue at
// the integrand's pole, which counts up to 2π.
func gaussianTail(a float64) float64 {
	const inversePiHi = 0x1.45f306dc9c883p-2
	if a > 28 {
		return 0
	}
	square, nodes := product(a, a), 0.0
	for n := int64(12); n > 0; n-- {
		nodes += gaussian[n-1] / math.FMA(float64(n*n), 0.25, square.hi)
	}
	factor := times(plus(product(nodes, a), pair{0.5 / a, 0}), pair{inversePiHi, 1/math.Pi - inversePiHi})
	integral := float64((factor.hi + factor.lo) * expOfPair(pair{-square.hi, -square.lo}))
	if a > 2*math.Pi {
		return integral
	}
	return integral - 2/Expm1(4*math.Pi*a)
}

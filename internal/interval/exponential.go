package interval

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/interval/elementary"
)

// Exp is eᵃ.
func (a Interval) Exp() Interval { return a.increasing(math.Exp, 0, 1).within(0, inf) }

// Expm1 is eᵃ − 1.
func (a Interval) Expm1() Interval { return a.increasing(math.Expm1, 0, 0).within(-1, inf) }

// Log is the natural logarithm, and Entire unless a is positive.
func (a Interval) Log() Interval {
	if !(a.Lo > 0) {
		return Entire()
	}
	return a.increasing(elementary.Log, 1, 0)
}

// Log1p is log(1 + a).
func (a Interval) Log1p() Interval {
	if !(a.Lo > -1) {
		return Entire()
	}
	return a.increasing(math.Log1p, 0, 0)
}

// Sinh is the hyperbolic sine.
func (a Interval) Sinh() Interval { return a.increasing(math.Sinh, 0, 0) }

// Cosh is the hyperbolic cosine.
func (a Interval) Cosh() Interval { return a.Abs().increasing(math.Cosh, 0, 1) }

// Tanh is the hyperbolic tangent.
func (a Interval) Tanh() Interval { return a.increasing(math.Tanh, 0, 0).within(-1, 1) }

// Erf is the error function.
func (a Interval) Erf() Interval { return a.increasing(math.Erf, 0, 0).within(-1, 1) }

// Erfc is 1 − erf a.
func (a Interval) Erfc() Interval {
	return a.Neg().increasing(func(x float64) float64 { return math.Erfc(-x) }, 0, 1).within(0, 2)
}

// Sech is 1/cosh a.
func (a Interval) Sech() Interval {
	return a.Abs().Neg().increasing(elementary.Sech, 0, 1).within(0, 1)
}

// Asinh is the inverse of Sinh.
func (a Interval) Asinh() Interval { return a.increasing(math.Asinh, 0, 0) }

// Acosh is the inverse of Cosh, and Entire unless a is at least 1.
func (a Interval) Acosh() Interval {
	if !(a.Lo >= 1) {
		return Entire()
	}
	return a.increasing(math.Acosh, 1, 0)
}

// Atanh is the inverse of Tanh, and Entire unless a lies strictly between ±1.
func (a Interval) Atanh() Interval {
	if !(a.Mag() < 1) {
		return Entire()
	}
	return a.increasing(math.Atanh, 0, 0)
}

// Sigmoid is 1/(1 + e⁻ᵃ).
func (a Interval) Sigmoid() Interval { return a.increasing(elementary.Sigmoid, 0, 0.5).within(0, 1) }

// Softplus is ln(1 + eᵃ).
func (a Interval) Softplus() Interval { return a.increasing(elementary.Softplus, -inf, 0) }

// Cbrt is the real cube root.
func (a Interval) Cbrt() Interval {
	r := a.increasing(math.Cbrt, 0, 0)
	if a.Hi <= 1 {
		r.Hi = min(r.Hi, 1)
	}
	return r
}

// Pow is aᵇ, with 0⁰ = 1. A base that may be negative needs an exponent that is
// one integer.
func (a Interval) Pow(b Interval) Interval {
	switch {
	case a.IsEntire() || b.IsEntire():
		return Entire()
	case b.Lo == b.Hi && b.Lo == math.Floor(b.Lo) && math.Abs(b.Lo) <= math.MaxInt32:
		return a.PowInt(int(b.Lo))
	case a.Lo > 0:
		return b.Mul(a.Log()).Exp()
	case !(a.Lo == 0 && b.Lo >= 0):
		return Entire()
	case a.Hi > 0:
		return Interval{0, Interval{a.Hi, a.Hi}.Pow(b).Hi}
	case b.Lo == 0:
		return Interval{0, 1}
	}
	return Interval{}
}

// PowInt is aⁿ.
func (a Interval) PowInt(n int) Interval {
	switch {
	case a.IsEntire() || n == 1:
		return a
	case n == 0:
		return Point(1)
	case n < 0:
		return Point(1).Div(a).PowInt(-n)
	case n%2 == 0:
		return a.PowInt(n / 2).Square()
	case a.Lo < 0 && a.Hi > 0:
		return Interval{Interval{a.Lo, 0}.PowInt(n).Lo, Interval{0, a.Hi}.PowInt(n).Hi}
	}
	return a.PowInt(n - 1).Mul(a)
}

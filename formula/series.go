package formula

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/bytecode"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// The functions here set g[n] to the nth derivative at u, over n!, of a function of
// one variable. g has at least two entries.

// cycles are the derivatives of the functions whose derivatives repeat.
var cycles = [bytecode.NumOps]struct {
	even, odd bytecode.Op
	signs     [4]int
}{
	bytecode.Exp:   {bytecode.Exp, bytecode.Exp, [4]int{1, 1, 1, 1}},
	bytecode.Expm1: {bytecode.Exp, bytecode.Exp, [4]int{1, 1, 1, 1}},
	bytecode.Sin:   {bytecode.Sin, bytecode.Cos, [4]int{1, 1, -1, -1}},
	bytecode.Cos:   {bytecode.Cos, bytecode.Sin, [4]int{1, -1, -1, 1}},
	bytecode.Sinh:  {bytecode.Sinh, bytecode.Cosh, [4]int{1, 1, 1, 1}},
	bytecode.Cosh:  {bytecode.Cosh, bytecode.Sinh, [4]int{1, 1, 1, 1}},
}

func (k *arithmetic[T]) seriesOf(g []T, op bytecode.Op, u T) {
	g[0] = k.unary(op, u)
	slope := g[1:] // the series of the derivative, for integrate
	switch op {
	case bytecode.Sqrt:
		k.powerSeries(g, u, k.number(0.5))
	case bytecode.Cbrt:
		k.cbrtSeries(g)
	case bytecode.Tanh:
		k.tanhSeries(g)
	case bytecode.Sinc:
		k.sincSeries(g, u)
	case bytecode.Log:
		k.powerSeries(slope, u, k.whole(-1))
		k.integrate(g)
	case bytecode.Log1p:
		k.powerSeries(slope, k.add(k.whole(1), u), k.whole(-1))
		k.integrate(g)
	case bytecode.Asin:
		k.rootSlope(slope, u, k.oneLessSquare(u), -1, 1)
		k.integrate(g)
	case bytecode.Acos:
		k.rootSlope(slope, u, k.oneLessSquare(u), -1, -1)
		k.integrate(g)
	case bytecode.Asinh:
		k.rootSlope(slope, u, k.add(k.whole(1), k.square(u)), 1, 1)
		k.integrate(g)
	case bytecode.Acosh:
		k.rootSlope(slope, u, k.neg(k.oneLessSquare(u)), 1, 1)
		k.integrate(g)
	case bytecode.Atanh:
		k.reciprocalSlope(slope, u, k.oneLessSquare(u), -1)
		k.integrate(g)
	case bytecode.Erf:
		k.erfSlope(slope, u, 1)
		k.integrate(g)
	case bytecode.Erfc:
		k.erfSlope(slope, u, -1)
		k.integrate(g)
	case bytecode.Sech:
		k.sechSeries(g, u)
	case bytecode.Sigmoid:
		k.sigmoidSeries(g, u)
	case bytecode.Softplus:
		slope[0] = k.unary(bytecode.Sigmoid, u)
		k.sigmoidSeries(slope, u)
		k.integrate(g)
	default:
		cycle := cycles[op]
		values := [2]T{k.unary(cycle.even, u), k.unary(cycle.odd, u)}
		scale := k.whole(1)
		for n := 1; n < len(g); n++ {
			scale = k.div(scale, k.whole(n))
			g[n] = k.mul(values[n%2], k.mul(scale, k.whole(cycle.signs[n%4])))
		}
	}
}

// integrate turns g[1:] from the series of the derivative into that of the function.
func (k *arithmetic[T]) integrate(g []T) {
	for n := 2; n < len(g); n++ {
		g[n] = k.div(g[n], k.whole(n))
	}
}

// powerSeries is that of uᵖ: C(p, n)·uᵖ⁻ⁿ. Here g may have one entry.
func (k *arithmetic[T]) powerSeries(g []T, u, p T) {
	binomial := k.whole(1)
	for n := range g {
		exponent := k.sub(p, k.whole(n))
		g[n] = k.mul(binomial, k.binary(bytecode.Pow, u, exponent))
		binomial = k.div(k.mul(binomial, exponent), k.whole(n+1))
	}
}

// cbrtSeries is C(1/3, n)·g₀¹⁻³ⁿ, which also serves negative u.
func (k *arithmetic[T]) cbrtSeries(g []T) {
	binomial := k.whole(1)
	for n := 1; n < len(g); n++ {
		binomial = k.div(k.mul(binomial, k.whole(4-3*n)), k.whole(3*n))
		g[n] = k.mul(binomial, k.binary(bytecode.Pow, g[0], k.whole(1-3*n)))
	}
}

// tanhSeries solves g′ = 1 − g².
func (k *arithmetic[T]) tanhSeries(g []T) {
	g[1] = k.sub(k.whole(1), k.square(g[0]))
	for n := 2; n < len(g); n++ {
		var sum T
		for i := range n {
			sum = k.add(sum, k.mul(g[i], g[n-1-i]))
		}
		g[n] = k.div(sum, k.whole(-n))
	}
}

// sechSeries inverts cosh(u+h)/cosh u = cosh h + tanh u·sinh h, which never overflows.
func (k *arithmetic[T]) sechSeries(g []T, u T) {
	factors := [2]T{k.whole(1), k.unary(bytecode.Tanh, u)}
	for n := 1; n < len(g); n++ {
		var sum T
		for j := n; j > 0; j-- {
			sum = k.div(k.add(sum, k.mul(factors[j%2], g[n-j])), k.whole(j))
		}
		g[n] = k.neg(sum)
	}
}

// sigmoidSeries solves g′ = g − g². Far from 0, g₀ − g₀² and 1 − 2g₀ would lose their digits, so
// they are taken as sech²(u/2)/4 and −tanh(u/2). Here g may have one entry.
func (k *arithmetic[T]) sigmoidSeries(g []T, u T) {
	if len(g) == 1 {
		return
	}
	half := k.div(u, k.whole(2))
	g[1] = k.div(k.square(k.unary(bytecode.Sech, half)), k.whole(4))
	for n := 2; n < len(g); n++ {
		sum := k.mul(k.unary(bytecode.Tanh, half), g[n-1])
		for i := 1; i < n-1; i++ {
			sum = k.add(sum, k.mul(g[i], g[n-1-i]))
		}
		g[n] = k.div(sum, k.whole(-n))
	}
}

// oneLessSquare is 1 − u², without the cancellation near ±1.
func (k *arithmetic[T]) oneLessSquare(u T) T {
	abs := k.unary(bytecode.Abs, u)
	return k.mul(k.sub(k.whole(1), abs), k.add(k.whole(1), abs))
}

// rootSlope is the series of w = sign/√q, where q is a constant plus s·u² and s is ±1. It follows from qw′ = −suw.
func (k *arithmetic[T]) rootSlope(w []T, u, q T, s, sign int) {
	w[0] = k.div(k.whole(sign), k.unary(bytecode.Sqrt, q))
	var before T
	for n := 1; n < len(w); n++ {
		sum := k.add(k.mul(k.whole(2*n-1), k.mul(u, w[n-1])), k.mul(k.whole(n-1), before))
		w[n], before = k.div(sum, k.mul(k.whole(-s*n), q)), w[n-1]
	}
}

// reciprocalSlope is the series of w = 1/q, where q is 1 + s·u² and s is ±1.
func (k *arithmetic[T]) reciprocalSlope(w []T, u, q T, s int) {
	w[0] = k.div(k.whole(1), q)
	var before T
	for n := 1; n < len(w); n++ {
		w[n], before = k.div(k.add(k.mul(k.add(u, u), w[n-1]), before), k.mul(k.whole(-s), q)), w[n-1]
	}
}

// erfSlope is the series of w = sign·2/√π·exp(−u²), from w′ = −2uw.
func (k *arithmetic[T]) erfSlope(w []T, u T, sign float64) {
	scale := sign * (2 / math.SqrtPi)
	w[0] = k.mul(k.from(Interval{Lo: scale - 0x1p-52, Hi: scale + 0x1p-52}), k.unary(bytecode.Exp, k.neg(k.square(u))))
	var before T
	for n := 1; n < len(w); n++ {
		w[n], before = k.div(k.add(k.mul(u, w[n-1]), before), k.number(-float64(n)/2)), w[n-1]
	}
}

// atanSeries leaves g[0] alone.
func (k *arithmetic[T]) atanSeries(g []T, u T) {
	k.reciprocalSlope(g[1:], u, k.add(k.whole(1), k.square(u)), 1)
	k.integrate(g)
}

// sincSeries uses u·gₙ + gₙ₋₁ = sₙ, where s is the series of sin. The recurrence is
// stable upwards for n < |u| and downwards for n > |u|. Downwards it starts far
// out, from |gₙ| ≤ 1/(n+1)!, and divides by nothing, so it crosses 0.
func (k *arithmetic[T]) sincSeries(g []T, u T) {
	// Here dₙ is n!·gₙ, so u·dₙ + n·dₙ₋₁ = sin⁽ⁿ⁾u, and |dₙ| ≤ 1/(n+1).
	sin, cos := k.unary(bytecode.Sin, u), k.unary(bytecode.Cos, u)
	derivatives := [4]T{sin, cos, k.neg(sin), k.neg(cos)}
	size := k.bounds(u).Abs()
	upwards := int(min(max(size.Lo, 0), float64(len(g)-1)))
	for n := 1; n <= upwards; n++ {
		g[n] = k.div(k.sub(derivatives[n%4], k.mul(k.whole(n), g[n-1])), u)
	}
	if upwards < len(g)-1 {
		d := k.from(Interval{Lo: -1, Hi: 1})
		for n := 3*len(g) + 30; n > upwards+1; n-- {
			d = k.div(k.sub(derivatives[n%4], k.mul(u, d)), k.whole(n))
			if most := interval.Point(1).Div(interval.Point(float64(n))); k.bounds(d).Mag() > 2*most.Hi {
				d = k.from(most.Hull(most.Neg()))
			}
			if n <= len(g) {
				g[n-1] = d
			}
		}
	}
	scale := k.whole(1)
	for n := 1; n < len(g); n++ {
		scale = k.div(scale, k.whole(n))
		g[n] = k.mul(g[n], scale)
	}
}

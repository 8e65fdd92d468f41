package interval

import (
	"math"
	"math/big"
)

// The elementary functions from their series, to about 200 bits.

const precision = 320

type wide = *big.Float

func fresh() wide          { return new(big.Float).SetPrec(precision) }
func exact(x float64) wide { return fresh().SetFloat64(x) }
func plus(a, b wide) wide  { return fresh().Add(a, b) }
func minus(a, b wide) wide { return fresh().Sub(a, b) }
func times(a, b wide) wide { return fresh().Mul(a, b) }
func over(a, b wide) wide  { return fresh().Quo(a, b) }
func negated(a wide) wide  { return fresh().Neg(a) }
func root(a wide) wide     { return fresh().Sqrt(a) }

var one, two = exact(1), exact(2)

// series sums the terms that start at first and grow by x·p(n)/q(n), n = 1, 2, …
func series(first, x wide, ratio func(n float64) (p, q float64)) wide {
	sum, term := first, first
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); n++ {
		p, q := ratio(n)
		term = new(big.Float).Mul(term, x)
		term.Mul(term, big.NewFloat(p)).Quo(term, big.NewFloat(q))
		sum = new(big.Float).Add(sum, term)
	}
	return sum
}

// widePi is 6·asin(1/2), long enough to reduce any float64.
var widePi = series(new(big.Float).SetPrec(1500).SetInt64(3), exact(0.25), func(n float64) (p, q float64) {
	return (2*n - 1) * (2*n - 1), 2 * n * (2*n + 1)
})

func wideExpm1(x wide) wide {
	if x.Sign() != 0 && x.MantExp(nil) > -3 {
		half := wideExpm1(over(x, two))
		return times(half, plus(half, two))
	}
	return series(x, x, func(n float64) (p, q float64) { return 1, n + 1 })
}

func wideExp(x wide) wide {
	if x.Sign() < 0 {
		return over(one, wideExp(negated(x)))
	}
	return plus(one, wideExpm1(x))
}

func oddPowers(n float64) (p, q float64) { return 2*n - 1, 2*n + 1 }

func wideLog1p(x wide) wide {
	if x.Sign() != 0 && x.MantExp(nil) > -3 {
		return wideLog(plus(one, x))
	}
	t := over(x, plus(x, two))
	return times(two, series(t, times(t, t), oddPowers))
}

func wideLog(x wide) wide {
	if d := minus(x, one); d.Sign() == 0 || d.MantExp(nil) <= -3 {
		return wideLog1p(d)
	}
	return times(two, wideLog(root(x)))
}

func reduced(x wide) wide {
	turn := new(big.Float).Add(widePi, widePi)
	turns, _ := new(big.Float).Quo(x, turn).Int(nil)
	return minus(x, turn.Mul(turn, new(big.Float).SetInt(turns)))
}

func wideSin(x wide) wide {
	x = reduced(x)
	return series(x, times(x, x), func(n float64) (p, q float64) { return -1, 2 * n * (2*n + 1) })
}

func wideCos(x wide) wide {
	x = reduced(x)
	return series(one, times(x, x), func(n float64) (p, q float64) { return -1, 2 * n * (2*n - 1) })
}

func wideAtan(x wide) wide {
	if x.Sign() != 0 && x.MantExp(nil) > -3 {
		return times(two, wideAtan(over(x, plus(one, root(plus(one, times(x, x)))))))
	}
	return series(x, negated(times(x, x)), oddPowers)
}

func wideAtan2(y, x wide) wide {
	switch {
	case y.Sign() < 0:
		return negated(wideAtan2(negated(y), x))
	case x.Sign() < 0:
		return minus(widePi, wideAtan2(y, negated(x)))
	case x.Sign() == 0:
		return times(widePi, exact(float64(y.Sign())/2))
	}
	return wideAtan(over(y, x))
}

func wideCosh(x wide) wide { return over(plus(wideExp(x), wideExp(negated(x))), two) }
func wideSinh(x wide) wide { return over(minus(wideExpm1(x), wideExpm1(negated(x))), two) }
func wideTanh(x wide) wide { return over(wideSinh(x), wideCosh(x)) }
func wideAsin(x wide) wide { return wideAtan2(x, root(minus(one, times(x, x)))) }
func wideAcos(x wide) wide { return wideAtan2(root(minus(one, times(x, x))), x) }

func wideSinc(x wide) wide {
	if x.Sign() == 0 {
		return one
	}
	return over(wideSin(x), x)
}

func wideErf(x wide) wide {
	sum := series(x, times(x, x), func(n float64) (p, q float64) { return 2, 2*n + 1 })
	return over(times(two, sum), times(root(widePi), wideExp(times(x, x))))
}

// wideErfc takes Laplace's continued fraction where 1 − erf would cancel.
func wideErfc(x wide) wide {
	if x.Cmp(exact(7)) < 0 {
		return minus(one, wideErf(x))
	}
	fraction := x
	for n := 200.0; n > 0; n-- {
		fraction = plus(x, over(exact(n/2), fraction))
	}
	return over(wideExp(negated(times(x, x))), times(root(widePi), fraction))
}

func wideAsinh(x wide) wide {
	if x.Sign() < 0 {
		return negated(wideAsinh(negated(x)))
	}
	return wideLog1p(plus(x, over(times(x, x), plus(one, root(plus(one, times(x, x)))))))
}

func wideAcosh(x wide) wide    { return wideLog(plus(x, root(minus(times(x, x), one)))) }
func wideAtanh(x wide) wide    { return over(minus(wideLog1p(x), wideLog1p(negated(x))), two) }
func wideSech(x wide) wide     { return over(one, wideCosh(x)) }
func wideSigmoid(x wide) wide  { return over(one, plus(one, wideExp(negated(x)))) }
func wideSoftplus(x wide) wide { return wideLog1p(wideExp(x)) }

func wideCbrt(x wide) wide {
	if x.Sign() == 0 {
		return x
	}
	return times(exact(float64(x.Sign())), wideExp(over(wideLog(fresh().Abs(x)), exact(3))))
}

// holds reports whether a contains x, to within the references' own error.
func holds(a Interval, x wide) bool {
	if math.IsNaN(a.Lo) || math.IsNaN(a.Hi) {
		return false
	}
	slack := times(fresh().Abs(x), exact(0x1p-200))
	return exact(a.Lo).Cmp(plus(x, slack)) <= 0 && minus(x, slack).Cmp(exact(a.Hi)) <= 0
}

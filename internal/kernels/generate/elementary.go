package main

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/reproducible"
)

// These follow their twins in package reproducible rounding for rounding, and keep their names.

var (
	ln2    = reproducible.Constants.Ln2
	halfPi = reproducible.Constants.HalfPi
)

func (m mapper) sum(a, b vector) (hi, lo vector) {
	hi = m.of(a, plus, b)
	part := m.of(hi, minus, a)
	return hi, m.of(m.of(a, minus, m.of(hi, minus, part)), plus, m.of(b, minus, part))
}

func (m mapper) orderedSum(a, b vector) (hi, lo vector) {
	hi = m.of(a, plus, b)
	return hi, m.of(b, minus, m.of(hi, minus, a))
}

func (m mapper) product(a, b vector) (hi, lo vector) {
	hi = m.of(a, times, b)
	return hi, m.fma(a, b, m.negated(hi))
}

type pair struct{ hi, lo vector }

func (m mapper) plus(a, b pair) (s pair) {
	hi, lo := m.sum(a.hi, b.hi)
	s.hi, s.lo = m.orderedSum(hi, m.of(lo, plus, m.of(a.lo, plus, b.lo)))
	return s
}

func (m mapper) times(a, b pair) pair {
	hi, lo := m.product(a.hi, b.hi)
	return pair{hi, m.fma(a.hi, b.lo, m.fma(a.lo, b.hi, lo))}
}

// nearest also returns the whole number as the low bits of a word.
func (m mapper) nearest(a vector, b float64) (k, word vector) {
	shift := m.number(0x1.8p52)
	word = m.fma(a, m.number(b), shift)
	return m.of(word, minus, shift), word
}

func (m mapper) polynomial(x vector, coefficients []float64) (total vector) {
	square := m.of(x, times, x)
	for end := len(coefficients); end >= 4; end -= 4 {
		c := coefficients[end-4:]
		upper := m.of(m.number(c[2]), plus, m.of(m.number(c[3]), times, x))
		if total != nil {
			upper = m.of(upper, plus, m.of(total, times, square))
		}
		total = m.of(m.of(m.number(c[1]), times, x), plus, m.of(square, times, upper))
		total = m.of(m.number(c[0]), plus, total)
	}
	return total
}

func (m mapper) expOfPair(x pair) vector {
	m.require(m.abs(x.hi), 708) // so 2^k and the result are normal
	k, word := m.nearest(x.hi, math.Log2E)
	r, rest := m.fma(k, m.number(-ln2[0]), x.hi), m.fma(k, m.number(-ln2[1]), x.lo)
	square, squareLo := m.product(r, r)
	head, headLo := m.orderedSum(r, m.of(square, times, m.number(0.5)))
	small := m.fma(m.number(0.5), squareLo, headLo)
	tail := m.fma(m.of(square, times, r), m.polynomial(r, reproducible.Constants.Exp), small)
	lessLo := m.fma(rest, m.of(m.of(head, plus, tail), plus, m.number(1)), tail)
	hi, lo := m.orderedSum(m.number(1), head)
	power := m.of(m.shifted(word, 52), plusBits, m.number(1))
	return m.of(m.of(hi, plus, m.of(lo, plus, lessLo)), times, power)
}

// sine computes both series, and chooses for each lane.
func (m mapper) sine(x vector, quarters uint64) vector {
	m.require(m.abs(x), 0x1p30)
	k, quadrant := m.nearest(x, 2/math.Pi)
	middle, middleLo := m.product(k, m.number(-halfPi[1]))
	r, lo := m.sum(m.fma(k, m.number(-halfPi[0]), x), middle)
	lo = m.fma(k, m.number(-halfPi[2]), m.of(lo, plus, middleLo))

	square := m.of(r, times, r)
	even := m.of(r, plus, m.fma(m.of(square, times, r), m.polynomial(square, reproducible.Constants.Sin), lo))
	odd := m.fma(square, m.polynomial(square, reproducible.Constants.Cos), m.number(-0.5))
	odd = m.of(m.fma(square, odd, m.of(m.negated(r), times, lo)), plus, m.number(1))

	if quarters != 0 {
		quadrant = m.of(quadrant, plusBits, m.bits(quarters))
	}
	isEven := m.of(m.of(quadrant, and, m.bits(1)), plusBits, m.bits(math.MaxUint64))
	return m.of(m.choose(isEven, even, odd), xor, m.shifted(m.shifted(quadrant, -1), 63))
}

// splitForLog leaves all but positive normal numbers to the twin.
func (m mapper) splitForLog(x vector) (k, s, sLo vector) {
	const rootOfHalf, bias = 0x3fe6a09e667f3bcd, 1024 // the bias spares a signed shift, which AVX2 lacks
	m.require(x, math.Inf(1))
	m.require(m.negated(x), -0x1p-1022)
	biased := m.shifted(m.of(x, plusBits, m.bits(bias<<52-rootOfHalf)), -52)
	k = m.of(m.of(biased, or, m.number(0x1p52)), minus, m.number(0x1p52+bias))
	mantissa := m.of(m.of(x, plusBits, m.bits(bias<<52)), minusBits, m.shifted(biased, 52))

	one := m.number(1)
	divisor, divisorLo := m.orderedSum(one, mantissa)
	inverse, excess := m.of(one, over, divisor), m.of(mantissa, minus, one)
	s = m.of(excess, times, inverse)
	minusS := m.negated(s)
	return k, s, m.of(m.fma(minusS, divisorLo, m.fma(minusS, divisor, excess)), times, inverse)
}

func (m mapper) log(x vector) vector {
	k, s, sLo := m.splitForLog(x)
	square := m.of(s, times, s)
	series := m.fma(square, m.polynomial(square, reproducible.Constants.Log), m.number(2.0/3))
	tail := m.fma(m.of(square, times, s), series, m.fma(m.number(2), sLo, m.zeroVector()))
	whole, wholeLo := m.product(k, m.number(ln2[0]))
	wholeLo = m.fma(k, m.number(ln2[1]), wholeLo)
	head, headLo := m.orderedSum(whole, m.of(s, plus, s))
	return m.of(head, plus, m.of(m.of(headLo, plus, wholeLo), plus, tail))
}

func (m mapper) preciseLog(x vector) pair {
	const twoThirdsHi = 0x1.5555555555555p-1
	k, hi, lo := m.splitForLog(x)
	s := pair{hi, lo}
	square := m.times(s, s)
	series := m.of(square.hi, times, m.polynomial(square.hi, reproducible.Constants.Log))
	factor, factorLo := m.orderedSum(m.number(twoThirdsHi), series)
	rest := m.times(m.times(square, s), pair{factor, m.of(factorLo, plus, m.number(2.0/3-twoThirdsHi))})
	fraction := m.plus(pair{m.of(hi, plus, hi), m.of(lo, plus, lo)}, rest)
	return m.plus(m.times(pair{k, m.zeroVector()}, pair{m.number(ln2[0]), m.number(ln2[1])}), fraction)
}

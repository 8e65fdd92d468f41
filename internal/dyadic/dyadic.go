// Package dyadic is exact arithmetic on numbers of the form m·2^e, which is
// closed under everything that a ReLU network does.
package dyadic

import (
	"math"
	"math/big"
	"math/bits"
)

// A Number is immutable. The zero value is 0.
type Number struct {
	mantissa *big.Int // odd, or nil for 0
	exponent int
}

// New returns m·2^e.
func New(m *big.Int, e int) Number { return normal(new(big.Int).Set(m), e) }

// normal takes m over.
func normal(m *big.Int, e int) Number {
	if m.Sign() == 0 {
		return Number{}
	}
	zeros := m.TrailingZeroBits()
	return Number{m.Rsh(m, zeros), e + int(zeros)}
}

// Int returns i.
func Int(i int) Number { return normal(big.NewInt(int64(i)), 0) }

// Pow2 returns 2^e.
func Pow2(e int) Number { return Number{big.NewInt(1), e} }

// Float returns f, which must be finite.
func Float(f float64) Number {
	m, e := Split(f)
	return normal(big.NewInt(m), e)
}

// Split writes a finite f as m·2^e, with m odd or 0.
func Split(f float64) (m int64, e int) {
	if f == 0 {
		return 0, 0
	}
	fraction, e := math.Frexp(f)
	m = int64(fraction * (1 << 53))
	zeros := bits.TrailingZeros64(uint64(m))
	return m >> zeros, e - 53 + zeros
}

// FloatBits is Float(f).Bits().
func FloatBits(f float64) int {
	const leading = 1 << 52
	magnitude := math.Float64bits(math.Abs(f))
	significand := magnitude%leading | min(magnitude, leading)&leading // a subnormal number has no leading 1
	return max(0, bits.Len64(significand)-bits.TrailingZeros64(significand))
}

// Sum returns the exact sum of finite limbs.
func Sum(limbs []float64) Number {
	var sum Number
	for _, limb := range limbs {
		sum = sum.Add(Float(limb))
	}
	return sum
}

// Parts returns m and e with a = m·2^e. The caller must not change m.
func (a Number) Parts() (m *big.Int, e int) {
	if a.mantissa == nil {
		return new(big.Int), 0
	}
	return a.mantissa, a.exponent
}

// Sign returns −1, 0 or 1.
func (a Number) Sign() int {
	if a.mantissa == nil {
		return 0
	}
	return a.mantissa.Sign()
}

// Bits returns the length of a's significand.
func (a Number) Bits() int {
	if a.mantissa == nil {
		return 0
	}
	return a.mantissa.BitLen()
}

// Neg returns −a.
func (a Number) Neg() Number {
	if a.mantissa == nil {
		return a
	}
	return Number{new(big.Int).Neg(a.mantissa), a.exponent}
}

// Add returns a + b.
func (a Number) Add(b Number) Number {
	switch {
	case a.mantissa == nil:
		return b
	case b.mantissa == nil:
		return a
	case a.exponent < b.exponent:
		a, b = b, a
	}
	m := new(big.Int).Lsh(a.mantissa, uint(a.exponent-b.exponent))
	return normal(m.Add(m, b.mantissa), b.exponent)
}

// Sub returns a − b.
func (a Number) Sub(b Number) Number { return a.Add(b.Neg()) }

// Mul returns a·b.
func (a Number) Mul(b Number) Number {
	if a.mantissa == nil || b.mantissa == nil {
		return Number{}
	}
	return Number{new(big.Int).Mul(a.mantissa, b.mantissa), a.exponent + b.exponent}
}

// Shift returns a·2^e.
func (a Number) Shift(e int) Number {
	if a.mantissa == nil {
		return a
	}
	return Number{a.mantissa, a.exponent + e}
}

// Cmp returns the sign of a − b.
func (a Number) Cmp(b Number) int { return a.Sub(b).Sign() }

// Big returns a, exactly.
func (a Number) Big() *big.Float {
	m, e := a.Parts()
	f := new(big.Float).SetInt(m)
	return f.SetMantExp(f, e)
}

// Float64 returns the nearest float64, or ±Inf past the largest.
func (a Number) Float64() float64 {
	f, _ := a.Big().Float64()
	return f
}

// Limbs returns float64s, largest first, whose exact sum is a. There are none
// for 0. It fails if a has bits outside float64's range of exponents.
func (a Number) Limbs() (limbs []float64, ok bool) {
	for a.Sign() != 0 {
		limb := a.Float64()
		if limb == 0 || math.IsInf(limb, 0) {
			return nil, false
		}
		limbs = append(limbs, limb)
		a = a.Sub(Float(limb))
	}
	return limbs, true
}

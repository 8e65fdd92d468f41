package dyadic

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func rational(a Number) *big.Rat {
	r, _ := a.Big().Rat(nil)
	return r
}

func TestAgreesWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		floats := rapid.Float64Range(-1e40, 1e40)
		a, b, c := floats.Draw(t, "a"), floats.Draw(t, "b"), floats.Draw(t, "c")
		want := new(big.Rat).SetFloat64(a)
		want.Mul(want, new(big.Rat).SetFloat64(b)).Sub(want, new(big.Rat).SetFloat64(c))
		got := Float(a).Mul(Float(b)).Sub(Float(c))
		if rational(got).Cmp(want) != 0 || got.Sign() != want.Sign() || got.Float64() != math.FMA(a, b, -c) {
			t.Fatalf("%v·%v − %v is %v, not %v", a, b, c, rational(got), want)
		}
		if limbs, ok := got.Limbs(); ok && Sum(limbs).Cmp(got) != 0 {
			t.Fatalf("the limbs %v do not sum to %v", limbs, want)
		}
	})
}

func TestLimbs(t *testing.T) {
	long := Pow2(70).Add(Int(1))
	if limbs, ok := long.Limbs(); !ok || len(limbs) != 2 || limbs[0] != 0x1p70 || limbs[1] != 1 || long.Bits() != 71 {
		t.Errorf("2^70 + 1 has the limbs %v and %d bits", limbs, long.Bits())
	}
	for _, e := range []int{-1075, 1024} {
		if _, ok := Pow2(e).Limbs(); ok {
			t.Errorf("2^%d has limbs", e)
		}
	}
}

func TestFloatBitsIsTheLengthOfTheSignificand(t *testing.T) {
	check := func(f float64) {
		if got, want := FloatBits(f), int(big.NewFloat(f).MinPrec()); got != want {
			t.Errorf("%x has %d bits, not %d", f, want, got)
		}
	}
	for _, f := range []float64{0, math.Copysign(0, -1), 1, -6, 0.1, math.MaxFloat64, 0x1p-1022, 0x3p-1074, -0x1p-1022 + 0x1p-1074} {
		check(f)
	}
	rapid.Check(t, func(t *rapid.T) { check(rapid.Float64().Draw(t, "f")) })
}

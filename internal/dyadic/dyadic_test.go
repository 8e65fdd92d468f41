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

package lemma

import (
	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// DecodeDigits is Nagler and Langer's Lemma B.5 in binary. The network maps
// 0.θ₁θ₂…, of at most length ≤ 53 digits, to the pair 0.θ₁…θ_count and 0.θ_(count+1)….
//
// It has width at most 2ⁿ + 1 and depth at most 3⌈count/n⌉.
func DecodeDigits(n, count, length int) (*network.Network, error) {
	if err := checkParameters("n and the numbers of digits", n, count, length); err != nil {
		return nil, err
	}
	if count > length || length > network.Float64Bits {
		return nil, refusal.Errorf("cannot take %d digits of %d, and an input has at most %d", count, length, network.Float64Bits)
	}
	radix := whole.Pow(2, min(n, count))
	if err := checkWeights(whole.Mul(4, radix, whole.CeilDiv(count, n))); err != nil {
		return nil, err
	}
	c, x := circuit.New(1)
	head, tail := gadget.Stair{Radix: radix, Ramp: -length}.Divide(x[0], 1<<count, dyadic.Pow2(-count))
	return finish(c, length, head.Shift(-count), tail.Shift(count))
}

package kernels

import "math"

// SpinBytes is the size of the independent sums that keep a CPU's FMA units busy, with some to spare.
func SpinBytes(slotBytes int) int { return slotBytes * 3 / 2 }

const portableSpinSums = 12

// Spin does nothing but fused multiply-adds on registers, on numbers of so many
// bytes, to find the CPU's peak. It returns how many it did.
func (c CPU) Spin(numberBytes, rounds int) int {
	if c.spin64 == nil {
		spinPortable(rounds)
		return portableSpinSums * rounds
	}
	if numberBytes == 4 {
		c.spin32(rounds)
	} else {
		c.spin64(rounds)
	}
	return rounds * SpinBytes(c.SlotBytes) / numberBytes
}

//go:noinline
func spinPortable(rounds int) float64 {
	x := 1 / float64(rounds)
	a, b, c, d, e, f, g, h, i, j, k, l := 0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11.
	for range rounds {
		a, b, c, d = math.FMA(x, x, a), math.FMA(x, x, b), math.FMA(x, x, c), math.FMA(x, x, d)
		e, f, g, h = math.FMA(x, x, e), math.FMA(x, x, f), math.FMA(x, x, g), math.FMA(x, x, h)
		i, j, k, l = math.FMA(x, x, i), math.FMA(x, x, j), math.FMA(x, x, k), math.FMA(x, x, l)
	}
	return a + b + c + d + e + f + g + h + i + j + k + l
}

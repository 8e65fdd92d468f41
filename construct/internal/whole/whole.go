// Package whole is the integer arithmetic of the theorems' sizes. Roots and
// logarithms are exact, and products saturate instead of overflowing.
package whole

import (
	"math"
	"math/bits"
	"sort"
)

// Huge is where products saturate.
const Huge = math.MaxInt / 2

// Mul returns the product of non-negative factors, or Huge if that is less.
func Mul(factors ...int) int {
	product := 1
	for _, factor := range factors {
		if factor != 0 && product > Huge/factor {
			product = Huge
		} else {
			product *= factor
		}
	}
	return product
}

// Pow returns base^exponent, or Huge if that is less.
func Pow(base, exponent int) int {
	power := 1
	for range min(exponent, bits.UintSize) {
		power = Mul(power, base)
	}
	return power
}

// CeilDiv returns ⌈a/b⌉ for a ≥ 0.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// Largest returns the largest n in [1, limit] that fits, or 0. Whatever is
// below a number that fits must fit too.
func Largest(limit int, fits func(n int) bool) int {
	return sort.Search(limit, func(i int) bool { return !fits(i + 1) })
}

// Root returns ⌊n^(1/d)⌋ for 0 ≤ n < Huge.
func Root(n, d int) int { return Largest(n, func(r int) bool { return Pow(r, d) <= n }) }

// CeilRoot returns ⌈n^(1/d)⌉ for 1 ≤ n ≤ Huge.
func CeilRoot(n, d int) int { return Root(n-1, d) + 1 }

// Log returns ⌊log_base n⌋ for n ≥ 1.
func Log(n, base int) int {
	log := 0
	for ; n >= base; n /= base {
		log++
	}
	return log
}

// CeilLog returns ⌈log_base n⌉ for n ≥ 1.
func CeilLog(n, base int) int {
	if n <= 1 {
		return 0
	}
	return Log(n-1, base) + 1
}

// Bits returns the length of n ≥ 0 in binary.
func Bits(n int) int { return bits.Len(uint(n)) }

// FloorLog2 returns the largest e with 2^e ≤ x, for a finite x > 0.
func FloorLog2(x float64) int { return math.Ilogb(x) }

// CeilLog2 returns the least e with 2^e ≥ x, for a finite x > 0.
func CeilLog2(x float64) int {
	fraction, e := math.Frexp(x)
	if fraction == 0.5 {
		return e - 1
	}
	return e
}

// CellsPerAxis returns the K of Shen, Yang and Zhang's Theorem 2.1,
// ⌊N^(1/d)⌋²·⌊L^(1/d)⌋²·⌊⌊log₃(N+2)⌋^(1/d)⌋.
func CellsPerAxis(n, l, d int) int {
	return Mul(Pow(Root(n, d), 2), Pow(Root(l, d), 2), Root(Log(n+2, 3), d))
}

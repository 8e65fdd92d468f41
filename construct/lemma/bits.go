package lemma

import (
	"cmp"
	"math/big"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// SumBits is Shen, Yang and Zhang's Lemma 4.4. The network maps (0.θ₁θ₂…θₙ, i),
// the first in binary, to θ₁ + … + θᵢ for i = 0…n.
//
// It has width at most (n+1)·2^(n+1) and depth 3.
func SumBits(n int) (*network.Network, error) { return SumBitGroups(n, 1) }

// SumBitGroups is Shen, Yang and Zhang's Lemma 4.5: [SumBits] for L·n bits.
//
// It has width at most (n+3)·2^(n+1) + 4 and depth 2L + 1, where the paper allows 4L + 2.
func SumBitGroups(n, l int) (*network.Network, error) {
	if err := checkParameters("n and L", n, l); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkWord(n*l), checkWeights(whole.Mul(l, whole.Pow(4, n)))); err != nil {
		return nil, err
	}
	c, x := circuit.New(2)
	var none circuit.Signal
	return finish(c, n*l, gadget.AddBits(none, x[0].Shift(n*l), none, x[1], n*l, n))
}

// SumTableBits is Shen, Yang and Zhang's Lemma 4.6. For up to N²L rows of up to
// L·⌊log₃(N+2)⌋ bits, the network maps (m, k) to θ[m][0] + … + θ[m][k].
//
// It has width at most 6N + 14 and depth at most 5L + 4.
func SumTableBits(theta [][]bool, n, l int) (*network.Network, error) {
	length, err := checkTable(theta, n, l)
	if err != nil {
		return nil, err
	}
	words := make([]circuit.Number, len(theta))
	for m, row := range theta {
		var word big.Int
		for k, set := range row {
			if set {
				word.SetBit(&word, length-1-k, 1)
			}
		}
		words[m] = dyadic.New(&word, 0)
	}
	c, x := circuit.New(2)
	table := gadget.Table{Columns: min(2*n, len(words)), SlabRows: n}
	row, column := divide(x[0], table.Rows(len(words)), table.Columns, 6*n+10)
	var none circuit.Signal
	sum := gadget.AddBits(none, table.Read(row, column, words)[0], none, x[1].Add(circuit.Int(1)), length, whole.Log(n+2, 3))
	return finish(c, max(length, whole.Bits(len(words))), sum)
}

// divide is division with remainder of an integer below size·unit.
func divide(z circuit.Signal, size, unit, radix int) (quotient, remainder circuit.Signal) {
	return gadget.Stair{Radix: radix, Ramp: gadget.Integers}.Divide(z, size, dyadic.Int(unit))
}

// checkTable returns the length of the longest row of a table that Lemma 4.6 allows.
func checkTable[T any](table [][]T, n, l int) (length int, err error) {
	if err := checkParameters("N and L", n, l); err != nil {
		return 0, err
	}
	if len(table) == 0 || len(table) > n*n*l {
		return 0, refusal.Errorf("N = %d, L = %d hold 1 to %d rows, not %d", n, l, n*n*l, len(table))
	}
	for m, row := range table {
		if most := l * whole.Log(n+2, 3); len(row) == 0 || len(row) > most {
			return 0, refusal.Errorf("N = %d, L = %d hold 1 to %d entries in a row, and row %d has %d", n, l, most, m, len(row))
		}
		length = max(length, len(row))
	}
	return length, checkWord(length)
}

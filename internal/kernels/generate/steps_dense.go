package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// product keeps four rows of sums in registers, and does the last rows one by one.
func (s stepper) product(vectors int) {
	s.function(fmt.Sprint("product", vectors), "memory *T, s *int")
	a, c, start, gate := s.address("A"), s.address("C"), s.address("Start"), s.address("Gate")
	left, aDown, aAcross, bDown := s.argument("s.Rows"), s.bytes("s.A.Down"), s.bytes("s.A.Across"), s.bytes("s.B.Down")
	aDown3 := s.integer()
	s.addressOf(aDown3, indexed(aDown, aDown, 2, 0))
	for _, rows := range []int{4, 1} {
		again, next, end := fmt.Sprint("rows", rows), fmt.Sprint("term", rows), fmt.Sprint("end", rows)
		s.label(again)
		s.compare(left, operand.Imm(uint64(rows)))
		s.jumpIf(less, end)
		sums, startDown := make([][]vector, rows), s.bytes("s.Start.Down")
		for i := range sums {
			sums[i] = s.loaded(at(start, 0), vectors)
			s.add(start, startDown)
		}

		b, column, depth := s.address("B"), s.word(a), s.argument("s.Depth")
		entries := []place{at(column, 0), indexed(column, aDown, 1, 0), indexed(column, aDown, 2, 0), indexed(column, aDown3, 1, 0)}
		s.label(next)
		row := s.loaded(at(b, 0), vectors)
		for i := range sums {
			entry := s.factor(entries[i])
			for v := range row {
				s.addMultiple(sums[i][v], entry, row[v])
			}
		}
		s.add(column, aAcross)
		s.add(b, bDown)
		s.countDown(depth, 1, next)

		s.finish(sums, c, gate, "s.C.Down")
		s.addressOf(a, indexed(a, aDown, rows, 0))
		s.subtract(left, rows)
		s.jump(again)
		s.label(end)
	}
	s.ret()
}

// update is kernels.Rule.
func (s stepper) update() {
	s.function("update", "weights *T, n, block int, rule *T")
	weight, left, block, rule := s.argument("weights"), s.bytes("n"), s.bytes("block"), s.argument("rule")
	number := func(i int) vector { return s.splat(at(rule, i*s.numberBytes)) }
	keep, gain, keepSquare, gainSquare, rate, epsilon, tiny := number(0), number(1), number(2), number(3), number(4), number(5), number(6)
	inBlock := func(i int) place {
		offset := s.integer()
		s.multiply(offset, block, i)
		return indexed(weight, offset, 1, 0)
	}
	means, squares, gradients := inBlock(kernels.BlockMeans), inBlock(kernels.BlockSquares), inBlock(kernels.BlockGradients)
	zero, mean, square, t := s.zeroVector(), s.vector(), s.vector(), s.vector()

	s.label("next")
	s.compute(mean, gain, times, gradients)
	s.addProduct(mean, keep, means)
	s.compute(t, zero, minus, mean)
	s.compute(t, t, maximum, mean)
	s.keepIf(mean, t, notLess, tiny)
	s.store(means, mean)

	s.compute(square, keepSquare, times, squares)
	s.compute(t, gainSquare, times, gradients)
	s.addProduct(square, t, gradients)
	s.compute(square, tiny, maximum, square)
	s.store(squares, square)

	s.squareRoot(t, square)
	s.compute(t, t, plus, epsilon)
	s.compute(t, mean, over, t)
	s.store(at(weight, 0), s.affine(rate, t, at(weight, 0)))
	s.advance(weight, s.vectorBytes)
	s.countDown(left, s.vectorBytes, "next")
	s.ret()
}

package main

import "github.com/evalgpu/evalgpu/internal/kernels"

const sparseParameters = "memory *T, s, table *int"

// inTable returns the address of the table's entry whose number is in index.
func (s stepper) inTable(table, index integer) integer {
	s.addressOf(index, indexed(table, index, 8, 0))
	return index
}

// entryAt is the number whose place is in index, counted from base.
func (s stepper) entryAt(base, index integer) place { return indexed(base, index, s.numberBytes, 0) }

// gather keeps a column's GatherBytes of sums in registers.
func (s stepper) gather() {
	s.function("gather", sparseParameters)
	memory, table, left := s.argument("memory"), s.argument("table"), s.argument("s.Columns")
	x, c, start, gate := s.address("A"), s.address("C"), s.address("Start"), s.address("Gate")
	bounds := s.inTable(table, s.argument("s.B.At"))
	pair := s.inTable(table, s.word(at(bounds, 0)))
	sums := s.vectors(kernels.GatherBytes / s.vectorBytes)

	s.label("column")
	s.advance(bounds, 8)
	end := s.inTable(table, s.word(at(bounds, 0)))
	s.fill(sums, at(start, 0))
	s.add(start, s.bytes("s.Start.Across"))
	s.label("term")
	s.compare(pair, end)
	s.jumpIf(equal, "summed")
	weight := s.factor(s.entryAt(memory, s.word(at(pair, 0))))
	s.addScaled(sums, weight, s.entryAt(x, s.word(at(pair, 8))))
	s.advance(pair, 16)
	s.jump("term")
	s.label("summed")
	s.finish([][]vector{sums}, c, gate, "s.C.Across")
	s.countDown(left, 1, "column")
	s.ret()
}

// dots keeps a line of sums in registers.
func (s stepper) dots() {
	s.function("dots", sparseParameters)
	memory, left, c := s.argument("memory"), s.argument("s.Columns"), s.address("C")
	pair := s.inTable(s.argument("table"), s.argument("s.B.At"))

	s.label("column")
	a, b, depth := s.word(at(pair, 0)), s.word(at(pair, 8)), s.argument("s.Depth")
	sums := s.vectors(kernels.LineBytes / s.vectorBytes)
	for _, sum := range sums {
		s.zero(sum)
	}
	s.label("line")
	factors := s.loaded(s.entryAt(memory, a), len(sums))
	for v, x := range s.row(s.entryAt(memory, b), len(sums)) {
		s.addProduct(sums[v], factors[v], x)
	}
	lanes := kernels.LineBytes / s.numberBytes
	s.advance(a, lanes)
	s.advance(b, lanes)
	s.countDown(depth, lanes, "line")

	for half := len(sums) / 2; half > 0; half /= 2 {
		for v := range half {
			s.compute(sums[v], sums[v], plus, sums[v+half])
		}
	}
	s.storeSum(at(c, 0), sums[0])
	s.advance(c, s.numberBytes)
	s.advance(pair, 16)
	s.countDown(left, 1, "column")
	s.ret()
}

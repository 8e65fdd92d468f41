package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// A mapper writes the kernels on columns of float64. Its methods return their results in new registers.
type mapper struct {
	kernel
	table     integer // the address of the constants
	symbol    operand.Symbol
	constants *[]uint64
}

func generateColumns(k kernel) {
	if k.numberBytes != 8 {
		return
	}
	m := mapper{k, k.integer(), operand.NewStaticSymbol("constants" + k.setName), new([]uint64)}
	m.columns()
	if m.shape != neon { // it has no wide integer product, and takes more instructions than the twins
		m.positions()
		m.coordinates()
	}
	m.code.StaticGlobal(m.symbol.Name)
	m.code.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range *m.constants {
		m.code.AppendDatum(operand.U64(bits))
	}
}

func (m mapper) begin(name, parameters string, results ...string) {
	m.function(name, parameters, results...)
	m.addressOf(m.table, operand.NewDataAddr(m.symbol, 0))
}

// columns is CPU.Map, with a loop for each function.
func (m mapper) columns() {
	m.begin("columns", "f int, dst, x, y, z *T, n int", "(done int)")
	f, dst, n, i := m.parameter("f"), m.parameter("dst"), m.parameter("n"), m.integer()
	column := func(name string) func() vector {
		base := m.parameter(name)
		return func() vector { return m.loaded(indexed(base, i, 8, 0), 1)[0] }
	}
	bodies := m.bodies(column("x"), column("y"), column("z"))
	m.clear(i)
	for function := range bodies {
		m.compare(f, operand.Imm(uint64(function)))
		m.jumpIf(equal, fmt.Sprint("function", function))
	}
	m.jump("leave")
	for function, body := range bodies {
		next := fmt.Sprint("function", function)
		m.label(next)
		m.store(indexed(dst, i, 8, 0), body())
		m.advance(i, m.vectorBytes/8)
		m.compare(i, n)
		m.jumpIf(less, next)
		m.jump("leave")
	}
	m.label("leave")
	m.result(i)
}

func (m mapper) bodies(x, y, z func() vector) [kernels.Functions]func() vector {
	plain := func(op operation) func() vector { return func() vector { return m.of(x(), op, y()) } }
	ordered := func(f func(a, b vector) vector) func() vector {
		return func() vector {
			a, b := x(), y()
			m.require(m.of(a, minus, b), math.Inf(1)) // so neither is NaN
			return f(a, b)
		}
	}
	truth := func(a vector, c condition, b vector) vector { return m.of(m.where(a, c, b), and, m.number(1)) }
	inPlace := func(f func(dst, a vector)) func() vector {
		return func() vector {
			v := x()
			f(v, v)
			return v
		}
	}
	return [...]func() vector{
		kernels.Mul: plain(times),
		kernels.Add: plain(plus),
		kernels.Sub: plain(minus),
		kernels.Div: plain(over),
		kernels.Select: func() vector {
			test := x()
			m.require(test, math.Inf(1))
			return m.choose(m.where(test, equal, m.zeroVector()), z(), y())
		},
		kernels.Less:      ordered(func(a, b vector) vector { return truth(a, less, b) }),
		kernels.LessEqual: ordered(func(a, b vector) vector { return truth(b, notLess, a) }),
		kernels.Equal:     ordered(func(a, b vector) vector { return truth(a, equal, b) }),
		// Taken in both orders, −0 is less than 0 in every instruction set.
		kernels.Min:   ordered(func(a, b vector) vector { return m.of(m.of(a, minimum, b), or, m.of(b, minimum, a)) }),
		kernels.Max:   ordered(func(a, b vector) vector { return m.of(m.of(a, maximum, b), and, m.of(b, maximum, a)) }),
		kernels.Neg:   func() vector { return m.negated(x()) },
		kernels.Abs:   func() vector { return m.abs(x()) },
		kernels.Floor: inPlace(m.floor),
		kernels.Sqrt:  inPlace(m.squareRoot),
		kernels.Exp:   func() vector { return m.expOfPair(pair{x(), m.zeroVector()}) },
		kernels.Sin:   func() vector { return m.sine(x(), 0) },
		kernels.Cos:   func() vector { return m.sine(x(), 1) },
		kernels.Log:   func() vector { return m.log(x()) },
		kernels.Pow:   func() vector { return m.expOfPair(m.times(m.preciseLog(x()), pair{y(), m.zeroVector()})) },
	}
}

func (m mapper) bits(bits uint64) vector {
	if !slices.Contains(*m.constants, bits) {
		*m.constants = append(*m.constants, bits)
	}
	return m.splat(at(m.table, 8*slices.Index(*m.constants, bits)))
}

func (m mapper) number(v float64) vector { return m.bits(math.Float64bits(v)) }

func (m mapper) of(a vector, op operation, b vector) vector {
	v := m.vector()
	m.compute(v, a, op, b)
	return v
}

// fma is a·b + c.
func (m mapper) fma(a, b, c vector) vector {
	v := m.vector()
	m.copyVector(v, c)
	m.addProduct(v, a, b)
	return v
}

func (m mapper) negated(a vector) vector { return m.of(a, xor, m.bits(1<<63)) }
func (m mapper) abs(a vector) vector     { return m.of(a, and, m.bits(1<<63-1)) }

func (m mapper) choose(mask, then, otherwise vector) vector {
	return m.of(otherwise, xor, m.of(mask, and, m.of(then, xor, otherwise)))
}

// require leaves the vector to the twin unless each lane of a is below the limit.
func (m mapper) require(a vector, limit float64) {
	m.test(m.where(a, notLess, m.number(limit)))
	m.jumpIf(notEqual, "leave")
}

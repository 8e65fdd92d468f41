package main

import (
	"unsafe"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// positions is CPU.Positions.
func (m mapper) positions() {
	m.begin("positions", "dst *T, n int, seed, first, stretch uint64")
	dst, left := m.parameter("dst"), m.parameter("n")
	stretch, next := m.everyLane("stretch"), m.splitmix()
	start, step := m.timesBits(m.indices(), stretch), m.timesBits(m.bits(m.lanes()), stretch)
	m.label("next")
	m.store(at(dst, 0), m.of(start, plusBits, m.mulHigh(next(), stretch)))
	m.compute(start, start, plusBits, step)
	m.advance(dst, m.vectorBytes)
	m.countDown(left, int(m.lanes()), "next")
	m.ret()
}

// coordinates is CPU.Coordinates.
func (m mapper) coordinates() {
	m.begin("coordinates", "dst, positions *T, n int, seed, first uint64, share *uint64")
	dst, positions, left, share := m.parameter("dst"), m.parameter("positions"), m.parameter("n"), m.parameter("share")
	var layout kernels.AxisShare
	field := func(offset uintptr, i int) vector { return m.splat(at(share, int(offset)+8*i)) }
	next := m.splitmix()
	m.label("next")
	v := m.loaded(at(positions, 0), 1)[0]
	for round := range layout.Shifts {
		moved := m.of(v, leftBy, field(unsafe.Offsetof(layout.Shifts), round))
		if round > 0 {
			moved = m.of(moved, plusBits, v)
		}
		v = m.of(moved, and, field(unsafe.Offsetof(layout.Masks), round))
	}
	m.store(at(dst, 0), m.unit(m.of(v, or, m.of(next(), rightBy, field(unsafe.Offsetof(layout.Bits), 0)))))
	m.advance(positions, m.vectorBytes)
	m.advance(dst, m.vectorBytes)
	m.countDown(left, int(m.lanes()), "next")
	m.ret()
}

func (m mapper) lanes() uint64 { return uint64(m.vectorBytes / 8) }

func (m mapper) everyLane(parameter string) vector { return m.splat(placeOf(m.code.Param(parameter))) }

// indices are first, first + 1 and so on.
func (m mapper) indices() vector {
	offset := 8 * len(*m.constants)
	for lane := range m.lanes() {
		*m.constants = append(*m.constants, lane)
	}
	return m.of(m.everyLane("first"), plusBits, m.loaded(at(m.table, offset), 1)[0])
}

// splitmix returns what gives the next vector of splitmix.At(seed, index), from the index first on.
func (m mapper) splitmix() (next func() vector) {
	const golden = 0x9e3779b97f4a7c15
	state := m.timesBits(m.of(m.indices(), plusBits, m.bits(1)), m.bits(golden))
	m.compute(state, state, plusBits, m.everyLane("seed"))
	mix := func(z vector, bits int) vector { return m.of(z, xor, m.shifted(z, -bits)) }
	return func() vector {
		z := m.timesBits(mix(state, 30), m.bits(0xbf58476d1ce4e5b9))
		m.compute(state, state, plusBits, m.bits(m.lanes()*golden))
		return mix(m.timesBits(mix(z, 27), m.bits(0x94d049bb133111eb)), 31)
	}
}

// unit is splitmix.Unit. The top 52 bits and the next one each become a mantissa.
func (m mapper) unit(v vector) vector {
	asMantissa := func(bits, power vector) vector { return m.of(m.of(bits, or, power), minus, power) }
	return m.of(asMantissa(m.shifted(v, -12), m.number(1)), plus, asMantissa(m.of(v, and, m.bits(1<<11)), m.number(0x1p-12)))
}

// timesBits is the low word of a product, and mulHigh the high one.
func (m mapper) timesBits(a, b vector) vector {
	across := m.of(m.of(m.shifted(a, -32), timesHalves, b), plusBits, m.of(a, timesHalves, m.shifted(b, -32)))
	return m.of(m.of(a, timesHalves, b), plusBits, m.shifted(across, 32))
}

func (m mapper) mulHigh(a, b vector) vector {
	aHigh, bHigh := m.shifted(a, -32), m.shifted(b, -32)
	first := m.of(m.of(aHigh, timesHalves, b), plusBits, m.shifted(m.of(a, timesHalves, b), -32))
	second := m.of(m.of(a, timesHalves, bHigh), plusBits, m.of(first, and, m.bits(1<<32-1)))
	return m.of(m.of(aHigh, timesHalves, bHigh), plusBits, m.of(m.shifted(first, -32), plusBits, m.shifted(second, -32)))
}

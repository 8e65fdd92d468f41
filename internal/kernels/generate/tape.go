package main

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// machine writes the tape machine, whose Go twin is runPortable. It holds the registers that live through a whole tape.
type machine struct {
	kernel
	pc, table, memory integer
	slot, op          integer // of the current instruction; slot is an address
	zeros             vector
	sum               []vector
}

const (
	advance = "advance" // goes on to the next instruction
	prime   = "prime"   // sets the accumulator to Value first
)

func generateTape(k kernel) {
	k.function("run", "code, table *uint64, memory *T")
	m := machine{kernel: k, pc: k.parameter("code"), table: k.parameter("table"), memory: k.parameter("memory")}
	m.slot, m.op, m.zeros = m.integer(), m.integer(), m.zeroVector()
	m.sum = m.vectors(m.slotBytes / m.vectorBytes)

	m.label(prime)
	m.fill(m.sum, at(m.pc, 0))
	m.label(advance)
	m.dispatch()
	for _, handler := range []struct {
		label string
		emit  func()
	}{{"term", m.term}, {"relu", m.relu}, {"hinge", m.hinge}, {"listed", m.listed}, {"store", m.storeSums}, {"scan", m.scan}, {"panel", m.panel}} {
		m.label(handler.label)
		handler.emit()
	}
	m.label("end")
	m.ret()

	k.spin()
}

// dispatch fetches the next instruction and jumps to its handler, the common ones first.
func (m machine) dispatch() {
	m.advance(m.pc, 16)
	m.move(m.slot.As32(), at(m.pc, 8))
	m.move(m.op.As32(), at(m.pc, 12))
	m.add(m.slot, m.memory)
	m.branch(m.op, kernels.OpTerm, "term")
	m.branch(m.op, kernels.OpReLU, "relu")
	m.branch(m.op, kernels.OpHinge, "hinge")
	kind := m.integer()
	m.move(kind.As32(), m.op.As32())
	m.mask(kind.As32(), 1<<kernels.OpBits-1)
	m.branch(kind, kernels.OpListed, "listed")
	m.branch(kind, kernels.OpPanel, "panel")
	m.branch(kind, kernels.OpScan, "scan")
	m.branch(kind, kernels.OpStore, "store")
	m.branch(kind, kernels.OpEnd, "end")
	m.jump(prime)
}

func (m machine) branch(kind integer, op kernels.Op, label string) {
	m.compare(kind.As32(), operand.Imm(uint64(op)))
	m.jumpIf(equal, label)
}

// entry returns the address of the instruction's entry in the table.
func (m machine) entry() integer {
	address := m.integer()
	m.shiftRight(m.op.As32(), kernels.OpBits)
	m.addressOf(address, indexed(m.table, m.op, 8, 0))
	return address
}

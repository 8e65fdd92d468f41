package kernels

import (
	"fmt"
	"unsafe"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// Float is an arithmetic that the kernels run in.
type Float interface{ float32 | float64 }

// A slot has enough vectors to keep FMA units of latency four busy: two units on x86, and four on ARM.
const (
	SlotBytesAVX512 = 8 * 64
	SlotBytesAVX2   = 8 * 32
	SlotBytesNEON   = 16 * 16
)

// A CPU is the tape machine for one instruction set.
type CPU struct {
	Name string
	// SlotBytes is the size of a slot, and so sets the number of points in a tile.
	SlotBytes int

	run64 func(tape *Tape, memory []float64)
	run32 func(tape *Tape, memory []float32)

	spin64, spin32 func(rounds int)

	columnKernels
}

// columnKernels work on float64, and need n > 0. Where one is nil, its twin does all.
type columnKernels struct {
	columns     func(f int, dst, x, y, z *float64, n int) (done int)
	positions   func(dst *float64, n int, seed, first, stretch uint64)
	coordinates func(dst, positions *float64, n int, seed, first uint64, share *uint64)
	rectify     func(rows *float64, n int, ahead *float64)
}

// On names the machine in a report, when it runs on so many threads.
func (c CPU) On(threads int) string {
	return fmt.Sprintf("cpu (%s, %s)", c.Name, numeral.Plural(threads, "thread"))
}

// CPUs returns the machines that run here, fastest first.
func CPUs() []CPU {
	return append(vectorCPUs(), CPU{Name: "go", SlotBytes: portableSlotBytes, run64: runPortable[float64], run32: runPortable[float32]})
}

func assembly[T Float](run func(code, table *uint64, memory *T)) func(*Tape, []T) {
	return func(tape *Tape, memory []T) { run(&tape.Code[0].Value, unsafe.SliceData(tape.Table), &memory[0]) }
}

// Machine returns the function that runs a tape over a tile's memory. It does
// not check that the tape stays inside that memory.
func Machine[T Float](c CPU) func(tape *Tape, memory []T) {
	if run, ok := any(c.run64).(func(*Tape, []T)); ok {
		return run
	}
	return any(c.run32).(func(*Tape, []T))
}

// ScanBytes is the room that a CPU needs for the scan of a list: a count, then
// the index and the slot of each nonzero column, all as 32-bit integers.
func ScanBytes(columns int) int { return 8 + 8*columns }

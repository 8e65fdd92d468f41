package kernels

import (
	"fmt"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// Float is an arithmetic that the kernels run in.
type Float interface{ float32 | float64 }

// SlotVectors is the number of vectors in a slot: enough independent sums to
// keep two FMA units of latency four busy.
const SlotVectors = 8

// A CPU is the tape machine for one instruction set.
type CPU struct {
	Name string
	// SlotBytes is the size of a slot, and so sets the number of points in a tile.
	SlotBytes int

	run64 func(tape *Tape, memory []float64)
	run32 func(tape *Tape, memory []float32)

	spin64, spin32 func(rounds int)
}

// On names the machine in a report, when it runs on so many threads.
func (c CPU) On(threads int) string {
	return fmt.Sprintf("cpu (%s, %s)", c.Name, numeral.Plural(threads, "thread"))
}

// CPUs returns the machines that run here, fastest first.
func CPUs() []CPU {
	return append(vectorCPUs(), CPU{"go", portableSlotBytes, runPortable[float64], runPortable[float32], nil, nil})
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

// Package bytecode is the register code that formulas compile to. The CPU runs it on numbers
// and on intervals, and internal/kernels/cuda/formula.cuh runs it on a GPU.
package bytecode

import (
	"cmp"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/internal/interval"
)

// Code is straight-line register code for one or more formulas.
type Code struct {
	// Registers 0 to Inputs−1 hold the inputs and are never overwritten. The
	// others, up to Registers−1, are reused.
	Inputs, Registers int
	Steps             []Step
	// Outputs are the registers that hold the formulas' values at the end. One may
	// be an input's register, or appear twice.
	Outputs []int32

	loops *[NumOps]loop // nil for the usual ones
}

// Reproducible returns code whose Run has the same bits on every machine, and those that a GPU
// computes. Its sin, exp and so on may differ from package math's in the last places.
func (c *Code) Reproducible() *Code { return c.with(&reproducibleLoops) }

// Quick returns code whose exp, log, sin, cos and powers are the reproducible ones, which run in vector lanes.
func Quick(c *Code) *Code { return c.with(&quickLoops) }

func (c *Code) with(loops *[NumOps]loop) *Code {
	twin := *c
	twin.loops = loops
	return &twin
}

// A Step sets register Dst to the result of Op on registers A, B and C. Dst may be
// one of them. Those that Op does not read are 0, which is always a register.
type Step struct {
	Op           Op
	Dst, A, B, C int32
	Value        float64 // for Const
}

// Run executes the code on n points at once. Register r is the column
// registers[r*stride:][:n], and the caller fills the inputs' columns. The results
// have the same bits as those of Formula.At, unless the code is [Code.Reproducible] or Quick.
func (c *Code) Run(registers []float64, stride, n int) {
	if n == 1 && stride == 1 && c.loops == nil {
		c.runOne(registers)
		return
	}
	loops := cmp.Or(c.loops, &usualLoops)
	column := func(r int32) []float64 { return registers[int(r)*stride:][:n] }
	for i := range c.Steps {
		if s := &c.Steps[i]; s.Op == Const {
			fill(column(s.Dst), s.Value)
		} else {
			loops[s.Op](column(s.Dst), column(s.A), column(s.B), column(s.C))
		}
	}
}

var columnRegisters = sync.Pool{New: func() any { return new([]float64) }}

// Evaluate fills values with the first output at as many points, whose coordinate a is the column columns[a*stride:].
func (c *Code) Evaluate(values, columns []float64, stride int) {
	const step = 256 // keeps the registers in cache
	registers := columnRegisters.Get().(*[]float64)
	defer columnRegisters.Put(registers)
	*registers = slices.Grow((*registers)[:0], c.Registers*step)[:c.Registers*step]
	for first := 0; first < len(values); first += step {
		n := min(step, len(values)-first)
		for a := range c.Inputs {
			copy((*registers)[a*step:], columns[a*stride+first:][:n])
		}
		c.Run(*registers, step, n)
		copy(values[first:], (*registers)[int(c.Outputs[0])*step:][:n])
	}
}

// At returns the first output at one point, using the registers r.
func (c *Code) At(x, r []float64) float64 {
	for i := range c.Inputs {
		r[i] = x[i]
	}
	c.runOne(r)
	return r[c.Outputs[0]]
}

func (c *Code) runOne(r []float64) {
	for i := range c.Steps {
		switch s := &c.Steps[i]; s.Op {
		case Const:
			r[s.Dst] = s.Value
		case Add:
			r[s.Dst] = r[s.A] + r[s.B]
		case Sub:
			r[s.Dst] = r[s.A] - r[s.B]
		case Mul:
			r[s.Dst] = float64(r[s.A] * r[s.B])
		default:
			r[s.Dst] = s.Op.At(r[s.A], r[s.B], r[s.C])
		}
	}
}

// Enclose is At for a box.
func (c *Code) Enclose(box, r []interval.Interval) interval.Interval {
	for i := range c.Inputs {
		r[i] = box[i]
	}
	for i := range c.Steps {
		switch s := &c.Steps[i]; {
		case s.Op == Const:
			r[s.Dst] = interval.Point(s.Value)
		case s.Op == Mul && s.A == s.B:
			r[s.Dst] = r[s.A].Square()
		default:
			r[s.Dst] = s.Op.Enclose(r[s.A], r[s.B], r[s.C])
		}
	}
	return r[c.Outputs[0]]
}

package kernels

import (
	"math"
	"unsafe"
)

// SizeOf returns the number of bytes in a T.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// A Stepper runs steps on the CPU. It does not check that they stay inside its
// memory. Each thread has its own, and they may share the memory.
type Stepper[T Float] struct {
	memory []T
	table  []int
	block  int
	loops[T]
	part Step // what the loops are given, kept here to stay off the heap
}

// loops are the inner loops of one instruction set. They take a Step or a Rule as
// the address of its first field, so that the generator needs no types of ours.
type loops[T Float] struct {
	// products[v−1] does a step that has v vectors of columns.
	products    []func(memory *T, step *int)
	vectorBytes int
	// gather does GatherBytes of rows.
	gather, dots func(memory *T, step, table *int)
	// update does whole lines of weights, and finds the rest in the blocks behind them.
	update func(weights *T, n, block int, rule *T)
}

func assemblyLoops[T Float](vectorBytes int, gather, dots func(*T, *int, *int), update func(*T, int, int, *T), products ...func(*T, *int)) loops[T] {
	return loops[T]{products, vectorBytes, gather, dots, update}
}

func loopsFor[T Float](c CPU, memory []T, table []int) loops[T] {
	for _, candidate := range vectorSteppers[c.Name] {
		if l, ok := candidate.(loops[T]); ok {
			return l
		}
	}
	return portableLoops(memory, table)
}

// NewStepper returns a stepper whose memory begins with [Blocks] blocks of the given length.
func NewStepper[T Float](c CPU, memory []T, table []int, block int) *Stepper[T] {
	return &Stepper[T]{memory: memory, table: table, block: block, loops: loopsFor(c, memory, table)}
}

// Run does any step but a loss.
func (m *Stepper[T]) Run(s *Step, batch []float64) {
	memory := m.memory
	switch s.Kind {
	case StepLoad:
		for j := range s.Columns {
			for i := range s.Rows {
				memory[s.C.Index(i, j)] = T(batch[s.A.Index(i, j)])
			}
		}
	case StepResidual:
		scale := T(2 / float64(s.Depth))
		for j := range s.Columns {
			for i := range s.Rows {
				memory[s.C.Index(i, j)] = (memory[s.A.Index(i, j)] - memory[s.B.Index(i, j)]) * scale
			}
		}
	case StepProduct:
		m.product(s)
	case StepGather:
		m.part = *s
		for i, rows := 0, GatherBytes/SizeOf[T](); i < s.Rows; i += rows {
			if s.Rows > rows {
				m.part = s.Part(i, rows, 0, s.Columns)
			}
			m.gather(&memory[0], m.part.address(), &m.table[0])
		}
	case StepDots:
		m.part = *s
		m.dots(&memory[0], m.part.address(), &m.table[0])
	}
}

func (s *Step) address() *int { return (*int)(&s.Kind) }

// panelDepth is the number of rows of B that stay in the first cache while A goes by.
const panelDepth = 128

func (m *Stepper[T]) product(s *Step) {
	lanes := m.vectorBytes / SizeOf[T]()
	for j, width := 0, len(m.products)*lanes; j < s.Columns; j += width {
		panel := &m.part
		*panel = s.Part(0, s.Rows, j, width)
		for k := 0; k < s.Depth; k += panelDepth {
			panel.Depth, panel.Finish = min(panelDepth, s.Depth-k), FinishNone
			if k+panelDepth >= s.Depth {
				panel.Finish = s.Finish
			}
			m.products[(panel.Columns-1)/lanes](&m.memory[0], panel.address())
			panel.A, panel.B, panel.Start = panel.A.From(0, panelDepth), panel.B.From(panelDepth, 0), panel.C
		}
	}
}

// Loss returns the value of a StepLoss.
func (m *Stepper[T]) Loss(s *Step) float64 {
	sum := 0.0
	for j := range s.Columns {
		for i := range s.Rows {
			residual := float64(m.memory[s.A.Index(i, j)] - m.memory[s.B.Index(i, j)])
			sum = math.FMA(residual, residual, sum)
		}
	}
	return sum / float64(s.Rows*s.Columns)
}

// Update applies a rule to the weights whose gradients a step has filled.
func (m *Stepper[T]) Update(s *Step, r *Rule[T]) {
	weights := s.C
	weights.At -= BlockGradients * m.block
	for i := range s.Rows {
		m.update(&m.memory[weights.Index(i, 0)], s.Columns, m.block, &r.Keep)
	}
	if s.Mirror.At == 0 {
		return
	}
	const band = 4 // rows at a time, to spread the cost of the loop
	for i := 0; i < s.Rows; i += band {
		row := func(k int) []T { return m.memory[weights.Index(min(i+k, s.Rows-1), 0):][:s.Columns] }
		a, b, c, d := row(0), row(1), row(2), row(3)
		at := s.Mirror.Index(i, 0)
		for j := range a {
			// A short band repeats its last row, into padding that feeds no sum.
			to := (*[band]T)(m.memory[at:])
			to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
			at += s.Mirror.Across
		}
	}
}

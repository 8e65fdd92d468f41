package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// block is the length of each matrix, and side its stride.
const (
	side  = 64
	block = side * side
)

// rarelyAnEdge makes some sums NaN, infinite or subnormal, and leaves most ordinary.
func rarelyAnEdge(r *rand.Rand) float64 {
	if r.IntN(40) == 0 {
		return signed(r, edges[r.IntN(len(edges))])
	}
	return r.NormFloat64()
}

// randomStep returns a step on the first five blocks, with its table.
func randomStep(r *rand.Rand, kind kernels.StepKind) (kernels.Step, []int) {
	matrix := func(i int) kernels.Matrix { return kernels.Matrix{At: i * block, Down: side, Across: 1} }
	s := kernels.Step{
		Kind: kind, Finish: kernels.Finish(r.IntN(3)), Rows: 1 + r.IntN(10), Columns: 1 + r.IntN(side), Depth: 1 + r.IntN(6),
		A: matrix(0), B: matrix(1), Start: matrix(2), C: matrix(kernels.BlockGradients), Gate: matrix(4),
	}
	table := make([]int, 8*side)
	for i := range table {
		table[i] = r.IntN(block)
	}
	switch kind {
	case kernels.StepGather:
		s.Rows, s.B, s.Start = side, kernels.Matrix{Across: 1}, kernels.Matrix{At: s.Start.At, Across: 1}
		s.A, s.C, s.Gate = s.A.Transposed(), s.C.Transposed(), s.Gate.Transposed()
		table[0] = side + 1
		for j := range s.Columns {
			table[j+1] = table[j] + 2*r.IntN(4)
		}
	case kernels.StepDots:
		s.Rows, s.Depth, s.B = 1, 16*(1+r.IntN(2)), kernels.Matrix{Across: 2}
	}
	return s, table
}

func testSteps[T kernels.Float](t *testing.T) {
	r, cpus := rand.New(rand.NewPCG(1, 2)), kernels.CPUs()
	start := make([]T, 5*block)
	for i := range start {
		start[i] = T(rarelyAnEdge(r))
	}
	rule := kernels.RuleIn[T](kernels.Adam(0.01, 0.9, 0.999, 1e-8, 3))
	rule.Tiny = 0.25 // so that it matters
	for round := range 90 {
		s, table := randomStep(r, []kernels.StepKind{kernels.StepProduct, kernels.StepGather, kernels.StepDots}[round%3])
		run := func(cpu kernels.CPU) []T {
			memory := slices.Clone(start)
			stepper := kernels.NewStepper(cpu, memory, table, block)
			stepper.Run(&s, nil)
			if s.Kind == kernels.StepProduct {
				stepper.Update(&s, &rule)
			}
			return memory
		}
		want := run(cpus[len(cpus)-1])
		for _, cpu := range cpus[:len(cpus)-1] {
			for i, got := range run(cpu) {
				padding := s.Kind == kernels.StepProduct && i%side >= s.Columns
				if got != want[i] && !padding && !bothNaN(float64(got), float64(want[i])) {
					t.Fatalf("%s has %v and not %v at %d after %+v", cpu.Name, got, want[i], i, s)
				}
			}
		}
	}
}

func bothNaN(a, b float64) bool { return math.IsNaN(a) && math.IsNaN(b) }

func TestStepsAgreeWithTheirTwins(t *testing.T) {
	t.Run("float64", testSteps[float64])
	t.Run("float32", testSteps[float32])
}

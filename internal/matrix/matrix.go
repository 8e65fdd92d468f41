// Package matrix multiplies dense matrices with the engine's CPU kernels, and factors them with gonum.
// Each entry is summed in a fixed order, so no result depends on the instruction set or the threads.
package matrix

import (
	"context"
	"sync/atomic"

	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

// A Space is the one memory that the kernels address. Its matrices are laid out first, and then allocated together.
type Space[T kernels.Float] struct {
	CPU     kernels.CPU
	Threads int
	// Memory is nil until Allocate.
	Memory []T

	length      int
	mostThreads atomic.Int64 // Each may be called from within itself
	stepper     *kernels.Stepper[T]
}

// Reserve lays out so many numbers, which must be whole cache lines, and returns the place of the first.
func (s *Space[T]) Reserve(numbers int) (at int) {
	at, s.length = s.length, s.length+numbers
	return at
}

// New lays out a matrix with contiguous rows.
func (s *Space[T]) New(rows, columns int) Matrix[T] {
	down := kernels.RowLength(columns, kernels.LineBytes/kernels.SizeOf[T]())
	return s.View(kernels.Matrix{At: s.Reserve(rows * down), Down: down, Across: 1}, rows, columns)
}

// View returns the matrix at a place that is laid out already.
func (s *Space[T]) View(place kernels.Matrix, rows, columns int) Matrix[T] {
	return Matrix[T]{s, place, rows, columns}
}

// Allocate makes the memory, in which every matrix is 0.
func (s *Space[T]) Allocate() {
	s.Memory = make([]T, s.length)
	s.stepper = kernels.NewStepper(s.CPU, s.Memory, nil, 0)
}

// Run does a step of the kernels. Threads may call it at once.
func (s *Space[T]) Run(step kernels.Step) {
	stepper := *s.stepper
	stepper.Run(&step, nil)
}

// threadTerms is the number of terms that repays waking another thread.
const threadTerms = 16 << 20

// Each calls do for each i below n, on as many threads as so many terms in all are worth.
func (s *Space[T]) Each(n, terms int, do func(i int)) {
	threads := min(s.Threads, n, terms/threadTerms)
	if threads < 2 {
		for i := range n {
			do(i)
		}
		return
	}
	if int64(threads) > s.mostThreads.Load() {
		s.mostThreads.Store(int64(threads))
	}
	_ = parallel.For(context.Background(), threads, n, func(_, i int) error { // nothing can fail
		do(i)
		return nil
	})
}

// MostThreads is the most that Each has used.
func (s *Space[T]) MostThreads() int { return max(1, int(s.mostThreads.Load())) }

// A Matrix is a view of some numbers in a Space.
type Matrix[T kernels.Float] struct {
	space         *Space[T]
	place         kernels.Matrix
	Rows, Columns int
}

// Row returns row i of a matrix that is not transposed, sharing its memory.
func (m Matrix[T]) Row(i int) []T { return m.space.Memory[m.place.Index(i, 0):][:m.Columns] }

// T returns the transpose, sharing the memory.
func (m Matrix[T]) T() Matrix[T] { return m.space.View(m.place.Transposed(), m.Columns, m.Rows) }

// Slice returns at most rows × columns of the entries, from (row, column) on.
func (m Matrix[T]) Slice(row, rows, column, columns int) Matrix[T] {
	return m.space.View(m.place.From(row, column), min(rows, m.Rows-row), min(columns, m.Columns-column))
}

// Band returns at most so many rows, from the given one on.
func (m Matrix[T]) Band(row, rows int) Matrix[T] { return m.Slice(row, rows, 0, m.Columns) }

// Zero sets every entry to 0.
func (m Matrix[T]) Zero() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// Scale multiplies every entry.
func (m Matrix[T]) Scale(factor T) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := range row {
			row[j] *= factor
		}
	}
}

// Add adds a.
func (m Matrix[T]) Add(a Matrix[T]) {
	for i := range m.Rows {
		row := m.Row(i)
		for j, v := range a.Row(i) {
			row[j] += v
		}
	}
}

// AddHadamard adds the product of a and b, entry by entry.
func (m Matrix[T]) AddHadamard(a, b Matrix[T]) {
	for i := range m.Rows {
		row := m.Row(i)
		x, y := a.Row(i)[:len(row)], b.Row(i)[:len(row)]
		for j := range row {
			row[j] += T(x[j] * y[j]) //nolint:unconvert // it forbids an FMA
		}
	}
}

// AddDiagonal adds v times the identity.
func (m Matrix[T]) AddDiagonal(v T) {
	for i := range m.Rows {
		m.Row(i)[i] += v
	}
}

// Trace returns the sum of the diagonal.
func (m Matrix[T]) Trace() (sum T) {
	for i := range m.Rows {
		sum += m.Row(i)[i]
	}
	return sum
}

// SumOfSquares returns the square of the Frobenius norm.
func (m Matrix[T]) SumOfSquares() (sum T) {
	for i := range m.Rows {
		for _, v := range m.Row(i) {
			sum += T(v * v) //nolint:unconvert // it forbids an FMA
		}
	}
	return sum
}

// Copy sets m to a, which may be transposed.
func (m Matrix[T]) Copy(a Matrix[T]) {
	memory, across := a.space.Memory, a.place.Across
	for i := range m.Rows {
		row, at := m.Row(i), a.place.Index(i, 0)
		if across == 1 {
			copy(row, memory[at:])
			continue
		}
		for j := range row {
			row[j] = memory[at]
			at += across
		}
	}
}

// Mul sets m to a·b.
func (m Matrix[T]) Mul(a, b Matrix[T]) {
	m.Zero()
	m.AddMul(a, b)
}

// AddMul adds a·b to m. Only a may be transposed, and neither may overlap m. The kernels work on whole
// vectors, so a slice of m or b must begin at a whole cache line, and one of m must end at one or with its rows.
func (m Matrix[T]) AddMul(a, b Matrix[T]) {
	m.space.Run(kernels.Step{
		Kind: kernels.StepProduct, Rows: m.Rows, Columns: m.Columns, Depth: a.Columns, A: a.place, B: b.place, C: m.place, Start: m.place,
	})
}

// Block returns one of the [kernels.Blocks] equal bands of m.
func (m Matrix[T]) Block(block int) Matrix[T] {
	rows := m.Rows / kernels.Blocks
	return m.Band(block*rows, rows)
}

// Update applies a rule to the blocks of m.
func (m Matrix[T]) Update(rule kernels.Rule[T]) {
	gradients := m.Block(kernels.BlockGradients)
	length := gradients.Rows * m.place.Down
	stepper := kernels.NewStepper(m.space.CPU, m.space.Memory, nil, length)
	stepper.Update(&kernels.Step{Rows: 1, Columns: length, C: gradients.place}, &rule)
}

// Append adds the entries to a list, row by row.
func (m Matrix[T]) Append(list []float64) []float64 {
	for i := range m.Rows {
		for _, v := range m.Row(i) {
			list = append(list, float64(v))
		}
	}
	return list
}

// Read is the inverse of Append, and returns the rest of the list.
func (m Matrix[T]) Read(list []float64) []float64 {
	for i := range m.Rows {
		row := m.Row(i)
		for j, v := range list[:len(row)] {
			row[j] = T(v)
		}
		list = list[len(row):]
	}
	return list
}

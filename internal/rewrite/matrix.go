package rewrite

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
)

// MatMul returns the matrix product of a variable and a constant, in either order, by NumPy's rules.
// The constant is a matrix, which is transposed first if so told, or a vector.
func (b *Builder) MatMul(left, right Tensor, transpose bool) (Tensor, error) {
	x, m, fromLeft := left, right, right.Varies()
	if fromLeft {
		x, m = right, left
	}
	switch {
	case m.Varies():
		return x, errProduct
	case !x.Varies():
		return x, errors.New("it multiplies two constant matrices; export the model with its constants folded")
	}
	vector, byColumns := len(m.Dims) == 1, transpose == fromLeft
	if vector {
		m, byColumns = m.Reshaped(1, m.Dims[0]), false
	}
	axis := len(x.Dims) - 1
	if fromLeft && axis > 0 {
		axis--
	}
	outputs, inputs := 0, 1
	if byColumns {
		outputs, inputs = 1, 0
	}
	if axis < 0 || len(m.Dims) != 2 || m.Dims[inputs] != x.Dims[axis] {
		return x, fmt.Errorf("a matrix of shape %v does not make a dense layer on a point of shape %v", m.Dims, x.Dims)
	}
	rows, err := b.rowsOf(m, byColumns)
	if err != nil {
		return x, err
	}
	y, err := b.multiplied(x, func(x Tensor) (Tensor, error) {
		return b.applied(steps.Step{Neurons: rows, Uncertain: m.uncertain}, x, axis)
	})
	y.Dims = slices.Clone(x.Dims)
	y.Dims[axis] = m.Dims[outputs]
	if vector {
		y.Dims = slices.Delete(y.Dims, axis, axis+1)
	}
	return y, err
}

// applied applies a matrix to each of x's vectors along an axis. The result still has x's shape.
func (b *Builder) applied(matrix steps.Step, x Tensor, axis int) (Tensor, error) {
	outer, _ := CountOf(x.Dims[:axis])
	stride, _ := CountOf(x.Dims[axis+1:])
	length, outputs, work := x.Dims[axis], len(matrix.Neurons), 1
	for _, n := range matrix.Neurons {
		work += 1 + len(n.Columns)
	}
	if err := b.Spend(min(outer*stride, math.MaxInt32) * work); err != nil {
		return x, err
	}
	values, operands := make([]*value, outer*outputs*stride), make([]*value, length)
	for vector := range outer * stride {
		before, after := vector/stride, vector%stride
		for j := range operands {
			operands[j] = x.values[(before*length+j)*stride+after]
		}
		y, err := b.sums(x, matrix, operands)
		if err != nil {
			return x, err
		}
		for j, v := range y.values {
			values[(before*outputs+j)*stride+after] = v
		}
	}
	return x.with(values), nil
}

// rowsOf returns a constant matrix by its rows, or by its columns. They have the
// entries that a sparse constant stores, or the nonzeros of a dense one.
func (b *Builder) rowsOf(m Tensor, byColumns bool) ([]steps.Neuron, error) {
	count, width := m.Dims[0], m.Dims[1]
	if byColumns {
		count = width
	}
	if err := b.Spend(perValue * count); err != nil {
		return nil, err
	}
	each := func(visit func(row, column int, weight float64)) {
		for i, weight := range m.Numbers {
			if m.Sparse {
				i = m.Positions[i]
			} else if weight == 0 {
				continue
			}
			if byColumns {
				visit(i%width, i/width, weight)
			} else {
				visit(i/width, i%width, weight)
			}
		}
	}
	next := make([]int, count+1)
	each(func(row, _ int, _ float64) { next[row+1]++ })
	for row := range count {
		next[row+1] += next[row]
	}
	rows, columns, weights := make([]steps.Neuron, count), make([]int32, next[count]), make([]float64, next[count])
	for row := range rows {
		rows[row] = steps.Neuron{Columns: columns[next[row]:next[row+1]], Weights: weights[next[row]:next[row+1]]}
	}
	each(func(row, column int, weight float64) {
		columns[next[row]], weights[next[row]] = int32(column), weight
		next[row]++
	})
	return rows, nil
}

package rewrite

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
)

// record adds a step on operands of x's level, and returns its results, of x's shape and type. Folds has their folds.
func (b *Builder) record(x Tensor, step steps.Step, operands []*value, folds []steps.Neuron) (Tensor, error) {
	if err := b.Spend(perValue*len(folds) + len(operands)); err != nil {
		return x, err
	}
	step.Operands, step.First = make([]int32, len(operands)), b.values
	step.Float32 = step.Float32 || x.Type == Float32
	step.Folded = step.Kind != steps.Sum
	for i, v := range operands {
		step.Operands[i], step.Folded = v.id, step.Folded || v.step != nil
	}
	repeats := len(slices.Compact(slices.Sorted(slices.Values(step.Operands)))) < len(operands)
	step.Folded = step.Folded || repeats
	return b.add(x, &step, folds), nil
}

func (b *Builder) add(x Tensor, step *steps.Step, folds []steps.Neuron) Tensor {
	values := b.newValues(len(folds))
	for i, v := range values {
		v.fold, v.step = folds[i], step
	}
	l := b.layer(x.level)
	l.Steps = append(l.Steps, step)
	return x.with(values)
}

// sums is record for a step that is a matrix, which it multiplies out.
func (b *Builder) sums(x Tensor, step steps.Step, operands []*value) (Tensor, error) {
	folds, err := b.product(step.Neurons, operands)
	if err != nil {
		return x, err
	}
	return b.record(x, step, operands, folds)
}

// combination records the sum of tensors of one shape and level, with weight(k, i) for element i of tensor k.
func (b *Builder) combination(step steps.Step, weight func(k, i int) float64, terms ...Tensor) (Tensor, error) {
	x, count := terms[0], len(terms[0].values)
	if err := b.Spend(count * len(terms)); err != nil {
		return x, err
	}
	var operands []*value
	step.Neurons = make([]steps.Neuron, count)
	for k, term := range terms {
		for i := range count {
			n := &step.Neurons[i]
			n.Columns, n.Weights = append(n.Columns, int32(k*count+i)), append(n.Weights, weight(k, i))
		}
		operands = append(operands, term.values...)
	}
	return b.sums(x, step, operands)
}

// signs returns the weights of a combination that has one for each tensor.
func signs(weights ...float64) func(k, i int) float64 {
	return func(k, _ int) float64 { return weights[k] }
}

// product returns the folds of a matrix's rows, without their biases. A weight is summed in the operands' order.
func (b *Builder) product(rows []steps.Neuron, operands []*value) ([]steps.Neuron, error) {
	folds := make([]steps.Neuron, len(rows))
	width, identity := 0, true
	for i, v := range operands {
		if columns := v.fold.Columns; len(columns) > 0 {
			width = max(width, int(columns[len(columns)-1])+1)
		}
		identity = identity && v.step == nil && v.fold.Columns[0] == int32(i)
	}
	if identity {
		for i, row := range rows {
			folds[i] = steps.Neuron{Columns: row.Columns, Weights: row.Weights}
		}
		return folds, nil
	}
	for len(b.partial) < width {
		b.partial, b.seen = append(b.partial, negativeZero), append(b.seen, false)
	}
	var columns []int32
	for i, row := range rows {
		if i == 0 || !slices.Equal(row.Columns, rows[i-1].Columns) {
			columns = b.columnsOf(row, operands)
		}
		if err := b.Spend(len(columns)); err != nil {
			return nil, err
		}
		fold := steps.Neuron{Columns: columns, Weights: make([]float64, len(columns))}
		for j, factor := range row.Weights {
			inner := &operands[row.Columns[j]].fold
			fold.Bias += float64(factor * inner.Bias)
			addScaled(b.partial, factor, inner)
		}
		for j, column := range columns {
			fold.Weights[j], b.partial[column] = b.partial[column], negativeZero
		}
		folds[i] = fold
	}
	return folds, nil
}

// negativeZero is what leaves even the sign of a zero alone when it is added. That sign counts in a network's hash.
var negativeZero = math.Copysign(0, -1)

func addScaled(sums []float64, factor float64, row *steps.Neuron) {
	weights := row.Weights[:len(row.Columns)]
	for j, column := range row.Columns {
		sums[column] += float64(factor * weights[j])
	}
}

// columnsOf returns, in order, the neurons that a row reads through its operands.
func (b *Builder) columnsOf(row steps.Neuron, operands []*value) (columns []int32) {
	for _, operand := range row.Columns {
		for _, column := range operands[operand].fold.Columns {
			if !b.seen[column] {
				b.seen[column], columns = true, append(columns, column)
			}
		}
	}
	for _, column := range columns {
		b.seen[column] = false
	}
	slices.Sort(columns)
	return columns
}

// scaled returns the row with its weights and its bias put through scale.
func scaled(row steps.Neuron, scale func(float64) float64) steps.Neuron {
	weights := make([]float64, len(row.Weights))
	for j, w := range row.Weights {
		weights[j] = scale(w)
	}
	return steps.Neuron{Columns: row.Columns, Weights: weights, Bias: scale(row.Bias)}
}

func weightsOf(values []*value) (count int) {
	for _, v := range values {
		count += len(v.fold.Columns)
	}
	return count
}

// diagonal returns the neurons of an elementwise step. Each is its operand, until change has its way.
func diagonal(count int, change func(i int, n *steps.Neuron)) []steps.Neuron {
	neurons, columns := make([]steps.Neuron, count), make([]int32, count)
	for i := range neurons {
		columns[i] = int32(i)
		neurons[i] = steps.Neuron{Columns: columns[i : i+1], Weights: weightOne}
		change(i, &neurons[i])
	}
	return neurons
}

// foldsOf returns those of the values, each with its bias put through shift.
func foldsOf(values []*value, shift func(i int, bias float64) float64) []steps.Neuron {
	folds := make([]steps.Neuron, len(values))
	for i, v := range values {
		folds[i] = v.fold
		folds[i].Bias = shift(i, v.fold.Bias)
	}
	return folds
}

// plus is a + b, but keeps the sign of a zero b.
func plus(a, b float64) float64 {
	if a == 0 {
		return b
	}
	return a + b
}

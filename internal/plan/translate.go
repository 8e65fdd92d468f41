package plan

import (
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/kernels"
)

// translate makes a step of each operation, but a ReLU or its gradient becomes the
// finish of the product before it, whose sums nothing else reads.
func (c *compiler) translate(passes *ir.Passes) {
	outputs := c.layers[len(c.layers)-1].Outputs()
	stepOf := map[*ir.Operation]int{} // in PerPoint
	for _, op := range passes.Operations {
		l := &c.layers[op.Link]
		operand := func(i int) kernels.Matrix { return c.PerPoint[stepOf[op.Operands[i]]].C }
		emit := func(s kernels.Step, columns int) {
			s.Rows, s.Columns, s.C = c.Batch, columns, c.values(columns)
			stepOf[op], c.PerPoint = len(c.PerPoint), append(c.PerPoint, s)
		}
		fuse := func(finish kernels.Finish, gate kernels.Matrix) {
			stepOf[op] = stepOf[op.Operands[0]]
			c.PerPoint[stepOf[op]].Finish, c.PerPoint[stepOf[op]].Gate = finish, gate
		}
		switch op.Kind {
		case ir.PointsInput:
			emit(c.load(0), passes.Inputs)
		case ir.LabelsInput:
			emit(c.load(passes.Inputs), outputs)
		case ir.Affine:
			emit(c.affine(l, operand(0)), l.Outputs())
		case ir.ReLU:
			fuse(kernels.FinishReLU, kernels.Matrix{})
		case ir.MeanSquare:
			c.Loss = kernels.Step{Kind: kernels.StepLoss, Rows: c.Batch, Columns: outputs, A: operand(0), B: operand(1)}
		case ir.LossGradient:
			c.Backward = len(c.PerPoint)
			emit(kernels.Step{Kind: kernels.StepResidual, Depth: c.Batch * outputs, A: operand(0), B: operand(1)}, outputs)
		case ir.InputGradient:
			emit(c.inputGradient(l, operand(0)), l.inputs)
		case ir.ReLUGradient:
			fuse(kernels.FinishGate, operand(1))
		case ir.WeightGradient:
			l.Deltas, l.Inputs = operand(0), operand(1)
			if len(l.Columns) > 0 {
				c.Gradients = append(c.Gradients, c.weightGradient(l, operand(0), operand(1)))
			}
		case ir.BiasGradient:
			c.Gradients = append(c.Gradients, c.biasGradient(l, operand(0)))
		}
	}
}

func (c *compiler) load(firstColumn int) kernels.Step {
	return kernels.Step{Kind: kernels.StepLoad, A: kernels.Matrix{At: firstColumn * c.Batch, Down: 1, Across: c.Batch}}
}

// row is a matrix whose rows are all the one at the given place.
func row(at int) kernels.Matrix { return kernels.Matrix{At: at, Across: 1} }

func (c *compiler) affine(l *layer, x kernels.Matrix) kernels.Step {
	if !c.sparse {
		return kernels.Step{Kind: kernels.StepProduct, Depth: l.inputs, A: x, B: l.weights, Start: row(l.bias)}
	}
	pairs := make([][]int, l.Outputs())
	l.eachWeight(func(j, output, input int) { pairs[output] = append(pairs[output], l.weights.At+j, x.Index(0, input)) })
	return c.gather(pairs, l.bias)
}

func (c *compiler) inputGradient(l *layer, gradient kernels.Matrix) kernels.Step {
	if !c.sparse {
		return kernels.Step{Kind: kernels.StepProduct, Depth: l.Outputs(), A: gradient, B: l.Mirror, Start: row(c.zeros)}
	}
	pairs := make([][]int, l.inputs)
	l.eachWeight(func(j, output, input int) {
		pairs[input] = append(pairs[input], l.weights.At+j, gradient.Index(0, output))
	})
	return c.gather(pairs, c.zeros)
}

func (c *compiler) weightGradient(l *layer, gradient, x kernels.Matrix) kernels.Step {
	if !c.sparse {
		s := c.sumOverPoints(x.Transposed(), gradient, l.inputs, l.Outputs(), l.weights)
		s.Mirror = l.Mirror.Transposed()
		return s
	}
	var pairs []int
	l.eachWeight(func(_, output, input int) { pairs = append(pairs, x.Index(0, input), gradient.Index(0, output)) })
	return c.dots(pairs, l.weights.At)
}

func (c *compiler) biasGradient(l *layer, gradient kernels.Matrix) kernels.Step {
	if !c.sparse {
		return c.sumOverPoints(row(c.ones), gradient, 1, l.Outputs(), row(l.bias))
	}
	var pairs []int
	for output := range l.Outputs() {
		pairs = append(pairs, c.ones, gradient.Index(0, output))
	}
	return c.dots(pairs, l.bias)
}

func (c *compiler) sumOverPoints(a, b kernels.Matrix, rows, columns int, parameter kernels.Matrix) kernels.Step {
	parameter.At += kernels.BlockGradients * c.Block
	return kernels.Step{Kind: kernels.StepProduct, Rows: rows, Columns: columns, Depth: c.Batch, A: a, B: b, C: parameter, Start: row(c.zeros)}
}

func (c *compiler) gather(pairs [][]int, start int) kernels.Step {
	s := kernels.Step{Kind: kernels.StepGather, A: kernels.Matrix{Down: 1}, B: row(len(c.Table)), Start: row(start)}
	at := len(c.Table) + len(pairs) + 1
	for _, column := range pairs {
		c.Table, at = append(c.Table, at), at+len(column)
	}
	c.Table = append(c.Table, at)
	for _, column := range pairs {
		c.Table = append(c.Table, column...)
	}
	return s
}

func (c *compiler) dots(pairs []int, parameter int) kernels.Step {
	b := kernels.Matrix{At: len(c.Table), Across: 2}
	c.Table = append(c.Table, pairs...)
	return kernels.Step{Kind: kernels.StepDots, Rows: 1, Columns: len(pairs) / 2, Depth: c.Batch, B: b, C: row(kernels.BlockGradients*c.Block + parameter)}
}

func (l *layer) eachWeight(visit func(j, output, input int)) {
	for output := range l.Outputs() {
		for j := int(l.Start[output]); j < int(l.Start[output+1]); j++ {
			visit(j, output, int(l.Columns[j]))
		}
	}
}

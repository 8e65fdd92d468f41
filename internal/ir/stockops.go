package ir

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

// Gorgonia does not export its ops, so they are known by how they print, as "Σ[1]" or "Concat(axis=1)".

var numbers = regexp.MustCompile(`-?\d+`)

// stockName returns a stock op's text without its numbers, and those. For another op it returns "".
func stockName(node *gorgonia.Node) (name string, arguments []int) {
	op := node.Op()
	if op == nil || reflect.Indirect(reflect.ValueOf(op)).Type().PkgPath() != reflect.TypeFor[gorgonia.Node]().PkgPath() {
		return "", nil
	}
	text := op.String()
	for _, digits := range numbers.FindAllString(text, -1) {
		number, _ := strconv.Atoi(digits)
		arguments = append(arguments, number)
	}
	if end := strings.IndexAny(text, "([{0123456789"); end >= 0 {
		text = text[:end]
	}
	return strings.TrimSuffix(text, " false"), arguments
}

type tensors = []rewrite.Tensor

var elementwise = map[string]func(b *rewrite.Builder, x, y rewrite.Tensor) (rewrite.Tensor, error){
	"+": (*rewrite.Builder).Add, "-": (*rewrite.Builder).Sub, "⊙": (*rewrite.Builder).Mul, "÷": (*rewrite.Builder).Div,
	"MaxBetween": func(b *rewrite.Builder, x, y rewrite.Tensor) (rewrite.Tensor, error) { return b.Max(x, y) },
	"MinBetween": func(b *rewrite.Builder, x, y rewrite.Tensor) (rewrite.Tensor, error) { return b.Min(x, y) },
}

// operation returns the nodes that a node reads, and what it does with their tensors.
func (r *reader) operation(node *gorgonia.Node) ([]*gorgonia.Node, func(tensors) (rewrite.Tensor, error)) {
	operands := Operands(node)
	name, arguments := stockName(node)
	if x, slope := leakyOperands(node); x != nil {
		return []*gorgonia.Node{x, slope}, func(in tensors) (rewrite.Tensor, error) { return r.Leaky(in[0], in[1]) }
	}
	switch {
	case len(operands) == 0:
		return nil, func(tensors) (rewrite.Tensor, error) { return r.constant(node) }
	case masked(node, ">= true") != nil || OpOf(node).Kind == ReLU:
		return operands[:1], func(in tensors) (rewrite.Tensor, error) { return r.ReLU(in[0]) }
	case OpOf(node).Kind == Affine:
		return operands, func(in tensors) (rewrite.Tensor, error) { return r.affine(OpOf(node).Layer, in[0], in[1], in[2]) }
	case name == "SizeOf=":
		size := rewrite.NewConstant(floatTypes[node.Dtype()], []float64{float64(arguments[0])})
		return nil, func(tensors) (rewrite.Tensor, error) { return size, nil }
	case name == "Repeat":
		return operands[:1], func(in tensors) (rewrite.Tensor, error) { return r.repeat(in[0], arguments[0], node.Shape()) }
	case elementwise[name] != nil:
		return operands, func(in tensors) (rewrite.Tensor, error) {
			if in[0].Count() == in[1].Count() && operands[0].Shape().Eq(operands[1].Shape()) { // Gorgonia takes a vector for a row or a column
				in[1].Dims = in[0].Dims
			}
			return elementwise[name](r.Builder, in[0], in[1])
		}
	}
	return operands, func(in tensors) (_ rewrite.Tensor, err error) {
		for i, operand := range operands {
			if !in[i].Varies() && err == nil {
				in[i], err = r.Expand(in[i], operand.Shape())
			}
		}
		if err != nil {
			return in[0], err
		}
		return r.apply(name, arguments, in, node)
	}
}

func (r *reader) apply(name string, arguments []int, in tensors, node *gorgonia.Node) (rewrite.Tensor, error) {
	x := in[0]
	batched := r.batch > 1 && x.Varies()
	switch name {
	case "A × B", "A × b", "a ⋅ b", "Aᵀ × b":
		if r.batch > 1 && in[1].Varies() && !x.Varies() {
			return x, errFromLeft
		}
		if name == "Aᵀ × b" {
			return r.MatMul(in[1], x, false)
		}
		return r.MatMul(x, in[1], false)
	case "neg":
		return r.Mul(x, rewrite.Scalar(-1))
	case "abs":
		return r.Leaky(x, rewrite.Scalar(-1))
	case "Reshape":
		return x, nil
	case "Concat":
		return r.Concat(arguments[0], in...)
	case "Σ":
		return r.Reduce(x, arguments, false, (*rewrite.Builder).Sum)
	case "MaxAlong":
		return r.Reduce(x, arguments, false, (*rewrite.Builder).Max)
	case "Aᵀ":
		if batched && arguments[0] != 0 {
			return x, errBatch
		}
		return r.Transpose(x, arguments...)
	case "T":
		return r.slice(x, strings.Count(node.Op().String(), ":, "), arguments, node)
	}
	return x, fmt.Errorf("the op %v is not supported; %s", node.Op(), rewrite.Limits)
}

// slice takes a start, an end and a step along an axis, or all of it.
func (r *reader) slice(x rewrite.Tensor, axis int, arguments []int, node *gorgonia.Node) (rewrite.Tensor, error) {
	if len(arguments) == 0 {
		return x, nil
	}
	if r.batch > 1 && x.Varies() && axis == 0 {
		return x, errBatch
	}
	start, step := arguments[0], max(arguments[2], 1)
	length := x.Dims[axis] * node.Shape().TotalSize() / Operands(node)[0].Shape().TotalSize()
	return r.Along(x, axis, []int{length}, func(i int) int { return start + i*step })
}

// repeat repeats each entry along an axis, up to the given shape. It leaves the batch to broadcasting.
func (r *reader) repeat(x rewrite.Tensor, axis int, shape []int) (rewrite.Tensor, error) {
	if axis >= len(x.Dims) || len(x.Dims) != len(shape) {
		return r.Expand(x, shape)
	}
	if axis == 0 && x.Dims[0] == 1 && r.batch > 1 && shape[0] == r.batch {
		return x, nil
	}
	times := shape[axis] / x.Dims[axis]
	return r.Along(x, axis, shape[axis:axis+1], func(i int) int { return i / times })
}

// affine is a layer that graph.Apply made.
func (r *reader) affine(layer *Pattern, x, weights, bias rewrite.Tensor) (rewrite.Tensor, error) {
	if weights.Dims[1] > 1 || bias.Dims[1] > 1 || layer.WordBits > network.Float64Bits {
		return x, errors.New("its network has numbers that are longer than float64's, so it cannot be folded with other ops; compile it alone")
	}
	outputs, inputs := len(layer.Start)-1, x.Dims[1]
	m := rewrite.NewConstant(rewrite.Float64, weights.Numbers[:len(layer.Columns)], outputs, inputs)
	m.Sparse = true
	for row := range outputs {
		for _, column := range layer.Columns[layer.Start[row]:layer.Start[row+1]] {
			m.Positions = append(m.Positions, row*inputs+int(column))
		}
	}
	y, err := r.MatMul(x, m, true)
	if err != nil {
		return y, err
	}
	return r.Add(y, bias.Reshaped(outputs))
}

// masked returns x if the node is x ⊙ (x compared with 0), as Gorgonia writes Rectify, and otherwise nil.
func masked(node *gorgonia.Node, comparison string) *gorgonia.Node {
	factors := operandsOf(node, "⊙")
	if factors == nil {
		return nil
	}
	compared := operandsOf(factors[1], comparison)
	if compared == nil || compared[0] != factors[0] || compared[1].IsVar() || len(Operands(compared[1])) > 0 {
		return nil
	}
	if !slices.Contains([]any{0.0, float32(0)}, compared[1].Value().Data()) {
		return nil
	}
	return factors[0]
}

// leakyOperands returns those of x ⊙ (x ≥ 0) + x ⊙ (x < 0) ⊙ slope, as Gorgonia writes LeakyRelu, and otherwise nil.
func leakyOperands(node *gorgonia.Node) (x, slope *gorgonia.Node) {
	terms := operandsOf(node, "+")
	if terms == nil {
		return nil, nil
	}
	x, factors := masked(terms[0], ">= true"), operandsOf(terms[1], "⊙")
	if factors == nil || masked(factors[0], "< true") != x {
		return nil, nil
	}
	return x, factors[1]
}

// operandsOf returns a node's if it is the named stock op, and otherwise nil.
func operandsOf(node *gorgonia.Node, op string) []*gorgonia.Node {
	if name, _ := stockName(node); name != op {
		return nil
	}
	return Operands(node)
}

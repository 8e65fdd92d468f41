package ir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

// Rewrite returns the ReLU network for what y computes from a point of the inputs, with the values that
// the other variables hold now. The graph may have Gorgonia's stock ops. Without inputs, it finds them.
func Rewrite(y *gorgonia.Node, inputs ...*gorgonia.Node) (*network.Network, error) {
	if y == nil || slices.Contains(inputs, nil) {
		return nil, ErrNilNode
	}
	Gorgonia.Lock()
	defer Gorgonia.Unlock()
	return rewriteFor(y, inputs)
}

func rewriteFor(y *gorgonia.Node, inputs []*gorgonia.Node) (*network.Network, error) {
	leaves := leavesOf(y, map[*gorgonia.Node]bool{})
	if len(inputs) == 0 {
		inputs = inputsAmong(leaves)
	}
	if len(inputs) == 0 {
		return nil, refusal.Errorf("it is not clear which of the graph's variables are its inputs; name them to graph.Network, or make them with graph.Points")
	}
	bytes, batch := 0, 1
	for _, leaf := range leaves {
		if !slices.Contains(inputs, leaf) && leaf.Value() != nil {
			bytes += int(leaf.Value().MemSize())
		}
	}
	if first := slices.IndexFunc(inputs, func(x *gorgonia.Node) bool { return x.Shape().Dims() > 1 }); first >= 0 {
		batch = inputs[first].Shape()[0]
	}
	net, err := rewritten(y, inputs, batch, bytes)
	if errors.Is(err, errFromLeft) && inputs[0].Shape().IsColVec() { // then the column is one point
		net, err = rewritten(y, inputs, 1, bytes)
	}
	if err != nil {
		return nil, refusal.Errorf("%w", err)
	}
	return net, nil
}

// leavesOf returns the variables and constants that a node depends on, but for those that were seen.
func leavesOf(node *gorgonia.Node, seen map[*gorgonia.Node]bool) (leaves []*gorgonia.Node) {
	if seen[node] {
		return nil
	}
	seen[node] = true
	operands := Operands(node)
	if len(operands) == 0 {
		return []*gorgonia.Node{node}
	}
	for _, operand := range operands {
		leaves = append(leaves, leavesOf(operand, seen)...)
	}
	return leaves
}

// inputsAmong returns, in their order of creation, the variables that graph.Points made and those that have no value.
// Failing those it returns the one variable that has no gradient, as after training.
func inputsAmong(leaves []*gorgonia.Node) []*gorgonia.Node {
	var inputs, untrained []*gorgonia.Node
	for _, leaf := range leaves {
		switch {
		case !leaf.IsVar():
		case leaf.Value() == nil || strings.HasPrefix(leaf.Name(), string(PointsInput)+"#"):
			inputs = append(inputs, leaf)
		case leaf.Deriv() == nil:
			untrained = append(untrained, leaf)
		}
	}
	if inputs == nil && len(untrained) == 1 {
		return untrained
	}
	slices.SortFunc(inputs, func(a, b *gorgonia.Node) int { return cmp.Compare(a.ID(), b.ID()) })
	return inputs
}

// A reader takes one symbolic point through a graph. With a batch of several points,
// the first axis of every node that varies must be the batch, and its tensor has 1 there.
type reader struct {
	*rewrite.Builder
	batch   int
	tensors map[*gorgonia.Node]rewrite.Tensor
}

var (
	errBatch    = errors.New("it does not treat the rows of the batch alike and apart; keep a row for each point, and broadcast a bias over the rows")
	errFromLeft = fmt.Errorf("it multiplies the points from the left, so %w", errBatch)
)

var floatTypes = map[tensor.Dtype]rewrite.Type{tensor.Float64: rewrite.Float64, tensor.Float32: rewrite.Float32}

func rewritten(y *gorgonia.Node, inputs []*gorgonia.Node, batch, bytes int) (*network.Network, error) {
	r := &reader{rewrite.New(bytes), batch, map[*gorgonia.Node]rewrite.Tensor{}}
	r.Repeat = true
	for _, x := range inputs {
		kind, isFloat := floatTypes[x.Dtype()]
		dims, err := r.dimsOfPoint(x)
		if _, twice := r.tensors[x]; !isFloat || err != nil || twice {
			return nil, fmt.Errorf("the input %q is %v of shape %v; the inputs must differ, be float32 or float64, and have the same number of rows", x.Name(), x.Dtype(), x.Shape())
		}
		if r.tensors[x], err = r.Input(dims, kind); err != nil {
			return nil, fmt.Errorf("the input %q: %w", x.Name(), err)
		}
	}
	outputs, err := r.tensor(y)
	if err != nil {
		return nil, err
	}
	net, err := r.Finish(outputs)
	if err != nil {
		return nil, fmt.Errorf("the graph: %w", err)
	}
	return net, nil
}

func (r *reader) dimsOfPoint(node *gorgonia.Node) ([]int, error) {
	dims := slices.Clone(node.Shape())
	if r.batch == 1 {
		return dims, nil
	}
	if len(dims) == 0 || dims[0] != r.batch {
		return nil, errBatch
	}
	dims[0] = 1
	return dims, nil
}

// tensor returns what a node computes. A constant that is repeated over the batch may have 1 for that axis.
func (r *reader) tensor(node *gorgonia.Node) (rewrite.Tensor, error) {
	if t, known := r.tensors[node]; known {
		return t, nil
	}
	operands, apply := r.operation(node)
	in := make([]rewrite.Tensor, len(operands))
	for i, operand := range operands {
		t, err := r.tensor(operand)
		if err != nil {
			return t, err
		}
		in[i] = t
	}
	t, err := apply(in)
	if err == nil {
		t, err = r.shapedAs(node, t)
	}
	if err != nil {
		return t, fmt.Errorf("the node %.200q: %w", node.Name(), err)
	}
	r.tensors[node] = t
	return t, nil
}

// shapedAs gives a tensor the node's shape, since Gorgonia drops some axes of length 1.
func (r *reader) shapedAs(node *gorgonia.Node, t rewrite.Tensor) (rewrite.Tensor, error) {
	if whole := t.Reshaped(node.Shape()...); !t.Varies() && whole.Count() == t.Count() {
		return whole, nil
	}
	dims, err := r.dimsOfPoint(node)
	if point := t.Reshaped(dims...); err == nil && point.Count() == t.Count() {
		return point, nil
	}
	return t, errBatch
}

// constant returns the value that a variable or a constant holds.
func (r *reader) constant(node *gorgonia.Node) (rewrite.Tensor, error) {
	value := node.Value()
	if value == nil {
		return rewrite.Tensor{}, errors.New("it has no value, and is not among the inputs")
	}
	if t, ok := value.(tensor.Tensor); ok {
		value = tensor.Materialize(t)
	}
	c := rewrite.NewConstant(floatTypes[value.Dtype()], nil, node.Shape()...)
	switch data := value.Data().(type) {
	case float64:
		c.Numbers = []float64{data}
	case float32:
		c.Numbers = []float64{float64(data)}
	case []float64:
		c.Numbers = slices.Clone(data)
	case []float32:
		for _, v := range data {
			c.Numbers = append(c.Numbers, float64(v))
		}
	}
	if c.Count() != len(c.Numbers) {
		return c, fmt.Errorf("its value is %v of shape %v, and must be dense, in float32 or float64, and of the shape %v", value.Dtype(), value.Shape(), node.Shape())
	}
	if node.IsVar() {
		r.Stored(c)
	}
	return c, rewrite.CheckFinite(c.Numbers...)
}

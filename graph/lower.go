package graph

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

var serial uint32 // guarded by ir.Gorgonia

// Points adds an input of shape [batch, dim] to g. The batch size binds only
// Gorgonia's machines: the engine takes any number of points.
func Points(g *gorgonia.ExprGraph, batch, dim int) *gorgonia.Node {
	ir.Gorgonia.Lock()
	defer ir.Gorgonia.Unlock()
	return input(g, string(ir.PointsInput), gorgonia.WithShape(batch, dim))
}

// Apply returns the outputs of net at the rows of x, a float64 matrix. The
// weights become inputs of the graph, sharing their memory with net.
func Apply(net *network.Network, x *gorgonia.Node) (*gorgonia.Node, error) {
	ir.Gorgonia.Lock()
	defer ir.Gorgonia.Unlock()
	if err := fits(net, x); err != nil {
		return nil, err
	}
	for i, layer := range net.Layers {
		if layer.Outputs() == 0 { // a tensor cannot be empty
			layer.Start = []int32{0, 0}
		}
		pattern := &ir.Pattern{Start: layer.Start, Columns: layer.Columns, WordBits: net.WordBits}
		affine := &affineOp{matrixOp{Op: ir.Op{Kind: ir.Affine, Layer: pattern}, columns: layer.Outputs()}}
		var err error
		x, err = apply(affine, x, parameter(x.Graph(), "weights", layer.Weights), parameter(x.Graph(), "bias", layer.Bias))
		if err == nil && i < len(net.Layers)-1 {
			x, err = apply(&reluOp{matrixOp{Op: ir.Op{Kind: ir.ReLU}, columns: layer.Outputs()}}, x)
		}
		if err != nil {
			return nil, fmt.Errorf("lowering layer %d: %w", i, err)
		}
	}
	return x, nil
}

func fits(net *network.Network, x *gorgonia.Node) error {
	if x == nil {
		return ir.ErrNilNode
	}
	if err := net.Validate(); err != nil {
		return err
	}
	if shape := x.Shape(); len(shape) != 2 || shape[1] != net.Inputs {
		return refusal.Errorf("the network needs points of shape [n, %d], not %v", net.Inputs, shape)
	}
	return nil
}

// Error returns |y − target(x)| for each row.
func Error(y, x *gorgonia.Node, target formula.Target) (*gorgonia.Node, error) {
	if y == nil || x == nil {
		return nil, ir.ErrNilNode
	}
	if f, ok := target.(*formula.Formula); ok && f.Validate() != nil {
		return nil, f.Validate()
	}
	ir.Gorgonia.Lock()
	defer ir.Gorgonia.Unlock()
	if !y.IsMatrix() || !x.IsMatrix() || y.Shape()[1] != 1 {
		return nil, refusal.Errorf("an error needs a network with one output, and this one has %d", y.Shape().TotalSize()/max(x.Shape()[0], 1))
	}
	if f, ok := target.(*formula.Formula); ok && f.Inputs() > x.Shape()[1] {
		return nil, refusal.Errorf("the target has %d variables, and the network %d inputs", f.Inputs(), x.Shape()[1])
	}
	return apply(&errorOp{matrixOp{Op: ir.Op{Kind: ir.Error, Target: target}, columns: 1}}, y, x)
}

func parameter(g *gorgonia.ExprGraph, role string, n network.Numbers) *gorgonia.Node {
	if n.Len() == 0 {
		n = network.Floats(0)
	}
	value := matrix(n.Len(), n.Limbs, n.Values)
	return input(g, role, gorgonia.WithShape(n.Len(), n.Limbs), gorgonia.WithValue(value))
}

// input and apply try again when Gorgonia answers with an older node, as it may
// when two 32-bit hashes collide.
func input(g *gorgonia.ExprGraph, role string, options ...gorgonia.NodeConsOpt) *gorgonia.Node {
	for {
		serial++
		name := fmt.Sprintf("%s#%d", role, serial)
		if node := gorgonia.NewMatrix(g, tensor.Float64, append(options, gorgonia.WithName(name))...); node.Name() == name {
			return node
		}
	}
}

type op interface {
	gorgonia.Op
	common() *matrixOp
}

func apply(o op, operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	o.common().arity = len(operands)
	for {
		serial++
		o.common().serial = serial
		node, err := gorgonia.ApplyOp(o, operands...)
		if err != nil {
			return nil, err
		}
		if node.Op() == o {
			// An unnamed node spells out all its ancestors whenever its name is asked for.
			gorgonia.WithName(o.String())(node)
			return node, nil
		}
	}
}

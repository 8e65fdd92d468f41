// Package plan compiles a loss's forward and backward passes to steps that any device can run.
package plan

import (
	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/network"
)

// A Plan is one step of training, in two rounds. A batch is a column of numbers for
// each input and then for each label.
type Plan struct {
	// PerPoint are in order, and have a row for each point. No point needs another,
	// so a thread can take some through all the layers and back without waiting.
	PerPoint []kernels.Step
	// Gradients and Loss come next, in any order. A gradient's update follows it at once.
	Gradients []kernels.Step
	Loss      kernels.Step
	Table     []int

	Batch, BatchNumbers int
	// Grain is the number of points that PerPoint may be cut at multiples of.
	Grain int
	// Memory has Length numbers. It begins with the blocks, of Block numbers each.
	// Only the first Head numbers outlast a step.
	Block, Head, Length int
	// Work is the number of terms in a step, roughly.
	Work int

	// Backward is the place in PerPoint of the loss's gradient, with which the backward pass begins.
	Backward int

	layers []layer
	// ones is a column of 1 for each point, and zeros a row that is long enough for any layer.
	ones, zeros int
}

// A layer says where a link's numbers lie in a block.
type layer struct {
	ir.Link
	inputs int
	bias   int
	// weights is [inputs, outputs] if the network is dense, and else one row in the stored order.
	weights kernels.Matrix
	Layer
}

// A Layer is where the matrices of a fully connected layer lie.
type Layer struct {
	// Parameters is [1+inputs, outputs]: the biases, and then the weights.
	Parameters kernels.Matrix
	// Mirror is the weights as [outputs, inputs], outside the blocks. The backward pass reads it, so the first layer has none.
	Mirror kernels.Matrix
	// Inputs and Deltas have a row for each point: what the layer reads, and the gradient in its sums.
	Inputs, Deltas kernels.Matrix
}

// Layer returns layer i of a network that has all its weights.
func (p *Plan) Layer(i int) Layer { return p.layers[i].Layer }

// Loss lowers a network's mean squared error on batches of so many points to a graph.
func Loss(net *network.Network, batch int) (*gorgonia.Node, error) {
	g := gorgonia.NewGraph()
	outputs, err := graph.Apply(net, graph.Points(g, batch, net.Inputs))
	if err != nil {
		return nil, err
	}
	return graph.Loss(outputs, graph.Points(g, batch, net.Outputs()))
}

// Compile lays the passes out for numbers of the given size.
//
// A network with all its weights runs as matrix products, with a vector lane for
// each neuron. Any other has a lane for each point, and costs only its stored weights.
func Compile(passes *ir.Passes, numberBytes int) *Plan {
	c := &compiler{Plan: &Plan{Batch: passes.Batch, Grain: 4}, line: kernels.LineBytes / numberBytes}
	inputs, widest := passes.Inputs, 0
	for _, link := range passes.Links {
		c.layers = append(c.layers, layer{Link: link, inputs: inputs})
		c.sparse = c.sparse || len(link.Columns) < inputs*link.Outputs()
		c.Work += 3 * passes.Batch * (len(link.Columns) + link.Outputs())
		inputs, widest = link.Outputs(), max(widest, inputs, link.Outputs())
	}
	c.BatchNumbers = passes.Batch * (passes.Inputs + inputs)
	if c.sparse {
		c.Grain = kernels.GatherBytes / numberBytes
	}
	c.placeParameters()
	c.ones, c.zeros = c.take(roundUp(c.Batch, c.Grain)), c.take(widest)
	c.Head = c.Length
	c.translate(passes)
	return c.Plan
}

type compiler struct {
	*Plan
	line   int // numbers in a cache line
	sparse bool
}

func (c *compiler) placeParameters() {
	for i := range c.layers {
		l := &c.layers[i]
		if c.sparse {
			l.bias = c.take(l.Outputs())
			l.weights = kernels.Matrix{At: c.take(len(l.Columns)), Across: 1}
		} else {
			l.Parameters = c.matrix(1+l.inputs, l.Outputs())
			l.bias, l.weights = l.Parameters.At, l.Parameters.From(1, 0)
		}
	}
	c.Block = c.Length
	c.Length *= kernels.Blocks
	for i := 1; i < len(c.layers) && !c.sparse; i++ {
		c.layers[i].Mirror = c.matrix(c.layers[i].Outputs(), c.layers[i].inputs)
	}
}

func (c *compiler) take(numbers int) (at int) {
	at, c.Length = c.Length, c.Length+roundUp(numbers, c.line)
	return at
}

// matrix has contiguous rows.
func (c *compiler) matrix(rows, columns int) kernels.Matrix {
	down := kernels.RowLength(columns, c.line)
	return kernels.Matrix{At: c.take(rows * down), Down: down, Across: 1}
}

// values makes room for so many numbers at each point.
func (c *compiler) values(columns int) kernels.Matrix {
	if c.sparse {
		return c.matrix(columns, roundUp(c.Batch, c.Grain)).Transposed()
	}
	return c.matrix(c.Batch, columns)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

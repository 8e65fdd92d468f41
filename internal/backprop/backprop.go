// Package backprop runs the forward and the backward pass of Gorgonia's graph one at a time, on the CPU.
// It is for optimizers that choose the gradient in the outputs, or need more of a layer than its gradient.
package backprop

import (
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/matrix"
	"github.com/evalgpu/evalgpu/internal/plan"
	"github.com/evalgpu/evalgpu/network"
)

// Passes are those of a fully connected network, on batches of one size.
type Passes[T kernels.Float] struct {
	Layers []Layer[T]
	// Outputs has a row for each point.
	Outputs matrix.Matrix[T]

	space *matrix.Space[T]
	plan  *plan.Plan
}

// A Layer has the matrices that [plan.Layer] describes.
type Layer[T kernels.Float] struct {
	Parameters, Inputs, Deltas matrix.Matrix[T]
	// Gradient is that in the Parameters.
	Gradient matrix.Matrix[T]

	mirror matrix.Matrix[T]
}

// New lays the passes out at the beginning of a space. Once that is allocated, they need SetWeights.
func New[T kernels.Float](space *matrix.Space[T], net *network.Network, batch int) (*Passes[T], error) {
	loss, err := plan.Loss(net, batch)
	if err != nil {
		return nil, err
	}
	operations, err := ir.ReadPasses(loss, graph.Gradients)
	if err != nil {
		return nil, err
	}
	p := &Passes[T]{space: space, plan: plan.Compile(operations, kernels.SizeOf[T]())}
	space.Reserve(p.plan.Length)
	inputs := net.Inputs
	for i, layer := range net.Layers {
		at, outputs := p.plan.Layer(i), layer.Outputs()
		gradient := at.Parameters
		gradient.At += kernels.BlockGradients * p.plan.Block
		p.Layers = append(p.Layers, Layer[T]{
			Parameters: space.View(at.Parameters, 1+inputs, outputs), Gradient: space.View(gradient, 1+inputs, outputs),
			Inputs: space.View(at.Inputs, batch, inputs), Deltas: space.View(at.Deltas, batch, outputs),
			mirror: space.View(at.Mirror, outputs, inputs),
		})
		inputs = outputs
	}
	p.Outputs = space.View(p.plan.Loss.A, batch, inputs)
	return p, nil
}

// Weights returns them in the network's order: layer by layer, the weights and then the biases.
func (p *Passes[T]) Weights() []float64 {
	return plan.Get(p.plan, p.space.Memory)[kernels.BlockWeights]
}

// SetWeights is the inverse of Weights.
func (p *Passes[T]) SetWeights(weights []float64) {
	plan.Put(p.plan, plan.State{kernels.BlockWeights: weights}, p.space.Memory)
}

// Forward fills the Outputs and each layer's Inputs, from a column of numbers for each input.
func (p *Passes[T]) Forward(columns []float64) {
	points := p.Layers[0].Inputs
	for i := range points.Rows {
		point := points.Row(i)
		for a := range point {
			point[a] = T(columns[a*points.Rows+i])
		}
	}
	p.perPoint(p.plan.PerPoint[:p.plan.Backward])
}

// Seed is the gradient in the outputs, which the caller sets before Backward.
func (p *Passes[T]) Seed() matrix.Matrix[T] { return p.Layers[len(p.Layers)-1].Deltas }

// Backward fills each layer's Deltas. The Parameters must be those of the last Forward.
func (p *Passes[T]) Backward() {
	for _, l := range p.Layers[1:] {
		l.mirror.Copy(l.Parameters.Band(1, l.Inputs.Columns).T())
	}
	p.perPoint(p.plan.PerPoint[p.plan.Backward+1:])
}

// SumGradients fills each layer's Gradient, after Backward.
func (p *Passes[T]) SumGradients() {
	p.space.Each(len(p.plan.Gradients), p.plan.Work/3, func(i int) { p.space.Run(p.plan.Gradients[i]) })
}

// partPoints go through all the layers together, and stay in the cache meanwhile.
const partPoints = 128

func (p *Passes[T]) perPoint(steps []kernels.Step) {
	p.space.Each((p.plan.Batch-1)/partPoints+1, p.plan.Work/3, func(part int) {
		for i := range steps {
			if s := &steps[i]; s.Kind != kernels.StepLoad {
				p.space.Run(s.Part(part*partPoints, partPoints, 0, s.Columns))
			}
		}
	})
}

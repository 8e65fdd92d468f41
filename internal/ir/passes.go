package ir

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Passes are the nodes that a loss and its gradients need.
type Passes struct {
	// Chain is the network, with the weights that the graph holds now.
	*Chain
	// Batch is the number of points.
	Batch int
	// Operations come after their operands.
	Operations []*Operation
}

// An Operation is a node of the forward or the backward pass.
type Operation struct {
	Kind Kind
	// Operands leave out the gradient in the loss, which is 1, and the weights and biases, which are those of Links[Link].
	Operands []*Operation
	Link     int
}

// ReadPasses differentiates the result of graph.Loss, with graph.Gradients, and lists what must be computed.
func ReadPasses(loss *gorgonia.Node, differentiate func(*gorgonia.Node) (parameters, gradients gorgonia.Nodes, err error)) (*Passes, error) {
	if loss == nil {
		return nil, ErrNilNode
	}
	if OpOf(loss).Kind != MeanSquare {
		return nil, refusal.Errorf("the engine trains on the result of graph.Loss; use Gorgonia's tape machine for another loss")
	}
	Gorgonia.Lock()
	outputs, labels := Operands(loss)[0], Operands(loss)[1]
	_, _, start := ownLinks(outputs)
	stock := len(Operands(start)) > 0
	Gorgonia.Unlock()
	if stock {
		return nil, refusal.Errorf("the engine cannot train through the op %v; use Gorgonia's tape machine for it", start.Op())
	}
	chain, err := Read(outputs)
	if err != nil {
		return nil, err
	}
	_, gradients, err := differentiate(loss)
	if err != nil {
		return nil, err
	}
	Gorgonia.Lock()
	defer Gorgonia.Unlock()
	w := &walk{Passes: &Passes{Chain: chain, Batch: labels.Shape()[0]}, labels: labels, seen: map[*gorgonia.Node]*Operation{}, links: map[*Pattern]int{}}
	slices.Reverse(gradients) // the order in which the backward pass meets them
	for _, node := range append(gorgonia.Nodes{loss}, gradients...) {
		w.visit(node)
	}
	return w.Passes, w.err
}

type walk struct {
	*Passes
	labels *gorgonia.Node
	seen   map[*gorgonia.Node]*Operation
	links  map[*Pattern]int
	err    error
}

// computedOperands is the number of an Operation's Operands, for the kinds that can be trained through.
var computedOperands = map[Kind]int{
	Affine: 1, ReLU: 1, MeanSquare: 2, LossGradient: 2, ReLUGradient: 2, InputGradient: 1, WeightGradient: 2, BiasGradient: 1,
}

func (w *walk) visit(node *gorgonia.Node) *Operation {
	if operation, ok := w.seen[node]; ok {
		return operation
	}
	op := OpOf(node)
	operation := &Operation{Kind: op.Kind}
	for _, operand := range Operands(node)[:computedOperands[op.Kind]] {
		operation.Operands = append(operation.Operands, w.visit(operand))
	}
	switch {
	case node == w.labels && node.Op() == nil:
		operation.Kind = LabelsInput
	case node.Op() == nil:
		operation.Kind = PointsInput
	case len(operation.Operands) == 0:
		w.err = refusal.Errorf("the engine cannot train through the op %v; use Gorgonia's tape machine for it", node.Op())
	case op.Kind == Affine:
		w.links[op.Layer] = len(w.links)
	case op.Kind == LossGradient:
		if seed := Operands(node)[2].Value(); seed == nil || seed.Data() != 1.0 {
			w.err = refusal.Errorf("the graph was already differentiated for another cost than this loss")
		}
	}
	operation.Link = w.links[op.Layer]
	w.seen[node], w.Operations = operation, append(w.Operations, operation)
	return operation
}

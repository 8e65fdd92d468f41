// Package ir is the compilers' view of a Gorgonia graph: the chain of layers that a node computes, or the
// passes of a loss and its gradients. A graph of Gorgonia's stock ops becomes a chain through package rewrite.
package ir

import (
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Gorgonia is held while a graph is built or read, which is not safe from two goroutines even on different graphs.
var Gorgonia sync.Mutex

// ErrNilNode refuses a missing node.
var ErrNilNode = refusal.Errorf("a node of the graph is nil; make one with Points or Apply")

// A Kind is what a node does.
type Kind string

// The kinds, and their operands. A gradient is that of the loss.
const (
	PointsInput    Kind = "points"
	LabelsInput    Kind = "labels"
	Affine         Kind = "affine"          // inputs, weights, biases
	ReLU           Kind = "relu"            // sums
	Error          Kind = "error"           // outputs, points
	MeanSquare     Kind = "loss"            // outputs, labels
	LossGradient   Kind = "loss gradient"   // outputs, labels, gradient in the loss
	ReLUGradient   Kind = "relu gradient"   // gradient in the ReLU's outputs, those outputs
	InputGradient  Kind = "input gradient"  // gradient in the sums, weights
	WeightGradient Kind = "weight gradient" // gradient in the sums, inputs
	BiasGradient   Kind = "bias gradient"   // gradient in the sums
)

// An Op is embedded in each of package graph's ops, and says what it does.
type Op struct {
	Kind Kind
	// Layer is set for Affine and its gradients, and Target for Error.
	Layer  *Pattern
	Target formula.Target
}

// A Pattern is where a layer has weights, as in [network.Layer], and its network's WordBits.
type Pattern struct {
	Start, Columns []int32
	WordBits       int
}

func (o Op) describe() Op { return o }

// OpOf returns the zero Op for an input, or for an op that package graph did not make.
func OpOf(node *gorgonia.Node) Op {
	if o, ok := node.Op().(interface{ describe() Op }); ok {
		return o.describe()
	}
	return Op{}
}

// Numbers reads a matrix, taking each row as the limbs of a number.
func Numbers(v gorgonia.Value) network.Numbers {
	dense := tensor.Materialize(v.(tensor.Tensor)).(*tensor.Dense)
	return network.Numbers{Limbs: v.Shape()[1], Values: dense.Float64s()}
}

// Operands returns a node's, in order.
func Operands(node *gorgonia.Node) []*gorgonia.Node {
	var nodes []*gorgonia.Node
	for from := node.Graph().From(node.ID()); from.Next(); {
		nodes = append(nodes, from.Node().(*gorgonia.Node))
	}
	return nodes
}

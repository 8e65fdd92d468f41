package ir

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Chain is what a node computes from the graph's points.
type Chain struct {
	Inputs int
	Links  []Link
	// Target is set if the node is the error of the last link against it.
	Target formula.Target
	// FitsFloat64 is false if a weight or a word is longer than float64's.
	FitsFloat64 bool
}

// A Link is an affine layer, and the ReLU after it if there is one.
type Link struct {
	network.Layer
	ReLU bool
}

// Read returns what a node computes, with the weights that the graph holds now.
// Unless package graph made all its ops, it is rewritten as a network.
func Read(node *gorgonia.Node) (*Chain, error) {
	if node == nil {
		return nil, ErrNilNode
	}
	Gorgonia.Lock()
	defer Gorgonia.Unlock()
	var points []*gorgonia.Node
	target := OpOf(node).Target
	if OpOf(node).Kind == Error {
		node, points = Operands(node)[0], Operands(node)[1:]
	}
	links, net, start := ownLinks(node)
	if len(Operands(start)) > 0 {
		rewritten, err := rewriteFor(node, points)
		if err != nil {
			return nil, err
		}
		links, net = nil, rewritten
		for i, layer := range net.Layers {
			links = append(links, Link{layer, i < len(net.Layers)-1})
		}
	} else if len(links) == 0 || points != nil && points[0] != start {
		return nil, refusal.Errorf("the node is not a network applied to the graph's points, nor its error at those points")
	}
	if err := net.Validate(); err != nil {
		return nil, err
	}
	return &Chain{Inputs: net.Inputs, Links: links, Target: target, FitsFloat64: net.FitsFloat64()}, nil
}

// ownLinks walks back from a node through the layers that package graph made, to the node that they start from.
// The network has their layers, whatever ReLUs are between them.
func ownLinks(node *gorgonia.Node) (links []Link, net *network.Network, start *gorgonia.Node) {
	net = &network.Network{}
	for relu := false; ; node = Operands(node)[0] {
		switch o := OpOf(node); o.Kind {
		case ReLU:
			relu = true
		case Affine:
			layer := network.Layer{Start: o.Layer.Start, Columns: o.Layer.Columns}
			layer.Weights, layer.Bias = Numbers(Operands(node)[1].Value()), Numbers(Operands(node)[2].Value())
			layer.Weights.Values = layer.Weights.Values[:len(layer.Columns)*layer.Weights.Limbs]
			links, relu = append(links, Link{layer, relu}), false
			net.Layers, net.WordBits = append(net.Layers, layer), max(net.WordBits, o.Layer.WordBits)
			net.Inputs = Operands(node)[0].Shape()[1]
		default:
			slices.Reverse(links)
			slices.Reverse(net.Layers)
			return links, net, node
		}
	}
}

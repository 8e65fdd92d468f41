// Package program compiles a chain of layers for every backend. Each pass keeps
// a neuron's terms in their stored order, so none changes a bit of the outputs.
package program

import (
	"math"

	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Program is a network without its layers: neurons that read earlier neurons.
type Program struct {
	Arithmetic Arithmetic
	// The first Inputs neurons stand for the coordinates of a point.
	Inputs  int
	Neurons []Neuron
	Outputs []int32

	lists [][]int32 // neurons that many rows read, and that are often zero
}

// A Neuron is its bias plus its terms, in order, and then perhaps a ReLU.
type Neuron struct {
	Bias  float64
	Terms []Term
	ReLU  bool

	layer   int32
	inlined bool // its one reader computes it on the way
	listed  run
}

// A Term is Weight times the neuron Source.
type Term struct {
	Weight float64
	Source int32
	column int32 // its input in the layer; for a listed term, its place in the list
}

// A run says that Terms[from:to] read the given list.
type run struct{ list, from, to int32 }

func (r run) empty() bool { return r.from == r.to }

// Arithmetic is how a program's numbers are rounded.
type Arithmetic int

// In Exact arithmetic a long weight becomes a term for each limb.
const (
	Float64 Arithmetic = iota
	Float32
	Exact
)

// Bytes is the size of a floating-point number.
func (a Arithmetic) Bytes() int {
	if a == Float32 {
		return 4
	}
	return 8
}

// limbs returns value i as float64s to be summed, using one for storage.
func (a Arithmetic) limbs(n network.Numbers, i int, one *[1]float64) ([]float64, error) {
	if a == Exact {
		return n.At(i), nil
	}
	one[0] = n.Float64(i)
	if a == Float32 {
		one[0] = float64(float32(one[0]))
	}
	if math.IsInf(one[0], 0) {
		return nil, refusal.Errorf("the weight %g overflows float%d; use a higher precision", n.Float64(i), 8*a.Bytes())
	}
	return one[:], nil
}

// passes follow flatten, in this order.
var passes = []func(*Program){(*Program).prune, (*Program).findLists, (*Program).inlineHinges}

// Compile turns a chain into a program.
func Compile(chain *graph.Chain, arithmetic Arithmetic) (*Program, error) {
	p, err := flatten(chain, arithmetic)
	if err != nil {
		return nil, err
	}
	for _, pass := range passes {
		pass(p)
	}
	return p, nil
}

// Cost is about the number of operations that a point takes.
func (p *Program) Cost() int {
	cost := len(p.Neurons)
	for _, n := range p.Neurons {
		cost += len(n.Terms)
	}
	return cost
}

// ListedTerms is the number of terms that a tile may skip.
func (p *Program) ListedTerms() int {
	count := 0
	for _, n := range p.Neurons {
		count += int(n.listed.to - n.listed.from)
	}
	return count
}

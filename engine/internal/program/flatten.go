package program

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/ir"
)

// flatten joins the layers into one list of neurons. A neuron that only carries
// a value, or that equals an earlier one, becomes another name for it
// (copy propagation and common subexpression elimination).
func flatten(chain *ir.Chain, arithmetic Arithmetic) (*Program, error) {
	f := flattener{
		Program: &Program{Arithmetic: arithmetic, Inputs: chain.Inputs, Links: chain.Links, Neurons: make([]Neuron, chain.Inputs)},
		known:   map[uint64]int32{},
		seed:    maphash.MakeSeed(),
	}
	names := make([]int32, chain.Inputs)
	for i := range names {
		names[i] = int32(i)
	}
	for depth, link := range chain.Links {
		next := make([]int32, link.Outputs())
		for row := range next {
			n, err := f.neuron(link, row, names)
			if err != nil {
				return nil, err
			}
			n.layer = int32(depth)
			next[row] = f.name(n)
		}
		names = next
	}
	f.Outputs = names
	return f.Program, nil
}

type flattener struct {
	*Program
	// known finds a neuron by its hash. A collision costs only a repeated neuron.
	known map[uint64]int32
	seed  maphash.Seed
	key   []byte
}

func (f *flattener) neuron(link ir.Link, row int, inputs []int32) (Neuron, error) {
	var one [1]float64
	bias, err := f.Arithmetic.limbs(link.Bias, row, &one)
	if err != nil {
		return Neuron{}, err
	}
	n := Neuron{Bias: bias[0], ReLU: link.ReLU, Terms: make([]Term, 0, link.Start[row+1]-link.Start[row])}
	add := func(limbs []float64, source, column int32) {
		for _, w := range limbs {
			if w != 0 {
				n.Terms = append(n.Terms, Term{w, source, column})
			}
		}
	}
	if len(bias) > 1 {
		add(bias[1:], f.name(Neuron{Bias: 1, ReLU: true}), -1)
	}
	for j := int(link.Start[row]); j < int(link.Start[row+1]); j++ {
		weight, err := f.Arithmetic.limbs(link.Weights, j, &one)
		if err != nil {
			return Neuron{}, err
		}
		add(weight, inputs[link.Columns[j]], link.Columns[j])
	}
	return n, nil
}

// name returns the neuron that has n's value, adding n if there is none.
func (f *flattener) name(n Neuron) int32 {
	if len(n.Terms) == 1 && n.Bias == 0 && n.Terms[0].Weight == 1 {
		if source := n.Terms[0].Source; f.Neurons[source].ReLU || !n.ReLU {
			return source
		}
	}
	f.key = binary.LittleEndian.AppendUint64(f.key[:0], math.Float64bits(n.Bias))
	for _, t := range n.Terms {
		f.key = binary.LittleEndian.AppendUint64(f.key, math.Float64bits(t.Weight))
		f.key = binary.LittleEndian.AppendUint32(f.key, uint32(t.Source))
	}
	if n.ReLU {
		f.key = append(f.key, 1)
	}
	hash := maphash.Bytes(f.seed, f.key)
	id, ok := f.known[hash]
	if !ok || !n.equals(&f.Neurons[id]) {
		id = int32(len(f.Neurons))
		f.Neurons = append(f.Neurons, n)
		f.known[hash] = id
	}
	return id
}

func (n *Neuron) equals(other *Neuron) bool {
	sameTerm := func(a, b Term) bool { return a.Weight == b.Weight && a.Source == b.Source }
	return math.Float64bits(n.Bias) == math.Float64bits(other.Bias) && n.ReLU == other.ReLU && slices.EqualFunc(n.Terms, other.Terms, sameTerm)
}

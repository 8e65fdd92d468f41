// Package steps is an imported model as it was written, before its affine steps were
// folded into layers. It runs the model, and bounds what rounding can do to it.
//
// A model is a straight-line program on values. These are numbered from 0, the inputs first.
package steps

import (
	"math"
	"slices"
)

// A Neuron is its bias plus its weights times the operands that Columns name.
type Neuron struct {
	Columns []int32
	Weights []float64
	Bias    float64
	// Divisor divides the sum in a step that is a quotient.
	Divisor float64
}

// Kind says what a step does to its neurons' sums.
type Kind int

const (
	// Sum does nothing more.
	Sum Kind = iota
	// ScaledBias multiplies each bias by the step's Constant first.
	ScaledBias
	// Quotient divides by the neuron's Divisor.
	Quotient
	// RootQuotient divides by √(Divisor + Constant).
	RootQuotient
)

// A Step is one affine operation.
type Step struct {
	// Operands are the values that it reads. Neuron i gives the value First + i.
	Operands []int32
	First    int32
	Neurons  []Neuron
	Kind     Kind
	Constant float64
	// Float32 is set if a run rounds the step's operands and results to float32.
	Float32 bool
	// Uncertain counts the roundings by which a run's constants, which it computes itself, may differ from these.
	Uncertain int
	// Folded is set if writing the step in terms of its layer's inputs may have rounded.
	Folded bool
	// Rewritten is set if the step stands for an activation or a carried value. No run multiplies it out with other steps.
	Rewritten bool
	// Clamps, if there are any, are how a run gets each neuron's value without rounding.
	Clamps []Clamp
}

// A Clamp is min(max(X, Lo), Hi), of three values.
type Clamp struct{ X, Lo, Hi int32 }

// NoLimit stands for a Clamp's Lo or Hi where it has none.
const NoLimit = -1

// bias and divisor return a neuron's, with each operation put through round.
func (s *Step) bias(n *Neuron, round func(float64) float64) float64 {
	if s.Kind == ScaledBias {
		return round(n.Bias * s.Constant)
	}
	return n.Bias
}

func (s *Step) divisor(n *Neuron, round func(float64) float64) float64 {
	switch s.Kind {
	case Quotient:
		return n.Divisor
	case RootQuotient:
		return round(math.Sqrt(round(n.Divisor + s.Constant)))
	}
	return 1
}

func toFloat32(v float64) float64 { return float64(float32(v)) }
func toFloat64(v float64) float64 { return v }

// A Unit is a neuron of the network. In a hidden layer its Value is ReLU(Sum) or, if it
// is Negated, ReLU(−Sum). In the last layer it is Sum.
type Unit struct {
	Value, Sum int32
	Negated    bool
	// Float32 is set if Sum is of that type.
	Float32 bool
}

// A Layer is the part of a model that became one layer of the network.
type Layer struct {
	// Steps read the units of the layer before, and the results of earlier steps in this one.
	Steps []*Step
	Units []Unit
}

// Folded reports whether making the network's layer may have rounded.
func (l Layer) Folded() bool {
	return slices.ContainsFunc(l.Steps, func(s *Step) bool { return s.Folded })
}

// Float32 reports whether a run rounds to float32 in this layer.
func (l Layer) Float32() bool {
	return slices.ContainsFunc(l.Steps, func(s *Step) bool { return s.Float32 }) || slices.ContainsFunc(l.Units, func(u Unit) bool { return u.Float32 })
}

// pruned returns the layer without what its units do not need. Needed has a false for each value.
func (l Layer) pruned(needed []bool) Layer {
	for _, u := range l.Units {
		needed[u.Sum] = true
	}
	var kept []*Step
	for _, s := range slices.Backward(l.Steps) {
		results := needed[s.First:][:len(s.Neurons)]
		if !slices.Contains(results, true) {
			continue
		}
		part := *s
		part.Neurons = slices.Clone(s.Neurons)
		for i, isNeeded := range results {
			if !isNeeded {
				part.Neurons[i].Columns, part.Neurons[i].Weights = nil, nil
			}
		}
		for _, operand := range s.Operands {
			needed[operand] = true
		}
		kept = append(kept, &part)
	}
	slices.Reverse(kept)
	return Layer{kept, l.Units}
}

// Layers are a whole model. The last unit of the last layer has the highest value.
type Layers []Layer

// Pruned returns the layers without the steps that no unit depends on.
func (l Layers) Pruned() Layers {
	needed, pruned := make([]bool, l.values()), make(Layers, len(l))
	for i, layer := range l {
		pruned[i] = layer.pruned(needed)
	}
	return pruned
}

func (l Layers) outputs() []Unit { return l[len(l)-1].Units }

// values returns their number.
func (l Layers) values() int { return int(l.outputs()[len(l.outputs())-1].Value) + 1 }

// Folded reports whether a layer is.
func (l Layers) Folded() bool { return slices.ContainsFunc(l, Layer.Folded) }

// Float32 reports whether a run rounds to float32.
func (l Layers) Float32() bool { return slices.ContainsFunc(l, Layer.Float32) }

// Cost is about the number of operations that a point takes.
func (l Layers) Cost() (cost int) {
	for _, layer := range l {
		for _, step := range layer.Steps {
			for _, n := range step.Neurons {
				cost += 1 + len(n.Columns)
			}
		}
	}
	return cost
}

// A Model is what a network was imported from.
type Model struct {
	Layers Layers
	// Size is nil if the model is a chain of affine steps and ReLUs, and so has the network's shape.
	Size *Size
}

// Size is a model's own, as network.ModelSize describes it.
type Size struct{ Width, Depth, Parameters int }

// All returns the layers that give every output. A nil Model has none.
func (m *Model) All() Layers {
	if m == nil {
		return nil
	}
	return m.Layers
}

// Output returns the layers that give only output i, counted from 0. A nil Model has none.
func (m *Model) Output(i int) Layers {
	if m == nil || i >= len(m.Layers.outputs()) {
		return nil
	}
	l := slices.Clone(m.Layers)
	last := &l[len(l)-1]
	last.Units = last.Units[i : i+1]
	*last = last.pruned(make([]bool, l.values()))
	return l
}

// A Source is embedded in network.Network, which can so carry a Model without exporting it.
type Source struct {
	model *Model
	hash  string // of the weights that the model was folded to
}

func (s *Source) source() *Source { return s } //nolint:unused // promoted to network.Network

// A Network is a *network.Network that is not nil.
type Network interface {
	Hash() string
	source() *Source
}

// Attach records that a network, with its present weights, was folded from a model.
func Attach(net Network, model Model) { *net.source() = Source{&model, net.Hash()} }

// Of returns a network's model. It is nil if there is none, or if a weight has changed since.
func Of(net Network) *Model {
	if s := net.source(); s.model != nil && s.hash == net.Hash() {
		return s.model
	}
	return nil
}

package network

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/steps"
)

// Float64Bits is the length of a float64's significand.
const Float64Bits = 53

// A Network is a chain of affine layers with a ReLU after each but the last.
// On a nil network, a method gives an error if it can, and otherwise its zero value.
type Network struct {
	Inputs int
	Layers []Layer
	// WordBits is the length of the longest integer that the neurons must hold
	// exactly, or 0 if that is not known.
	WordBits int
	// Meta is saved with the weights. It has no part in evaluation.
	Meta map[string]string

	imported //nolint:unused // package steps reads it
}

// imported holds the model that a network was read from, if that runs in float32, was rewritten or had
// steps folded together. Errors are proved for it until a weight changes. It is not saved.
type imported = steps.Source //nolint:unused // as the field

// A Layer is an affine map, stored by rows (CSR). Neuron i has the weights
// Start[i] to Start[i+1]−1, and Columns names the input of each, ascending.
type Layer struct {
	Start   []int32
	Columns []int32
	Weights Numbers
	Bias    Numbers
}

// Numbers is a list of exact values, each the sum of Limbs consecutive float64s.
type Numbers struct {
	Limbs  int
	Values []float64
}

// Floats returns the Numbers that have one limb each.
func Floats(values ...float64) Numbers { return Numbers{Limbs: 1, Values: values} }

// Len returns the number of values.
func (n Numbers) Len() int { return len(n.Values) / n.Limbs }

// At returns the limbs of value i.
func (n Numbers) At(i int) []float64 { return n.Values[i*n.Limbs : (i+1)*n.Limbs] }

// Float64 returns the float64 nearest to value i.
func (n Numbers) Float64(i int) float64 {
	if n.Limbs == 1 {
		return n.Values[i]
	}
	return dyadic.Sum(n.At(i)).Float64()
}

// bits returns the length of the longest significand.
func (n Numbers) bits() int {
	longest := 0
	for i := range n.Len() {
		if n.Limbs == 1 {
			longest = max(longest, dyadic.FloatBits(n.Values[i]))
		} else {
			longest = max(longest, dyadic.Sum(n.At(i)).Bits())
		}
	}
	return longest
}

// Outputs returns the number of the layer's neurons.
func (l Layer) Outputs() int { return len(l.Start) - 1 }

// Outputs returns the number of the network's outputs.
func (n *Network) Outputs() int {
	if n == nil || len(n.Layers) == 0 {
		return 0
	}
	return n.Layers[len(n.Layers)-1].Outputs()
}

// Size is what the theorems count.
type Size struct {
	Inputs int `json:"inputs"`
	// Width is the widest hidden layer, and Depth the number of hidden layers.
	Width int `json:"width"`
	Depth int `json:"depth"`
	// Nonzeros counts weights, not biases.
	Nonzeros int `json:"nonzeros"`
	// MaxWeight is the largest magnitude of a weight or bias.
	MaxWeight float64 `json:"max_weight"`
	// Bits is the network's WordBits or, where that is not known, its longest weight.
	Bits int `json:"bits"`
}

// Size measures the network.
func (n *Network) Size() Size {
	if n == nil {
		return Size{}
	}
	size := Size{Inputs: n.Inputs, Depth: len(n.Layers) - 1, Bits: n.WordBits}
	for i, layer := range n.Layers {
		if i < size.Depth {
			size.Width = max(size.Width, layer.Outputs())
		}
		for j := range layer.Weights.Len() {
			if w := layer.Weights.Float64(j); w != 0 {
				size.Nonzeros++
				size.MaxWeight = max(size.MaxWeight, math.Abs(w))
			}
		}
		for j := range layer.Bias.Len() {
			size.MaxWeight = max(size.MaxWeight, math.Abs(layer.Bias.Float64(j)))
		}
	}
	if longest := n.longestWeight(); n.WordBits == 0 || longest > Float64Bits {
		size.Bits = max(size.Bits, longest)
	}
	return size
}

// FitsFloat64 reports whether float64 holds every weight and every word.
func (n *Network) FitsFloat64() bool {
	return n != nil && max(n.WordBits, n.longestWeight()) <= Float64Bits
}

func (n *Network) longestWeight() int {
	longest := 0
	for _, layer := range n.Layers {
		longest = max(longest, layer.Weights.bits(), layer.Bias.bits())
	}
	return longest
}

// Validate checks that the layers fit together and that every number is finite.
// The other methods assume a valid network.
func (n *Network) Validate() error {
	if n == nil {
		return refusal.Errorf("the network is nil; construct, train or load one first")
	}
	if n.Inputs < 1 || n.Inputs > MaxInputs {
		return refusal.Errorf("a network has 1 to %d inputs, not %d", MaxInputs, n.Inputs)
	}
	if len(n.Layers) == 0 {
		return refusal.Errorf("the network has no layers")
	}
	inputs := n.Inputs
	for i, layer := range n.Layers {
		if err := layer.validate(inputs); err != nil {
			return refusal.Errorf("layer %d: %w", i, err)
		}
		inputs = layer.Outputs()
	}
	if inputs == 0 {
		return refusal.Errorf("the network has no outputs")
	}
	return nil
}

// MaxInputs is the largest number of inputs that a network may have.
const MaxInputs = 1 << 20

func (l Layer) validate(inputs int) error {
	if len(l.Start) == 0 || l.Start[0] != 0 || int(l.Start[l.Outputs()]) != len(l.Columns) || !slices.IsSorted(l.Start) {
		return refusal.Errorf("the row starts do not ascend from 0 to the %d indices", len(l.Columns))
	}
	if err := l.Weights.validate("weights", len(l.Columns)); err != nil {
		return err
	}
	if err := l.Bias.validate("biases", l.Outputs()); err != nil {
		return err
	}
	for row := range l.Outputs() {
		previous := int32(-1)
		for _, column := range l.Columns[l.Start[row]:l.Start[row+1]] {
			if column <= previous || int(column) >= inputs {
				return refusal.Errorf("row %d has the index %d, but indices must ascend and stay below the layer's %d inputs", row, column, inputs)
			}
			previous = column
		}
	}
	return nil
}

func (n Numbers) validate(name string, want int) error {
	if n.Limbs < 1 || len(n.Values) != want*n.Limbs {
		return refusal.Errorf("it needs %d %s, and has %d", want, name, len(n.Values)/max(n.Limbs, 1))
	}
	for i, v := range n.Values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return refusal.Errorf("entry %d of its %s is %v", i/n.Limbs, name, v)
		}
	}
	return nil
}

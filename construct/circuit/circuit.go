package circuit

import (
	"slices"

	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Circuit is a network under construction.
type Circuit struct {
	neurons []*neuron // in order of creation, the inputs first
	inputs  []Signal
	held    []Signal // each input as a difference of two neurons of layer 1
	fault   error    // of a circuit that only stands behind an invalid signal
	stages  []*stage
	places  []int32 // each neuron's position in its own layer of the finished network, or −1
}

type neuron struct {
	circuit *Circuit
	id      int
	layer   int // 0 for an input
	input   Signal
	stage   *stage
}

var one = dyadic.Int(1)

// New returns an empty circuit and its inputs.
func New(inputs int) (*Circuit, []Signal) {
	c := &Circuit{}
	for range inputs {
		c.inputs = append(c.inputs, c.add(0, Signal{}))
	}
	for _, x := range c.inputs {
		c.held = append(c.held, Hold(x))
	}
	return c, slices.Clone(c.inputs)
}

// Invalid returns a signal that stands for a fault. [Circuit.Finish] refuses, with this
// message, outputs that depend on it. So a function of signals need not return an error.
func Invalid(format string, args ...any) Signal {
	c := &Circuit{fault: refusal.Errorf(format, args...)}
	return c.add(1, Signal{})
}

func (c *Circuit) add(layer int, input Signal) Signal {
	n := &neuron{circuit: c, id: len(c.neurons), layer: layer, input: input}
	c.neurons = append(c.neurons, n)
	return Signal{terms: []term{{n, one}}, layer: layer}
}

// ReLU returns max(z, 0), a neuron in the layer after z. It is a constant if z is
// one, or if the signs of z's weights show that it is never positive.
func ReLU(z Signal) Signal {
	mayRise := func(t term) bool { // a fault must not vanish
		return t.weight.Sign() > 0 || t.neuron.layer == 0 || t.neuron.circuit.fault != nil
	}
	switch {
	case z.constant.Sign() <= 0 && !slices.ContainsFunc(z.terms, mayRise):
		return Signal{}
	case len(z.terms) == 0:
		return Const(z.constant)
	}
	c := z.terms[0].neuron.circuit
	return c.add(z.layer+1, c.carriable(z))
}

// Own gives a signal that is never negative a neuron of its own. Carrying a sum
// costs a unit per layer for each of its neurons, and carrying this costs one.
func Own(z Signal) Signal { return ReLU(z) }

// Hold is Own for a signal of either sign. It takes two neurons.
func Hold(z Signal) Signal { return ReLU(z).Sub(ReLU(z.Neg())) }

// Pin is Hold that gives neurons to a constant too, so that the weights that read it
// are not multiplied into longer biases.
func (c *Circuit) Pin(z Signal) Signal {
	if len(z.terms) > 0 || c == nil {
		return Hold(z)
	}
	return c.add(z.layer+1, z).Sub(c.add(z.layer+1, z.Neg()))
}

// carriable rewrites the inputs in a signal that is read after the first layer.
// They are signed, so an identity unit would not carry them.
func (c *Circuit) carriable(z Signal) Signal {
	if z.layer == 0 {
		return z
	}
	var parts []Signal
	for len(z.terms) > 0 && z.terms[0].neuron.layer == 0 && z.terms[0].neuron.circuit == c {
		parts = append(parts, c.held[z.terms[0].neuron.id].Mul(z.terms[0].weight))
		z.terms = z.terms[1:]
	}
	if parts == nil {
		return z
	}
	return Sum(append(parts, z)...)
}

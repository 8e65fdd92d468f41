package circuit

import (
	"cmp"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Finish returns the network that computes the outputs. It has only the neurons
// that they need, and each layer keeps them in their order of creation. It refuses
// outputs that depend on a signal of another circuit, or on an [Invalid] one.
func (c *Circuit) Finish(outputs ...Signal) (*network.Network, error) {
	if c == nil || len(c.inputs) == 0 || len(outputs) == 0 {
		return nil, refusal.Errorf("a network needs at least one input and one output")
	}
	depth := Latest(outputs...)
	outputs = slices.Clone(outputs)
	for i, z := range outputs {
		outputs[i] = c.carriable(z.After(depth))
	}
	layers, err := c.arrange(outputs, depth)
	if err != nil {
		return nil, err
	}

	net := &network.Network{Inputs: len(c.inputs)}
	column := make([]int32, len(c.neurons)) // each neuron's place in the previous layer
	c.places = slices.Repeat([]int32{-1}, len(c.neurons))
	for i := range c.inputs {
		column[i], c.places[i] = int32(i), int32(i)
	}
	for layer := 1; layer <= depth+1; layer++ {
		rows := outputs
		if layer <= depth {
			rows = make([]Signal, len(layers[layer]))
			for i, n := range layers[layer] {
				rows[i] = n.input
				if n.layer < layer {
					rows[i] = Signal{terms: []term{{n, one}}}
				}
			}
		}
		matrix, err := writeLayer(rows, column)
		if err != nil {
			return nil, err
		}
		net.Layers = append(net.Layers, matrix)
		for i, n := range layers[layer] {
			column[n.id] = int32(i)
			if n.layer == layer {
				c.places[n.id] = int32(i)
			}
		}
	}
	return net, nil
}

var errTwoCircuits = refusal.Errorf("the outputs use signals of two circuits; make all the inputs with one call of New, or join finished networks with Apply")

// arrange lists each layer's neurons: those made there, and those carried through it.
func (c *Circuit) arrange(outputs []Signal, depth int) ([][]*neuron, error) {
	var foreign *neuron
	neededUntil := make([]int, len(c.neurons))
	need := func(z Signal, layer int) {
		for _, t := range z.terms {
			if t.neuron.circuit != c {
				foreign = t.neuron
				continue
			}
			neededUntil[t.neuron.id] = max(neededUntil[t.neuron.id], layer)
		}
	}
	for _, z := range outputs {
		need(z, depth)
	}
	for _, n := range slices.Backward(c.neurons) {
		if neededUntil[n.id] > 0 {
			need(n.input, n.layer-1)
		}
	}
	if foreign != nil {
		return nil, cmp.Or(foreign.circuit.fault, errTwoCircuits)
	}
	layers := make([][]*neuron, depth+2)
	for _, n := range c.neurons[len(c.inputs):] {
		for layer := n.layer; layer <= neededUntil[n.id]; layer++ {
			layers[layer] = append(layers[layer], n)
		}
	}
	return layers, nil
}

func writeLayer(rows []Signal, column []int32) (network.Layer, error) {
	count := 0
	for _, row := range rows {
		count += len(row.terms)
	}
	if count > math.MaxInt32 {
		return network.Layer{}, refusal.Errorf("a layer would have %d weights, and can have at most %d", count, math.MaxInt32)
	}
	layer := network.Layer{Start: make([]int32, 1, len(rows)+1), Columns: make([]int32, 0, count)}
	weights, bias := make([]Number, 0, count), make([]Number, 0, len(rows))
	for _, row := range rows {
		for _, t := range row.terms {
			layer.Columns = append(layer.Columns, column[t.neuron.id])
			weights = append(weights, t.weight)
		}
		layer.Start = append(layer.Start, int32(len(weights)))
		bias = append(bias, row.constant)
	}
	var err error
	if layer.Weights, err = writeNumbers(weights); err != nil {
		return layer, err
	}
	layer.Bias, err = writeNumbers(bias)
	return layer, err
}

// writeNumbers writes each number as float64 limbs, as many as the longest needs.
func writeNumbers(numbers []Number) (network.Numbers, error) {
	short := make([]float64, len(numbers))
	long := map[int][]float64{}
	limbs := 1
	for i, number := range numbers {
		const safeExponent = 900
		if m, e := number.Parts(); number.Bits() <= network.Float64Bits && -safeExponent < e && e < safeExponent {
			short[i] = math.Ldexp(float64(m.Int64()), e)
			continue
		}
		parts, ok := number.Limbs()
		if !ok {
			return network.Numbers{}, refusal.Errorf("the weight %.3g is outside float64's range; rescale the input", number.Big())
		}
		long[i], limbs = parts, max(limbs, len(parts))
	}
	values := short
	if limbs > 1 {
		values = make([]float64, limbs*len(numbers))
		for i, v := range short {
			values[i*limbs] = v
		}
	}
	for i, parts := range long {
		copy(values[i*limbs:], parts)
	}
	return network.Numbers{Limbs: limbs, Values: values}, nil
}

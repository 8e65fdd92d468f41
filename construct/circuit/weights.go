package circuit

import (
	"cmp"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// deepestScale is how far neurons are scaled down before layers of gain restore
// them, which keeps their values clear of float64's underflow.
const deepestScale = 256

// BoundWeights returns a network for the same function, with no weight or bias
// above limit ≥ 2 in magnitude. It divides each neuron by the least power of two
// that is needed, and adds layers of gain that undo what is left. The width grows
// by at most 1, and outputs keep their bits in float64 unless something underflows.
func BoundWeights(net *network.Network, limit float64) (*network.Network, error) {
	r, err := Rescale(net, limit)
	return r.Network, err
}

// A Rescaling is a network with bounded weights.
type Rescaling struct {
	Network *network.Network
	// Scales has, for each layer, the exponent of the power of two by which
	// each neuron is divided. It is nil if the weights were within the limit already.
	Scales [][]int
	// layers has the new number of each hidden layer, and added the neurons that now come before its own.
	layers, added []int
}

// Place returns where a hidden neuron has gone, and its scale. Layers count from 1.
func (r Rescaling) Place(layer, neuron int) (newLayer, newNeuron, scale int) {
	if layer < 1 || layer > len(r.layers) {
		return layer, neuron, 0
	}
	newLayer, newNeuron = r.layers[layer-1], neuron+r.added[layer-1]
	if scales := r.Scales[newLayer-1]; newNeuron >= 0 && newNeuron < len(scales) {
		scale = scales[newNeuron]
	}
	return newLayer, newNeuron, scale
}

// Rescale is [BoundWeights] that also says what became of each neuron.
func Rescale(net *network.Network, limit float64) (r Rescaling, err error) {
	if err := cmp.Or(CheckWeightLimit(limit), net.Validate()); err != nil {
		return r, err
	}
	b := bounder{gain: math.Ilogb(limit), scales: make([]int, net.Inputs)}
	b.net = &network.Network{Inputs: net.Inputs, WordBits: net.WordBits}
	if net.Size().MaxWeight <= limit {
		b.net.Layers = net.Layers
		return Rescaling{Network: b.net}, nil
	}
	layers := net.Layers
	if len(layers) == 1 { // inputs cannot be amplified, so pass them through neurons
		c, x := New(net.Inputs)
		outputs := Affine(layers[0], x)
		outputs[0] = outputs[0].After(1)
		deeper, err := c.Finish(outputs...)
		if err != nil {
			return r, err
		}
		layers = deeper.Layers
	}
	hidden, output := slices.Clone(layers[:len(layers)-1]), layers[len(layers)-1]
	if slices.ContainsFunc(output.Bias.Values, func(v float64) bool { return b.excess(v, output.Bias.Limbs) > 0 }) {
		hidden[len(hidden)-1], output = biasAsNeuron(hidden[len(hidden)-1], output)
	}
	for i, layer := range hidden {
		if len(b.scales) > 0 && slices.Max(b.scales) > deepestScale {
			b.amplify(make([]int, len(b.scales)))
		}
		b.add(layer, b.leastScales(layer))
		r.layers, r.added = append(r.layers, len(b.all)), append(r.added, layer.Outputs()-layers[i].Outputs())
	}
	b.amplify(b.scalesFor(output))
	b.add(output, make([]int, output.Outputs()))
	if b.lossy {
		return Rescaling{}, refusal.Errorf("the weights span too many powers of two to be bounded by %g; allow larger ones", limit)
	}
	r.Network, r.Scales = b.net, b.all
	return r, nil
}

// CheckWeightLimit refuses a limit that [BoundWeights] cannot meet.
func CheckWeightLimit(limit float64) error {
	if !(limit >= 2) {
		return refusal.Errorf("weights cannot be bounded by %g; the bound must be at least 2", limit)
	}
	return nil
}

// A bounder appends layers whose numbers are at most 2^gain.
type bounder struct {
	net    *network.Network
	gain   int
	scales []int   // the last layer holds each neuron divided by 2^scale
	all    [][]int // the same for every layer
	lossy  bool
}

// excess returns by how many powers of two a number with this first limb is too large.
func (b *bounder) excess(limb float64, limbs int) int {
	fraction, exponent := math.Frexp(math.Abs(limb))
	switch {
	case limb == 0:
		return math.MinInt32
	case fraction == 0.5 && limbs == 1:
		exponent--
	}
	return exponent - b.gain
}

func (b *bounder) leastScales(layer network.Layer) []int {
	scales := make([]int, layer.Outputs())
	for i := range scales {
		scales[i] = max(0, b.excess(layer.Bias.Float64(i), layer.Bias.Limbs))
		for j := int(layer.Start[i]); j < int(layer.Start[i+1]); j++ {
			scales[i] = max(scales[i], b.excess(layer.Weights.Float64(j), layer.Weights.Limbs)+b.scales[layer.Columns[j]])
		}
	}
	return scales
}

// scalesFor returns the largest scales at which the output layer can read its neurons.
func (b *bounder) scalesFor(output network.Layer) []int {
	scales := slices.Clone(b.scales)
	for j, column := range output.Columns {
		scales[column] = min(scales[column], -b.excess(output.Weights.Float64(j), output.Weights.Limbs))
	}
	return scales
}

// amplify adds layers of gain until the neurons have the wanted scales.
func (b *bounder) amplify(wanted []int) {
	count := len(wanted)
	identity := network.Layer{
		Start: make([]int32, count+1), Weights: network.Floats(slices.Repeat([]float64{1}, count)...), Bias: network.Floats(make([]float64, count)...),
	}
	for i := range identity.Start {
		identity.Start[i] = int32(i)
	}
	identity.Columns = identity.Start[:count]
	for !slices.Equal(b.scales, wanted) {
		next := make([]int, count)
		for i := range next {
			next[i] = max(wanted[i], b.scales[i]-b.gain)
		}
		b.add(identity, next)
	}
}

// add appends a layer, with its neurons at the given scales.
func (b *bounder) add(layer network.Layer, scales []int) {
	layer, exact := layer.Rescaled(b.scales, scales)
	b.lossy = b.lossy || !exact
	b.net.Layers, b.scales = append(b.net.Layers, layer), scales
	b.all = append(b.all, scales)
}

// biasAsNeuron turns the output's biases into weights on a constant neuron, which can
// be amplified. That neuron comes first, so that sums keep their order.
func biasAsNeuron(hidden, output network.Layer) (network.Layer, network.Layer) {
	constant := make([]float64, hidden.Bias.Limbs)
	constant[0] = 1
	hidden.Start, hidden.Bias.Values = slices.Concat([]int32{0}, hidden.Start), slices.Concat(constant, hidden.Bias.Values)

	limbs := max(output.Weights.Limbs, output.Bias.Limbs)
	moved := network.Layer{Start: []int32{0}, Weights: network.Numbers{Limbs: limbs}, Bias: network.Floats(make([]float64, output.Outputs())...)}
	put := func(column int32, number []float64) {
		moved.Columns = append(moved.Columns, column)
		moved.Weights.Values = append(append(moved.Weights.Values, number...), make([]float64, limbs-len(number))...)
	}
	for i := range output.Outputs() {
		put(0, output.Bias.At(i))
		for j := int(output.Start[i]); j < int(output.Start[i+1]); j++ {
			put(output.Columns[j]+1, output.Weights.At(j))
		}
		moved.Start = append(moved.Start, int32(len(moved.Columns)))
	}
	return hidden, moved
}

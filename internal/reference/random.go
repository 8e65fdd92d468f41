package reference

import (
	"math"
	"math/rand/v2"

	"github.com/evalgpu/evalgpu/network"
)

// Dense returns a fully connected network with He's random weights. The widths
// begin with the inputs and end with the outputs.
func Dense(seed uint64, widths ...int) *network.Network {
	r := rand.New(rand.NewPCG(seed, 1))
	net := &network.Network{Inputs: widths[0]}
	for i, width := range widths[1:] {
		layer := NewLayer()
		for range width {
			row := make([]float64, widths[i])
			for j := range row {
				row[j] = r.NormFloat64() * math.Sqrt(2/float64(len(row)))
			}
			AddRow(&layer, r.NormFloat64()/4, row...)
		}
		net.Layers = append(net.Layers, layer)
	}
	return net
}

// NewLayer returns a layer without neurons.
func NewLayer() network.Layer {
	return network.Layer{Start: []int32{0}, Weights: network.Floats(), Bias: network.Floats()}
}

// AddRow adds a neuron to a layer, leaving out the weights that are zero.
func AddRow(layer *network.Layer, bias float64, weights ...float64) {
	for column, w := range weights {
		if w != 0 {
			layer.Columns = append(layer.Columns, int32(column))
			layer.Weights.Values = append(layer.Weights.Values, w)
		}
	}
	layer.Start = append(layer.Start, int32(len(layer.Columns)))
	layer.Bias.Values = append(layer.Bias.Values, bias)
}

// Tangled returns a random network with everything that a compiler might use or
// trip on: carried values, twins, hinges, constants, dead neurons, one-hot
// lookups, and rows that share some of their inputs.
func Tangled(seed uint64) *network.Network {
	t := tangler{Rand: rand.New(rand.NewPCG(seed, 2))}
	t.width = 1 + t.IntN(4)
	net := &network.Network{Inputs: t.width}
	for range t.IntN(6) {
		if t.IntN(3) == 0 {
			net.Layers = append(net.Layers, t.oneHot()...)
		}
		net.Layers = append(net.Layers, t.mixed(1+t.IntN(40)))
	}
	net.Layers = append(net.Layers, t.mixed(1+t.IntN(3)))
	return net
}

type tangler struct {
	*rand.Rand
	width            int // of the latest layer
	shareLo, shareHi int // the columns that the next layer's long rows read
}

func (t *tangler) mixed(rows int) network.Layer {
	if t.shareHi == 0 {
		t.shareLo, t.shareHi = t.IntN(1+t.width/4), t.width-t.IntN(1+t.width/4)
	}
	layer, bias, row := NewLayer(), 0.0, make([]float64, t.width)
	for range rows {
		kind := t.IntN(10)
		if kind > 0 { // else a twin of the row before
			bias, row = t.NormFloat64()/2, make([]float64, t.width)
		}
		switch kind {
		case 0, 1: // a twin, or a constant
		case 2:
			bias, row[t.IntN(t.width)] = 0, 1
		case 3, 4:
			row[t.IntN(t.width)] = t.NormFloat64()
		default:
			for range max(0, kind-7) {
				row[t.IntN(t.width)] = t.NormFloat64()
			}
			for j := t.shareLo; j < t.shareHi; j++ {
				if t.IntN(8) > 0 {
					row[j] = t.NormFloat64() / 3
				}
			}
		}
		AddRow(&layer, bias, row...)
	}
	t.width, t.shareHi = rows, 0
	return layer
}

// oneHot returns two layers that end in narrow tents over one value, with a
// further neuron on each side of them.
func (t *tangler) oneHot() []network.Layer {
	tents, source := 8+t.IntN(30), t.IntN(t.width)
	steepness := float64(tents) * (1 + 2*float64(t.IntN(2))) // the gentle tents overlap
	sides, tops := NewLayer(), NewLayer()
	for i := range 2 * tents {
		row, sign := make([]float64, t.width), float64(1-i%2*2)
		row[source] = sign * steepness
		AddRow(&sides, -sign*steepness*float64(i/2)/float64(tents), row...)
	}
	AddRow(&tops, 0, 1)
	for i := range tents {
		AddRow(&tops, 1, append(make([]float64, 2*i), -1, -1)...)
	}
	AddRow(&tops, 0.5, 0, 0.25)
	t.width, t.shareLo, t.shareHi = tents+2, 1, tents+1
	return []network.Layer{sides, tops}
}

// Uniform returns n random numbers in [0,1).
func Uniform(seed uint64, n int) []float64 {
	r := rand.New(rand.NewPCG(seed, 3))
	x := make([]float64, n)
	for i := range x {
		x[i] = r.Float64()
	}
	return x
}

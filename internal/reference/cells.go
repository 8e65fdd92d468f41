package reference

import (
	"math/rand/v2"
	"slices"

	"github.com/evalgpu/evalgpu/network"
)

// Cellular returns a random network on the unit cube that is mostly a function of the point's cell. It
// has a few copies of a grid, each of whose cells' numbers feed a lookup and more layers. Its last
// layers also read the point. Steps rise over ramps of width 2^-20 below the multiples of 1/8.
func Cellular(seed uint64) *network.Network {
	t := tangler{Rand: rand.New(rand.NewPCG(seed, 4))}
	inputs, copies := 1+t.IntN(3), 1+t.IntN(2)
	net := &network.Network{Inputs: inputs}
	// Each layer begins with the point, and goes on with the copies side by side.
	width := inputs
	extend := func(add func(layer *network.Layer)) {
		layer := NewLayer()
		for a := range inputs {
			AddRow(&layer, 0, from(a, 1)...)
		}
		add(&layer)
		net.Layers, width = append(net.Layers, layer), layer.Outputs()
	}
	const steps, steepness = cellsPerSide - 1, 1 << 20
	extend(func(layer *network.Layer) {
		for i := range inputs * steps {
			AddRow(layer, steepness*float64(1+i%steps)/cellsPerSide, from(i/steps, -steepness)...)
		}
	})
	extend(func(layer *network.Layer) {
		for i := inputs; i < width; i++ {
			AddRow(layer, 1, from(i, -1)...)
		}
	})
	extend(func(layer *network.Layer) {
		for i := range copies * inputs {
			AddRow(layer, float64(i/inputs)/cellsPerSide, from(inputs+i%inputs*steps, slices.Repeat([]float64{1.0 / cellsPerSide}, steps)...)...)
		}
	})
	sideBySide := func(part network.Layer) {
		each := (width - inputs) / copies
		extend(func(layer *network.Layer) {
			for c := range copies {
				for row := range part.Outputs() {
					weights := make([]float64, each)
					for j := part.Start[row]; j < part.Start[row+1]; j++ {
						weights[part.Columns[j]] = part.Weights.Values[j]
					}
					AddRow(layer, part.Bias.Values[row], from(inputs+c*each, weights...)...)
				}
			}
		})
	}
	for _, layer := range t.lookup(inputs) {
		sideBySide(layer)
	}
	net.Layers = append(net.Layers, Dense(seed, width, 3, 1+t.IntN(2)).Layers...)
	return net
}

// from returns a row whose weights begin at a column.
func from(column int, weights ...float64) []float64 {
	return append(make([]float64, column), weights...)
}

// lookup returns layers that take the mean of some numbers through a one-hot code and a table to a few values.
func (t *tangler) lookup(inputs int) []network.Layer {
	mean, sparse := NewLayer(), NewLayer()
	AddRow(&mean, 0.01, slices.Repeat([]float64{0.9 / float64(inputs)}, inputs)...)
	t.width = 1
	layers := append([]network.Layer{mean}, t.oneHot()...)
	const entries, mixtures = 120, 240
	layers = append(layers, Dense(t.Uint64(), t.width, entries).Layers...)
	for range mixtures {
		row := make([]float64, entries)
		for range 1 + t.IntN(4) {
			row[t.IntN(entries)] = t.NormFloat64()
		}
		AddRow(&sparse, t.NormFloat64(), row...)
	}
	t.width, t.shareHi = 8, 0
	return slices.Concat(layers, []network.Layer{sparse}, Dense(t.Uint64(), mixtures, t.width).Layers, []network.Layer{t.mixed(4 + t.IntN(4))})
}

const cellsPerSide = 8

// Clustered returns n points around the unit cube. Some coordinates repeat the
// point's before, and some lie on or just beside a ramp of [Cellular].
func Clustered(seed uint64, n, dim int) []float64 {
	r := rand.New(rand.NewPCG(seed, 5))
	x := Uniform(seed, n*dim)
	for i := dim; i < len(x); i++ {
		switch r.IntN(8) {
		case 0, 1:
			x[i] = x[i-dim]
		case 2:
			x[i] = float64(r.IntN(cellsPerSide+1)) / cellsPerSide
		case 3, 4:
			x[i] = float64(r.IntN(cellsPerSide+1))/cellsPerSide - x[i]*0x1p-19
		}
	}
	return x
}

// shift is the distance between the grids of TwoCopies.
const shift = 0x1p-10

// TwoCopies has two staircases on [0,1] that are shift apart, and an output for each: a dense function of its step.
func TwoCopies(seeds [2]uint64) *network.Network {
	const steps, steepness = 7, 1 << 30
	ramps, caps, sums := NewLayer(), NewLayer(), NewLayer()
	for c := range 2 {
		for i := range steps {
			AddRow(&ramps, steepness*(float64(i+1)/8+float64(c)*shift), -steepness)
			AddRow(&caps, 1, from(c*steps+i, -1)...)
		}
		AddRow(&sums, 0, from(c*steps, slices.Repeat([]float64{1}, steps)...)...)
	}
	net := &network.Network{Inputs: 1, Layers: []network.Layer{ramps, caps, sums}}
	widths := []int{1, 90, 90, 1}
	for depth, inputs := range widths[:3] {
		both := NewLayer()
		for c, seed := range seeds {
			layer := Dense(seed, widths...).Layers[depth]
			for row := range layer.Outputs() {
				AddRow(&both, layer.Bias.Values[row], from(c*inputs, layer.Weights.Values[row*inputs:][:inputs]...)...)
			}
		}
		net.Layers = append(net.Layers, both)
	}
	return net
}

// TwoCopiesPoints returns n points at which the staircases of [TwoCopies] agree, and n around the places where they differ.
func TwoCopiesPoints(n int) (inside, between []float64) {
	for i, u := range Uniform(1, n) {
		wall := float64(i%8) / 8
		inside, between = append(inside, wall+0.01+0.1*u), append(between, wall+2*shift*u)
	}
	return inside, between
}

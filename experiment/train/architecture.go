package train

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// widths begins with the inputs and ends with the outputs.
func (j Job) widths() []int {
	hidden := j.Hidden
	if model := j.model(); model != nil {
		hidden = nil
		for _, layer := range model.Layers[:len(model.Layers)-1] {
			hidden = append(hidden, max(1, layer.Outputs()))
		}
		if j.Shape == Dense && len(hidden) > 0 {
			hidden = slices.Repeat([]int{slices.Max(hidden)}, len(hidden))
		}
	}
	return slices.Concat([]int{j.inputs()}, hidden, []int{j.outputs()})
}

// blank returns the network to train, with the weights of From or else with zeros.
func (j Job) blank() *network.Network {
	widths := j.widths()
	net := &network.Network{Inputs: widths[0]}
	for i, outputs := range widths[1:] {
		layer := network.Layer{Start: make([]int32, outputs+1)}
		if j.Shape == Pattern {
			copy(layer.Start, j.model().Layers[i].Start)
			layer.Columns = j.model().Layers[i].Columns
		} else {
			layer.Columns = make([]int32, outputs*widths[i])
			for k := range layer.Columns {
				layer.Columns[k], layer.Start[k/widths[i]+1] = int32(k%widths[i]), int32(k+1)
			}
		}
		layer.Weights, layer.Bias = network.Floats(make([]float64, len(layer.Columns))...), network.Floats(make([]float64, outputs)...)
		if j.From != nil {
			copyWeights(layer, j.From.Layers[i])
		}
		net.Layers = append(net.Layers, layer)
	}
	return net
}

// copyWeights fills a layer that has every weight of from, and maybe more.
func copyWeights(to, from network.Layer) {
	for row := range from.Outputs() {
		to.Bias.Values[row] = from.Bias.Float64(row)
		columns, weights := neuron(to, row)
		for k := int(from.Start[row]); k < int(from.Start[row+1]); k++ {
			at, _ := slices.BinarySearch(columns, from.Columns[k])
			weights[at] = from.Weights.Float64(k)
		}
	}
}

// neuron returns a row of a layer, sharing its memory.
func neuron(l network.Layer, row int) (columns []int32, weights []float64) {
	return l.Columns[l.Start[row]:l.Start[row+1]], l.Weights.Values[l.Start[row]:l.Start[row+1]]
}

// setParameters gives a network the weights of an engine.State.
func setParameters(net *network.Network, values []float64) {
	for _, layer := range net.Layers {
		values = values[copy(layer.Weights.Values, values):]
		values = values[copy(layer.Bias.Values, values):]
	}
}

// fullyConnected reports that the network to train has all its weights.
func (j Job) fullyConnected() bool {
	widths := j.widths()
	for i, outputs := range widths[1:] {
		if j.Shape == Pattern && len(j.model().Layers[i].Columns) < widths[i]*outputs {
			return false
		}
	}
	return true
}

// padding is the numbers that a row may be padded by.
const padding = 16

// check refuses a phase whose optimizer does not suit the network, or that needs more memory than it may use.
func (j Job) check(p Phase) error {
	// A weight is in the network, in a state's four lists, and in a checkpoint or the compiled result.
	const weightBytes = 12 + 32 + 80
	number := 8.0
	if j.Engine.Precision == engine.Float32 {
		number = 4
	}
	widths, batch := j.widths(), float64(p.Batch)
	need := 8 * float64(widths[0]+j.outputs()+1) * (float64(j.Points) + 3*batch)
	for i, outputs := range widths[1:] {
		weights := float64(widths[i]) * float64(outputs)
		padded := float64(widths[i]+padding) * float64(outputs+padding)
		if j.Shape == Pattern {
			weights = float64(len(j.model().Layers[i].Columns))
			padded = 3 * weights // with the table of places
		}
		if weights > math.MaxInt32 {
			return refusal.Errorf("layer %d would have %.3g weights, and a layer holds at most 2^31; choose a narrower network", i+1, weights)
		}
		need += weights*weightBytes + number*(5*padded+2*(batch+4*padding)*float64(widths[i]+padding))
	}
	budget, more, other := memory.Budget(), optimizers[p.Optimizer].memory(widths, p.Batch), ""
	if more > 0 && !j.fullyConnected() {
		return refusal.Errorf("%s needs fully connected layers, and the pattern has only some of their weights; choose `Shape: \"layers\"`, or another optimizer", p.Optimizer)
	}
	if need <= budget {
		other = ", or another optimizer"
	}
	if need+more > budget {
		return refusal.Errorf("training with %s would take about %s of memory, and may use %s here, half of this process's limit; choose a smaller network, batch or sample%s",
			p.Optimizer, humanize.SIWithDigits(need+more, 1, "B"), humanize.SIWithDigits(budget, 1, "B"), other)
	}
	return nil
}

// parametersOf returns what setParameters takes.
func parametersOf(net *network.Network) (values []float64) {
	for _, layer := range net.Layers {
		values = append(append(values, layer.Weights.Values...), layer.Bias.Values...)
	}
	return values
}

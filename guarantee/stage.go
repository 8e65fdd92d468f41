package guarantee

import (
	"errors"
	"math"

	"github.com/evalgpu/evalgpu/network"
)

// A Stage is the neurons of a constructed network that do one job. Stages may run side by side.
type Stage struct {
	Name string `json:"name"`
	// First and Last are hidden layers, counted from 1.
	First int `json:"first"`
	Last  int `json:"last"`
	// Width is the most neurons that it makes in one layer, Nonzeros counts their weights, and Bits
	// is the length of the longest. They leave out the neurons that only carry a value, and are 0 if not known.
	Width    int `json:"width"`
	Nonzeros int `json:"nonzeros"`
	Bits     int `json:"bits"`
	// Results are what it computes, with a group for each time that it is used, as by each copy of a grid.
	Results [][]Readout `json:"results,omitempty"`
}

// A Readout is Bias + Σ Weights[i]·(neuron Neurons[i] of layer Layers[i]). The inputs are layer 0.
// It is Lost if the network had no use for one of those neurons, and left it out.
type Readout struct {
	Bias    float64   `json:"bias,omitempty"`
	Layers  []int     `json:"layers,omitempty"`
	Neurons []int     `json:"neurons,omitempty"`
	Weights []float64 `json:"weights,omitempty"`
	Lost    bool      `json:"lost,omitempty"`
}

func (s *Stage) validate(n *network.Network) error {
	for _, group := range s.Results {
		for _, r := range group {
			ok := len(r.Layers) == len(r.Neurons) && len(r.Layers) == len(r.Weights)
			for i := 0; ok && i < len(r.Layers); i++ {
				layer, neurons := r.Layers[i], n.Inputs
				if 0 < layer && layer < len(n.Layers) {
					neurons = n.Layers[layer-1].Outputs()
				}
				ok = 0 <= layer && layer < len(n.Layers) && 0 <= r.Neurons[i] && r.Neurons[i] < neurons
			}
			if !ok {
				return errors.New("a stage reads a neuron that the network does not have")
			}
		}
	}
	return nil
}

// StagesOf returns the record's stages, if the network still has the weights that it was made for.
func (g *Record) StagesOf(n *network.Network) ([]Stage, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if g == nil || g.Weights != n.Hash() {
		return nil, nil
	}
	for _, s := range g.Stages {
		if err := s.validate(n); err != nil {
			return nil, damaged(err)
		}
	}
	return g.Stages, nil
}

// Moved returns the stage in a network with more layers. Place gives a hidden neuron's new layer
// and position, and the exponent of the power of two by which it is now divided.
func (s Stage) Moved(place func(layer, neuron int) (newLayer, newNeuron, scale int)) Stage {
	s.First, _, _ = place(s.First, 0)
	s.Last, _, _ = place(s.Last, 0)
	for _, group := range s.Results {
		for j, r := range group {
			for i, layer := range r.Layers {
				if layer > 0 {
					var scale int
					r.Layers[i], r.Neurons[i], scale = place(layer, r.Neurons[i])
					r.Weights[i] = math.Ldexp(r.Weights[i], scale)
				}
				if math.IsInf(r.Weights[i], 0) {
					group[j] = Readout{Lost: true}
				}
			}
		}
	}
	return s
}

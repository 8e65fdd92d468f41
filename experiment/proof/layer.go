package proof

import (
	"reflect"
	"slices"

	"github.com/evalgpu/evalgpu/internal/model"
)

// A layer is a network's, with what its weights show of how its neurons are related.
type layer struct {
	neurons []neuron
	// split is the number of the first network's neurons. In a difference the second's follow.
	split    int
	matrices [2]matrix // for each network
}

// A neuron's place in its layer counts from 0. As an input of the next layer it counts from 1.
type neuron struct {
	row row
	// partner is the neuron whose row is the exact negative of this one's, or none. See pairs.go.
	partner int
	// twin, for a neuron of the second network, is a like one of the first, or none. See twins.go.
	twin int
	// linear is set if the ReLU can be left out.
	linear bool
	// twinned is set for a neuron that is some other's twin, and shared for one that always equals its twin.
	twinned, shared bool
}

const none = -1

// isSecond reports whether the neuron at a place is the later one of a pair.
func (n *neuron) isSecond(place int) bool { return n.partner != none && n.partner < place }

// stretch returns the places of network k's neurons: from first to end − 1.
func (l *layer) stretch(k int) (first, end int) {
	if k == 0 {
		return 0, l.split
	}
	return l.split, len(l.neurons)
}

// layersOf reads a model's weights. AsRun says that two runs may round equal neurons differently.
func layersOf(m *model.Model, asRun bool) []layer {
	layers := make([]layer, len(m.Net.Layers))
	drifts := asRun || m.Folded()
	alike := 0
	if len(m.Parts) > 1 && !asRun {
		alike = layersAlike(m)
	}
	var before []neuron
	inputs := m.Net.Inputs
	for i, from := range m.Net.Layers {
		l, hidden := &layers[i], i < len(layers)-1
		for _, r := range rowsOf(from) {
			l.neurons = append(l.neurons, neuron{row: r, partner: none, twin: none})
		}
		l.split = len(l.neurons)
		if hidden && len(m.Parts) > 1 {
			l.split = m.Parts[0].Width(i)
		}
		if hidden {
			if !drifts { // with them, both neurons of a pair may be slightly positive
				l.joinCarried(before)
			}
			l.findPairs()
		}
		if hidden && i > 0 {
			l.findLinear()
		}
		if len(m.Parts) > 1 {
			l.findTwins(before, inputs)
			l.subtractTwins(before, !drifts, i < alike)
		}
		if i > 0 {
			layers[i-1].findCarriedPairs(l.neurons)
		}
		for k := 0; k < len(m.Parts) && from.Weights.Limbs == 1 && from.Bias.Limbs == 1; k++ {
			l.matrices[k] = l.matrixOf(k, inputs)
		}
		before, inputs = l.neurons, len(l.neurons)
	}
	return layers
}

// findLinear marks the neurons that only add ReLUs and constants with positive weights, and so are never negative.
func (l *layer) findLinear() {
	for j := range l.neurons {
		n := &l.neurons[j]
		n.linear = n.partner == none && !slices.ContainsFunc(n.row, func(l link) bool { return l.weight < 0 })
	}
}

// layersAlike counts the first layers that two networks imported from the very same steps.
func layersAlike(m *model.Model) (count int) {
	a, b := m.Parts[0].Written.All(), m.Parts[1].Written.All()
	for count < min(len(a), len(b)) && reflect.DeepEqual(a[count], b[count]) {
		count++
	}
	return count
}

package program

import (
	"math"
	"math/rand/v2"
)

// probes is the number of places at which flatNeurons looks.
const probes = 16

// flatNeurons guesses which of the first neurons are piecewise constant in the box from lo to hi:
// those that seldom change when a point moves a little. A wrong guess costs only speed.
func (p *Program) flatNeurons(count int, lo, hi []float64) []bool {
	values := make([][2 * probes]float64, count) // each point is followed by its neighbour
	random := rand.New(rand.NewPCG(0, 0))
	for a := range p.Inputs {
		for i := 0; i < 2*probes; i += 2 {
			x := lo[a] + random.Float64()*(hi[a]-lo[a])
			values[a][i], values[a][i+1] = x, x+0x1p-32*(1+random.Float64())*(hi[a]-lo[a]+math.Abs(x))
		}
	}
	flat := make([]bool, count)
	for id := p.Inputs; id < count; id++ {
		n, sums := &p.Neurons[id], &values[id]
		for _, t := range n.Terms {
			for i, v := range &values[t.Source] {
				sums[i] += t.Weight * v
			}
		}
		for i := range sums {
			sums[i] += n.Bias
			if n.ReLU {
				sums[i] = max(sums[i], 0)
			}
		}
		flat[id] = seldomChanges(sums)
	}
	return flat
}

// seldomChanges leaves out the pairs at which a neuron is off, since any neuron is constant there.
func seldomChanges(pairs *[2 * probes]float64) bool {
	on, changed := 0, 0
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i] != 0 {
			on++
		}
		if pairs[i] != pairs[i+1] {
			changed++
		}
	}
	return 2*changed <= on
}

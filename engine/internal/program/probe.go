package program

import (
	"math"
	"math/rand/v2"
)

// probes is the number of places at which flatDepths looks.
const probes = 16

// flatDepths guesses which neurons are piecewise constant, or flat, in the box from lo to hi: those that seldom change
// when a point moves a little. A wrong guess costs only speed. A flat neuron's depth is the length of the
// shortest path to it from one that is not, whose depth is 0.
func (p *Program) flatDepths(lo, hi []float64) []int32 {
	values := make([][2]float64, len(p.Neurons)) // at a point and beside it
	on, changed := make([]uint8, len(p.Neurons)), make([]uint8, len(p.Neurons))
	random := rand.New(rand.NewPCG(0, 0))
	for range probes {
		for a := range p.Inputs {
			x := lo[a] + random.Float64()*(hi[a]-lo[a])
			values[a] = [2]float64{x, x + 0x1p-32*(1+random.Float64())*(hi[a]-lo[a]+math.Abs(x))}
		}
		for id := p.Inputs; id < len(p.Neurons); id++ {
			values[id] = p.Neurons[id].atPair(values)
			if values[id][0] != 0 { // any neuron is constant where it is off
				on[id]++
			}
			if values[id][0] != values[id][1] {
				changed[id]++
			}
		}
	}
	depths := make([]int32, len(p.Neurons))
	for id := p.Inputs; id < len(p.Neurons); id++ {
		nearest := int32(len(p.Neurons))
		for _, t := range p.Neurons[id].Terms {
			nearest = min(nearest, depths[t.Source])
		}
		if nearest > 0 || 2*changed[id] <= on[id] {
			depths[id] = nearest + 1
		}
	}
	return depths
}

func (n *Neuron) atPair(values [][2]float64) [2]float64 {
	a, b := n.Bias, n.Bias
	for _, t := range n.Terms {
		a, b = a+t.Weight*values[t.Source][0], b+t.Weight*values[t.Source][1]
	}
	if n.ReLU {
		a, b = max(a, 0), max(b, 0)
	}
	return [2]float64{a, b}
}

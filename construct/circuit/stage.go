package circuit

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/guarantee"
)

type stage struct {
	name    string
	results [][]Signal
}

// Mark says that some signals are the results of a named stage, which then has all the neurons
// that they need and that no stage has yet. It changes nothing in the network. See [Circuit.Stages].
func Mark(name string, results ...Signal) {
	var todo []term
	for _, z := range results {
		todo = append(todo, z.terms...)
	}
	if todo == nil {
		return
	}
	c := todo[0].neuron.circuit
	i := slices.IndexFunc(c.stages, func(s *stage) bool { return s.name == name })
	if i < 0 {
		i, c.stages = len(c.stages), append(c.stages, &stage{name: name})
	}
	s := c.stages[i]
	s.results = append(s.results, slices.Clone(results))
	for len(todo) > 0 {
		n := todo[len(todo)-1].neuron
		todo = todo[:len(todo)-1]
		if n.stage == nil {
			n.stage, todo = s, append(todo, n.input.terms...)
		}
	}
}

// Stages describes those that have neurons in the network that Finish last returned, in the order of their marks.
func (c *Circuit) Stages() (stages []guarantee.Stage) {
	if c == nil {
		return nil
	}
	described, widths := map[*stage]*guarantee.Stage{}, map[*stage]map[int]int{}
	for _, n := range c.neurons[len(c.inputs):] {
		if n.stage == nil || !c.isPlaced(n) {
			continue
		}
		if described[n.stage] == nil {
			described[n.stage], widths[n.stage] = &guarantee.Stage{Name: n.stage.name, First: n.layer}, map[int]int{}
		}
		d, width := described[n.stage], widths[n.stage]
		width[n.layer]++
		d.First, d.Last, d.Width = min(d.First, n.layer), max(d.Last, n.layer), max(d.Width, width[n.layer])
		d.Nonzeros += len(n.input.terms)
		for _, t := range n.input.terms {
			d.Bits = max(d.Bits, t.weight.Bits())
		}
	}
	for _, s := range c.stages {
		d := described[s]
		if d == nil {
			continue
		}
		for _, results := range s.results {
			group := make([]guarantee.Readout, len(results))
			for i, z := range results {
				group[i] = c.readout(z)
			}
			d.Results = append(d.Results, group)
		}
		stages = append(stages, *d)
	}
	return stages
}

func (c *Circuit) isPlaced(n *neuron) bool {
	return n.circuit == c && n.id < len(c.places) && c.places[n.id] >= 0
}

func (c *Circuit) readout(z Signal) guarantee.Readout {
	r := guarantee.Readout{Bias: z.constant.Float64()}
	for _, t := range z.terms {
		weight := t.weight.Float64()
		if !c.isPlaced(t.neuron) || math.IsInf(weight+r.Bias, 0) {
			return guarantee.Readout{Lost: true}
		}
		r.Layers, r.Neurons, r.Weights = append(r.Layers, t.neuron.layer), append(r.Neurons, int(c.places[t.neuron.id])), append(r.Weights, weight)
	}
	return r
}

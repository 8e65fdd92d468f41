package plan

import "github.com/evalgpu/evalgpu/internal/kernels"

// A State has each block's numbers in the network's order: layer by layer, the
// weights as they are stored and then the biases.
type State [kernels.Blocks][]float64

// eachParameter visits them in that order, with their places in a block and in a mirror.
func (p *Plan) eachParameter(visit func(at, mirror int)) {
	for _, l := range p.layers {
		l.eachWeight(func(j, output, input int) {
			if l.weights.Down == 0 {
				visit(l.weights.At+j, 0)
			} else {
				visit(l.weights.Index(input, output), l.Mirror.Index(output, input))
			}
		})
		for output := range l.Outputs() {
			visit(l.bias+output, 0)
		}
	}
}

// Start returns the state that the graph holds.
func (p *Plan) Start() (s State) {
	for _, l := range p.layers {
		s[kernels.BlockWeights] = append(append(s[kernels.BlockWeights], l.Weights.Values...), l.Bias.Values...)
	}
	return s
}

// Put fills the head of a memory of zeros. A block that is nil stays 0.
func Put[T kernels.Float](p *Plan, s State, memory []T) {
	i := 0
	p.eachParameter(func(at, mirror int) {
		for block, values := range s {
			if values != nil {
				memory[block*p.Block+at] = T(values[i])
			}
		}
		i++
		if mirror != 0 {
			memory[mirror] = memory[at]
		}
	})
	for point := range p.Batch {
		memory[p.ones+point] = 1
	}
}

// Get reads the blocks.
func Get[T kernels.Float](p *Plan, memory []T) (s State) {
	for block := range s {
		s[block] = make([]float64, 0, p.Block)
		p.eachParameter(func(at, _ int) { s[block] = append(s[block], float64(memory[block*p.Block+at])) })
	}
	return s
}

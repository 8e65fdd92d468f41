package proof

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

const (
	// minDense is the fewest inputs, and neurons, for which matrix products pay.
	minDense = 16
	// They pay if one in so many weights is not zero.
	sparsest = 4
	// panel is the number of inputs in one product.
	panel = 128
	lanes = kernels.LineBytes / 8
)

// A matrix is the long rows of a layer, if they have few zeros. It has one line for each input, whose
// entries are that input's weights, or nil if it has none. Input 0 is the constant 1, as in a row.
//
// A weight may be the rounded sum of two links. That is one more rounding of its products.
type matrix struct {
	neurons []int
	lines   [][]float64
	sizes   [][]float64 // the lines' magnitudes
}

// matrixOf returns the matrix of network k's long rows. It is empty if they are few
// or sparse. No input may have more than two links in a row.
func (l *layer) matrixOf(k, inputs int) (m matrix) {
	neurons, long := l.neurons, minDense
	if inputs > 1 { // as in a trained network's first layer
		long = min(long, inputs+1)
	}
	links, read := 0, make([]bool, inputs+1)
	for j, end := l.stretch(k); j < end; j++ {
		if n := &neurons[j]; len(n.row) >= long && !n.isSecond(j) {
			m.neurons, links = append(m.neurons, j), links+len(n.row)
			for _, l := range n.row {
				read[l.from] = true
			}
		}
	}
	read = slices.DeleteFunc(read, func(isRead bool) bool { return !isRead })
	if len(m.neurons) < minDense || sparsest*links < len(m.neurons)*len(read) {
		return matrix{}
	}
	m.lines = make([][]float64, inputs+1)
	for i, j := range m.neurons {
		for _, l := range neurons[j].row {
			if m.lines[l.from] == nil {
				m.lines[l.from] = make([]float64, len(m.neurons))
			}
			m.lines[l.from][i] += l.weight
		}
	}
	for _, line := range m.lines {
		line = slices.Clone(line)
		for i, w := range line {
			line[i] = math.Abs(w)
		}
		m.sizes = append(m.sizes, line)
	}
	return m
}

// A multiplier sums all neurons of a matrix at once, in the vector kernels. Unlike
// a row it estimates the centre's rounding, so its sums are never exact.
type multiplier struct {
	memory  []float64
	stepper *kernels.Stepper[float64]
	live    []int
	// The weights multiply each input's centre, its span's middle and its terms.
	// Their sizes multiply its slack and its span's radius.
	signed, sizes kernels.Step
}

// multiply does the work behind sum. The inputs must not lie in its memory. It declines
// where rows are more precise: if the inputs are all exact, or are few and have a tail.
func (p *multiplier) multiply(m matrix, inputs []form) (done bool) {
	symbols, exact, tail := 0, true, false
	p.live = p.live[:0]
	for j, line := range m.lines {
		if in := &inputs[j]; line != nil && !in.isZero() {
			p.live, symbols = append(p.live, j), max(symbols, len(in.terms))
			exact, tail = exact && in.slack == 0 && in.spread == 0, tail || in.tail != 0
		}
	}
	if exact || tail && len(m.lines) < minDense {
		return false
	}
	p.layOut(len(m.neurons), 2+symbols)
	relative := float64(len(p.live)+4) * ulp
	for first := 0; first < len(p.live); first += panel {
		live := p.live[first:min(first+panel, len(p.live))]
		for k, j := range live {
			copy(p.memory[p.signed.A.Index(0, k):], m.lines[j])
			copy(p.memory[p.sizes.A.Index(0, k):], m.sizes[j])
			in := &inputs[j]
			middle := in.span.Lo/2 + in.span.Hi/2
			radius := max(in.span.Hi-middle, middle-in.span.Lo)
			to := p.line(p.signed.B, k)
			to[0], to[1] = in.centre, middle
			clear(to[2+copy(to[2:], in.terms):])
			to = p.line(p.sizes.B, k)
			to[0] = above(in.slack+math.Abs(in.tail)+relative*(math.Abs(in.centre)+in.spread), 5)
			to[1] = above(radius+relative*math.Abs(middle), 3)
		}
		p.signed.Depth, p.sizes.Depth = len(live), len(live)
		p.stepper.Run(&p.signed, nil)
		p.stepper.Run(&p.sizes, nil)
	}
	return true
}

// sum sets f to row i of the last matrix. Its terms last until the next one.
func (p *multiplier) sum(i int, f *form) {
	signed, sizes, n := p.line(p.signed.C, i), p.line(p.sizes.C, i), len(p.live)
	f.centre, f.tail, f.terms, f.spread = signed[0], 0, signed[2:p.signed.Columns], 0
	f.slack, f.span = above(sizes[0], n), loosely(signed[1], above(sizes[1], n))
}

func (p *multiplier) line(m kernels.Matrix, i int) []float64 {
	return p.memory[m.Index(i, 0):][:m.Down]
}

// layOut gives both products their places, and clears their sums.
func (p *multiplier) layOut(neurons, columns int) {
	end := 0
	place := func(lines, length int) kernels.Matrix {
		m := kernels.Matrix{At: end, Down: (length + lanes - 1) / lanes * lanes, Across: 1}
		end += lines * m.Down
		return m
	}
	product := func(columns int) kernels.Step {
		a, b, c := place(panel, neurons).Transposed(), place(panel, columns), place(neurons, columns)
		return kernels.Step{Kind: kernels.StepProduct, Rows: neurons, Columns: columns, A: a, B: b, C: c, Start: c}
	}
	p.signed, p.sizes = product(columns), product(2)
	if end > len(p.memory) {
		p.memory = make([]float64, 2*end)
		p.stepper = kernels.NewStepper(kernels.CPUs()[0], p.memory, nil, 0)
	}
	clear(p.memory[p.signed.C.At:p.signed.C.Index(neurons, 0)])
	clear(p.memory[p.sizes.C.At:p.sizes.C.Index(neurons, 0)])
}

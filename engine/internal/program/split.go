package program

import "slices"

// A Part is a program that computes some neurons of a whole one from others.
type Part struct {
	*Program
	// Reads and Writes are its inputs and its outputs, as the whole program numbers them.
	Reads, Writes []int32
	// SortBy, in a block, is the input by which it pays to sort the points, or −1.
	SortBy int
}

// Split returns the parts on either side of a cut. The head computes the keys from the
// point, each block its results from its keys, and the tail the outputs from all of those.
func (p *Program) Split(cut Cut) (head Part, blocks []Part, tail Part) {
	isInput := func(id int32) bool { return int(id) < p.Inputs }
	arguments, keys := p.listArguments(cut), slices.Clone(cut.Keys)
	for b, id := range arguments {
		if id >= 0 && cut.inBlock(id) { // as a function of the keys, it parts no points that they join
			keys[b] = append(slices.Clone(keys[b]), id)
		}
	}
	passed := slices.Concat(keys...)
	inHead := p.needed(passed, isInput)
	tail = p.part(p.Outputs, func(id int32) bool { return isInput(id) || inHead[id] || cut.inBlock(id) })
	// A wide head may be cheaper to compute again than to pass on.
	if alone := p.part(p.Outputs, func(id int32) bool { return isInput(id) || cut.inBlock(id) }); alone.work() < tail.work() {
		tail = alone
	}
	results := make([][]int32, len(cut.Keys))
	for _, id := range tail.Reads {
		switch {
		case isInput(id):
		case inHead[id]:
			passed = append(passed, id)
		default:
			results[cut.block[id]] = append(results[cut.block[id]], id)
		}
	}
	for b := range keys {
		if len(results[b]) > 0 {
			block := p.part(results[b], func(id int32) bool { return slices.Contains(keys[b], id) })
			block.SortBy = slices.Index(block.Reads, arguments[b])
			blocks = append(blocks, block)
		}
	}
	slices.Sort(passed)
	return p.part(slices.Compact(passed), isInput), blocks, tail
}

// Repeats reports whether a part computes the same function of its inputs as another, by the same operations.
func (p Part) Repeats(other Part) bool {
	sameNeuron := func(a, b Neuron) bool { return a.equals(&b) }
	return p.Inputs == other.Inputs && slices.Equal(p.Outputs, other.Outputs) && slices.EqualFunc(p.Neurons, other.Neurons, sameNeuron)
}

// work is the cost of a part, with that of storing its inputs and fetching them.
func (p Part) work() int { return p.Cost() + 2*resultCost*len(p.Reads) }

// part returns what computes some neurons from those that are given.
func (p *Program) part(writes []int32, given func(id int32) bool) Part {
	part := Part{Program: &Program{Arithmetic: p.Arithmetic, Neurons: slices.Clone(p.Neurons), Outputs: writes, Lists: p.Lists}, Writes: writes}
	needed := p.needed(writes, given)
	for id := range int32(len(p.Neurons)) {
		if needed[id] && given(id) {
			part.Reads = append(part.Reads, id)
		} else if needed[id] {
			part.Neurons[id].Terms = slices.Clone(p.Neurons[id].Terms)
		}
	}
	part.keep(part.Reads, needed)
	part.inlineHinges()
	return part
}

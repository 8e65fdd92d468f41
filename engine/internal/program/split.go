package program

import "slices"

// A Part is a program that computes some neurons of a whole one from others.
type Part struct {
	*Program
	// Reads and Writes are its inputs and its outputs, as the whole program numbers them.
	Reads, Writes []int32
}

// Split returns the parts on either side of a cut. The head computes the keys from the
// point, each block its results from its keys, and the tail the outputs from all of those.
func (p *Program) Split(cut Cut) (head Part, blocks []Part, tail Part) {
	isInput := func(id int32) bool { return int(id) < p.Inputs }
	keys := slices.Concat(cut.Keys...)
	inHead := p.needed(keys, isInput)
	tail = p.part(p.Outputs, func(id int32) bool { return isInput(id) || inHead[id] || cut.inBlock(id) })
	passed, results := keys, make([][]int32, len(cut.Keys))
	for _, id := range tail.Reads {
		if cut.inBlock(id) {
			results[cut.block[id]] = append(results[cut.block[id]], id)
		} else if !isInput(id) {
			passed = append(passed, id)
		}
	}
	for b, keys := range cut.Keys {
		if len(results[b]) > 0 {
			blocks = append(blocks, p.part(results[b], func(id int32) bool { return slices.Contains(keys, id) }))
		}
	}
	slices.Sort(passed)
	return p.part(slices.Compact(passed), isInput), blocks, tail
}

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

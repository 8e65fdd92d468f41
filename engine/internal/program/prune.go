package program

import "slices"

// prune drops the neurons that no output depends on (dead code elimination).
func (p *Program) prune() {
	inputs := make([]int32, p.Inputs)
	for i := range inputs {
		inputs[i] = int32(i)
	}
	p.keep(inputs, p.needed(p.Outputs, func(id int32) bool { return int(id) < p.Inputs }))
}

// sources yields the neurons that one reads. A row reads the whole of its list.
func (p *Program) sources(id int32, yield func(source int32)) {
	list, before, listed, after := p.Neurons[id].Listed()
	for _, terms := range [][]Term{before, after} {
		for _, t := range terms {
			yield(t.Source)
		}
	}
	if len(listed) > 0 {
		for _, source := range p.Lists[list] {
			yield(source)
		}
	}
}

// needed marks the outputs and what they depend on, as far back as the neurons that are given.
func (p *Program) needed(outputs []int32, given func(id int32) bool) []bool {
	needed := make([]bool, len(p.Neurons))
	for _, id := range outputs {
		needed[id] = true
	}
	for id := int32(len(p.Neurons)) - 1; id >= 0; id-- {
		if needed[id] && !given(id) {
			p.sources(id, func(source int32) { needed[source] = true })
		}
	}
	return needed
}

// keep makes some neurons the inputs, and drops those that are not needed. It rewrites their terms in place.
func (p *Program) keep(inputs []int32, needed []bool) {
	renamed := make([]int32, len(p.Neurons))
	for i, id := range inputs {
		renamed[id], needed[id] = int32(i), false
	}
	rename := func(ids []int32) []int32 {
		ids = slices.Clone(ids)
		for i, id := range ids {
			ids[i] = renamed[id]
		}
		return ids
	}
	kept, keptLists := make([]Neuron, len(inputs)), map[int32]int32{}
	var lists [][]int32
	for id, n := range p.Neurons {
		if !needed[id] {
			continue
		}
		for i := range n.Terms {
			n.Terms[i].Source = renamed[n.Terms[i].Source]
		}
		if !n.listed.empty() {
			if _, ok := keptLists[n.listed.list]; !ok {
				keptLists[n.listed.list], lists = int32(len(lists)), append(lists, rename(p.Lists[n.listed.list]))
			}
			n.listed.list = keptLists[n.listed.list]
		}
		renamed[id], kept = int32(len(kept)), append(kept, n)
	}
	p.Inputs, p.Neurons, p.Lists, p.Outputs = len(inputs), kept, lists, rename(p.Outputs)
}

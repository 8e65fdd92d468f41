package program

import "slices"

// listArguments returns, for each block, the last neuron through which alone the point reaches its most read list,
// or −1. If the list is a one-hot code of that neuron, points that agree on it read the same few columns.
func (p *Program) listArguments(cut Cut) []int32 {
	terms := make([][]int, len(cut.Keys)) // by block and list
	for b := range terms {
		terms[b] = make([]int, len(p.Lists)+1)
	}
	tree := make(dominators, len(p.Neurons))
	for id := range int32(len(p.Neurons)) {
		n := &p.Neurons[id]
		if list, _, listed, _ := n.Listed(); cut.inBlock(id) && len(listed) > 0 {
			terms[cut.block[id]][list] += len(listed)
		}
		tree[id] = -1
		if len(n.Terms) > 0 {
			tree[id] = n.Terms[0].Source
		}
		p.sources(id, func(source int32) { tree[id] = tree.common(tree[id], source) })
	}
	arguments := slices.Repeat([]int32{-1}, len(terms))
	for b := range arguments {
		if most := slices.Max(terms[b]); most >= SortedTerms {
			list := p.Lists[slices.Index(terms[b], most)]
			arguments[b] = list[0]
			for _, id := range list {
				arguments[b] = tree.common(arguments[b], id)
			}
		}
	}
	return arguments
}

// dominators has each neuron's immediate dominator, or −1 (Cooper, Harvey and Kennedy, 2001).
type dominators []int32

func (d dominators) common(a, b int32) int32 {
	for a != b {
		a, b = min(a, b), d[max(a, b)]
	}
	return a
}

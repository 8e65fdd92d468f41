package program

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// maxKeys is the most neurons that a block may depend on, and maxBlocks the most blocks.
	maxKeys   = 12
	maxBlocks = 64
	// keyDepth is that of a sum of steps. See flatDepths.
	keyDepth = 2
	// maxTries bounds the search in a very deep network.
	maxTries = 64

	// What it costs a point, in operations of the tape, to find its class in a block,
	// to compare a key, and to fetch one of the block's results.
	blockCost, keyCost, resultCost = 60, 16, 20
	// Blocks must save one in minSaving operations, and what it costs to sort a point. On a line that takes one pass, and else two or more.
	minSaving, sortPassCost = 5, 350
	// A tile skips about all but one in so many listed terms.
	listedShare = 16
)

// A Cut names the blocks of a program. A block is a set of neurons that depend on the point only
// through a few piecewise constant neurons, its keys. Points with equal keys share all its values.
type Cut struct {
	// Keys has those of each block.
	Keys [][]int32
	// block has each neuron's block, or −1.
	block []int
}

// FindCut looks for the blocks that save most on points in the box from lo to hi. It tries
// a cut after each layer in turn. There may be no blocks.
func (p *Program) FindCut(lo, hi []float64) Cut {
	costs, total := make([]int, len(p.Neurons)), 0
	for id, n := range p.Neurons {
		listed := int(n.listed.to - n.listed.from)
		costs[id] = 1 + len(n.Terms) - listed + listed/listedShare
		total += costs[id]
	}
	rest, most := total, max(total/minSaving, sortPassCost*min(p.Inputs, 2))
	if rest <= most {
		return Cut{}
	}
	var best Cut
	depths, tries, anyFlat := p.flatDepths(lo, hi), 0, false
	for end := 1; end < len(p.Neurons) && rest > most && tries < maxTries; end++ {
		rest -= costs[end-1]
		anyFlat = anyFlat || depths[end-1] >= keyDepth
		if anyFlat && p.Neurons[end].layer != p.Neurons[end-1].layer {
			cut := p.cutAfter(end, depths, costs)
			if saved := p.saving(cut, costs); saved > most {
				best, most = cut, saved
			}
			tries, anyFlat = tries+1, false
		}
	}
	return best
}

// cutAfter makes a block for each set of keys on which enough work depends. The keys are among the flat neurons before
// end, and those that are computed from them without going deeper than keyDepth.
func (p *Program) cutAfter(end int, depths []int32, costs []int) Cut {
	sets := newKeySets()
	setOf, work := make([]int32, len(p.Neurons)), map[int32]int{}
	early, fetched := make([]bool, len(p.Neurons)), make([]bool, len(p.Neurons))
	for id := range int32(len(p.Neurons)) {
		set, readsEarly := noKeys, true
		if int(id) >= end {
			p.sources(id, func(source int32) { set, readsEarly = sets.union(set, setOf[source]), readsEarly && early[source] })
		}
		early[id] = true
		switch {
		case int(id) >= p.Inputs && len(p.Neurons[id].Terms) == 0:
			setOf[id] = noKeys
		case int(id) >= end && (!readsEarly || depths[id] > keyDepth):
			setOf[id], early[id] = set, false
			work[set] += costs[id]
			// Outside a block of its own, it would also have to fetch what it reads from blocks with fewer keys.
			p.sources(id, func(source int32) {
				if from := setOf[source]; !early[source] && !fetched[source] && from != set && from > noKeys {
					work[set] += resultCost
					fetched[source] = true
				}
			})
		case depths[id] > 0:
			setOf[id] = sets.name([]int32{id})
		default:
			setOf[id] = varying
		}
	}
	var heavy []int32
	for set := noKeys + 1; int(set) < len(sets.keys); set++ {
		if work[set] > blockCost+keyCost*len(sets.keys[set]) {
			heavy = append(heavy, set)
		}
	}
	// A block takes in the work that depends on only some of its keys, so the largest sets go first.
	slices.SortStableFunc(heavy, func(a, b int32) int { return cmp.Compare(len(sets.keys[b]), len(sets.keys[a])) })
	var cut Cut
	var chosen []int32
	blockOf := func(set int32) int {
		return slices.IndexFunc(chosen, func(block int32) bool { return sets.union(block, set) == block })
	}
	for _, set := range heavy {
		if len(chosen) < maxBlocks && blockOf(set) < 0 {
			chosen, cut.Keys = append(chosen, set), append(cut.Keys, sets.keys[set])
		}
	}
	cut.block = slices.Repeat([]int{-1}, len(p.Neurons))
	for id, set := range setOf {
		if set > noKeys && !early[id] {
			cut.block[id] = blockOf(set)
		}
	}
	return cut
}

// saving is the number of operations that a point is spared if others have its keys.
func (p *Program) saving(cut Cut, costs []int) int {
	if len(cut.Keys) == 0 {
		return 0
	}
	saved := 0
	for _, keys := range cut.Keys {
		saved -= blockCost + keyCost*len(keys)
	}
	for id, needed := range p.needed(p.Outputs, cut.inBlock) {
		if cut.inBlock(int32(id)) {
			saved += costs[id]
			if needed {
				saved -= resultCost
			}
		}
	}
	return saved
}

func (c Cut) inBlock(id int32) bool { return c.block[id] >= 0 }

// keySets gives a number to each set of keys.
type keySets struct {
	keys   [][]int32
	names  map[string]int32
	unions map[[2]int32]int32
}

const (
	// varying stands for too many keys, or a neuron that is not flat.
	varying int32 = iota
	noKeys
)

func newKeySets() *keySets {
	return &keySets{keys: make([][]int32, noKeys+1), names: map[string]int32{}, unions: map[[2]int32]int32{}}
}

func (s *keySets) name(keys []int32) int32 {
	if len(keys) > maxKeys {
		return varying
	}
	text := fmt.Sprint(keys)
	if _, ok := s.names[text]; !ok {
		s.names[text], s.keys = int32(len(s.keys)), append(s.keys, keys)
	}
	return s.names[text]
}

func (s *keySets) union(a, b int32) int32 {
	a, b = min(a, b), max(a, b)
	switch a {
	case b, varying:
		return a
	case noKeys:
		return b
	}
	union, ok := s.unions[[2]int32{a, b}]
	if !ok {
		keys := slices.Concat(s.keys[a], s.keys[b])
		slices.Sort(keys)
		union = s.name(slices.Compact(keys))
		s.unions[[2]int32{a, b}] = union
	}
	return union
}

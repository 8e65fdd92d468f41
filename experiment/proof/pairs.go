package proof

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
)

// A pair is two neurons ReLU(z) and ReLU(−z). That is how a network writes a skip connection, a leaky
// ReLU or |z|. Their difference is z, so they have one kink and one error between them. If every
// reader takes only that difference, they have none: the first stands for z, and the second for 0.

// findPairs pairs the rows of each network that are exact negatives.
func (l *layer) findPairs() {
	seed := maphash.MakeSeed()
	for k := range l.matrices {
		waiting := map[uint64][]int{} // by the hash of the row that they wait for
		for j, end := l.stretch(k); j < end; j++ {
			n := &l.neurons[j]
			key := n.row.hash(seed, 1)
			if queue := waiting[key]; len(queue) > 0 && slices.Equal(l.neurons[queue[0]].row.negated(), n.row) {
				n.partner, l.neurons[queue[0]].partner, waiting[key] = queue[0], j, queue[1:]
			} else if len(n.row) > 0 {
				key = n.row.hash(seed, -1)
				waiting[key] = append(waiting[key], j)
			}
		}
	}
}

func (r row) hash(seed maphash.Seed, sign float64) uint64 {
	bytes := make([]byte, 0, 12*len(r))
	for _, l := range r {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(sign*l.weight))
		bytes = binary.LittleEndian.AppendUint32(bytes, uint32(l.from))
	}
	return maphash.Bytes(seed, bytes)
}

// joinCarried rewrites the copies of a pair p, m as ReLU(p − m) and ReLU(m − p), which
// have the same values and are a pair again.
func (l *layer) joinCarried(before []neuron) {
	copyOf := map[int]int{}
	for j := range l.neurons {
		n := &l.neurons[j]
		if before == nil || !n.row.carries() || n.row[0].from == 0 {
			continue
		}
		source := int(n.row[0].from) - 1
		if other, ok := copyOf[before[source].partner]; ok {
			n.row = row{n.row[0], {-1, l.neurons[other].row[0].from}}.merged()
			l.neurons[other].row = n.row.negated()
			delete(copyOf, before[source].partner)
		} else {
			copyOf[source] = j
		}
	}
}

// findCarriedPairs marks as linear the pairs of which the next layer reads only the difference.
func (l *layer) findCarriedPairs(next []neuron) {
	for j := range l.neurons {
		if n := &l.neurons[j]; n.partner != none {
			n.linear = true
		}
	}
	var sums row // of a row's weights on each pair
	for _, reader := range next {
		sums = sums[:0]
		for _, in := range reader.row {
			if j := int(in.from) - 1; j >= 0 && l.neurons[j].partner != none {
				sums = append(sums, link{in.weight, int32(min(j, l.neurons[j].partner))})
			}
		}
		for _, left := range sums.merged() {
			l.keepReLU(int(left.from))
		}
	}
	for j := range l.neurons { // a twin's ReLU is taken from the other's
		if n := &l.neurons[j]; n.twin != none && !n.shared && (!n.linear || n.partner == none) && l.neurons[n.twin].partner != none {
			l.keepReLU(n.twin)
		}
	}
}

func (l *layer) keepReLU(ofPair int) {
	l.neurons[ofPair].linear, l.neurons[l.neurons[ofPair].partner].linear = false, false
}

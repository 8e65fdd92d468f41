package rewrite

import (
	"math/bits"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
)

// A Tracker follows which points of a batch each value depends on.
type Tracker struct {
	builder *Builder
	// points has a set of points, as bits, for each neuron of each level.
	points [][]uint8
}

// Track is for a batch of two, which may be twice as large as a network. It takes the set of each of the inputs.
func (b *Builder) Track(inputs []uint8) *Tracker {
	b.left *= 2
	return &Tracker{b, [][]uint8{inputs}}
}

// Mixes reports whether an element of x depends on more than one point.
func (t *Tracker) Mixes(x Tensor) bool {
	if !x.Varies() {
		return false
	}
	for level := range x.level {
		if len(t.points) == level+1 {
			t.points = append(t.points, nil)
		}
		for _, row := range t.builder.layers[level].rows[len(t.points[level+1]):] {
			t.points[level+1] = append(t.points[level+1], t.pointsOf(level, row))
		}
	}
	return slices.ContainsFunc(x.values, func(v *value) bool { return bits.OnesCount8(t.pointsOf(x.level, v.fold)) > 1 })
}

func (t *Tracker) pointsOf(level int, n steps.Neuron) (points uint8) {
	for _, column := range n.Columns {
		points |= t.points[level][column]
	}
	return points
}

package proof

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/interval"
)

// Where two networks are nearly the same, bounding each by itself would hide their difference under the
// errors of their kinks. So a neuron of the second network that has a like one in the first, its twin,
// stands for its excess over that one. This is differential verification (Paulsen, Wang and Wang, 2020).
// Any choice of twins is sound.

const (
	// Twins' weights differ by at most this share of their size.
	alike = 0.5
	// matchingWork bounds the weights that one layer's search for twins reads.
	matchingWork = 1 << 26
)

// findTwins tries the neuron at the same place first. A network that was pruned or reordered needs a search.
func (l *layer) findTwins(before []neuron, inputs int) {
	weights, work := make([]float64, inputs+1), 0
	for _, search := range []bool{false, true} {
		for j := l.split; j < len(l.neurons) && work < matchingWork; j++ {
			n := &l.neurons[j]
			if n.twin != none {
				continue
			}
			size := n.row.spreadOver(weights, before)
			first, end, least := j-l.split, min(j-l.split+1, l.split), alike*size
			if search {
				first, end = 0, l.split
			}
			for t := first; t < end; t++ {
				if other := &l.neurons[t]; !other.twinned {
					if d := other.row.distance(weights, size); d <= least {
						n.twin, least = t, math.Nextafter(d, -inf)
					}
					if search {
						work += len(other.row)
					}
				}
			}
			if n.twin != none {
				l.neurons[n.twin].twinned = true
			}
			for _, in := range n.row {
				weights[twinOf(in.from, before)] = 0
			}
		}
	}
}

// twinOf returns an input's twin, or the input itself if it has none.
func twinOf(input int32, before []neuron) int32 {
	if before == nil || input == 0 || before[input-1].twin == none {
		return input
	}
	return int32(before[input-1].twin) + 1
}

// spreadOver adds the row's weights to those of their inputs' twins, and returns their size.
func (r row) spreadOver(weights []float64, before []neuron) (size float64) {
	for _, l := range r {
		weights[twinOf(l.from, before)] += l.weight
		size += math.Abs(l.weight)
	}
	return size
}

// distance is about Σ|r − weights|, given Σ|weights|.
func (r row) distance(weights []float64, size float64) float64 {
	for i, l := range r {
		if i == 0 || r[i-1].from != l.from { // the first limb will do
			size += math.Abs(l.weight-weights[l.from]) - math.Abs(weights[l.from])
		}
	}
	return size
}

// subtractTwins rewrites the rows for inputs that are excesses, and subtracts each twin's row. Equal
// rows give equal values if the layer is exact, or at the same place of layers that were written alike.
func (l *layer) subtractTwins(before []neuron, exact, writtenAlike bool) {
	for j := range l.neurons {
		n := &l.neurons[j]
		var links row
		for _, in := range n.row {
			if twin := twinOf(in.from, before); twin != in.from {
				links = append(links, link{in.weight, twin})
			}
			if before == nil || in.from == 0 || !before[in.from-1].shared {
				links = append(links, in)
			}
		}
		if n.twin != none {
			links = slices.Concat(links, l.neurons[n.twin].row.negated())
		}
		n.row = links.merged()
		if n.twin == none {
			continue
		}
		n.shared = len(n.row) == 0 && (exact || writtenAlike && n.twin == j-l.split)
		n.linear = n.linear && l.neurons[n.twin].linear
	}
	for j := range l.neurons { // excesses are a pair only if the twins are one too
		if n := &l.neurons[j]; n.twin != none && n.partner != none {
			if p := &l.neurons[n.partner]; p.twin == none || p.twin != l.neurons[n.twin].partner || p.shared != n.shared {
				n.partner, p.partner = none, none
			}
		}
	}
}

// excess encloses ReLU(z + Δ) − ReLU(z) for neuron j, whose sum is Δ and whose twin's is z.
// It also reports whether that has a new error.
func (p *propagator) excess(l *layer, j int, forms []form) (f form, relaxed bool) {
	n := &l.neurons[j]
	z, delta := &p.sums[n.twin], &p.sums[j]
	if delta.isZero() {
		return form{}, false
	}
	own := form{span: z.span.Add(delta.span)}
	if max(z.span.Hi, own.span.Hi) > 0 && min(z.span.Lo, own.span.Lo) < 0 {
		own = p.plus(z, 1, delta)
	}
	between := delta.span.Hull(interval.Point(0))
	switch {
	case z.span.Hi <= 0 && own.span.Hi <= 0:
		return form{}, false
	case z.span.Lo >= 0 && own.span.Lo >= 0:
		return *delta, false
	case n.isSecond(j):
		f = p.plus(&forms[n.partner], 1, delta)
	default:
		relaxed = p.relu(&own)
		f = p.plus(&own, -1, &forms[n.twin])
		// A ReLU's slope is from 0 to 1, so the excess is within |Δ|/2 of Δ/2.
		_, apart := f.split(p.dim)
		if _, noise := delta.split(p.dim); !(apart < (noise+delta.span.Mag())/2) {
			f, relaxed = p.sum(row{{0.5, 0}}, p.sums[j:], 0, false), true
			f.slack, f.span = above(f.slack+delta.span.Mag()/2, 1), between
		}
	}
	f.span = f.span.Intersect(between)
	return f, relaxed
}

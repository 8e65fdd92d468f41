package proof

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/interval"
)

// plan chooses where to cut the region that was just bounded, or returns nil if it
// is too small. No choice made here can make a bound false.
func (b *bounder) plan(r *region, e *outputError, upper, enough float64) *cut {
	zoomHelps := e.ofNetwork > negligible*upper
	if r.frame != nil && !zoomHelps {
		return nil
	}
	if e.ofNetwork > e.ofTarget {
		if c := b.alongAxis(r); c != nil {
			return c
		}
		if c := b.alongSlant(r); c != nil {
			return c
		}
	}
	c := b.inHalf(r, e, enough)
	if c == nil && r.frame == nil && zoomHelps {
		return &cut{zoom: true}
	}
	return c
}

// clears reports whether the kink crosses a region, over which its neuron moves by
// swing either way, so clearly that a cut along it would not be lost in the noise.
func (k kink) clears(swing, noise float64) bool {
	return noise < negligible*swing && swing-math.Abs(k.centre) > 4*noise
}

func inside(at float64, side interval.Interval) bool { return side.Lo < at && at < side.Hi }

// alongAxis returns the most central of the kinks that depend on one symbol only.
// One cut then reaches what would take a halving for each bit of a ramp's width.
func (b *bounder) alongAxis(r *region) *cut {
	var best cut
	nearest := inf
	for _, k := range b.kinks {
		axis := largest(k.terms)
		swing := math.Abs(k.terms[axis])
		symbol := -k.centre / k.terms[axis]
		if math.Abs(symbol) >= nearest || !k.clears(swing, floats.Norm(k.terms, 1)-swing+k.noise) {
			continue
		}
		c, side := cut{axis: axis}, r.box[axis]
		if r.slab != nil && r.slab.pivot == axis {
			c.normal, side = r.slab.normal, r.slab.side
		}
		middle, radius := centred(side)
		c.at = middle + radius*symbol
		if inside(c.at, side) {
			best, nearest = c, math.Abs(symbol)
		}
	}
	if nearest == inf {
		return nil
	}
	return &best
}

// alongSlant starts a slab along a kink that is alone in the box or has a parallel
// one, as the flanks of a ridge do.
func (b *bounder) alongSlant(r *region) *cut {
	const tries = 32
	if r.slab != nil || r.frame != nil {
		return nil
	}
	for i, k := range b.kinks[:min(len(b.kinks), tries)] {
		if !k.clears(floats.Norm(k.terms, 1), k.noise) {
			continue
		}
		pivot, chosen := largest(k.terms), len(b.kinks) == 1
		for _, other := range b.kinks[i+1:] {
			chosen = chosen || parallel(k.terms, other.terms, pivot)
		}
		if !chosen {
			continue
		}
		steepness := k.terms[pivot] / b.inputs[pivot].spread
		c := &cut{normal: make([]float64, b.dim), axis: pivot, at: -k.centre / steepness}
		for a, x := range b.inputs {
			if x.spread > 0 {
				c.normal[a] = k.terms[a] / x.spread / steepness
			}
			c.at += c.normal[a] * x.centre
		}
		c.normal[pivot] = 1
		if whole := dot(c.normal, r.box, -1); whole.IsFinite() && inside(c.at, whole) {
			return c
		}
	}
	return nil
}

func largest(terms []float64) (axis int) {
	for a, term := range terms {
		if math.Abs(term) > math.Abs(terms[axis]) {
			axis = a
		}
	}
	return axis
}

func parallel(u, v []float64, pivot int) bool {
	for a := range u {
		if !(math.Abs(u[a]/u[pivot]-v[a]/v[pivot]) < 0x1p-20) {
			return false
		}
	}
	return true
}

// inHalf halves the side that has the largest part in the overestimate. Every side has some
// part, and the longer ones more, so that none is left out for ever. If the halves' overestimate
// would still be too large, they are halved too, which spares bounding them.
func (b *bounder) inHalf(r *region, e *outputError, enough float64) *cut {
	const (
		leastPart, mostHalvings = 0.02, 3
		// The overestimate falls by about this factor when all sides are halved.
		fall = 6
		// Above this share of enough, it leaves the true error too little room.
		margin = 0.75
		// A halving leaves about this share of its side's score.
		left = 0.4
	)
	influence, overestimate := floats.Sum(b.influence), e.ofNetwork+e.ofTarget
	parts, scores := make([]float64, b.dim), make([]float64, b.dim)
	for a, side := range r.box {
		part := e.ofTarget / float64(b.dim)
		if e.gradient != nil {
			part = e.slopes[a].Width()/2 + e.curvature[a]
		}
		if influence > 0 {
			part += e.ofNetwork * b.influence[a] / influence
		}
		part /= overestimate
		if r.slab != nil || !(part <= 1) {
			part = 1
		}
		if inside(side.Mid(), side) {
			length := side.Width() / b.whole[a].Width()
			parts[a], scores[a] = part, (part+leastPart)*math.Sqrt(math.Sqrt(length))+underflow
		}
	}
	axis := floats.MaxIdx(scores)
	if !(scores[axis] > 0) {
		return nil
	}
	c := &cut{axis: axis, at: r.box[axis].Mid()}
	for range mostHalvings - 1 {
		overestimate /= math.Pow(fall, parts[axis])
		if !(overestimate > margin*enough) {
			break
		}
		scores[axis] *= left
		axis = floats.MaxIdx(scores)
		c.thenHalve = append(c.thenHalve, axis)
	}
	return c
}

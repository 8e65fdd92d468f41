package proof

import (
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A region is a part of the set. In a solid box it is a box, perhaps narrowed by a
// slab, and is cut wherever that helps. Any other set splits its own pieces.
type region struct {
	box   domain.Box
	slab  *slab
	piece domain.Piece
	// A frame is a box between neighbouring float64 values, within which the network may
	// still have ramps. If it is set, box counts from its lowest corner, and there is no slab.
	frame domain.Box

	uppers []float64 // the proved bounds on the outputs' errors
	// In a solid box, bounding a region also finds where to cut it and its worst corner.
	cut    *cut
	corner []float64
}

// A slab is the points x with normal·x in side. It lets a region follow a kink
// that no axis is parallel to: boxes alone would need 10^7 steps along a ridge 10^-7 wide.
type slab struct {
	normal []float64 // 1 at the pivot
	pivot  int
	side   interval.Interval
}

// A cut divides a region where the coordinate axis, or else normal·x, equals at.
// With a normal, the axis is its pivot. A zoom instead makes the box a frame.
// The parts are then halved along each axis of thenHalve.
type cut struct {
	normal    []float64
	axis      int
	at        float64
	zoom      bool
	thenHalve []int
}

func rootsOf(set domain.Set) []*region {
	if domain.IsBox(set) {
		return []*region{{box: set.Bounds()}}
	}
	return regionsOf(set.Pieces())
}

func regionsOf(pieces []domain.Piece) []*region {
	regions := make([]*region, len(pieces))
	for i, piece := range pieces {
		regions[i] = &region{box: piece.Box(), piece: piece}
	}
	return regions
}

// point returns a point of the set at which the region's error may be large.
func (r *region) point() []float64 {
	if r.piece != nil {
		return r.piece.Point()
	}
	return r.corner
}

// split returns regions that together contain r. It fails if r is too small.
func (r *region) split() (parts []*region, ok bool) {
	if r.piece != nil {
		pieces := r.piece.Split()
		return regionsOf(pieces), pieces != nil
	}
	c := r.cut
	if c == nil {
		return nil, false
	}
	if c.zoom {
		part := &region{frame: r.box}
		for _, side := range r.box {
			part.box = append(part.box, side.Sub(interval.Point(side.Lo)))
		}
		return []*region{part}, true
	}
	for _, half := range []interval.Interval{{Lo: -inf, Hi: c.at}, {Lo: c.at, Hi: inf}} {
		part := &region{box: slices.Clone(r.box), frame: r.frame}
		if r.slab != nil {
			part.slab = new(*r.slab)
		} else if c.normal != nil {
			part.slab = &slab{c.normal, c.axis, interval.Entire()}
		}
		if c.normal == nil {
			part.box[c.axis] = part.box[c.axis].Intersect(half)
		} else {
			part.slab.side = part.slab.side.Intersect(half)
		}
		if !part.tighten() {
			continue
		}
		if len(c.thenHalve) == 0 {
			parts = append(parts, part)
			continue
		}
		part.cut = &cut{axis: c.thenHalve[0], at: part.box[c.thenHalve[0]].Mid(), thenHalve: c.thenHalve[1:]}
		halves, _ := part.split()
		parts = append(parts, halves...)
	}
	return parts, true
}

// tighten shrinks the box and the slab to their common part, and reports whether
// there may be one. It drops a slab that holds the whole box.
func (r *region) tighten() bool {
	s := r.slab
	if s == nil {
		return true
	}
	whole := dot(s.normal, r.box, -1)
	if s.side = s.side.Intersect(whole); s.side == whole {
		r.slab = nil
		return true
	}
	if s.side.Lo > s.side.Hi {
		return false
	}
	for a, n := range s.normal {
		r.box[a] = r.box[a].Intersect(s.side.Sub(dot(s.normal, r.box, a)).Div(interval.Point(n)))
		if r.box[a].Lo > r.box[a].Hi {
			return false
		}
	}
	return true
}

// dot encloses normal·x over the box, without the term of one axis.
func dot(normal []float64, box domain.Box, without int) (sum interval.Interval) {
	for a, n := range normal {
		if a != without {
			sum = sum.Add(box[a].Mul(interval.Point(n)))
		}
	}
	return sum
}

// inputs appends the forms of the region's coordinates. Symbol a runs over side a
// of the box, but that of a slab's pivot runs across the slab.
func (r *region) inputs(forms []form, terms *arena) []form {
	for a, side := range r.box {
		f := within(side)
		if f.slack > 0 {
			f.terms = terms.take(a + 1)
			f.terms[a], f.spread, f.slack = f.slack, f.slack, 0
		}
		forms = append(forms, f)
	}
	if s := r.slab; s != nil {
		// x[pivot] = normal·x − the other axes' terms
		f := form{terms: terms.take(len(r.box)), span: r.box[s.pivot]}
		middle, radius := centred(s.side)
		f.terms[s.pivot] = radius
		rest := interval.Point(middle)
		for a, n := range s.normal {
			if a != s.pivot {
				factor := interval.Point(-n)
				var rounding float64
				f.terms[a], rounding = centred(factor.Mul(interval.Point(forms[a].spread)))
				rest = rest.Add(factor.Mul(interval.Point(forms[a].centre))).Add(around(0, rounding))
			}
		}
		f.centre, f.slack = centred(rest)
		f.measureSpread()
		forms[s.pivot] = f
	}
	for a, side := range r.frame {
		forms[a] = shifted(forms[a], side.Lo)
	}
	return forms
}

// shifted returns the form of corner + x. Its tail keeps the bits that the centre has no room for.
func shifted(x form, corner float64) form {
	x.centre, x.tail = twoSum(corner, x.centre)
	x.slack, x.span = above(x.slack, 0), x.span.Add(interval.Point(corner))
	return x
}

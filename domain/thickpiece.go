package domain

import "math"

// A source is a piece of the core, with the box that its thickening reaches.
type source struct {
	piece Piece
	size  float64
	reach Box
	point []float64
}

func (t *thickened) sources(pieces []Piece) []*source {
	sources := make([]*source, len(pieces))
	for i, p := range pieces {
		box := p.Box()
		sources[i] = &source{p, box.Side(), box.inflated(t.r), p.Point()}
	}
	return sources
}

// A thickPiece is the part of a thickened set in a region of space. Cutting
// space, and not the core, keeps the pieces from overlapping.
type thickPiece struct {
	set     *thickened
	region  Box
	box     Box // the region and the point
	point   []float64
	sources []*source // those that reach the region
}

// piece returns the part of the set in a region, or nil if there is none.
func (t *thickened) piece(region Box, candidates []*source) Piece {
	p := &thickPiece{set: t}
	for size := region.Side(); len(candidates) > 0; {
		var finer []*source
		for _, s := range candidates {
			if !s.reach.meets(region) {
				continue
			}
			if t.fills(s.point, region) {
				return &boxPiece{box: region}
			}
			if s.size > size {
				if parts := s.piece.Split(); parts != nil {
					finer = append(finer, t.sources(parts)...)
					continue
				}
			}
			p.sources = append(p.sources, s)
		}
		candidates = finer
	}
	if p.sources == nil {
		return nil
	}

	p.region = p.sources[0].reach.Bounds()
	for _, s := range p.sources {
		p.region.join(s.reach)
	}
	centre := p.region.clip(region).Centre()
	nearest, least := p.sources[0], math.Inf(1)
	for _, s := range p.sources {
		if t.fills(s.point, p.region) {
			return &boxPiece{box: p.region}
		}
		if d := distance(s.point, centre); d < least {
			nearest, least = s, d
		}
	}
	p.point = pointBox(nearest.point).inflated(t.r).clamp(centre)
	p.box = p.region.Bounds()
	p.box.include(p.point)
	return p
}

// fills reports whether the cube around a point of the core holds a region, up to rounding.
func (t *thickened) fills(point []float64, region Box) bool {
	for a, side := range region {
		if r := t.r + float64(0x1p-51*(math.Abs(point[a])+t.r)); side.Lo < point[a]-r || side.Hi > point[a]+r {
			return false
		}
	}
	return true
}

func (p *thickPiece) Box() Box         { return p.box }
func (p *thickPiece) Point() []float64 { return p.point }

func (p *thickPiece) Split() []Piece {
	axis, longest := 0, p.region.Side()
	for p.region[axis].Hi-p.region[axis].Lo < longest {
		axis++
	}
	lower, upper, ok := p.region.halves(axis)
	if !ok {
		return nil
	}
	var parts []Piece
	for _, half := range []Box{lower, upper} {
		if part := p.set.piece(half, p.sources); part != nil {
			parts = append(parts, part)
		}
	}
	if parts == nil { // the region was empty after all
		return pointBox(p.point).Pieces()
	}
	return parts
}

func (b Box) meets(other Box) bool {
	for a, side := range b {
		if side.Lo > other[a].Hi || side.Hi < other[a].Lo {
			return false
		}
	}
	return true
}

// distance is in the maximum norm.
func distance(x, y []float64) (d float64) {
	for a := range x {
		d = max(d, math.Abs(x[a]-y[a]))
	}
	return d
}

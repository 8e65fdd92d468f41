package domain

import (
	"fmt"
	"io"
	"math"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// fractalPad is added to every side of a piece's box. A point or a piece comes
// from at most 48 maps, and each adds a rounding error below 2^-52 to a
// coordinate of at most 1, so the two together are off by less than 2^-45.
const fractalPad = 0x1p-44

// mostMaps is the number that the sponge has.
const mostMaps = 20

type vector [3]float64

// A similarity multiplies the first two coordinates, as a complex number, by
// re + i·im, and the third by re. Then it shifts. Only plane sets are turned.
type similarity struct {
	re, im float64
	shift  vector
}

func (m *similarity) apply(v *vector) (x, y, z float64) {
	return float64(m.re*v[0]) - float64(m.im*v[1]) + m.shift[0],
		float64(m.im*v[0]) + float64(m.re*v[1]) + m.shift[1],
		float64(m.re*v[2]) + m.shift[2]
}

// compose sets m to the map that applies inner and then outer.
func (m *similarity) compose(outer, inner *similarity) {
	m.re = float64(outer.re*inner.re) - float64(outer.im*inner.im)
	m.im = float64(outer.im*inner.re) + float64(outer.re*inner.im)
	m.shift[0], m.shift[1], m.shift[2] = outer.apply(&inner.shift)
}

// A fractal is the attractor of an iterated function system in the unit cube.
type fractal struct {
	extent
	maps  []similarity // all shrink by ratio; the first fixes the origin
	ratio float64
	// With the origin, extremes are points whose images under any word of maps span
	// a box around the set's image: the convex hull's corners, or just the far
	// corner of the bounds if no map turns.
	extremes []vector
	inside   vector // a typical point of the set; its corners would lie on the walls of grids
}

func (f *fractal) Pieces() []Piece {
	whole := &fractalPiece{set: f, similarity: similarity{re: 1}}
	whole.enclose(f.extremes)
	whole.Box().clip(f.bounds)
	return []Piece{whole}
}

func (f *fractal) identify(w io.Writer) { fmt.Fprintf(w, "fractal %s;", f.name) }

func (f *fractal) dimension() (float64, bool) {
	return math.Log(float64(len(f.maps))) / -math.Log(f.ratio), true
}

// A fractalPiece is a small copy of the whole set.
type fractalPiece struct {
	set *fractal
	similarity
	box [3]formula.Interval
}

// enclose sets the box, unclipped. A cover makes tens of millions, so it allocates nothing.
func (p *fractalPiece) enclose(extremes []vector) {
	x, y, z := interval.Point(p.shift[0]), interval.Point(p.shift[1]), interval.Point(p.shift[2])
	for i := range extremes {
		u, v, w := p.apply(&extremes[i])
		x, y, z = widened(x, u), widened(y, v), widened(z, w)
	}
	p.box[0], p.box[1], p.box[2] = padded(x), padded(y), padded(z)
}

func widened(side formula.Interval, v float64) formula.Interval {
	if v > side.Hi {
		side.Hi = v
	} else if v < side.Lo {
		side.Lo = v
	}
	return side
}

func padded(side formula.Interval) formula.Interval {
	return formula.Interval{Lo: side.Lo - fractalPad, Hi: side.Hi + fractalPad}
}

func (p *fractalPiece) Box() Box { return p.box[:p.set.Dim():p.set.Dim()] }

func (p *fractalPiece) Point() []float64 {
	x, y, z := p.apply(&p.set.inside)
	return p.set.bounds.clamp([]float64{x, y, z}[:p.set.Dim()])
}

func (p *fractalPiece) Split() []Piece { return p.SplitNear(nil) }

// SplitNear is Split without the parts whose boxes miss near. It is nil only where Split is.
func (p *fractalPiece) SplitNear(near Box) []Piece {
	if math.Abs(p.re)+math.Abs(p.im) < fractalPad {
		return nil
	}
	var parts [mostMaps]fractalPiece
	n := 0
	for i := range p.set.maps {
		part := &parts[n]
		part.compose(&p.similarity, &p.set.maps[i])
		part.enclose(p.set.extremes)
		n++
		for a, side := range near {
			if side.Disjoint(part.box[a]) {
				n--
				break
			}
		}
	}
	kept, pieces := make([]fractalPiece, n), make([]Piece, n)
	for i := range kept {
		part := &kept[i]
		part.set, part.similarity, part.box = p.set, parts[i].similarity, parts[i].box
		part.Box().clip(p.set.bounds)
		pieces[i] = part
	}
	return pieces
}

package domain

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// fractalPad is added to every side of a piece's box. A point or a piece comes
// from at most 48 maps, and each adds a rounding error below 2^-52 to a
// coordinate of at most 1, so the two together are off by less than 2^-45.
const fractalPad = 0x1p-44

type vector [3]float64

// A similarity multiplies the first two coordinates, as a complex number, by
// re + i·im, and the third by re. Then it shifts. Only plane sets are turned.
type similarity struct {
	re, im float64
	shift  vector
}

func (m *similarity) apply(v vector) vector {
	return vector{
		float64(m.re*v[0]) - float64(m.im*v[1]) + m.shift[0],
		float64(m.im*v[0]) + float64(m.re*v[1]) + m.shift[1],
		float64(m.re*v[2]) + m.shift[2],
	}
}

// after returns the map that applies inner and then m.
func (m *similarity) after(inner *similarity) similarity {
	return similarity{
		re:    float64(m.re*inner.re) - float64(m.im*inner.im),
		im:    float64(m.im*inner.re) + float64(m.re*inner.im),
		shift: m.apply(inner.shift),
	}
}

// A fractal is the attractor of an iterated function system in the unit cube.
type fractal struct {
	name   string
	maps   []similarity // all shrink by ratio; the first fixes the origin
	ratio  float64
	hull   []vector // the corners of the convex hull
	bounds Box
	inside vector // a point of the set that lies on no grid's wall
}

func (f *fractal) finish() *fractal {
	for i := range uint64(48) {
		f.inside = f.maps[splitmix.At(0, i)%uint64(len(f.maps))].apply(f.inside)
	}
	return f
}

func (f *fractal) Dim() int                           { return len(f.bounds) }
func (f *fractal) Bounds() Box                        { return f.bounds.Bounds() }
func (f *fractal) String() string                     { return f.name }
func (f *fractal) Sample(n int64, seed uint64) Points { return f.chart().sample(n, seed) }
func (f *fractal) Pieces() []Piece                    { return []Piece{&fractalPiece{f, similarity{re: 1}}} }
func (f *fractal) identify(w io.Writer)               { fmt.Fprintf(w, "fractal %s;", f.name) }

func (f *fractal) dimension() (float64, bool) {
	return math.Log(float64(len(f.maps))) / -math.Log(f.ratio), true
}

// chart reads its input's digits, in base len(maps), as a word of maps, and
// applies the word to the origin. A finite word keeps that point on the set.
// Equal stretches of input go to equal parts of the set.
func (f *fractal) chart() chart {
	const inputBits = 48
	base := float64(len(f.maps))
	levels := int(inputBits / math.Log2(max(base, 1/f.ratio)))

	// The state is the rest of the input, the turn so far, and the point so far.
	state := []*formula.Formula{formulaf("x1"), formulaf("1"), formulaf("0"), formulaf("0"), formulaf("0"), formulaf("0")}
	step := f.level()
	for range levels {
		next := make([]*formula.Formula, len(step))
		for i, g := range step {
			next[i] = g.Compose(state)
		}
		state = next
	}
	c := make(chart, f.Dim())
	for a, side := range f.bounds {
		c[a] = formulaf("min(max(x%d, %s), %s)", 4+a, literal(side.Lo), literal(side.Hi)).Compose(state)
	}
	return c
}

// level returns similarity.after as formulas in (rest, re, im, shift), the inner
// map being the one that the next digit picks.
func (f *fractal) level() []*formula.Formula {
	scaled := fmt.Sprintf("(x1*%d)", len(f.maps))
	pick := func(field func(similarity) float64) string {
		var choice strings.Builder
		for digit, m := range f.maps[:len(f.maps)-1] {
			if field(m) != field(f.maps[digit+1]) {
				fmt.Fprintf(&choice, "%s < %d ? %s : ", scaled, digit+1, literal(field(m)))
			}
		}
		return "(" + choice.String() + literal(field(f.maps[len(f.maps)-1])) + ")"
	}
	re, im := pick(func(m similarity) float64 { return m.re }), pick(func(m similarity) float64 { return m.im })
	var shift [3]string
	for a := range shift {
		shift[a] = pick(func(m similarity) float64 { return m.shift[a] })
	}
	level := []*formula.Formula{
		formulaf("%s - floor(%[1]s)", scaled),
		formulaf("x2*%s", re),
		formulaf("x3"),
		formulaf("x4 + x2*%s", shift[0]),
		formulaf("x5 + x2*%s", shift[1]),
		formulaf("x6 + x2*%s", shift[2]),
	}
	if turns := im != "("+literal(0)+")"; turns {
		level[1], level[2] = formulaf("x2*%s - x3*%s", re, im), formulaf("x3*%s + x2*%s", re, im)
		level[3], level[4] = formulaf("x4 + (x2*%s - x3*%s)", shift[0], shift[1]), formulaf("x5 + (x3*%s + x2*%s)", shift[0], shift[1])
	}
	return level
}

// A fractalPiece is a small copy of the whole set.
type fractalPiece struct {
	set *fractal
	similarity
}

func (p *fractalPiece) Box() Box {
	lo, hi := p.shift, p.shift // the origin is a corner of every hull
	for _, corner := range p.set.hull[1:] {
		for a, v := range p.apply(corner) {
			lo[a], hi[a] = min(lo[a], v), max(hi[a], v)
		}
	}
	box := make(Box, p.set.Dim())
	for a := range box {
		box[a] = formula.Interval{Lo: lo[a] - fractalPad, Hi: hi[a] + fractalPad}
	}
	return box.clip(p.set.bounds)
}

func (p *fractalPiece) Point() []float64 {
	x := p.apply(p.set.inside)
	return p.set.bounds.clamp(x[:p.set.Dim()])
}

func (p *fractalPiece) Split() []Piece {
	if math.Abs(p.re)+math.Abs(p.im) < fractalPad {
		return nil
	}
	copies, pieces := make([]fractalPiece, len(p.set.maps)), make([]Piece, len(p.set.maps))
	for i := range copies {
		copies[i] = fractalPiece{p.set, p.after(&p.set.maps[i])}
		pieces[i] = &copies[i]
	}
	return pieces
}

package domain

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Box is a product of closed intervals. It is [Solid] and [Charted].
type Box []formula.Interval

// Cube returns the box [lo,hi]^dim. With dim < 1 it has no axes, and is refused wherever it is used.
func Cube(dim int, lo, hi float64) Box {
	return slices.Repeat(Box{{Lo: lo, Hi: hi}}, max(dim, 0))
}

// Validate refuses a box that is empty or unbounded, or has too many axes.
func (b Box) Validate() error {
	if len(b) < 1 || len(b) > maxDim {
		return refusal.Errorf("a set has 1 to %d coordinates, not %d", maxDim, len(b))
	}
	for _, side := range b {
		if side.Lo > side.Hi {
			return refusal.Errorf("the interval [%v,%v] is empty; put the lower end first", side.Lo, side.Hi)
		}
		if !finite(side.Hi - side.Lo) {
			return refusal.Errorf("the interval [%v,%v] has no finite length; a set must be bounded", side.Lo, side.Hi)
		}
	}
	return nil
}

// Dim returns the number of axes.
func (b Box) Dim() int { return len(b) }

// Bounds returns a copy of the box.
func (b Box) Bounds() Box { return slices.Clone(b) }

// String returns the box as [Parse] reads it.
func (b Box) String() string {
	var factors []string
	for a := 0; a < len(b); {
		run := 1
		for a+run < len(b) && b[a+run] == b[a] {
			run++
		}
		factor := fmt.Sprintf("[%v,%v]", b[a].Lo+0, b[a].Hi+0) // −0 + 0 is 0
		if run > 1 {
			factor += fmt.Sprintf("^%d", run)
		}
		factors, a = append(factors, factor), a+run
	}
	return strings.Join(factors, "x")
}

// Sample returns a [Stratified] sample, uniform in the box.
func (b Box) Sample(n int64, seed uint64) Points { return sampleChart(b, n, seed) }

// Pieces returns the box as one piece, which halves its axes in turn.
func (b Box) Pieces() []Piece { return []Piece{&boxPiece{box: b}} }

// Corners returns all those of a box of up to 8 axes, and 256 of a larger one.
func (b Box) Corners() [][]float64 {
	const free = 8
	corners := make([][]float64, 1<<min(len(b), free))
	for i := range corners {
		for a, side := range b {
			corners[i] = append(corners[i], [2]float64{side.Lo, side.Hi}[i>>(a%free)&1])
		}
	}
	return corners
}

// Centre returns the middle of the box.
func (b Box) Centre() []float64 {
	x := make([]float64, len(b))
	for a, side := range b {
		x[a] = middle(side)
	}
	return x
}

// Contains reports whether x is in the box.
func (b Box) Contains(x []float64) bool {
	for a, side := range b {
		if !(side.Lo <= x[a] && x[a] <= side.Hi) {
			return false
		}
	}
	return true
}

func (b Box) excludes(x []float64) bool { return !b.Contains(x) }

// Side returns the length of the longest side.
func (b Box) Side() (longest float64) {
	for _, side := range b {
		longest = max(longest, side.Hi-side.Lo)
	}
	return longest
}

// Chart stretches the unit cube onto the box.
func (b Box) Chart() []*formula.Formula {
	c := make(chart, len(b))
	for a, side := range b {
		if side == (formula.Interval{Lo: 0, Hi: 1}) {
			c[a] = formulaf("x%d", a+1)
		} else { // the length is rounded, perhaps up
			c[a] = formulaf("min(%s + %s*x%d, %s)", literal(side.Lo), literal(side.Hi-side.Lo), a+1, literal(side.Hi))
		}
	}
	return c
}

func (b Box) dimension() (d float64, known bool) {
	for _, side := range b {
		if side.Lo < side.Hi {
			d++
		}
	}
	return d, true
}

func (b Box) identify(w io.Writer) { fmt.Fprintf(w, "box %v;", b) }

// cut divides the box across an axis, at a share of that side. It fails if the
// cut rounds to an end.
func (b Box) cut(axis int, share float64) (lower, upper Box, ok bool) {
	cut := b[axis].Lo + float64(share*(b[axis].Hi-b[axis].Lo))
	if cut <= b[axis].Lo || cut >= b[axis].Hi {
		return nil, nil, false
	}
	both := slices.Concat(b, b)
	lower, upper = both[:len(b):len(b)], both[len(b):]
	lower[axis].Hi, upper[axis].Lo = cut, cut
	return lower, upper, true
}

// PointBox returns the box that holds only x.
func PointBox(x []float64) Box {
	b := make(Box, len(x))
	for a, v := range x {
		b[a] = formula.Interval{Lo: v, Hi: v}
	}
	return b
}

// include grows b to contain x.
func (b Box) include(x []float64) {
	for a, v := range x {
		b[a] = formula.Interval{Lo: min(b[a].Lo, v), Hi: max(b[a].Hi, v)}
	}
}

// join grows b to contain other.
func (b Box) join(other Box) {
	for a, side := range other {
		b[a] = formula.Interval{Lo: min(b[a].Lo, side.Lo), Hi: max(b[a].Hi, side.Hi)}
	}
}

// clip shrinks b to its part within other, and returns it.
func (b Box) clip(other Box) Box {
	for a, side := range other {
		if side.Lo > b[a].Lo {
			b[a].Lo = side.Lo
		}
		if side.Hi < b[a].Hi {
			b[a].Hi = side.Hi
		}
	}
	return b
}

// clamp moves x to the nearest point of b, and returns it.
func (b Box) clamp(x []float64) []float64 {
	for a, side := range b {
		x[a] = min(max(x[a], side.Lo), side.Hi)
	}
	return x
}

func middle(side formula.Interval) float64 { return side.Lo + (side.Hi-side.Lo)/2 }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// A boxPiece is a solid box. Taking the axes in turn keeps its shape, whatever
// units they are in.
type boxPiece struct {
	box      Box
	nextAxis int
}

func (p *boxPiece) Box() Box         { return p.box }
func (p *boxPiece) Point() []float64 { return p.box.Centre() }

func (p *boxPiece) Split() []Piece {
	for i := range p.box {
		axis := (p.nextAxis + i) % len(p.box)
		if lower, upper, ok := p.box.cut(axis, 0.5); ok {
			return []Piece{&boxPiece{lower, axis + 1}, &boxPiece{upper, axis + 1}}
		}
	}
	return nil
}

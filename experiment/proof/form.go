package proof

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/interval"
)

// A form encloses a neuron on a region twice: as an affine form, and in an interval. At each
// point of the region there are noise symbols ε in [−1,1], the same for all neurons, with
//
//	|value − centre − tail − Σ terms[j]·ε[j]| ≤ slack,
//
// and the value lies in span. The first symbols are the point's coordinates in the
// region. Each later one is the unknown error of an earlier neuron, named so that
// it can cancel. The span knows what terms cannot say, such as that a ReLU is not negative.
type form struct {
	// The tail is what rounding took from the centre. As slack it could not cancel,
	// and would grow with every layer. A form that has a tail is not exact: it has slack or terms.
	centre, tail, slack float64
	terms               []float64
	spread              float64 // at least Σ|terms|
	span                interval.Interval
}

const (
	// ulp is twice the relative error of one operation.
	ulp = 0x1p-52
	// underflow exceeds all that 2^70 operations can lose below float64's normal range.
	underflow = 0x1p-1000
)

// above bounds a sum of non-negative products, given as computed in n operations.
func above(sum float64, n int) float64 { return sum*(1+float64(n+2)*ulp) + underflow }

func around(centre, radius float64) interval.Interval {
	return interval.Point(centre).Add(interval.Interval{Lo: -radius, Hi: radius})
}

// loosely is around, a last place wider and several times faster.
func loosely(centre, radius float64) interval.Interval {
	radius = above(radius+ulp*math.Abs(centre), 2)
	return interval.Interval{Lo: centre - radius, Hi: centre + radius}
}

// centred returns a centre and a radius that cover a finite interval.
func centred(a interval.Interval) (centre, radius float64) {
	centre = a.Mid()
	return centre, a.Sub(interval.Point(centre)).Mag()
}

// within is the form of which only the span is known.
func within(span interval.Interval) form {
	f := form{span: span}
	f.centre, f.slack = centred(span)
	return f
}

func (f *form) isZero() bool { return f.span.Hi == 0 && f.span.Lo == 0 && len(f.terms) == 0 }

// reach is the interval that the centre, the terms and the slack allow.
func (f *form) reach() interval.Interval {
	return loosely(f.centre, above(f.spread+f.slack+math.Abs(f.tail), 2))
}

func (f *form) measureSpread() {
	f.spread = 0
	if len(f.terms) > 0 {
		f.spread = above(size(f.terms), len(f.terms))
	}
}

// widen allows for an unknown error of at most drift.
func (f *form) widen(drift float64) {
	if drift > 0 {
		f.slack, f.span = above(f.slack+drift, 1), f.span.Add(around(0, drift))
	}
}

// narrow completes a sum: its span becomes what both enclosures allow.
func (f *form) narrow() {
	f.measureSpread()
	if reach := f.reach(); reach.IsFinite() {
		f.span = f.span.Intersect(reach)
	} else {
		*f = within(f.span)
	}
}

// size is Σ|terms|. Four sums at once are that much faster than the one of floats.Norm.
func size(terms []float64) float64 {
	var a, b, c, d float64
	for ; len(terms) >= 4; terms = terms[4:] {
		a, b, c, d = a+math.Abs(terms[0]), b+math.Abs(terms[1]), c+math.Abs(terms[2]), d+math.Abs(terms[3])
	}
	for _, term := range terms {
		a += math.Abs(term)
	}
	return a + b + c + d
}

// split returns the terms of the first dim symbols, and about how much all the rest can add.
func (f *form) split(dim int) (linear []float64, noise float64) {
	dim = min(dim, len(f.terms))
	return f.terms[:dim], size(f.terms[dim:]) + f.slack + math.Abs(f.tail)
}

// rectify applies a ReLU to a form whose span has both signs. For any slope in
// [0,1], ReLU(z) − slope·z lies between 0 and its larger value at the span's ends.
// The chord's slope gives the minimax (Chebyshev) approximation.
func (f *form) rectify() {
	lo, hi := f.span.Lo, f.span.Hi
	slope := hi / (hi - lo)
	half := above(max(-slope*lo, (1-slope)*hi)/2, 3)
	rounding := 2 * ulp * (slope*(math.Abs(f.centre)+f.spread) + half)
	f.slack = above(slope*(f.slack+math.Abs(f.tail))+half+rounding, 10)
	f.centre, f.tail = float64(slope*f.centre)+half, 0
	floats.Scale(slope, f.terms)
	f.measureSpread()
	f.span.Lo = 0
}

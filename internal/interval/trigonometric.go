package interval

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/interval/elementary"
)

// piAbove is the least float64 above π.
const piAbove = math.Pi + 0x1p-51

// Sin is the sine.
func (a Interval) Sin() Interval { return a.wave(math.Sin, 0.5) }

// Cos is the cosine.
func (a Interval) Cos() Interval { return a.wave(math.Cos, 0) }

// wave encloses sin or cos, given that f((k+crest)π) = (−1)ᵏ.
func (a Interval) wave(f func(float64) float64, crest float64) Interval {
	if a.IsEntire() {
		return a
	}
	slack := (a.Mag() + 1) * 0x1p-50
	first := math.Ceil(a.Lo*(1/math.Pi) - crest - slack)
	last := math.Floor(a.Hi*(1/math.Pi) - crest + slack)
	if !(last <= first) {
		return Interval{-1, 1}
	}
	r := waveAt(f, a.Lo)
	if a.Hi != a.Lo {
		r = r.Hull(waveAt(f, a.Hi))
	}
	if first == last {
		r = r.Hull(Point(float64(1 - 2*(int64(first)&1))))
	}
	return r.within(-1, 1)
}

func waveAt(f func(float64) float64, x float64) Interval {
	if x == 0 {
		return Point(f(0))
	}
	return padded(f(x), reductionError(x))
}

// Sinc is sin(a)/a, continued by 1 at 0.
func (a Interval) Sinc() Interval {
	const falling = 4 // sinc falls from 0 to 4.49…, where it is least
	const least = -0.2173
	a = a.Abs()
	switch {
	case a.IsEntire():
		return a
	case a.Lo >= falling:
		return a.Sin().Div(a).within(least, 1)
	case a.Hi > falling:
		return Interval{a.Lo, falling}.Sinc().Hull(Interval{falling, a.Hi}.Sinc())
	}
	return sincAt(a.Lo).Hull(sincAt(a.Hi)).within(least, 1)
}

func sincAt(x float64) Interval {
	if x == 0 {
		return Point(1)
	}
	return padded(elementary.Sinc(x), reductionError(1))
}

// Asin is the inverse sine, and Entire unless a lies in [−1, 1].
func (a Interval) Asin() Interval {
	if !(a.Mag() <= 1) {
		return Entire()
	}
	return a.increasing(elementary.Asin, 0, 0)
}

// Acos is the inverse cosine, and Entire unless a lies in [−1, 1].
func (a Interval) Acos() Interval {
	if !(a.Mag() <= 1) {
		return Entire()
	}
	return a.Neg().increasing(func(x float64) float64 { return elementary.Acos(-x) }, -1, 0)
}

// Atan2 is the angle of the point (x, a), in (−π, π], and 0 at the origin.
func (a Interval) Atan2(x Interval) Interval {
	switch {
	case a.IsEntire() || x.IsEntire():
		return Entire()
	case a.Lo >= 0:
		return a.upperAngle(x)
	case a.Hi < 0:
		return a.Neg().upperAngle(x).Neg()
	}
	return Interval{0, a.Hi}.upperAngle(x).Hull(Interval{0, -a.Lo}.upperAngle(x).Neg())
}

// upperAngle is Atan2 for a ≥ 0. The angle falls as x grows. As a grows it rises
// to the right of the vertical axis and falls to the left.
func (a Interval) upperAngle(x Interval) Interval {
	ofLeast, ofGreatest := a.Lo, a.Hi
	if x.Hi < 0 {
		ofLeast = a.Hi
	}
	if x.Lo < 0 {
		ofGreatest = a.Lo
	}
	return Interval{
		padded(elementary.Atan2(ofLeast, x.Hi), 0).Lo,
		padded(elementary.Atan2(ofGreatest, x.Lo), 0).Hi,
	}.within(0, piAbove)
}

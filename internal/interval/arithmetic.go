package interval

import "math"

// Neg is −a.
func (a Interval) Neg() Interval { return Interval{0 - a.Hi, 0 - a.Lo} }

// Add is a + b.
func (a Interval) Add(b Interval) Interval {
	return Interval{addDown(a.Lo, b.Lo), addUp(a.Hi, b.Hi)}
}

// Sub is a − b.
func (a Interval) Sub(b Interval) Interval {
	return Interval{addDown(a.Lo, -b.Hi), addUp(a.Hi, -b.Lo)}
}

// Mul is a·b. For a number times itself, Square is tighter.
func (a Interval) Mul(b Interval) Interval {
	if a.IsEntire() || b.IsEntire() {
		return Entire()
	}
	if a.Hi <= 0 {
		a, b = Interval{-a.Hi, -a.Lo}, Interval{-b.Hi, -b.Lo}
	}
	switch {
	case a.Lo >= 0 && b.Lo >= 0:
		return Interval{mulDown(a.Lo, b.Lo), mulUp(a.Hi, b.Hi)}
	case a.Lo >= 0 && b.Hi <= 0:
		return Interval{mulDown(a.Hi, b.Lo), mulUp(a.Lo, b.Hi)}
	case a.Lo >= 0:
		return Interval{mulDown(a.Hi, b.Lo), mulUp(a.Hi, b.Hi)}
	}
	return Interval{
		min(mulDown(a.Lo, b.Hi), mulDown(a.Hi, b.Lo)),
		max(mulUp(a.Lo, b.Lo), mulUp(a.Hi, b.Hi)),
	}
}

// Div is a/b, and Entire if b contains 0.
func (a Interval) Div(b Interval) Interval {
	if b.Hi < 0 {
		a, b = a.Neg(), b.Neg()
	}
	switch {
	case !(b.Lo > 0):
		return Entire()
	case a.Lo >= 0:
		return Interval{divDown(a.Lo, b.Hi), divUp(a.Hi, b.Lo)}
	case a.Hi <= 0:
		return Interval{divDown(a.Lo, b.Lo), divUp(a.Hi, b.Hi)}
	}
	return Interval{divDown(a.Lo, b.Lo), divUp(a.Hi, b.Lo)}
}

// Abs is |a|.
func (a Interval) Abs() Interval {
	switch {
	case a.Lo >= 0 || a.IsEntire():
		return a
	case a.Hi <= 0:
		return a.Neg()
	}
	return Interval{0, max(-a.Lo, a.Hi)}
}

// Square is a².
func (a Interval) Square() Interval {
	if a.IsEntire() {
		return a
	}
	a = a.Abs()
	return Interval{mulDown(a.Lo, a.Lo), mulUp(a.Hi, a.Hi)}
}

// Sqrt is the square root, and Entire if a reaches below 0.
func (a Interval) Sqrt() Interval {
	if !(a.Lo >= 0) {
		return Entire()
	}
	return Interval{sqrtDown(a.Lo), sqrtUp(a.Hi)}
}

// Min is the lesser of a and b.
func (a Interval) Min(b Interval) Interval {
	if a.IsEntire() || b.IsEntire() {
		return Entire()
	}
	return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
}

// Max is the greater of a and b.
func (a Interval) Max(b Interval) Interval { return a.Neg().Min(b.Neg()).Neg() }

// Floor is ⌊a⌋.
func (a Interval) Floor() Interval { return Interval{math.Floor(a.Lo), math.Floor(a.Hi)} }

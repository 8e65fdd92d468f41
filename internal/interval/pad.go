package interval

import "math"

// Package math promises no error bounds. Enclosures assume the ones below, and
// the tests hold it to half of them against high-precision values.
const (
	relativeError = 0x1p-48   // 16 to 32 units in the last place
	underflow     = 0x1p-1070 // 16 of the smallest float64, for subnormal results
	overflow      = 0x1p1000  // an infinite result is at least this large
)

// reductionError is what sin x and cos x may lose besides, by subtracting a
// multiple of π/4 from x. Near their zeros it exceeds any relative bound.
func reductionError(x float64) float64 { return min(math.Abs(x), 0x1p30) * 0x1p-80 }

// padded encloses the true value of a function for which package math gave y.
func padded(y, absoluteError float64) Interval {
	switch {
	case y > math.MaxFloat64:
		return Interval{overflow, y}
	case y < -math.MaxFloat64:
		return Interval{y, -overflow}
	}
	slack := math.Abs(y)*relativeError + absoluteError + underflow
	return Interval{y - slack, y + slack}
}

// increasing encloses an increasing function that passes exactly through
// (x0, y0). Knowing on which side of y0 a value lies keeps sqrt(exp(x)−1) and its
// like defined up to the end of their domain.
func (a Interval) increasing(f func(float64) float64, x0, y0 float64) Interval {
	if a.IsEntire() {
		return a
	}
	r := padded(f(a.Lo), 0)
	if a.Hi != a.Lo {
		r.Hi = padded(f(a.Hi), 0).Hi
	}
	if a.Lo >= x0 {
		r.Lo = max(r.Lo, y0)
	}
	if a.Hi <= x0 {
		r.Hi = min(r.Hi, y0)
	}
	return r
}

// within cuts a function's enclosure to the function's range.
func (a Interval) within(lo, hi float64) Interval {
	if a.IsEntire() {
		return a
	}
	return a.Intersect(Interval{lo, hi})
}

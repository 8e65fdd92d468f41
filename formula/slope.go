package formula

import "github.com/evalgpu/evalgpu/internal/bytecode"

// Slope returns a function that encloses, on a box, every quotient
// (f(x + h·e) − f(x))/h along one axis e, counted from 0. So its magnitude is a
// Lipschitz bound. Unlike a derivative it is finite at the kinks of abs, min and max.
// The function is safe for concurrent use.
func (f *Formula) Slope(axis int) func(box []Interval) Interval {
	t := f.Along(axis, 1)
	return func(box []Interval) Interval {
		var jet [2]Interval
		return t.Enclose(jet[:0], box)[1]
	}
}

// Along prepares the expansion of f along one axis, counted from 0, up to a degree from 1 to [MaxDegree].
// At the degree 1 it encloses the [Formula.Slope].
func (f *Formula) Along(axis, degree int) *Taylor {
	t := &Taylor{nodes: f.nodes, dim: 1, affine: affineNodes(f.nodes), monomials: newMonomials(1, max(1, min(degree, MaxDegree))), along: &axis}
	t.table = t.products()
	return t
}

// kink is the slope of abs, min or max on a box where either piece may hold.
func (e *expansion[T]) kink(dst jet[T], op bytecode.Op, a, b jet[T]) jet[T] {
	slope := func(j jet[T]) Interval {
		if j.isConstant() {
			return Interval{}
		}
		return e.bounds(j[1])
	}
	other := slope(b)
	if op == bytecode.Abs {
		other = slope(a).Neg()
	}
	dst = dst.reset(2)
	dst[1] = e.from(slope(a).Hull(other))
	return dst
}

package formula

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/bytecode"
)

// An expansion is the memory in which one goroutine takes a formula's jets, node
// by node. Entry 0 of a jet is what At or Enclose computes for that node.
type expansion[T scalar] struct {
	jets[T]
	ofNode      []jet[T]
	values      []T  // by node. In many variables most nodes are affine, and their jets lie far apart.
	affineKnown bool // the affine nodes' jets need only a new value, which those that read them fill in
	series      []T
	inner, work jet[T]
}

func newExpansion[T scalar](t *Taylor, k *arithmetic[T]) *expansion[T] {
	return &expansion[T]{
		jets:   jets[T]{Taylor: t, arithmetic: k},
		ofNode: make([]jet[T], len(t.nodes)),
		values: make([]T, len(t.nodes)),
		series: make([]T, t.degree()+1),
	}
}

// run returns the formula's jet at x, valid until the next run.
func (e *expansion[T]) run(x []T) jet[T] {
	for i := range e.nodes {
		n, affine := &e.nodes[i], e.affine[i]
		if affine && e.affineKnown {
			if n.op != bytecode.Const {
				e.values[i] = e.value(n, x)
			}
			continue
		}
		for _, arg := range n.args[:n.op.Operands()] {
			e.refresh(arg)
		}
		e.values[i] = e.value(n, x)
		if !affine && e.bounds(e.values[i]).IsEntire() {
			e.ofNode[i] = e.undefined(e.ofNode[i])
		} else {
			e.ofNode[i] = e.derive(e.ofNode[i], *n)
		}
		e.refresh(ref(i))
	}
	e.affineKnown = true
	return e.refresh(ref(len(e.nodes) - 1))
}

// refresh returns a node's jet, with its present value.
func (e *expansion[T]) refresh(r ref) jet[T] {
	e.ofNode[r][0] = e.values[r]
	return e.ofNode[r]
}

func (e *expansion[T]) value(n *node, x []T) T {
	switch {
	case n.op == bytecode.Input:
		return x[n.data]
	case n.op == bytecode.Const:
		return e.number(n.constant())
	case n.op == bytecode.Mul && n.args[0] == n.args[1]:
		return e.square(e.values[n.args[0]])
	case n.op == bytecode.Add:
		return e.add(e.values[n.args[0]], e.values[n.args[1]])
	case n.op == bytecode.Mul:
		return e.mul(e.values[n.args[0]], e.values[n.args[1]])
	}
	return e.apply(n.op, e.values[n.args[0]], e.values[n.args[1]], e.values[n.args[2]])
}

// derive returns the jet of n, whose entry 0 the caller sets.
func (e *expansion[T]) derive(dst jet[T], n node) jet[T] {
	constant := n.op != bytecode.Input || e.degree() == 0 || e.along != nil && int(n.data) != *e.along
	for _, arg := range n.args[:n.op.Operands()] {
		constant = constant && e.ofNode[arg].isConstant()
	}
	if constant {
		return dst.reset(1)
	}
	a, b := e.ofNode[n.args[0]], e.ofNode[n.args[1]]
	switch n.op {
	case bytecode.Input:
		dst = dst.reset(e.upTo[1])
		dst[min(1+int(n.data), e.dim)] = e.whole(1) // a slope has one entry, whatever its axis
		return dst
	case bytecode.Add, bytecode.Sub:
		return e.sum(dst, n.op, a, b)
	case bytecode.Neg:
		return e.sum(dst, bytecode.Sub, nil, a)
	case bytecode.Mul:
		return e.product(dst, a, b, 0, 0)
	case bytecode.Div:
		return e.quotient(dst, a, b)
	case bytecode.Pow:
		return e.pow(dst, n)
	case bytecode.Atan2:
		return e.angle(dst, a, b)
	case bytecode.Abs, bytecode.Min, bytecode.Max, bytecode.Floor, bytecode.Less, bytecode.LessEqual, bytecode.Equal, bytecode.Select:
		return e.piecewise(dst, n.op, a, b, e.ofNode[n.args[2]])
	}
	e.seriesOf(e.series, n.op, a[0])
	return e.compose(dst, e.series, a)
}

func (e *expansion[T]) quotient(dst, a, b jet[T]) jet[T] {
	e.powerSeries(e.series, b[0], e.whole(-1))
	e.work = e.compose(e.work, e.series, b)
	return e.product(dst, a, e.work, 0, 0)
}

func (e *expansion[T]) pow(dst jet[T], n node) jet[T] {
	base, exponent := e.ofNode[n.args[0]], e.ofNode[n.args[1]]
	if !exponent.isConstant() {
		if !(e.bounds(base[0]).Lo > 0) {
			return e.undefined(dst)
		}
		e.seriesOf(e.series, bytecode.Log, base[0])
		e.work = e.compose(e.work, e.series, base)
		e.inner = e.product(e.inner, exponent, e.work, 0, 0)
		e.seriesOf(e.series, bytecode.Exp, e.inner[0])
		return e.compose(dst, e.series, e.inner)
	}
	e.powerSeries(e.series, base[0], exponent[0])
	// |u|ᵖ and max(u, 0)ᵖ have derivatives of the orders below p, although their
	// bases have none at the kink. Those are the power's, up to sign.
	if u, ok := kinkOf(e.nodes, e.nodes[n.args[0]]); ok && e.mayVanish(e.values[u]) {
		for order := 1; order < len(e.series); order++ {
			if float64(order) >= e.bounds(exponent[0]).Lo {
				e.series[order] = e.unknown()
			} else if order%2 == 1 {
				e.series[order] = e.mul(e.series[order], e.from(Interval{Lo: -1, Hi: 1}))
			}
		}
		base = e.refresh(u)
	}
	return e.compose(dst, e.series, base)
}

// angle is atan2(y, x), which differs by a constant from atan(y/x) and from
// atan(−x/y), away from its jump along the negative x axis.
func (e *expansion[T]) angle(dst, y, x jet[T]) jet[T] {
	bx, by := e.bounds(x[0]), e.bounds(y[0])
	switch {
	case bx.Lo <= 0 && by.Contains(0):
		return e.undefined(dst)
	case bx.Abs().Lo >= by.Abs().Lo || x.isConstant() && !bx.Contains(0):
		e.inner = e.quotient(e.inner, y, x)
	default:
		dst = e.sum(dst, bytecode.Sub, nil, x)
		e.inner = e.quotient(e.inner, dst, y)
	}
	e.atanSeries(e.series, e.inner[0])
	return e.compose(dst, e.series, e.inner)
}

// piecewise is the jet of the piece that holds throughout, if one provably does.
func (e *expansion[T]) piecewise(dst jet[T], op bytecode.Op, a, b, c jet[T]) jet[T] {
	first, second := e.bounds(a[0]), e.bounds(b[0])
	switch op {
	case bytecode.Abs:
		if first.Lo > 0 {
			return append(dst[:0], a...)
		}
		if first.Hi < 0 {
			return e.sum(dst, bytecode.Sub, nil, a)
		}
	case bytecode.Floor:
		if math.Ceil(first.Lo) > first.Hi {
			return dst.reset(1)
		}
	case bytecode.Select:
		if a.isConstant() && !first.Contains(0) {
			return append(dst[:0], b...)
		}
		if a.isConstant() && first.Mag() == 0 {
			return append(dst[:0], c...)
		}
	case bytecode.Min, bytecode.Max:
		if first.Disjoint(second) {
			if (first.Hi < second.Lo) != (op == bytecode.Min) {
				a = b
			}
			return append(dst[:0], a...)
		}
	default: // a comparison
		if first.Disjoint(second) {
			return dst.reset(1)
		}
	}
	if e.along != nil && e.degree() == 1 && (op == bytecode.Abs || op == bytecode.Min || op == bytecode.Max) {
		return e.kink(dst, op, a, b)
	}
	return e.undefined(dst)
}

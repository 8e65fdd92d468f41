package formula

import "math"

// A function is what a call by name becomes in the graph.
type function struct {
	operands int // or twoOrMore
	build    func(g *graph, args ...ref) ref
}

const twoOrMore = -1

var functions = map[string]function{
	"abs": direct(OpAbs), "floor": direct(OpFloor), "sqrt": direct(OpSqrt), "cbrt": direct(OpCbrt),
	"exp": direct(OpExp), "expm1": direct(OpExpm1), "erf": direct(OpErf),
	"log": direct(OpLog), "ln": direct(OpLog), "log1p": direct(OpLog1p),
	"sin": direct(OpSin), "cos": direct(OpCos), "sinc": direct(OpSinc),
	"asin": direct(OpAsin), "acos": direct(OpAcos), "atan2": direct(OpAtan2),
	"sinh": direct(OpSinh), "cosh": direct(OpCosh), "tanh": direct(OpTanh),

	"tan":   unary(func(g *graph, x ref) ref { return g.apply(OpDiv, g.apply(OpSin, x), g.apply(OpCos, x)) }),
	"atan":  unary(func(g *graph, x ref) ref { return g.apply(OpAtan2, x, g.constant(1)) }),
	"log2":  unary(func(g *graph, x ref) ref { return g.apply(OpDiv, g.apply(OpLog, x), g.constant(math.Ln2)) }),
	"log10": unary(func(g *graph, x ref) ref { return g.apply(OpDiv, g.apply(OpLog, x), g.constant(math.Ln10)) }),
	"ceil":  unary(func(g *graph, x ref) ref { return g.apply(OpNeg, g.apply(OpFloor, g.apply(OpNeg, x))) }),
	"relu":  unary(func(g *graph, x ref) ref { return g.apply(OpMax, x, g.constant(0)) }),
	"sign": unary(func(g *graph, x ref) ref {
		return g.apply(OpSub, g.apply(OpLess, g.constant(0), x), g.apply(OpLess, x, g.constant(0)))
	}),

	"pow": {2, func(g *graph, a ...ref) ref { return g.power(a[0], a[1]) }},
	"mod": {2, func(g *graph, a ...ref) ref {
		return g.apply(OpSub, a[0], g.apply(OpMul, a[1], g.apply(OpFloor, g.apply(OpDiv, a[0], a[1]))))
	}},
	"min": {twoOrMore, func(g *graph, a ...ref) ref { return g.reduce(OpMin, a) }},
	"max": {twoOrMore, func(g *graph, a ...ref) ref { return g.reduce(OpMax, a) }},
	"hypot": {twoOrMore, func(g *graph, a ...ref) ref {
		squares := make([]ref, len(a))
		for i, x := range a {
			squares[i] = g.apply(OpMul, x, x)
		}
		return g.apply(OpSqrt, g.reduce(OpAdd, squares))
	}},
}

func direct(op Op) function {
	return function{op.Operands(), func(g *graph, args ...ref) ref { return g.apply(op, args...) }}
}

func unary(build func(g *graph, x ref) ref) function {
	return function{1, func(g *graph, args ...ref) ref { return build(g, args[0]) }}
}

func (g *graph) reduce(op Op, args []ref) ref {
	result := args[0]
	for _, arg := range args[1:] {
		result = g.apply(op, result, arg)
	}
	return result
}

// power turns whole powers into products, which are faster than pow and have the
// same bits on every device.
func (g *graph) power(base, exponent ref) ref {
	b, e := g.nodes[base], g.nodes[exponent]
	n := e.constant()
	whole := e.op == OpConst && n == math.Trunc(n) && n != 0 && math.Abs(n) <= math.MaxInt32
	_, kinked := kinkOf(g.nodes, b)
	switch {
	case e.is(0.5):
		return g.apply(OpSqrt, base)
	case whole && b.op == OpAbs && int(n)%2 == 0:
		return g.power(b.args[0], exponent)
	case !whole || b.op == OpConst || kinked && n > 1: // a product would hide that the power smooths the kink
		return g.apply(OpPow, base, exponent)
	case n < 0:
		return g.apply(OpDiv, g.constant(1), g.product(base, int(-n)))
	}
	return g.product(base, int(n))
}

// product is baseⁿ by repeated squaring, for n ≥ 1.
func (g *graph) product(base ref, n int) ref {
	switch {
	case n == 1:
		return base
	case n%2 == 1:
		return g.apply(OpMul, g.product(base, n-1), base)
	}
	half := g.product(base, n/2)
	return g.apply(OpMul, half, half)
}

// kinkOf returns u if n is |u| or max(u, 0).
func kinkOf(nodes []node, n node) (u ref, ok bool) {
	if n.op == OpMax && nodes[n.args[0]].is(0) {
		return n.args[1], true
	}
	return n.args[0], n.op == OpAbs || n.op == OpMax && nodes[n.args[1]].is(0)
}

// conditional is test ? then : otherwise. It recognizes u == 0 ? 1 : sin(u)/u,
// which has the values of sinc(u) but no finite enclosure across 0.
func (g *graph) conditional(test, then, otherwise ref) ref {
	if quotient := g.nodes[otherwise]; quotient.op == OpDiv && g.nodes[then].is(1) {
		u := quotient.args[1]
		if quotient.args[0] == g.apply(OpSin, u) && test == g.apply(OpEqual, u, g.constant(0)) {
			return g.apply(OpSinc, u)
		}
	}
	return g.apply(OpSelect, test, then, otherwise)
}

package formula

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/bytecode"
)

// A function is what a call by name becomes in the graph.
type function struct {
	operands int // or twoOrMore
	build    func(g *graph, args ...ref) ref
}

const twoOrMore = -1

var functions = map[string]function{
	"abs": direct(bytecode.Abs), "floor": direct(bytecode.Floor), "sqrt": direct(bytecode.Sqrt), "cbrt": direct(bytecode.Cbrt),
	"exp": direct(bytecode.Exp), "expm1": direct(bytecode.Expm1), "erf": direct(bytecode.Erf), "erfc": direct(bytecode.Erfc),
	"log": direct(bytecode.Log), "ln": direct(bytecode.Log), "log1p": direct(bytecode.Log1p),
	"sin": direct(bytecode.Sin), "cos": direct(bytecode.Cos), "sinc": direct(bytecode.Sinc),
	"asin": direct(bytecode.Asin), "acos": direct(bytecode.Acos), "atan2": direct(bytecode.Atan2),
	"sinh": direct(bytecode.Sinh), "cosh": direct(bytecode.Cosh), "tanh": direct(bytecode.Tanh), "sech": direct(bytecode.Sech),
	"asinh": direct(bytecode.Asinh), "acosh": direct(bytecode.Acosh), "atanh": direct(bytecode.Atanh),
	"sigmoid": direct(bytecode.Sigmoid), "softplus": direct(bytecode.Softplus),

	"tan": unary(func(g *graph, x ref) ref {
		return g.apply(bytecode.Div, g.apply(bytecode.Sin, x), g.apply(bytecode.Cos, x))
	}),
	"atan": unary(func(g *graph, x ref) ref { return g.apply(bytecode.Atan2, x, g.constant(1)) }),
	"log2": unary(func(g *graph, x ref) ref {
		return g.apply(bytecode.Div, g.apply(bytecode.Log, x), g.constant(math.Ln2))
	}),
	"log10": unary(func(g *graph, x ref) ref {
		return g.apply(bytecode.Div, g.apply(bytecode.Log, x), g.constant(math.Ln10))
	}),
	"ceil": unary(func(g *graph, x ref) ref {
		return g.apply(bytecode.Neg, g.apply(bytecode.Floor, g.apply(bytecode.Neg, x)))
	}),
	"relu": unary(func(g *graph, x ref) ref { return g.apply(bytecode.Max, x, g.constant(0)) }),
	"sign": unary(func(g *graph, x ref) ref {
		return g.apply(bytecode.Sub, g.apply(bytecode.Less, g.constant(0), x), g.apply(bytecode.Less, x, g.constant(0)))
	}),

	"pow": {2, func(g *graph, a ...ref) ref { return g.power(a[0], a[1]) }},
	"mod": {2, func(g *graph, a ...ref) ref {
		return g.apply(bytecode.Sub, a[0], g.apply(bytecode.Mul, a[1], g.apply(bytecode.Floor, g.apply(bytecode.Div, a[0], a[1]))))
	}},
	"min": {twoOrMore, func(g *graph, a ...ref) ref { return g.reduce(bytecode.Min, a) }},
	"max": {twoOrMore, func(g *graph, a ...ref) ref { return g.reduce(bytecode.Max, a) }},
	"hypot": {twoOrMore, func(g *graph, a ...ref) ref {
		squares := make([]ref, len(a))
		for i, x := range a {
			squares[i] = g.apply(bytecode.Mul, x, x)
		}
		return g.apply(bytecode.Sqrt, g.reduce(bytecode.Add, squares))
	}},
}

func direct(op bytecode.Op) function {
	return function{op.Operands(), func(g *graph, args ...ref) ref { return g.apply(op, args...) }}
}

func unary(build func(g *graph, x ref) ref) function {
	return function{1, func(g *graph, args ...ref) ref { return build(g, args[0]) }}
}

func (g *graph) reduce(op bytecode.Op, args []ref) ref {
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
	whole := e.op == bytecode.Const && n == math.Trunc(n) && n != 0 && math.Abs(n) <= math.MaxInt32
	_, kinked := kinkOf(g.nodes, b)
	switch {
	case e.is(0.5):
		return g.apply(bytecode.Sqrt, base)
	case whole && b.op == bytecode.Abs && int(n)%2 == 0:
		return g.power(b.args[0], exponent)
	case !whole || b.op == bytecode.Const || kinked && n > 1: // a product would hide that the power smooths the kink
		return g.apply(bytecode.Pow, base, exponent)
	case n < 0:
		return g.apply(bytecode.Div, g.constant(1), g.product(base, int(-n)))
	}
	return g.product(base, int(n))
}

// product is baseⁿ by repeated squaring, for n ≥ 1.
func (g *graph) product(base ref, n int) ref {
	switch {
	case n == 1:
		return base
	case n%2 == 1:
		return g.apply(bytecode.Mul, g.product(base, n-1), base)
	}
	half := g.product(base, n/2)
	return g.apply(bytecode.Mul, half, half)
}

// kinkOf returns u if n is |u| or max(u, 0).
func kinkOf(nodes []node, n node) (u ref, ok bool) {
	if n.op == bytecode.Max && nodes[n.args[0]].is(0) {
		return n.args[1], true
	}
	return n.args[0], n.op == bytecode.Abs || n.op == bytecode.Max && nodes[n.args[1]].is(0)
}

// conditional is test ? then : otherwise. It recognizes u == 0 ? 1 : sin(u)/u,
// which has the values of sinc(u) but no finite enclosure across 0.
func (g *graph) conditional(test, then, otherwise ref) ref {
	if quotient := g.nodes[otherwise]; quotient.op == bytecode.Div && g.nodes[then].is(1) {
		u := quotient.args[1]
		if quotient.args[0] == g.apply(bytecode.Sin, u) && test == g.apply(bytecode.Equal, u, g.constant(0)) {
			return g.apply(bytecode.Sinc, u)
		}
	}
	return g.apply(bytecode.Select, test, then, otherwise)
}

package formula

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
)

// A let is a name for a node.
type let struct {
	name string
	ref  ref
}

// ResultName names the part that follows a formula's lets.
const ResultName = "result"

// A Composition is a formula cut at its lets. Its values are numbered: first the
// inputs, then the parts, each after those that it reads. The last is the formula's.
type Composition struct {
	Inputs int
	Parts  []Part

	nodes []node
	refs  []ref // of the values, and −1 for an input that is not used
}

// A Part is a let that the formula uses, its result, or a sum that one of them reads.
type Part struct {
	Name string
	// Sum marks a part that is no let. Where a let reads its variables only through
	// fewer weighted sums, as sin(x1 + 2*x2) does, the sums are its variables.
	Sum bool
	// Reads are the numbers of the values that Formula takes as x1, x2, …
	Reads   []int
	Formula *Formula
	// An affine part is exactly Bias + Σ Weights[i]·Reads[i]. For others Bias is nil.
	Weights []*big.Rat
	Bias    *big.Rat
}

// Composition cuts f, as a function of so many inputs ≥ f.Inputs(), at its lets.
func (f *Formula) Composition(inputs int) *Composition {
	c := &cutter{
		Composition: &Composition{Inputs: inputs, nodes: f.nodes, refs: slices.Repeat([]ref{-1}, inputs)},
		values:      map[ref]int{}, leaves: map[ref]bool{},
	}
	for r, n := range f.nodes {
		if n.op == opInput {
			c.refs[n.data], c.values[ref(r)], c.leaves[ref(r)] = ref(r), int(n.data), true
		}
	}
	// In the order of the nodes, a let comes after every let that it contains.
	lets := slices.SortedStableFunc(slices.Values(f.lets), func(a, b let) int { return int(a.ref - b.ref) })
	for _, l := range lets {
		if !c.leaves[l.ref] && f.nodes[l.ref].op != OpConst {
			c.cut(l.name, l.ref)
			c.leaves[l.ref] = true
		}
	}
	if len(c.Parts) == 0 || !c.leaves[f.root()] {
		c.cut(ResultName, f.root())
	}
	return c.Composition
}

// Name returns a value's name.
func (c *Composition) Name(value int) string {
	if value < c.Inputs {
		return fmt.Sprint("x", value+1)
	}
	return c.Parts[value-c.Inputs].Name
}

// Express returns a value as a formula whose x1, x2, … are the given values. They
// must stand between it and the inputs, or be inputs.
func (c *Composition) Express(value int, variables []int) *Formula {
	cuts := map[ref]int{}
	for i, v := range variables {
		cuts[c.refs[v]] = i
	}
	if c.refs[value] < 0 {
		g := newGraph()
		return g.formula(g.input(slices.Index(variables, value)), c.Name(value))
	}
	return c.express(c.refs[value], cuts, c.Name(value))
}

func (c *Composition) express(root ref, cuts map[ref]int, name string) *Formula {
	g, copies := newGraph(), map[ref]ref{}
	for r, i := range cuts {
		copies[r] = g.input(i)
	}
	return g.formula(g.includeOver(copies, c.nodes, root, g.input), name)
}

type cutter struct {
	*Composition
	values map[ref]int
	leaves map[ref]bool // the inputs and the lets so far
}

// A body is the nodes of one part.
type body struct {
	inner  []ref // ascending, without the leaves and constants
	leaves []ref
	affine map[ref]bool // in the leaves
}

func (c *cutter) body(root ref) body {
	b, seen := body{affine: map[ref]bool{}}, map[ref]bool{root: true}
	for todo := []ref{root}; len(todo) > 0; todo = todo[1:] {
		switch r, n := todo[0], c.nodes[todo[0]]; {
		case c.leaves[r]:
			b.leaves, b.affine[r] = append(b.leaves, r), true
		case n.op == OpConst:
			b.affine[r] = math.Abs(n.constant()) <= math.MaxFloat64
		default:
			b.inner = append(b.inner, r)
			for _, arg := range n.args[:n.op.Operands()] {
				if !seen[arg] {
					seen[arg], todo = true, append(todo, arg)
				}
			}
		}
	}
	slices.Sort(b.inner)
	for _, r := range b.inner {
		n := c.nodes[r]
		b.affine[r] = keepsAffine(c.nodes, n, func(arg ref) bool { return b.affine[arg] }) && (n.op != OpDiv || !c.nodes[n.args[1]].is(0))
	}
	slices.SortFunc(b.leaves, func(x, y ref) int { return c.values[x] - c.values[y] })
	return b
}

// cut adds the part at root, after any sums that it reads. Without a name it is a sum.
func (c *cutter) cut(name string, root ref) {
	b := c.body(root)
	variables := b.leaves
	if sums := c.sums(b); !b.affine[root] && len(sums) < len(variables) {
		variables = sums
	}
	part, cuts := Part{Name: name, Sum: name == ""}, map[ref]int{}
	for i, r := range variables {
		if _, known := c.values[r]; !known {
			c.cut("", r)
		}
		part.Reads, cuts[r] = append(part.Reads, c.values[r]), i
	}
	if b.affine[root] {
		part.Weights, part.Bias = c.weigh(b, root)
	}
	if part.Sum {
		part.Name = c.spell(part)
	}
	part.Formula = c.express(root, cuts, part.Name)
	c.values[root] = len(c.refs)
	c.Parts, c.refs = append(c.Parts, part), append(c.refs, root)
}

// sums returns the affine nodes that a body's other nodes read, less their constant
// factors and terms.
func (c *cutter) sums(b body) []ref {
	varying := func(r ref) []ref {
		n := c.nodes[r]
		return slices.DeleteFunc(n.args[:n.op.Operands()], func(arg ref) bool { return c.nodes[arg].op == OpConst })
	}
	sums := map[ref]bool{}
	for _, reader := range b.inner {
		for _, r := range varying(reader) {
			if b.affine[reader] || !b.affine[r] {
				continue
			}
			for !c.leaves[r] && len(varying(r)) == 1 {
				r = varying(r)[0]
			}
			sums[r] = true
		}
	}
	return slices.Sorted(maps.Keys(sums))
}

// weigh passes the weight 1 from the root of an affine body down to its leaves.
func (c *cutter) weigh(b body, root ref) (weights []*big.Rat, bias *big.Rat) {
	of, bias := map[ref]*big.Rat{}, new(big.Rat)
	exact := func(r ref) *big.Rat { return new(big.Rat).SetFloat64(c.nodes[r].constant()) }
	pass := func(to ref, weight *big.Rat) {
		switch {
		case c.nodes[to].op == OpConst:
			bias.Add(bias, new(big.Rat).Mul(weight, exact(to)))
		case of[to] == nil:
			of[to] = weight
		default:
			of[to] = new(big.Rat).Add(of[to], weight)
		}
	}
	pass(root, big.NewRat(1, 1))
	for _, r := range slices.Backward(b.inner) {
		x, y, weight := c.nodes[r].args[0], c.nodes[r].args[1], of[r]
		switch c.nodes[r].op {
		case OpNeg:
			pass(x, new(big.Rat).Neg(weight))
		case OpAdd:
			pass(x, weight)
			pass(y, weight)
		case OpSub:
			pass(x, weight)
			pass(y, new(big.Rat).Neg(weight))
		case OpDiv:
			pass(x, new(big.Rat).Quo(weight, exact(y)))
		default:
			if c.nodes[x].op == OpConst {
				x, y = y, x
			}
			pass(x, new(big.Rat).Mul(weight, exact(y)))
		}
	}
	for _, leaf := range b.leaves {
		weights = append(weights, of[leaf])
	}
	return weights, bias
}

// spell names a sum by its first few terms.
func (c *cutter) spell(sum Part) string {
	const most = 4
	var text strings.Builder
	for i, value := range sum.Reads[:min(len(sum.Reads), most)] {
		weight, _ := sum.Weights[i].Float64()
		text.WriteString(strings.NewReplacer("+1*", "+", "-1*", "-").Replace(fmt.Sprintf("%+.3g*", weight)) + c.Name(value))
	}
	if bias, _ := sum.Bias.Float64(); len(sum.Reads) > most {
		text.WriteString("+…")
	} else if bias != 0 {
		fmt.Fprintf(&text, "%+.3g", bias)
	}
	return strings.TrimPrefix(text.String(), "+")
}

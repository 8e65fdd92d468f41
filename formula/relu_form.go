package formula

import (
	"maps"
	"math/big"
	"slices"

	"github.com/evalgpu/evalgpu/internal/bytecode"
)

// ReLUForm writes a piecewise linear formula, as a function of so many inputs, in affine parts. They are
// numbered as a [Composition]'s, and all but the last pass through a ReLU. It knows sums, constant
// factors, abs, min, max, and a condition whose two branches meet where it changes. Otherwise it returns nil.
func (f *Formula) ReLUForm(inputs int) []Part {
	w := &reluWriter{
		knowledge: knowledge{graph: &graph{nodes: f.nodes}, forms: map[ref]linear{}},
		inputs:    max(inputs, f.Inputs()), numbers: map[ref]int{},
	}
	for i, n := range f.nodes {
		r := ref(i)
		switch n.op {
		case bytecode.Input:
			w.numbers[r] = int(n.data)
		case bytecode.Abs:
			a := w.form(n.args[0])
			w.forms[r] = w.relu(a).plus(exactly(1), w.relu(a.negated()))
		case bytecode.Max:
			w.forms[r] = w.greater(w.form(n.args[0]), w.form(n.args[1]))
		case bytecode.Min:
			w.forms[r] = w.greater(w.form(n.args[0]).negated(), w.form(n.args[1]).negated()).negated()
		case bytecode.Select:
			w.branch(r)
		}
	}
	w.add(w.form(f.root()))
	if w.curved {
		return nil
	}
	return w.parts
}

// A reluWriter gives each node a linear form in the inputs and in ReLUs, whose refs follow the nodes'.
type reluWriter struct {
	knowledge
	inputs  int
	parts   []Part
	numbers map[ref]int // of the inputs and the ReLUs
	curved  bool        // a part reads something else
}

func (a linear) negated() linear { return linear{}.plus(exactly(-1), a) }

func (w *reluWriter) add(a linear) {
	part := Part{Bias: a.constant()}
	for _, atom := range slices.Sorted(maps.Keys(a)) {
		if number, ok := w.numbers[atom]; ok {
			part.Reads, part.Weights = append(part.Reads, number), append(part.Weights, a[atom])
		} else if atom != one {
			w.curved = true
		}
	}
	w.parts = append(w.parts, part)
}

func (w *reluWriter) relu(a linear) linear {
	atom := ref(len(w.nodes) + len(w.parts))
	w.numbers[atom] = w.inputs + len(w.parts)
	w.add(a)
	return linear{atom: exactly(1)}
}

// greater is b + relu(a − b), where b is the shorter, since it must be carried.
func (w *reluWriter) greater(a, b linear) linear {
	if len(a) < len(b) {
		a, b = b, a
	}
	return b.plus(exactly(1), w.relu(a.plus(exactly(-1), b)))
}

// branch writes a < b ? u : v as v + λ·relu(b − a), if u − v is λ·(b − a).
func (w *reluWriter) branch(r ref) {
	args := w.nodes[r].args
	test := w.nodes[args[0]]
	if test.op != bytecode.Less && test.op != bytecode.LessEqual {
		return
	}
	margin := w.form(test.args[1]).plus(exactly(-1), w.form(test.args[0]))
	change := w.form(args[1]).plus(exactly(-1), w.form(args[2]))
	for atom, weight := range margin { // any one atom gives λ
		if change[atom] == nil {
			return
		}
		factor := new(big.Rat).Quo(change[atom], weight)
		if len(change.negated().plus(factor, margin)) == 0 {
			w.forms[r] = w.form(args[2]).plus(factor, w.relu(margin))
		}
		return
	}
}

package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/bytecode"
)

// WithLets returns f with a let wherever its own structure has a function of one value, or an operation
// on two. A let is named after its last operation. So exp(x*y)*sin(x+z) gets mul1 = x*y, exp1 and sin1.
// It returns nil if f has lets already, has only one such part, or may jump, which no part could approximate.
func (f *Formula) WithLets() *Formula {
	if len(f.lets) > 0 || slices.ContainsFunc(f.nodes, func(n node) bool { return mayJump(n.op) }) {
		return nil
	}
	// Each node that is not constant is a function of one base: an input, or a node that joins two bases.
	base, curved, cut := make([]ref, len(f.nodes)), make([]bool, len(f.nodes)), make([]bool, len(f.nodes))
	for i, n := range f.nodes {
		args := slices.DeleteFunc(n.args[:n.op.Operands()], func(arg ref) bool { return f.nodes[arg].op == bytecode.Const })
		affine := keepsAffine(f.nodes, f.nodes[i], func(ref) bool { return true })
		switch {
		case len(args) == 0:
			base[i] = ref(i)
		case base[args[0]] == base[args[len(args)-1]]:
			base[i], curved[i] = base[args[0]], !affine || curved[args[0]] || curved[args[len(args)-1]]
		default:
			base[i], cut[i] = ref(i), !affine
			for _, arg := range args {
				cut[arg] = cut[arg] || curved[arg]
			}
		}
	}
	g, counts := &Formula{source: f.source, nodes: f.nodes, code: f.code, box: f.box}, map[string]int{}
	for i, n := range f.nodes[:f.root()] {
		if cut[i] {
			name := strings.ToLower(n.op.String())
			counts[name]++
			g.lets = append(g.lets, let{fmt.Sprint(name, counts[name]), ref(i)})
		}
	}
	if g.lets == nil {
		return nil
	}
	return g
}

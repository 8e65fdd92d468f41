package formula

import (
	"slices"

	"github.com/evalgpu/evalgpu/internal/bytecode"
)

// MayJump reports whether a comparison, a floor or the branch cut of atan2 is undecided on a box.
func (f *Formula) MayJump(box []Interval) bool {
	values := make([]Interval, len(f.nodes))
	for i, n := range f.nodes {
		values[i] = n.enclose(box, values)
		if mayJump(n.op) && values[i].Lo != values[i].Hi {
			return true
		}
		if n.op == bytecode.Atan2 && values[n.args[0]].Contains(0) && values[n.args[1]].Lo <= 0 {
			return true
		}
	}
	return false
}

func mayJump(op bytecode.Op) bool {
	return slices.Contains([]bytecode.Op{bytecode.Less, bytecode.LessEqual, bytecode.Equal, bytecode.Floor}, op)
}

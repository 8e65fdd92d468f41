package problem

import (
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
)

// WithSet writes out the default set of a problem for a network with so many
// inputs, of which the target need not use all. The target can then be changed
// without the set changing too.
func (s Spec) WithSet(inputs int) Spec {
	target, err := formula.Parse(s.Target)
	switch {
	case s.On != "" || err != nil: // Resolve reports the error
	case target.Box() != nil:
		s.On = domain.Box(target.Box()).String()
	case s.Embed != 0:
		s.On = domain.Cube(max(target.Inputs(), 1), 0, 1).String()
	default:
		s.On = domain.Cube(inputs, 0, 1).String()
	}
	return s
}

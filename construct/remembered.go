package construct

import (
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/network"
)

// SpecOf returns the problem that a network remembers, with its set written out.
// It is the zero Spec if the network has no readable record of one.
func SpecOf(n *network.Network) problem.Spec {
	if g, _ := GuaranteeOf(n); g != nil && g.Spec != nil {
		return g.Spec.WithSet(n.Inputs)
	}
	return problem.Spec{}
}

package construct

import (
	"encoding/json"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/network"
)

// SpecOf returns the problem that a network remembers, with its set written out.
// It is the zero Spec if the network has no readable record of one.
func SpecOf(n *network.Network) problem.Spec {
	var spec problem.Spec
	if json.Unmarshal([]byte(n.Meta[problemKey]), &spec) == nil {
		return spec.WithSet(n.Inputs)
	}
	if g, _ := GuaranteeOf(n); g != nil && g.Spec != nil {
		return g.Spec.WithSet(n.Inputs)
	}
	return problem.Spec{}
}

// problemKey is where a network that was not constructed keeps its problem.
const problemKey = "problem"

// Remember records a problem, which may be nil, in the Meta of a network that was not
// constructed. If its weights came from another network, it also takes over that one's
// guarantee, which proves nothing for it but says where the ramps are.
func Remember(n *network.Network, spec *problem.Spec, origin *network.Network) error {
	if n.Meta == nil {
		n.Meta = map[string]string{}
	}
	if origin != nil && origin.Meta[metaKey] != "" {
		n.Meta[metaKey] = origin.Meta[metaKey]
	}
	if spec == nil {
		return nil
	}
	record, err := json.Marshal(spec)
	n.Meta[problemKey] = string(record)
	return err
}

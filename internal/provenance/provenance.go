// Package provenance records in a network's Meta what it was made from: its problem, and its table's columns and points.
package provenance

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// SpecOf returns the problem that a network remembers, with its set written out.
// It is the zero Spec if the network has no readable record of one.
func SpecOf(n *network.Network) problem.Spec {
	var spec problem.Spec
	if n == nil {
		return spec
	}
	if json.Unmarshal([]byte(n.Meta[problemKey]), &spec) == nil {
		return spec.WithSet(n.Inputs)
	}
	if g, _ := guarantee.Of(n); g != nil && g.Spec != nil {
		return g.Spec.WithSet(n.Inputs)
	}
	return problem.Spec{}
}

// problemKey is where a network that was not constructed keeps its problem.
const problemKey = "problem"

// Remember records a problem, which may be nil, in the Meta of a network that was not
// constructed. If its weights came from another network, it also takes over that one's
// columns, and its guarantee, which proves nothing for it but says where the ramps are.
func Remember(n *network.Network, spec *problem.Spec, origin *network.Network) error {
	if err := n.Validate(); err != nil {
		return err
	}
	if n.Meta == nil {
		n.Meta = map[string]string{}
	}
	for _, key := range []string{guarantee.MetaKey, columnsKey} {
		if origin != nil && origin.Meta[key] != "" {
			n.Meta[key] = origin.Meta[key]
		}
	}
	if spec == nil {
		return nil
	}
	return record(n, problemKey, spec)
}

// Columns are the names in the header of the table that a network was made from.
type Columns struct {
	Inputs []string `json:"inputs"`
	// Label is set for a table with one, and Labels for a table with several.
	Label  string   `json:"label,omitempty"`
	Labels []string `json:"labels,omitempty"`
}

// LabelNames returns whichever of those is set.
func (c Columns) LabelNames() []string {
	if c.Label != "" {
		return []string{c.Label}
	}
	return c.Labels
}

const columnsKey = "columns"

// rememberColumns records them, unless the names could not tell the inputs apart.
func rememberColumns(n *network.Network, c Columns) error {
	if distinct := slices.Compact(slices.Sorted(slices.Values(c.Inputs))); len(distinct) != n.Inputs || distinct[0] == "" {
		return nil
	}
	return record(n, columnsKey, c)
}

// ColumnsOf returns the zero Columns for a network that has no readable record of them.
func ColumnsOf(n *network.Network) Columns {
	var c Columns
	if n == nil || json.Unmarshal([]byte(n.Meta[columnsKey]), &c) != nil || len(c.Inputs) != n.Inputs {
		return Columns{}
	}
	return c
}

func record(n *network.Network, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if n.Meta == nil {
		n.Meta = map[string]string{}
	}
	n.Meta[key] = string(text)
	return nil
}

// RememberTable records the columns and the [Extent] of the table that a network was made from.
// With pointwise, the network holds only at the table's points.
func RememberTable(n *network.Network, t *domain.Table, pointwise bool) error {
	if t == nil {
		return refusal.Errorf("there is no table to remember")
	}
	if err := errors.Join(n.Validate(), t.Points.Validate()); err != nil {
		return err
	}
	c := Columns{Inputs: t.Points.Names}
	if labels := t.LabelList().Names; len(labels) == 1 {
		c.Label = labels[0]
	} else {
		c.Labels = labels
	}
	return errors.Join(rememberColumns(n, c), rememberExtent(n, t.Points, pointwise))
}

// RememberSet is [RememberTable] for a set that is a point file. Of a thickened one it
// records the columns, and of any other set nothing.
func RememberSet(n *network.Network, set domain.Set, pointwise bool) error {
	if err := errors.Join(n.Validate(), domain.Validate(set)); err != nil {
		return err
	}
	if cloud, ok := set.(domain.Finite); ok {
		return RememberTable(n, &domain.Table{Points: cloud.Points()}, pointwise)
	}
	return rememberColumns(n, Columns{Inputs: domain.ColumnNames(set)})
}

package proof

import (
	"slices"

	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
)

// A drifter bounds how far an imported model's sums may be from those of its network's
// layers: in real numbers or, as run, in every run. It serves one goroutine.
type drifter struct {
	parts         [][]driftBound // by network and layer; nil where a layer is exact
	sizes, drifts []float64
}

// A driftBound is a layer's Drift.Bound, of package steps.
type driftBound func(sizes []float64) (drifts []float64, ok bool)

// newDrifter returns nil if there is nothing to allow for.
func newDrifter(m *model.Model, asRun bool) *drifter {
	if !asRun && !m.Folded() {
		return nil
	}
	d := &drifter{}
	for _, p := range m.Parts {
		bounds := make([]driftBound, len(m.Net.Layers))
		for i, drift := range p.Written.All().Drifts(m.Net.Inputs, asRun) {
			if drift != nil {
				bounds[i] = drift.Bound
			}
		}
		d.parts = append(d.parts, bounds)
	}
	return d
}

// bound returns what to allow for each sum of layer i, or nil for nothing, given the
// network's inputs and the sums of the layer before. It fails if the model may overflow.
func (d *drifter) bound(layers []layer, i int, inputs, before []form) (drifts []float64, ok bool) {
	if d == nil || !slices.ContainsFunc(d.parts, func(part []driftBound) bool { return part[i] != nil }) {
		return nil, true
	}
	l := &layers[i]
	d.drifts = slices.Grow(d.drifts[:0], len(l.neurons))[:len(l.neurons)]
	clear(d.drifts)
	for k, part := range d.parts {
		if part[i] == nil {
			continue
		}
		own, ok := part[i](d.measure(layers, i, k, inputs, before))
		if !ok {
			return nil, false
		}
		first, end := l.stretch(k)
		for j := first; j < end; j += len(own) { // a difference holds each output twice
			copy(d.drifts[j:end], own)
		}
	}
	// The two errors of a pair may be unrelated, so that both neurons are positive. Still ReLU(z + δ) − ReLU(−z + δ′)
	// is within the larger drift of z, and the propagator uses no more than that: it never names a sum's slack.
	for j, n := range l.neurons {
		if n.partner != none {
			d.drifts[j] = max(d.drifts[j], d.drifts[n.partner])
		}
	}
	for j, n := range l.neurons {
		if n.shared {
			d.drifts[j] = 0
		} else if n.twin != none && d.drifts[n.twin] > 0 {
			d.drifts[j] = above(d.drifts[j]+d.drifts[n.twin], 1)
		}
	}
	return d.drifts, true
}

// measure returns bounds on the magnitudes of what network k's layer i reads.
func (d *drifter) measure(layers []layer, i, k int, inputs, before []form) []float64 {
	d.sizes = d.sizes[:0]
	if i == 0 {
		for _, x := range inputs {
			d.sizes = append(d.sizes, x.span.Mag())
		}
		return d.sizes
	}
	l := &layers[i-1]
	for j, end := l.stretch(k); j < end; j++ {
		var twin interval.Interval
		if t := l.neurons[j].twin; t != none {
			twin = before[t].span
		}
		d.sizes = append(d.sizes, max(before[j].span.Add(twin).Hi, 0))
	}
	return d.sizes
}

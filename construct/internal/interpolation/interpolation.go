// Package interpolation is piecewise linear interpolation: on graded nodes in an interval, and elsewhere on Kuhn's triangulation.
package interpolation

import (
	"cmp"
	"context"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/construct/lemma"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Build is construct.Interpolate. It returns the network and its nodes.
func Build(ctx context.Context, p problem.Problem, values int) (*network.Network, *domain.Table, error) {
	if err := p.Validate(); err != nil {
		return nil, nil, err
	}
	if cloud, ok := p.Set.(domain.Finite); ok && values >= cloud.Distinct() {
		return nil, nil, refusal.Errorf("%d values are enough for all the cloud's points, so there is nothing between them to interpolate", values)
	}
	if err := method.CheckMemory(float64(values) * float64(8*p.Set.Dim()*method.BytesPerWeight)); err != nil {
		return nil, nil, refusal.Errorf("an interpolant of %d values is too large: %w", values, err)
	}
	var finest *mesh
	whole.Largest(partition.FinestFittedGrid(p.Set.Bounds()), func(k int) bool {
		m := newMesh(p.Set.Bounds(), k, values)
		fits := m.cover(ctx, p.Set)
		if fits && (finest == nil || k > finest.K) {
			finest = m
		}
		return fits
	})
	if finest == nil || ctx.Err() != nil {
		return nil, nil, cmp.Or(ctx.Err(), refusal.Errorf("in %d dimensions even a grid of one cell has more than %d vertices on this set", p.Set.Dim(), values))
	}
	nodes, err := finest.sample(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if p.Set.Dim() == 1 && len(finest.nodes) > 1 { // a line needs only one hinge for each node
		net, err := lemma.PiecewiseLinear(nodes.Points.Coordinates, nodes.Labels)
		return net, nodes, err
	}
	net, _, err := finest.join(ctx, nodes)
	return net, nodes, err
}

func (m *mesh) sample(ctx context.Context, p problem.Problem) (nodes *domain.Table, err error) {
	nodes = &domain.Table{Points: m.points()}
	nodes.Labels, err = classical.ValuesOffSet(ctx, p, "interpolation needs the target at its grid's vertices", nodes.Points.Coordinates)
	return nodes, err
}

// join builds Σ f(v)·hat(y − v) over the nodes v, where hat(u) = relu(1 − up − down)
// for up = max(0, u₁, …, u_d) and down = max(0, −u₁, …, −u_d). Nodes with the same first
// coordinates share the maxima over those.
func (m *mesh) join(ctx context.Context, nodes *domain.Table) (*network.Network, []guarantee.Stage, error) {
	dim := len(m.Scale)
	c, x := circuit.New(dim)
	y := partition.Scaled(&m.Grid, x)
	for i := range y {
		y[i] = gadget.Clamp(y[i], circuit.Int(m.K))
	}
	circuit.Mark("grid coordinates", y...)
	up, down := make([]circuit.Signal, dim+1), make([]circuit.Signal, dim+1)
	terms := make([]circuit.Signal, len(m.nodes))
	for n, v := range m.nodes {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		shared := 0
		for n > 0 && v[shared] == m.nodes[n-1][shared] {
			shared++
		}
		for i := shared; i < dim; i++ {
			u := y[i].Sub(circuit.Int(v[i]))
			up[i+1], down[i+1] = up[i].Add(circuit.ReLU(u.Sub(up[i]))), down[i].Add(circuit.ReLU(u.Neg().Sub(down[i])))
		}
		terms[n] = circuit.ReLU(circuit.Int(1).Sub(up[dim]).Sub(down[dim])).Mul(dyadic.Float(nodes.Labels[n]))
	}
	return classical.Finish(c, "hat functions", circuit.Sum(terms...))
}

package interpolation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Method is this construction's line in the table of methods.
var Method = sizing.Method{Kind: guarantee.Interpolation, Series: newSeries, Order: 2, FromValues: true}

// mostAxes bounds the dimension. Beyond it the second derivatives are too many for the proof.
const mostAxes = 16

func newSeries(ctx context.Context, r *sizing.Request) ([]sizing.Series, error) {
	if err := classical.Check(r, guarantee.Interpolation); err != nil {
		return nil, err
	}
	dim := r.Problem.Set.Dim()
	if dim > mostAxes {
		return nil, refusal.Errorf("interpolation takes up to %d inputs, not %d", mostAxes, dim)
	}
	f, err := r.Forecaster()
	if err != nil {
		return nil, err
	}
	if dim == 1 && domain.IsBox(r.Problem.Set) && !partition.IsFlat(f.Bounds[0]) {
		g, err := newGraded(ctx, f, r.Error)
		if err != nil {
			return nil, err
		}
		return classical.Series(ctx, r, classical.Rungs{Parts: 12, LeastShare: 0.45}, g), nil
	}
	d := float64(dim)
	return classical.Series(ctx, r, classical.GridRungs, uniform{classical.GridFamily{Forecaster: f, Order: 2, PerCell: d + 1, PerNode: 2*d*d + 4}}), nil
}

func record(nodes, sampled int) guarantee.Record {
	return guarantee.Record{
		Kind: guarantee.Interpolation, Theorem: guarantee.Theorem{Name: "Piecewise linear interpolation"}, Cells: int64(nodes), Sampled: int64(sampled),
	}
}

// uniform is the interpolants on grids of k cells a side.
type uniform struct{ classical.GridFamily }

func (u uniform) Error(k int, _ float64) float64 {
	const missed = 1.25 // by the probes
	m := newMesh(u.Bounds, k, 0)
	var vertices []float64
	for _, x := range u.Probes.Points {
		m.touch(domain.PointBox(x), func(v []int) bool {
			vertices = classical.AppendNode(vertices, &m.Grid, m.box, v)
			return true
		})
	}
	values, worst := make([]float64, len(vertices)/len(m.box)), 0.0
	if formula.Values(u.Context, u.Problem.Target, vertices, values) != nil {
		return 0 // so that Make is tried, and reports it
	}
	next := func([]int) (v float64) {
		v, values = values[0], values[1:]
		return v
	}
	for i, x := range u.Probes.Points {
		if e := math.Abs(m.at(x, next) - u.Probes.Values[i]); e > worst && !math.IsInf(e, 1) { // likewise
			worst = e
		}
	}
	return missed*worst + u.Noise(k)
}

func (u uniform) Make(ctx context.Context, k int) (*classical.Approximant, error) {
	const leeway = 16
	m := newMesh(u.Bounds, k, int(min(leeway*u.Nodes(k), classical.Affordable(2*sizing.ErrorEffort)/u.PerNode)))
	if !m.cover(ctx, u.Problem.Set) {
		return nil, cmp.Or(ctx.Err(), refusal.Errorf("interpolation with %d cells a side needs over %d nodes on this set", k, m.limit))
	}
	nodes, err := m.sample(ctx, u.Problem)
	if err != nil {
		return nil, err
	}
	value := func(v []int) float64 {
		if i, ok := slices.BinarySearchFunc(m.nodes, v, slices.Compare); ok {
			return nodes.Labels[i]
		}
		return math.NaN()
	}
	return &classical.Approximant{
		Record: record(len(m.nodes), len(m.nodes)), Side: k,
		At: func(x []float64) float64 { return m.at(x, value) },
		Network: func(ctx context.Context, _ method.Shape) (*network.Network, []guarantee.Stage, error) {
			return m.join(ctx, nodes)
		},
		Prover: func(_ context.Context, target *formula.Formula) (*classical.Prover, error) {
			return m.prover(target, nodes, value)
		},
	}, nil
}

func (m *mesh) prover(target *formula.Formula, nodes *domain.Table, value func(v []int) float64) (*classical.Prover, error) {
	u, err := classical.NewUnity(target, &m.Grid, m.box, 2)
	if err != nil {
		return nil, err
	}
	for i, v := range m.nodes {
		u.NoteDefect(v, target.Enclose(domain.PointBox(nodes.Points.Row(i))).Sub(interval.Point(nodes.Labels[i])).Mag())
	}
	// Within a cell, the moment of the axes a and b is min(y_a, y_b) − y_a·y_b.
	u.Moments = func([]int) (formula.Interval, float64) { return formula.Interval{Hi: 0.25}, 0.25 }
	u.Terms = func(model poly.Model, box domain.Box) []classical.Term {
		tilted := m.terms(model, box, model.AtMid, value)
		if level := m.terms(model, box, model.AtMid[:1], value); !(classical.Mean(tilted).Mag() <= classical.Mean(level).Mag()) {
			return level
		}
		return tilted
	}
	return u.Prover(len(m.nodes), floats.Norm(nodes.Labels, math.Inf(1))), nil
}

// terms subtracts a plane from both the target and the values, since interpolation reproduces it.
// The plane is the tangent at the box's middle, or where that is steep a constant.
func (m *mesh) terms(model poly.Model, box domain.Box, tangent []formula.Interval, value func(v []int) float64) (terms []classical.Term) {
	plane := make([]formula.Interval, len(tangent))
	for i, c := range tangent {
		if i == 0 || m.Scale[i-1] != 0 {
			plane[i] = interval.Point(c.Mid())
		}
	}
	rest, slack := model.Difference(plane), 2*classical.Slack(&m.Grid)
	m.touch(box, func(v []int) bool {
		if y := value(v); !math.IsNaN(y) { // the set does not reach the others
			above := interval.Point(y).Sub(plane[0])
			for axis, slope := range plane[1:] {
				apart := formula.Interval{Lo: -slack, Hi: slack}.Add(interval.Point(float64(v[axis]))).Sub(classical.Cells(&m.Grid, axis, model.Mid[axis]))
				above = above.Sub(slope.Mul(apart))
			}
			terms = append(terms, classical.Term{Weight: m.hat(v, box), Error: rest.Sub(above)})
		}
		return true
	})
	return terms
}

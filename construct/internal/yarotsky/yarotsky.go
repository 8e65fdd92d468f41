// Package yarotsky is Theorem 1 of Yarotsky, "Error bounds for approximations with deep ReLU networks" (2017):
// a Taylor polynomial at each node of a grid, times a partition of unity made of trapezoids.
package yarotsky

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Method is this construction's line in the table of methods.
var Method = sizing.Method{Kind: guarantee.Yarotsky, Series: allSeries}

const (
	// A point meets about (4/3)^d nodes, and mostAxes keeps that small.
	mostAxes = 12
	// mostCoefficients bounds those of the order s, which the proof encloses.
	mostCoefficients = 512
	// highestSmoothness ends the choice, where none is given.
	highestSmoothness = 8
	// productShare is the part of the Taylor polynomials' error that the products may add.
	productShare = 1. / 12
)

// allSeries has one for the smoothness that was asked for, or else for each whole one that is affordable.
func allSeries(ctx context.Context, r *sizing.Request) ([]sizing.Series, error) {
	if err := classical.Check(r, guarantee.Yarotsky); err != nil {
		return nil, err
	}
	dim, first := r.Problem.Set.Dim(), cmp.Or(r.Smoothness, 1)
	fits := func(s float64) bool {
		return s <= highestSmoothness*4 && method.CoefficientCount(dim, int(math.Ceil(s))) <= mostCoefficients
	}
	if dim > mostAxes || !fits(first) {
		return nil, refusal.Errorf("the yarotsky method takes up to %d inputs, a smoothness of up to %d, and %d derivatives at a node; this is smoothness %g with %d inputs",
			mostAxes, highestSmoothness*4, mostCoefficients, first, dim)
	}
	f, err := r.Forecaster()
	if err != nil {
		return nil, err
	}
	var families []classical.Family
	for s := first; s <= cmp.Or(r.Smoothness, highestSmoothness) && fits(s); s++ {
		order := int(math.Ceil(s))
		target, err := piecewise.NewExpander(r.Problem, order-1)
		if err != nil {
			return nil, err
		}
		perNode := 2.0 // without a product
		if terms := float64(len(target.Basis.Terms)); order > 1 {
			perNode = terms + 12*(3+0.8*s)
		}
		grid := classical.GridFamily{Forecaster: f, Order: order, PerCell: math.Pow(4./3, float64(dim)-method.DimensionOf(r.Problem.Set)), PerNode: perNode}
		families = append(families, &family{grid, target, s, r.Error})
	}
	return classical.Series(ctx, r, classical.GridRungs, families...), nil
}

// A family is the approximants of one smoothness, on grids of k cells a side.
type family struct {
	classical.GridFamily
	target     *piecewise.Expander
	smoothness float64
	// wanted is the error that was asked for, or 0.
	wanted float64
}

// Weights adds the trapezoids, the monomials and the products along the other axes, of which a thin set has more.
func (f *family) Weights(k int) float64 {
	const perTrapezoid, perProduct = 6, 100
	dim, monomials := float64(len(f.Bounds)), float64(max(0, len(f.target.Basis.Terms)-1-len(f.Bounds)))
	outer := f.Nodes(k) * min(dim-1, 1/float64(k)+dim-method.DimensionOf(f.Problem.Set))
	return f.GridFamily.Weights(k) + perTrapezoid*dim*float64(k+1) + perProduct*(outer+monomials)
}

func (f *family) Finest(weights float64) int {
	k := f.GridFamily.Finest(weights)
	for k > 0 && f.Weights(k) > classical.Affordable(weights) {
		k = k * 15 / 16
	}
	return k
}

func (f *family) Error(k int, giveUp float64) float64 {
	const missed = 1.3 // by the probes, and added by the products
	s, worst, mass := f.newSum(k), 0.0, 0.0
	expand := func(position []int) *node {
		n := s.expand(position)
		mass = max(mass, s.mass(n))
		return n
	}
	for i, x := range f.Probes.Points {
		if e := missed * math.Abs(s.at(x, expand)-f.Probes.Values[i]); e > worst && !math.IsInf(e, 1) { // Make refuses the others
			worst = e
		}
		if worst > giveUp || f.Context.Err() != nil {
			break
		}
	}
	return worst + f.Floor()/4 + f.Noise(k) + s.noise(mass)
}

func (f *family) Make(ctx context.Context, k int) (*classical.Approximant, error) {
	s := f.newSum(k)
	positions, err := s.cover(ctx, int(classical.Affordable(2*sizing.ErrorEffort)/f.PerNode))
	if err != nil {
		return nil, err
	}
	s.nodes = make([]*node, len(positions))
	err = parallel.Chunks(ctx, "expanding the target", len(positions), 256, func(first, end int) error {
		var points []float64
		for i := first; i < end; i++ {
			s.nodes[i], points = s.expand(positions[i]), classical.AppendNode(points, &s.grid, f.Bounds, positions[i])
		}
		_, err := classical.ValuesOffSet(ctx, f.Problem, "the yarotsky method needs the target at its grid's nodes", points)
		return err
	})
	if err != nil {
		return nil, err
	}
	seen := make([]float64, len(s.nodes))
	for i, n := range s.nodes {
		seen[i] = n.seen
	}
	plan, err := f.planFor(ctx, s, floats.Max(seen))
	if err != nil {
		return nil, err
	}
	return &classical.Approximant{
		Record: guarantee.Record{
			Kind: guarantee.Yarotsky, Theorem: guarantee.Theorem{Name: "Yarotsky, Theorem 1"}, Smoothness: f.smoothness,
			Dimension: method.DimensionOf(f.Problem.Set), Cells: int64(len(s.nodes)), Sampled: int64(len(s.nodes) * len(s.basis.Terms)),
		},
		Side: k, At: func(x []float64) float64 { return s.at(x, s.find) }, Drift: plan.drift, Network: plan.network, Prover: s.prover,
	}, nil
}

// planFor keeps the products' error below that of the polynomials, which was seen. Where those have next to none, as for
// a polynomial target, the products take the error that is wanted, if enough of it shows that the bound stays tight.
func (f *family) planFor(ctx context.Context, s *sum, seen float64) (*plan, error) {
	const negligible, loosest, mostNodes = 1. / 64, 3.5, 256
	if seen < negligible*f.wanted && len(s.nodes) <= mostNodes {
		coarse, err := s.plan(f.wanted / 2)
		if err != nil {
			return nil, err
		}
		net, _, err := coarse.network(ctx, method.Shape{})
		if err != nil {
			return nil, err
		}
		for i, x := range f.Probes.Points {
			if loosest*math.Abs(reference.Float64(net, x)[0]-f.Probes.Values[i]) >= coarse.drift {
				return coarse, nil
			}
		}
	}
	return s.plan(max(productShare*seen, f.Floor()/4))
}

// cover returns the nodes whose trapezoids the set may meet, in any order.
func (s *sum) cover(ctx context.Context, limit int) (positions [][]int, err error) {
	if domain.IsBox(s.problem.Set) {
		s.near(s.box, func(position []int, _ weight) { positions = append(positions, append([]int(nil), position...)) })
		return positions, nil
	}
	// A node's cell reaches half a cell from it, and its trapezoids a sixth more.
	around := cover.Grid{K: s.grid.K + 1, Scale: s.grid.Scale, Shift: append([]float64(nil), s.grid.Shift...), Margin: 1./6 + 0x1p-16 + classical.Slack(&s.grid)}
	floats.AddConst(0.5, around.Shift)
	cells, err := cover.Cells(ctx, s.problem.Set, around, limit)
	if errors.Is(err, cover.ErrTooMany) {
		return nil, refusal.Errorf("the yarotsky method with %d cells a side needs over %d nodes on this set", s.grid.K, limit)
	} else if err != nil {
		return nil, err
	}
	positions = make([][]int, cells.Len())
	for i := range positions {
		for _, position := range cells.Cell(i) {
			positions[i] = append(positions[i], int(position))
		}
	}
	return positions, nil
}

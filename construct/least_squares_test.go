package construct_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func labelled(p problem.Problem, n int64, noise float64) *domain.Table {
	points, random := p.Set.Sample(n, 5), rand.New(rand.NewPCG(1, 2))
	table := &domain.Table{Points: &domain.List{Dims: p.Set.Dim()}}
	for i := range n {
		x := domain.PointAt(points, i)
		table.Points.Coordinates = append(table.Points.Coordinates, x...)
		table.Labels = append(table.Labels, p.Target.At(x)+noise*random.NormFloat64())
	}
	return table
}

func leastSquares(t *testing.T, set domain.Set, table *domain.Table, o construct.LeastSquaresOptions) *construct.Result {
	t.Helper()
	r, err := construct.LeastSquares(t.Context(), set, table, o)
	nettest.Must(t, err)
	return r
}

// On a line the centred ridge fit is ȳ + u·Σu(y − ȳ)/(Σu² + ridge).
func TestLeastSquaresIsTheRidgeFitInEachCell(t *testing.T) {
	const k, ridge = 4, 0.5
	p := pose(t, "sin(5*x)", "")
	table := labelled(p, 200, 0.1)
	net := leastSquares(t, p.Set, table, construct.LeastSquaresOptions{K: k, Degree: 1, Ridge: ridge}).Network
	for cell := range k {
		x, y := table.Points.Coordinates[50*cell:][:50], table.Labels[50*cell:][:50]
		slope := 49 * k * stat.Covariance(x, y, nil) / (49*k*k*stat.Variance(x, nil) + ridge)
		for _, within := range []float64{0.01, 0.4, 0.99} {
			at := (float64(cell) + within) / k
			want := stat.Mean(y, nil) + slope*k*(at-stat.Mean(x, nil))
			nettest.Near(t, net, []float64{at}, max(slices.Min(table.Labels), min(want, slices.Max(table.Labels))), 1e-3)
		}
	}
}

func TestLeastSquaresRecoversPolynomials(t *testing.T) {
	for _, on := range []string{"[-1,2]^3", "helix", "sphere"} {
		p := pose(t, "x1*x2 - x3^2 + x1", on)
		table := labelled(p, 2000, 0)
		net := leastSquares(t, p.Set, table, construct.LeastSquaresOptions{K: 2, Degree: 2, Ridge: 1e-9}).Network
		for i := 0; i < 2000; i += 97 {
			nettest.Near(t, net, table.Points.Row(i), table.Labels[i], 1e-4)
		}
	}
}

func TestLeastSquaresInNearlyEmptyCells(t *testing.T) {
	table := &domain.Table{Points: &domain.List{Dims: 1, Coordinates: []float64{0.1, 0.12, 0.9}}, Labels: []float64{0, 1, 0.2}}
	net := leastSquares(t, domain.Cube(1, 0, 1), table, construct.LeastSquaresOptions{K: 4, Degree: 1}).Network
	for x, want := range map[float64]float64{0.01: 0, 0.11: 0.5, 0.24: 1, 0.4: 0.4, 0.6: 0.4, 0.8: 0.2, 1: 0.2} {
		nettest.Near(t, net, []float64{x}, want, 0.02)
	}
	for _, constant := range []float64{0, -3} {
		table.Labels = []float64{constant, constant, constant}
		net = leastSquares(t, domain.Cube(1, 0, 1), table, construct.LeastSquaresOptions{K: 4, Degree: 2}).Network
		nettest.Near(t, net, []float64{0.5}, constant, 1e-9)
	}
}

func TestLeastSquaresRefuses(t *testing.T) {
	line := domain.Cube(1, 0, 1)
	refused := func(phrase string, set domain.Set, x, y float64, o construct.LeastSquaresOptions) {
		t.Helper()
		table := &domain.Table{Points: &domain.List{Dims: 1, Coordinates: []float64{x}}, Labels: []float64{y}}
		_, err := construct.LeastSquares(t.Context(), set, table, o)
		nettest.Refused(t, err, phrase)
	}
	refused("K must", line, 0, 0, construct.LeastSquaresOptions{})
	refused("ridge", line, 0, 0, construct.LeastSquaresOptions{K: 1, Ridge: -1})
	refused("not finite", line, 0, math.NaN(), construct.LeastSquaresOptions{K: 1})
	refused("not on the set", line, 2, 0, construct.LeastSquaresOptions{K: 1})
	refused("2 coordinates", domain.Cube(2, 0, 1), 0, 0, construct.LeastSquaresOptions{K: 1})
	refused("lower smoothness", domain.Cube(100, 0, 1), 0, 0, construct.LeastSquaresOptions{K: 1, Degree: 3})
}

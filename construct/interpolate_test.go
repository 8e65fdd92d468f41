package construct_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func interpolate(t *testing.T, p problem.Problem, values int) *construct.Interpolant {
	t.Helper()
	r, err := construct.Interpolate(t.Context(), p, values)
	nettest.Must(t, err)
	return r
}

// onSimplex walks from the lowest corner of x's cell to the highest, along the axes
// in the order of x's fractional parts.
func onSimplex(p problem.Problem, k float64, x []float64) float64 {
	corner, fraction, axes := make([]float64, len(x)), make([]float64, len(x)), make([]int, len(x))
	for i := range x {
		cell := min(math.Floor(k*x[i]), k-1)
		corner[i], fraction[i], axes[i] = cell/k, k*x[i]-cell, i
	}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(fraction[b], fraction[a]) })
	value := p.Target.At(corner)
	for _, i := range axes {
		before := p.Target.At(corner)
		corner[i] += 1 / k
		value += fraction[i] * (p.Target.At(corner) - before)
	}
	return value
}

func TestInterpolateOnCubes(t *testing.T) {
	const side = 4
	for dim, target := range []string{"sin(5*x1)", "sin(5*x1)*x2^2", "exp(x1*x2)-x3^3", "x1*x2*x3*x4"} {
		p, values := pose(t, target, ""), int(math.Pow(side, float64(dim+1)))
		r := interpolate(t, p, values)
		if len(r.Nodes.Labels) != values {
			t.Errorf("%s: %d nodes, want %d", target, len(r.Nodes.Labels), values)
		}
		rapid.Check(t, func(t *rapid.T) {
			x := rapid.SliceOfN(rapid.Float64Range(0, 1), dim+1, dim+1).Draw(t, "x")
			nettest.Near(t, r.Network, x, onSimplex(p, side-1, x), 1e-12)
		})
	}
}

// An affine target is met exactly only if no vertex is missing.
func TestInterpolateLeavesNoHoleOnThinSets(t *testing.T) {
	nettest.SkipIfShort(t)
	for _, spec := range []problem.Spec{
		{Target: "3+x1", On: "cantor"}, {Target: "3+x1-2*x2", On: "koch"}, {Target: "3+x1-2*x2", On: "[1,2]x[5,5]"},
		{Target: "3+x1-2*x3", On: "sphere"}, {Target: "3+x1-2*x3", On: "helix", Embed: 8},
	} {
		const values = 300
		p, err := spec.Resolve()
		nettest.Must(t, err)
		r := interpolate(t, p, values)
		if n := len(r.Nodes.Labels); n > values || n < values*2/3 {
			t.Errorf("%s: %d nodes of %d", spec.On, n, values)
		}
		table := labelled(p, 2000, 0)
		for i, want := range table.Labels {
			if got := errorAt(&construct.Result{Network: r.Network}, p, table.Points.Row(i)); !(got < 1e-9) {
				t.Fatalf("%s: off by %g from %g at %v", spec.On, got, want, table.Points.Row(i))
			}
		}
	}
}

func TestInterpolateRefusesWhereItHasNoMeaning(t *testing.T) {
	_, err := construct.Interpolate(t.Context(), pose(t, "x1", "[0,1]^30"), 1000)
	nettest.Refused(t, err, "one cell")
	_, err = construct.Interpolate(t.Context(), pose(t, "sqrt(x2-x1^2+0.001)", "(t, t^2)"), 50)
	nettest.Refused(t, err, "off the set")

	p := pose(t, "x", "")
	p.Set, err = domain.NewCloud("two", &domain.List{Dims: 1, Coordinates: []float64{0, 1}})
	nettest.Must(t, err)
	_, err = construct.Interpolate(t.Context(), p, 2)
	nettest.Refused(t, err, "nothing between")
}

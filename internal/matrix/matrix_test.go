package matrix

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

func randomize(m Matrix[float64], r *rand.Rand) *mat.Dense {
	for i := range m.Rows {
		for j := range m.Columns {
			m.Row(i)[j] = r.NormFloat64()
		}
	}
	return dense(m)
}

func dense(m Matrix[float64]) *mat.Dense { return mat.NewDense(m.Rows, m.Columns, m.Append(nil)) }

func TestCholeskySolvesAsGonumDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, sides := rapid.IntRange(1, 100).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "sides")
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s := &Space[float64]{CPU: rapid.SampledFrom(kernels.CPUs()).Draw(t, "cpu"), Threads: 1}
		a, b, c := s.New(n+3, n), s.New(n, sides), NewCholesky(s, n, sides)
		s.Allocate()
		var system, want mat.Dense
		factor, right := randomize(a, r), randomize(b, r)
		system.Mul(factor.T(), factor)
		c.Mul(a.T(), a)
		if !mat.EqualApprox(dense(c.Matrix), &system, 1e-12) {
			t.Fatal("the product is not gonum's")
		}
		if err := want.Solve(&system, right); err != nil || !c.Factor(t.Context()) {
			t.Fatal("the system counts as singular", err)
		}
		c.Solve(b)
		if !mat.EqualApprox(dense(b), &want, 1e-7) {
			t.Fatal("the solution is not gonum's")
		}
	})
}

func TestFactorRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, last := range []float64{0, -1, math.NaN()} {
		s := &Space[float64]{CPU: kernels.CPUs()[0]}
		c := NewCholesky(s, 70, 1)
		s.Allocate()
		c.AddDiagonal(1)
		c.Row(69)[69] = last
		if c.Factor(t.Context()) {
			t.Errorf("a diagonal that ends in %v is factored", last)
		}
	}
}

package chebyshev

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// A tensor has a number for each multi-index below its shape, with the last axis running fastest.
type tensor struct {
	shape  []int
	values []float64
}

func volume(shape []int) float64 {
	size := 1.0
	for _, n := range shape {
		size *= float64(n)
	}
	return size
}

// index writes the multi-index of a value to dst.
func (t tensor) index(dst []int, at int) []int {
	for axis := len(t.shape) - 1; axis >= 0; axis-- {
		dst[axis], at = at%t.shape[axis], at/t.shape[axis]
	}
	return dst
}

// times multiplies each axis by its matrix. Each product takes the first axis and leaves it last.
func (t tensor) times(matrices []*mat.Dense) tensor {
	result := tensor{values: t.values}
	for axis, m := range matrices {
		var product mat.Dense
		product.Mul(mat.NewDense(t.shape[axis], len(result.values)/t.shape[axis], result.values).T(), m.T())
		result.shape, result.values = append(result.shape, m.RawMatrix().Rows), product.RawMatrix().Data
	}
	return result
}

// polynomials fills values with T₀(t), T₁(t), …. For |t| ≤ 1 the rounding error of T_k is below k²·2⁻⁵¹.
func polynomials(values []float64, t float64) {
	before, current := t, 1.0
	for k := range values {
		values[k] = current
		before, current = current, math.FMA(2*t, current, -before)
	}
}

// vandermonde has a row of the first n polynomials for each point.
func vandermonde(points []float64, n int) *mat.Dense {
	m := mat.NewDense(len(points), n, nil)
	for i, t := range points {
		polynomials(m.RawRowView(i), t)
	}
	return m
}

// roots returns those of T_n.
func roots(n int) []float64 {
	points := make([]float64, n)
	for i := range points {
		points[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(n))
	}
	return points
}

// analysis takes the values at the roots of T_n to the coefficients of their interpolant.
func analysis(n int) *mat.Dense {
	m := mat.DenseCopyOf(vandermonde(roots(n), n).T())
	m.Apply(func(k, _ int, v float64) float64 { return float64(min(k+1, 2)) * v / float64(n) }, m)
	return m
}

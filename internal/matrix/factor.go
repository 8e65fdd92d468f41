package matrix

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Orthonormalize replaces a matrix, with no more columns than rows, by the Q of its QR factorization. It returns the diagonal of R.
func Orthonormalize(a blas64.General) (diagonal []float64) {
	tau, work := make([]float64, a.Cols), make([]float64, 64*a.Cols)
	lapack64.Geqrf(a, tau, work, len(work))
	for j := range a.Cols {
		diagonal = append(diagonal, a.Data[j*a.Stride+j])
	}
	lapack64.Orgqr(a, tau, work, len(work))
	return diagonal
}

// A Cholesky solves systems with a symmetric matrix UᵀU. Gonum factors and inverts the blocks on
// the diagonal, and the rest is products, which the kernels do many times faster than it would.
type Cholesky struct {
	// Matrix is the system, of which Factor reads the upper triangle. Afterwards it holds U, with each diagonal block inverted.
	Matrix[float64]
	panel Matrix[float64]
}

const blockSize = 32

// NewCholesky lays out a system of n equations, for at most so many right sides.
func NewCholesky(s *Space[float64], n, sides int) Cholesky {
	return Cholesky{s.New(n, n), s.New(blockSize, max(n, sides))}
}

// Factor returns false if the matrix is not positive definite, or if ctx ends.
func (c Cholesky) Factor(ctx context.Context) bool {
	n := c.Rows
	for k := 0; k < n; k += blockSize {
		inverse := c.Slice(k, blockSize, k, blockSize)
		if ctx.Err() != nil || !invertFactor(inverse) {
			return false
		}
		next := k + inverse.Rows
		if next == n {
			break
		}
		right, negated := c.Slice(k, blockSize, next, n), c.panel.Slice(0, blockSize, 0, n-next)
		negated.Mul(inverse.T(), right)
		right.Copy(negated)
		negated.Scale(-1)
		c.space.Each((n-next-1)/blockSize+1, (n-next)*(n-next)*blockSize/2, func(band int) {
			i := band * blockSize
			c.Slice(next+i, blockSize, next+i, n).AddMul(negated.T().Band(i, blockSize), right.Slice(0, blockSize, i, n))
		})
	}
	return true
}

// invertFactor replaces a block UᵀU by U⁻¹.
func invertFactor(block Matrix[float64]) bool {
	u, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: block.Rows, Stride: block.place.Down, Data: block.space.Memory[block.place.At:]})
	for i := range block.Rows {
		clear(block.Row(i)[:i])
	}
	return ok && lapack64.Trtri(u)
}

// Solve replaces b by the system's inverse times b.
func (c Cholesky) Solve(b Matrix[float64]) {
	n := c.Rows
	// substitute solves for a band of b, and returns that negated.
	substitute := func(inverse, band Matrix[float64]) Matrix[float64] {
		solved := c.panel.Slice(0, band.Rows, 0, band.Columns)
		solved.Mul(inverse, band)
		band.Copy(solved)
		solved.Scale(-1)
		return solved
	}
	for k := 0; k < n; k += blockSize {
		negated := substitute(c.Slice(k, blockSize, k, blockSize).T(), b.Band(k, blockSize))
		if next := k + blockSize; next < n {
			b.Band(next, n).AddMul(c.Slice(k, blockSize, next, n).T(), negated)
		}
	}
	for k := (n - 1) / blockSize * blockSize; k >= 0; k -= blockSize {
		negated := substitute(c.Slice(k, blockSize, k, blockSize), b.Band(k, blockSize))
		b.Band(0, k).AddMul(c.Slice(0, k, k, blockSize), negated)
	}
}

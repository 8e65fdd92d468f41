package yarotsky

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A sum is Σ_m Π_i ψ(y_i − m_i)·P_m, for y in cells. The trapezoid ψ is 1 up to 1/3 from 0, and 0 from 2/3 on.
type sum struct {
	problem problem.Problem
	target  *piecewise.Expander
	basis   *poly.Basis
	box     domain.Box
	grid    guarantee.Grid
	// perCell turns each Taylor coefficient into units of cells.
	perCell []float64
	// 2^radius is over 9/8 of the distance from the grid's centre to its ends.
	radius int
	nodes  []*node // in ascending order
}

// reach is a little more than the 2/3 of a cell that a trapezoid reaches.
const reach = 0.67

// A node has its polynomial in the powers of y − K/2, so that all nodes share those.
type node struct {
	position     []int
	coefficients []float64
	// seen is the polynomial's largest error at a few points half a cell away.
	seen float64
}

// A weight encloses a node's part of the partition of unity.
type weight = formula.Interval

func (f *family) newSum(k int) *sum {
	s := &sum{problem: f.Problem, target: f.target, basis: f.target.Basis, box: f.Bounds, grid: classical.NodeGrid(f.Bounds, k)}
	widths := make([]float64, len(s.box))
	for i, scale := range s.grid.Scale {
		if scale != 0 {
			widths[i] = 1 / scale
		}
	}
	s.perCell, s.radius = s.basis.Powers(widths), whole.CeilLog2(0.57*float64(k))
	return s
}

// expand takes the Taylor polynomial, or one of a lower degree where that is far better, as beside a cusp.
func (s *sum) expand(position []int) *node {
	const farBetter = 4
	x := classical.AppendNode(nil, &s.grid, s.box, position)
	c := s.target.At(nil, x)
	for i, perCell := range s.perCell {
		if c[i] *= perCell; perCell == 0 {
			c[i] = 0
		}
	}
	errs, degree := s.errorsByDegree(c, x), s.basis.Degree
	for lower := degree - 1; lower >= 0; lower-- {
		if !(errs[degree] <= farBetter*errs[lower]) {
			degree = lower
		}
	}
	clear(c[int(method.CoefficientCount(len(x), degree)):])
	for i := range x {
		x[i] = float64(s.grid.K)/2 - float64(position[i])
	}
	s.basis.Move(c, x)
	return &node{slices.Clone(position), c, errs[degree]}
}

// errorsByDegree tries the polynomial about a point along two diagonals. It is NaN from a derivative that does not exist.
func (s *sum) errorsByDegree(c, about []float64) []float64 {
	errs, x, u := make([]float64, s.basis.Degree+1), make([]float64, len(about)), make([]float64, len(about))
	for _, steps := range [][2]float64{{0.5, 0.5}, {-0.5, -0.5}, {0.5, -0.5}, {-0.5, 0.5}}[:min(4, 2*len(x))] {
		for i, scale := range s.grid.Scale {
			x[i] = method.Clamp(about[i]+steps[i%2]/scale, s.box[i])
			u[i] = (x[i] - about[i]) * scale
		}
		left := s.problem.Target.At(x)
		if math.IsNaN(left - left) { // off the set and the target's domain
			left, u = c[0], make([]float64, len(u))
		}
		for i, power := range s.basis.Powers(u) {
			left -= float64(c[i] * power)
			if order := s.basis.Terms[i].Order; i+1 == len(c) || s.basis.Terms[i+1].Order > order {
				errs[order] = max(errs[order], math.Abs(left))
			}
		}
	}
	return errs
}

// mass bounds the sum of a polynomial's terms anywhere on the grid, but for its constant.
func (s *sum) mass(n *node) (mass float64) {
	for i, c := range n.coefficients[1:] {
		mass += math.Ldexp(math.Abs(c), s.radius*s.basis.Terms[i+1].Order)
	}
	return mass
}

func (s *sum) find(position []int) *node {
	i, ok := slices.BinarySearchFunc(s.nodes, position, func(n *node, position []int) int { return slices.Compare(n.position, position) })
	if !ok {
		return nil
	}
	return s.nodes[i]
}

func trapezoid(u formula.Interval) weight {
	return interval.Point(2).Sub(interval.Point(3).Mul(u.Abs())).Min(interval.Point(1)).Max(formula.Interval{})
}

// centred encloses y − K/2 on a box.
func (s *sum) centred(box []formula.Interval) []formula.Interval {
	v := make([]formula.Interval, len(box))
	for i, side := range box {
		v[i] = side.Mul(interval.Point(s.grid.Scale[i])).Add(interval.Point(s.grid.Shift[i])).Sub(interval.Point(float64(s.grid.K) / 2))
	}
	return v
}

// near visits the nodes whose trapezoids may reach a box, in ascending order.
func (s *sum) near(box domain.Box, visit func(position []int, w weight)) {
	position, v, half := make([]int, len(box)), s.centred(box), float64(s.grid.K)/2
	var extend func(axis int, w weight)
	extend = func(axis int, w weight) {
		if axis == len(box) {
			visit(position, w)
			return
		}
		for m := max(0, math.Ceil(v[axis].Lo+half-reach)); m <= min(2*half, v[axis].Hi+half+reach); m++ {
			if psi := trapezoid(v[axis].Sub(interval.Point(m - half))); psi.Hi > 0 {
				position[axis] = int(m)
				extend(axis+1, w.Mul(psi))
			}
		}
	}
	extend(0, interval.Point(1))
}

// at is NaN where a node is missing.
func (s *sum) at(x []float64, nodeAt func(position []int) *node) (value float64) {
	box, v := domain.PointBox(x), make([]float64, len(x))
	for i, centred := range s.centred(box) {
		v[i] = centred.Mid()
	}
	powers := s.basis.Powers(v)
	s.near(box, func(position []int, w weight) {
		if n := nodeAt(position); n != nil {
			value += float64(w.Mid() * floats.Dot(n.coefficients, powers))
		} else {
			value = math.NaN()
		}
	})
	return value
}

func (s *sum) prover(ctx context.Context, target *formula.Formula) (*classical.Prover, error) {
	u, err := classical.NewUnity(target, &s.grid, s.box, s.basis.Degree+1)
	if err != nil {
		return nil, err
	}
	powers := s.basis.EnclosePowers(u.Reach(reach))
	for _, n := range s.nodes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		x := domain.PointBox(classical.AppendNode(nil, &s.grid, s.box, n.position))
		taylor, defect := u.At(x), formula.Interval{}
		for i, c := range s.basis.Moved(n.coefficients, s.centred(x)) {
			defect = defect.Add(c.Sub(taylor[i]).Abs().Mul(powers[i]))
		}
		u.NoteDefect(n.position, defect.Hi)
	}
	u.Moments = moments(s.basis.Degree + 1)
	u.Terms = func(model poly.Model, box domain.Box) (terms []classical.Term) {
		mid := s.centred(model.Mid)
		s.near(box, func(position []int, w weight) {
			if n := s.find(position); n != nil { // the set does not reach the others
				terms = append(terms, classical.Term{Weight: w, Error: model.Difference(s.basis.Moved(n.coefficients, mid))})
			}
		})
		return terms
	}
	return u.Prover(len(s.nodes), 0), nil
}

// moments returns the products over the axes of Σ_m ψ(y − m)·(y − m)^α, which it encloses on short stretches of one cell.
func moments(order int) func(alpha []int) (formula.Interval, float64) {
	const stretches = 256
	signed, absolute := make([]formula.Interval, order+1), make([]formula.Interval, order+1)
	signed[0], absolute[0] = interval.Point(1), interval.Point(1)
	for power := 1; power <= order; power++ {
		for i := range stretches {
			y := formula.Interval{Lo: float64(i) / stretches, Hi: float64(i+1) / stretches}
			beyond := y.Sub(interval.Point(1))
			left, right := trapezoid(y).Mul(y.PowInt(power)), trapezoid(beyond).Mul(beyond.PowInt(power))
			signed[power], absolute[power] = signed[power].Hull(left.Add(right)), absolute[power].Hull(left.Abs().Add(right.Abs()))
		}
	}
	return func(alpha []int) (formula.Interval, float64) {
		product, bound := interval.Point(1), interval.Point(1)
		for _, power := range alpha {
			product, bound = product.Mul(signed[power]), bound.Mul(absolute[power])
		}
		return product, bound.Hi
	}
}

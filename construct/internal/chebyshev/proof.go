package chebyshev

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A proof bounds e = f − p on a box, for the target f and the series p.
//
// Interpolate e at m_i Chebyshev roots along each axis. What that leaves out is at most
// Σ_i Λ_1⋯Λ_(i−1)·2·(r_i/2)^m_i·sup|∂_i^m_i e|/m_i!, for the radii r and the Lebesgue constants Λ. Interval
// arithmetic bounds f's derivatives, and Cauchy's estimate those of p. The interpolant is a polynomial, so
// its values on a finer grid bound it. Where f has no such derivatives, the middle of its range stands in for it.
type proof struct {
	chart
	constant float64
	terms    []term
	// goal is about the error that is expected.
	goal float64

	target *formula.Formula
	// along has each axis's expansions, to ever higher orders.
	along        [][]*formula.Taylor
	coefficients tensor
	// mass[axis][k] adds up the magnitudes of the coefficients of that degree.
	mass [][]float64
	// rounding bounds the error of p in float64, at a point that stands for a root.
	rounding float64
}

const (
	// roundedUp covers the rounding of sums and products of numbers that are not negative.
	roundedUp = 1 + 0x1p-20
	// rootError bounds that of a root's coordinate, as a fraction of its side's magnitude.
	rootError = 0x1p-49
	// usualOrder is enough for a box that is small beside the series' wavelength.
	usualOrder = 12
	// mostRoots bounds the grid on which e is interpolated, and mostFine the finer one.
	mostRoots, mostFine = 1 << 20, 1 << 22
)

func newProof(c chart, constant float64, terms []term, goal float64) proof {
	return proof{chart: c, constant: constant, terms: terms, goal: goal}
}

func (p proof) prover(_ context.Context, target *formula.Formula) (*classical.Prover, error) {
	const work = 1 << 29
	p.target = target
	grid := 1.0
	for axis, degree := range degreesOf(p.terms, len(p.box)) {
		p.along = append(p.along, []*formula.Taylor{target.Along(axis, 3), target.Along(axis, usualOrder), target.Along(axis, 40)})
		p.coefficients.shape, p.mass = append(p.coefficients.shape, degree+1), append(p.mass, make([]float64, degree+1))
		grid *= float64(min(degree+2, usualOrder))
	}
	p.coefficients.values = make([]float64, int(volume(p.coefficients.shape)))
	for _, t := range p.terms {
		at := 0
		for axis, k := range t.degrees {
			at = at*p.coefficients.shape[axis] + k
			p.mass[axis][k] += math.Abs(t.coefficient)
		}
		p.coefficients.values[at] = t.coefficient
	}
	// By Markov's inequality T_k moves by at most k² times its argument. Each axis also rounds a sum.
	for axis, mass := range p.mass {
		moved := 0x1p-50 + rootError*p.box[axis].Mag()*p.scale[axis]
		for k, m := range mass {
			p.rounding += roundedUp * m * (float64(k*k)*moved + float64(len(mass))*0x1p-52)
		}
	}
	perBox := 1<<14 + 4*volume(p.coefficients.shape) + 512*grid
	return &classical.Prover{Upper: p.upper, Gap: min(0.1*float64(len(p.box)*len(p.box)), 1), Patience: max(4, int(work/perBox)), Floor: p.floor()}, nil
}

// floor is about what rounding adds to the bound on a small box.
func (p *proof) floor() float64 {
	const margin = 1.25
	points, lebesgue := make([][]float64, len(p.box)), margin
	for axis, side := range p.box {
		points[axis] = rootsOf(side, 2)
		lebesgue *= lebesgueConstant(min(len(p.mass[axis]), usualOrder/2))
	}
	_, uncertainty := p.errors(p.box, points, p.target.Enclose)
	if !(uncertainty <= math.MaxFloat64) { // the target is undefined at a root
		uncertainty = p.rounding
	}
	return lebesgue * uncertainty
}

func (p *proof) upper(box domain.Box) (float64, []float64) {
	if bound, suspect := p.interpolated(box, p.order, p.target.Enclose); bound <= math.MaxFloat64 {
		return bound, suspect
	}
	span := p.target.EncloseTightly(box)
	if !span.IsFinite() {
		return math.Inf(1), nil
	}
	mid := interval.Point(span.Mid())
	bound, _ := p.interpolated(box, p.orderOfSeries, func([]formula.Interval) formula.Interval { return mid })
	return roundedUp * (bound + span.Sub(mid).Mag()), nil
}

// An order returns the least number of roots along an axis whose remainder is allowed, or 0.
type order func(axis int, box domain.Box, allowed float64) (n int, remainder float64)

// interpolated bounds f − p for the f that enclose gives, or returns +Inf.
func (p *proof) interpolated(box domain.Box, orderOf order, enclose func([]formula.Interval) formula.Interval) (float64, []float64) {
	points := make([][]float64, len(box))
	allowed, remainder, lebesgue, roots := p.goal/16/float64(len(box)), 0.0, 1.0, 1
	for axis, side := range box {
		n, own := 1, 0.0
		if side.Lo < side.Hi {
			n, own = orderOf(axis, box, allowed/lebesgue)
		}
		if roots *= n; roots == 0 || roots > mostRoots {
			return math.Inf(1), nil
		}
		points[axis], remainder, lebesgue = rootsOf(side, n), remainder+lebesgue*own, lebesgue*lebesgueConstant(n)
	}
	e, uncertainty := p.errors(box, points, enclose)
	if !(uncertainty <= math.MaxFloat64) {
		return math.Inf(1), nil
	}
	largest, suspect := e.largest(box)
	return roundedUp * (largest + remainder + lebesgue*(uncertainty+0x1p-30*floats.Norm(e.values, math.Inf(1)))), suspect
}

func lebesgueConstant(n int) float64 { return 1 + 2/math.Pi*math.Log(float64(n)) }

func rootsOf(side formula.Interval, n int) []float64 {
	points := roots(n)
	for i, t := range points {
		points[i] = method.Clamp(math.FMA(side.Hi/2-side.Lo/2, t, side.Mid()), side)
	}
	return points
}

// series returns p without its constant, on a grid.
func (p *proof) series(points [][]float64) tensor {
	matrices := make([]*mat.Dense, len(points))
	for axis, along := range points {
		t := make([]float64, len(along))
		for i, x := range along {
			t[i] = p.at(axis, x)
		}
		matrices[axis] = vandermonde(t, len(p.mass[axis]))
	}
	return p.coefficients.times(matrices)
}

// errors returns e at the exact roots that the points stand for, and a bound on its error.
func (p *proof) errors(box domain.Box, points [][]float64, enclose func([]formula.Interval) formula.Interval) (e tensor, uncertainty float64) {
	e = p.series(points)
	index, root := make([]int, len(box)), make(domain.Box, len(box))
	for at, value := range e.values {
		for axis, i := range e.index(index, at) {
			off := rootError*box[axis].Mag() + 0x1p-1060
			root[axis] = formula.Interval{Lo: points[axis][i] - off, Hi: points[axis][i] + off}.Intersect(box[axis])
		}
		difference := enclose(root).Sub(interval.Point(p.constant)).Sub(interval.Point(value))
		e.values[at], uncertainty = difference.Mid(), max(uncertainty, difference.Width())
	}
	return e, uncertainty + p.rounding
}

// largest bounds the interpolant of values at the roots in a box, and returns about where it is largest. By Ehlich and
// Zeller's inequality, a polynomial of degree n is at most 1/cos(nπ/2N) times its largest value at the roots of T_N.
func (t tensor) largest(box domain.Box) (bound float64, at []float64) {
	matrices := make([]*mat.Dense, len(t.shape))
	for axis, n := range t.shape {
		matrices[axis] = analysis(n)
	}
	coefficients, fine := t.times(matrices), make([]int, len(t.shape))
	bound = floats.Norm(coefficients.values, 1)
	for _, times := range []int{8, 4, 3, 2} {
		slack := 1.0
		for axis, n := range t.shape {
			fine[axis] = max(1, times*(n-1))
			matrices[axis], slack = vandermonde(roots(fine[axis]), n), slack*math.Cos(math.Pi/2*float64(n-1)/float64(fine[axis]))
		}
		if volume(fine) <= mostFine/math.Pow(8, float64(min(times, 5)-2)) { // a finer grid is only worth a little work
			t = coefficients.times(matrices)
			bound = min(bound, floats.Norm(t.values, math.Inf(1))/slack)
			break
		}
	}
	worst := floats.MaxIdx(t.values)
	if lowest := floats.MinIdx(t.values); -t.values[lowest] > t.values[worst] {
		worst = lowest
	}
	for axis, i := range t.index(fine, worst) {
		at = append(at, rootsOf(box[axis], t.shape[axis])[i])
	}
	return bound, at
}

func leastAllowed(remainders []float64, allowed float64) (n int, remainder float64) {
	n = 1 + slices.IndexFunc(remainders[1:], func(r float64) bool { return r <= allowed })
	return n, remainders[n]
}

// orderOfSeries is the order for p alone.
func (p *proof) orderOfSeries(axis int, box domain.Box, allowed float64) (int, float64) {
	return leastAllowed(p.remainders(axis, box[axis], usualOrder), allowed)
}

// order is that for f − p.
func (p *proof) order(axis int, box domain.Box, allowed float64) (int, float64) {
	quarter := interval.Point(box[axis].Width()).Div(interval.Point(4))
	for _, taylor := range p.along[axis] {
		own, power := make([]float64, taylor.Len()), interval.Point(2)
		for n, c := range taylor.Enclose(nil, box) {
			own[n], power = c.Mul(power).Mag(), power.Mul(quarter)
		}
		last := len(own) - 1
		if slices.Min(own[1:]) <= allowed {
			floats.Add(own, p.remainders(axis, box[axis], last))
			if n, remainder := leastAllowed(own, allowed); n > 0 {
				return n, remainder
			}
		} else if !(own[last] <= 16*own[last-2]) { // higher orders will not do
			break
		}
	}
	return 0, 0
}

// remainders bounds 2·(r/2)ⁿ·|∂ⁿp|/n! along a side, for n = 1…most. Within s of a point of
// [−1, 1], |T_k| ≤ ρ^k for the Bernstein ellipse of a semi-major axis 1 + η that holds that disc.
func (p *proof) remainders(axis int, side formula.Interval, most int) []float64 {
	mass, far := p.mass[axis], p.enclose(axis, side).Mag()
	radius, bounds := roundedUp*side.Width()*p.scale[axis]/2, make([]float64, most+1)
	for n := 1; n <= min(most, len(mass)-1); n++ {
		bounds[n] = math.Inf(1)
	}
	terms := make([]float64, len(mass))
	for s := 16.0; s*float64(len(mass)*len(mass)) > 1; s /= 2 {
		eta := s
		if reach := roundedUp * (far + s); reach < 1 {
			eta = min(s, s*s/(2*(1-reach*reach)))
		}
		rho, power := (1+roundedUp*(eta+math.Sqrt(eta*(2+eta))))*(1+0x1p-50), 1.0
		for k, m := range mass {
			terms[k], power = m*power, min(power*rho, math.MaxFloat64)
		}
		if power == math.MaxFloat64 {
			continue
		}
		tail := 0.0 // a degree below n has no such derivative
		for n := len(mass) - 1; n >= 1; n-- {
			if tail += terms[n]; n <= most {
				bounds[n] = min(bounds[n], roundedUp*2*tail*max(math.Pow(radius/2/s, float64(n)), 0x1p-1000))
			}
		}
	}
	return bounds
}

package chebyshev

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

const (
	mostAxes = 8
	// mostValues bounds the grid of the fit, and mostDegree its degree in one variable and in several.
	mostValues                   = 1 << 20
	mostDegree, mostTensorDegree = 1 << 13, 1 << 8
	mostTerms                    = 1 << 15
)

// A chart takes each side of the set's box to t = scale·x + shift − 1, within [−1, 1]. On a flat axis t is −1.
type chart struct {
	box          domain.Box
	scale, shift []float64
}

func newChart(box domain.Box) chart {
	c := chart{box, make([]float64, len(box)), make([]float64, len(box))}
	for i, side := range box {
		for margin := 0.0; !partition.IsFlat(side); margin = max(2*margin, 0x1p-52) {
			c.scale[i] = (2 - 2*margin) / (side.Hi - side.Lo)
			c.shift[i] = margin - float64(c.scale[i]*side.Lo)
			if c.enclose(i, side).Mag() <= 1 || margin > 0.25 {
				break
			}
		}
	}
	return c
}

func (c chart) enclose(axis int, side formula.Interval) formula.Interval {
	return side.Mul(interval.Point(c.scale[axis])).Add(interval.Point(c.shift[axis])).Sub(interval.Point(1))
}

// at is within 2⁻⁵¹ of t.
func (c chart) at(axis int, x float64) float64 {
	return max(-1, min(math.FMA(c.scale[axis], x, c.shift[axis])-1, 1))
}

// A term is a coefficient times a Chebyshev polynomial along each axis.
type term struct {
	degrees     []int
	coefficient float64
}

// degreesOf returns the highest along each axis.
func degreesOf(terms []term, dim int) []int {
	degrees := make([]int, dim)
	for _, t := range terms {
		for axis, k := range t.degrees {
			degrees[axis] = max(degrees[axis], k)
		}
	}
	return degrees
}

// partialSums calls visit with the sum of the first 1, 2, … terms at x.
func (c chart) partialSums(terms []term, degrees []int, x []float64, visit func(last int, sum float64)) {
	tables := make([][]float64, len(x))
	for axis, degree := range degrees {
		tables[axis] = make([]float64, degree+1)
		polynomials(tables[axis], c.at(axis, x[axis]))
	}
	sum := 0.0
	for i, t := range terms {
		product := t.coefficient
		for axis, k := range t.degrees {
			product *= tables[axis][k]
		}
		sum += product
		visit(i, sum)
	}
}

// A fit is the target's Chebyshev interpolant on the set's box.
type fit struct {
	chart
	// The terms fall in magnitude, and the constant is apart.
	constant float64
	terms    []term
	// seen[n] is the largest error at the probes, with the first n terms.
	seen    []float64
	sampled int
}

// newFit doubles the grid, as far as it may, along the axes whose last coefficients are above the tolerance. If none is and the
// probes still show an error, as at a cusp or a narrow peak, it doubles the axis that is furthest behind.
func newFit(ctx context.Context, p problem.Problem, probes piecewise.Sample, tolerance float64) (*fit, error) {
	const settled = 16 // times the tolerance
	f := &fit{chart: newChart(p.Set.Bounds())}
	for shape := f.firstShape(); ; {
		coefficients, err := f.interpolate(ctx, p, shape)
		if err != nil {
			return nil, err
		}
		tails := coefficients.tails()
		if f.refine(shape, tails, tolerance) {
			continue
		}
		if err := f.keep(ctx, coefficients, probes, tolerance); err != nil {
			return nil, err
		}
		for axis, n := range shape {
			tails[axis] += 0x1p-20 * tolerance / float64(n) // so that the coarsest is taken if the grid has seen nothing
		}
		if slices.Min(f.seen) <= settled*tolerance || !f.refine(shape, tails, 0.9*slices.Max(tails)) {
			return f, nil
		}
	}
}

func (f *fit) firstShape() []int {
	shape := make([]int, len(f.box))
	for i, scale := range f.scale {
		shape[i] = 1
		if scale != 0 {
			shape[i] = 1 + max(4, 32>>len(shape))
		}
	}
	return shape
}

// refine doubles the axes whose need is above a limit, the neediest first, and reports whether any could be.
func (f *fit) refine(shape []int, needs []float64, limit float64) (refined bool) {
	most, order := mostTensorDegree, make([]int, len(shape))
	if len(shape) == 1 {
		most = mostDegree
	}
	needs = slices.Clone(needs)
	floats.Argsort(needs, order)
	for i, axis := range slices.Backward(order) {
		if n := shape[axis]; needs[i] > limit && n > 1 && n <= most && volume(shape)*float64(2*n-1)/float64(n) <= mostValues {
			shape[axis], refined = 2*n-1, true
		}
	}
	return refined
}

// interpolate takes the values at the extrema of the Chebyshev polynomials to coefficients, by cosine transforms.
func (f *fit) interpolate(ctx context.Context, p problem.Problem, shape []int) (tensor, error) {
	t, coordinates := tensor{slices.Clone(shape), make([]float64, int(volume(shape)))}, make([][]float64, len(shape))
	for axis, n := range shape {
		side := f.box[axis]
		coordinates[axis] = slices.Repeat([]float64{side.Lo}, n)
		for i := range n - 1 {
			coordinates[axis][i] = method.Clamp((math.Cos(math.Pi*float64(i)/float64(n-1))+1-f.shift[axis])/f.scale[axis], side)
		}
	}
	err := parallel.Chunks(ctx, "sampling the target", len(t.values), 1<<13, func(first, end int) error {
		points, index := make([]float64, 0, (end-first)*len(shape)), make([]int, len(shape))
		for at := first; at < end; at++ {
			for axis, i := range t.index(index, at) {
				points = append(points, coordinates[axis][i])
			}
		}
		values, err := classical.ValuesOffSet(ctx, p, "the chebyshev method needs the target on all of the box "+f.box.String(), points)
		copy(t.values[first:], values)
		return err
	})
	f.sampled = len(t.values)
	for _, n := range shape {
		if n > 1 && err == nil {
			t.values = transform(t.values, n)
		}
	}
	return t, err
}

// transform works along the first axis, of length n, and leaves it last.
func transform(values []float64, n int) []float64 {
	dct, rest, result := fourier.NewDCT(n), len(values)/n, make([]float64, len(values))
	for i := range rest {
		line := result[i*n:][:n]
		for k := range line {
			line[k] = values[k*rest+i] / float64(n-1)
		}
		dct.Transform(line, line)
		line[0], line[n-1] = line[0]/2, line[n-1]/2
	}
	return result
}

// tails returns the largest coefficient in the last quarter of each axis, which has at least one of each parity.
func (t tensor) tails() []float64 {
	tails, index := make([]float64, len(t.shape)), make([]int, len(t.shape))
	for at, c := range t.values {
		for axis, k := range t.index(index, at) {
			if n := t.shape[axis]; k > 0 && k >= min(n-2, 3*n/4) {
				tails[axis] = max(tails[axis], math.Abs(c))
			}
		}
	}
	return tails
}

// keep sorts the coefficients that matter, and tries each partial sum at the probes.
func (f *fit) keep(ctx context.Context, coefficients tensor, probes piecewise.Sample, tolerance float64) error {
	var kept []int
	for at, c := range coefficients.values {
		if at > 0 && math.Abs(c) > tolerance/256 {
			kept = append(kept, at)
		}
	}
	slices.SortFunc(kept, func(a, b int) int {
		return cmp.Or(cmp.Compare(math.Abs(coefficients.values[b]), math.Abs(coefficients.values[a])), a-b)
	})
	f.constant, f.terms = coefficients.values[0], nil
	for _, at := range kept[:min(len(kept), mostTerms)] {
		f.terms = append(f.terms, term{coefficients.index(make([]int, len(f.box)), at), coefficients.values[at]})
	}
	degrees := degreesOf(f.terms, len(f.box))
	f.seen = make([]float64, len(f.terms)+1)
	for i, x := range probes.Points {
		if err := ctx.Err(); err != nil {
			return err
		}
		left := probes.Values[i] - f.constant
		f.seen[0] = max(f.seen[0], math.Abs(left))
		f.partialSums(f.terms, degrees, x, func(last int, sum float64) { f.seen[last+1] = max(f.seen[last+1], math.Abs(left-sum)) })
	}
	return nil
}

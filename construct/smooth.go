package construct

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// SmoothOptions are the choices of [Smooth]. Either N and L or K must be set.
type SmoothOptions struct {
	// N and L are the theorem's parameters for width and depth. The grid is the finest
	// on which the set meets at most N²L² cells.
	N, L int
	// K, in place of N, is the number of cells along each side of the set's box. L is
	// then 1 by default.
	K int
	// Smoothness is the Hölder exponent s > 0 to exploit, by polynomials of degree
	// ⌈s⌉ − 1. The default is 1. Above that the target must be a formula.
	Smoothness float64
	Smoothing  Smoothing
	// Ramp is the ramps' width as a fraction of a cell, rounded down to a power of two.
	// The default is 2^−20, or 2^−32 where narrow ramps save copies or there is no smoothing.
	Ramp float64
	// WordBits is the length of the longest integer that a weight may hold. The
	// default is 53, which float64 runs exactly. See also [NoWordLimit].
	WordBits int
	// MaxWeight ≥ 2 bounds the magnitude of all weights and biases, at a cost in depth.
	// The default is no bound.
	MaxWeight float64
	// Seed chooses the copies' offsets and the cells' keys.
	Seed uint64
}

// Smooth builds the network of Nagler and Langer's Theorem 3.1. It is a Taylor
// polynomial on each cell that the set meets, so its error falls as (NL)^(−2s/d),
// where d is the dimension of the set and not of the space around it.
func Smooth(ctx context.Context, p problem.Problem, o SmoothOptions) (*Result, error) {
	plan, err := planSmooth(ctx, p, o)
	if err != nil {
		return nil, err
	}
	return plan.build(ctx)
}

// A smoothPlan is a table of polynomials and its proved bound, without the network.
type smoothPlan struct {
	SmoothOptions
	problem   problem.Problem
	guarantee Guarantee
	table     *polynomials
	wordLimit int
}

func planSmooth(ctx context.Context, p problem.Problem, o SmoothOptions) (*smoothPlan, error) {
	o.Smoothness = cmp.Or(o.Smoothness, 1)
	if o.K != 0 {
		o.L = cmp.Or(o.L, 1)
	}
	limit, err := wordLimit(o.WordBits)
	if err := cmp.Or(err, o.check(p)); err != nil {
		return nil, err
	}
	target, err := newExpander(p, int(math.Ceil(o.Smoothness))-1)
	if err != nil {
		return nil, err
	}
	if err := p.CheckFinite(ctx); err != nil {
		return nil, err
	}
	g := &Guarantee{
		Theorem: Theorem{Name: "Nagler–Langer, Theorem 3.1"}, Spec: p.Spec, Problem: p.Fingerprint(),
		N: o.N, L: o.L, Smoothness: o.Smoothness, Dimension: dimensionOf(p.Set),
	}
	cells, err := g.tile(ctx, target, o)
	if err != nil {
		return nil, err
	}
	polynomials, err := g.expand(ctx, target, cells, limit)
	if err != nil {
		return nil, err
	}
	if err := g.provePolynomials(ctx, p, polynomials); err != nil {
		return nil, err
	}
	return &smoothPlan{o, p, *g, polynomials, limit}, nil
}

func (s smoothPlan) build(ctx context.Context) (*Result, error) {
	o, p, g := s.SmoothOptions, s.problem, &s.guarantee
	g.Notes = slices.Clone(g.Notes)
	net, err := g.buildSmooth(ctx, s.table, s.wordLimit, o.Seed)
	if err != nil {
		return nil, err
	}
	if net, err = g.boundWeights(net, o.MaxWeight); err != nil {
		return nil, err
	}
	if o.K != 0 {
		g.N = whole.CeilDiv(whole.CeilRoot(int(g.Cells), 2), min(o.L, int(g.Cells)))
	}
	if _, isBox := p.Set.(domain.Box); !isBox {
		g.note("Nothing is promised off the set.")
	}
	g.noteClass(net, o.MaxWeight)
	return g.seal(net)
}

func (o SmoothOptions) check(p problem.Problem) error {
	if err := cmp.Or(p.Validate(), checkMaxWeight(o.MaxWeight)); err != nil {
		return err
	}
	switch {
	case !o.Smoothing.valid():
		return unknownSmoothing(o.Smoothing.String())
	case !(o.Smoothness > 0 && o.Smoothness <= formula.MaxDegree):
		return refusal.Errorf("the smoothness must be above 0 and at most %d, not %g", formula.MaxDegree, o.Smoothness)
	case o.K != 0 && o.N != 0:
		return refusal.Errorf("N and K both set the number of cells; give one of them")
	case o.K < 0:
		return refusal.Errorf("K must be at least 1, not %d", o.K)
	}
	return cmp.Or(checkParameters(cmp.Or(o.N, o.K), o.L), checkDegree(p.Set.Dim(), o.Smoothness))
}

// checkDegree refuses polynomials with too many coefficients.
func checkDegree(dim int, smoothness float64) error {
	fits := func(s int) bool { return coefficientCount(dim, s-1) <= mostCoefficients }
	s := int(math.Ceil(smoothness))
	if fits(s) {
		return nil
	}
	return refusal.Errorf("the smoothness %g in %d dimensions needs %.3g coefficients a cell, and the limit is %d; a smoothness of up to %d would fit",
		smoothness, dim, coefficientCount(dim, s-1), mostCoefficients, whole.Largest(s, fits))
}

// coefficientCount returns the number of monomials up to a degree.
func coefficientCount(dim, degree int) float64 {
	return math.Round(combin.GeneralizedBinomial(float64(dim+degree), float64(degree)))
}

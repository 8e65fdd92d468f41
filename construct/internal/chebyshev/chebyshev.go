// Package chebyshev approximates the target by one polynomial on the set's box: its Chebyshev
// interpolant, without the small coefficients. The network makes the Chebyshev polynomials from squares.
package chebyshev

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// Method is this construction's line in the table of methods.
var Method = sizing.Method{Kind: guarantee.Chebyshev, Series: newSeries, Order: math.Inf(1), FromValues: true, Limit: tooSlow}

const (
	tooSlow = "the target's Chebyshev coefficients fall too slowly, as at a cusp or a narrow peak, or float64 cannot follow them"
	// The dropped terms may take this share of a tolerance at the probes, and are taken to be so much worse elsewhere.
	droppedShare, missed = 0.55, 1.4
)

func newSeries(ctx context.Context, r *sizing.Request) ([]sizing.Series, error) {
	if err := classical.Check(r, guarantee.Chebyshev); err != nil {
		return nil, err
	}
	if dim := r.Problem.Set.Dim(); dim > mostAxes {
		return nil, refusal.Errorf("the chebyshev method takes up to %d inputs, not %d", mostAxes, dim)
	}
	forecaster, err := r.Forecaster()
	if err != nil {
		return nil, err
	}
	probes, err := piecewise.NewSample(ctx, r.Problem, slices.Concat(forecaster.Probes.Points, classical.Corners(r.Problem.Set), subsample.Of(r.Problem.Set, 1024, 3)))
	if err != nil {
		return nil, err
	}
	f := &family{Forecaster: forecaster}
	if f.fit, err = newFit(ctx, r.Problem, probes, max(r.Error/256, forecaster.Floor()/16)); err != nil {
		return nil, err
	}
	f.tally()
	if f.Finest(sizing.ErrorEffort) == 0 {
		return nil, refusal.Errorf("no polynomial comes near, since %s", tooSlow)
	}
	return classical.Series(ctx, r, classical.Rungs{Parts: 4, LeastShare: 0.25}, f), nil
}

// A family is the fit's partial sums. That of size k is the first that is within the tolerance of k.
type family struct {
	*sizing.Forecaster
	*fit
	// sums[n] describes the first n terms.
	sums []partialSum
}

type partialSum struct {
	// least is the least error seen with so many terms or fewer.
	least float64
	// squares counts those of the network, and logSize adds up log₄ of the term that first needs each.
	squares, logSize float64
	// floor is about the least error that the folds and the proof leave.
	floor float64
}

func (f *family) tally() {
	f.sums = []partialSum{{least: f.seen[0]}}
	counter, products := newProgram(f.chart), map[string]bool{}
	order := axisOrder(degreesOf(f.terms, len(f.box)))
	for n, t := range f.terms {
		sum, size := f.sums[n], math.Abs(t.coefficient)
		var factors [][2]int
		for _, axis := range order {
			if k := t.degrees[axis]; k > 0 {
				if factors != nil {
					products[fmt.Sprint(factors)] = true
				}
				factors = append(factors, [2]int{axis, k})
				counter.polynomial(axis, k)
				moved := max(0x1p-48, rootError*f.box[axis].Mag()*f.scale[axis]/2) // more on a box far from the origin
				sum.floor += size * (0x1p-51*math.Pow(float64(k), 3.6) + moved*float64(k*k)*math.Pow(3, float64(len(order))))
			}
		}
		squares := float64(len(counter.values) + 2*len(products))
		sum.least, sum.logSize, sum.squares = min(sum.least, f.seen[n+1]), sum.logSize+(squares-sum.squares)*math.Log2(size)/2, squares
		f.sums = append(f.sums, sum)
	}
}

// count returns the number of terms at size k, which is beyond the last if they do not reach its tolerance.
func (f *family) count(k int) int {
	return sort.Search(len(f.sums), func(n int) bool { return f.sums[n].least <= droppedShare*classical.Tolerance(f.Forecaster, k) })
}

func (f *family) Error(k int, _ float64) float64 { return classical.Tolerance(f.Forecaster, k) }

func (f *family) Weights(k int) float64 {
	const perFold, perSquare = 6.5, 8
	n := min(f.count(k), len(f.terms))
	sum := f.sums[n]
	folds := sum.logSize + sum.squares*math.Log2(8*max(sum.squares, 1)/max(f.Error(k, 0), 0x1p-1000))/2
	return float64(n) + perFold*folds + perSquare*sum.squares
}

func (f *family) Finest(weights float64) int {
	return whole.Largest(classical.SizeFor(f.Forecaster, f.Floor()), func(k int) bool {
		n := f.count(k)
		return n < len(f.sums) && 4*f.sums[n].floor <= f.Error(k, 0) && f.Weights(k) <= classical.Affordable(weights)
	})
}

func (f *family) Make(_ context.Context, k int) (*classical.Approximant, error) {
	n := f.count(k)
	terms, degrees := f.terms[:n], degreesOf(f.terms[:n], len(f.box))
	p := newProgram(f.chart)
	p.sum(f.constant, terms)
	drift := p.allocate(f.seen[n], f.Error(k, 0)-missed*f.seen[n])
	at := func(x []float64) (value float64) {
		f.partialSums(terms, degrees, x, func(_ int, sum float64) { value = sum })
		return f.constant + value
	}
	return &classical.Approximant{
		Record: guarantee.Record{Kind: guarantee.Chebyshev, Theorem: guarantee.Theorem{Name: "One Chebyshev series"}, Cells: int64(n + 1), Sampled: int64(f.sampled)},
		At:     at, Drift: drift, Network: p.network, Prover: newProof(f.chart, f.constant, terms, max(f.seen[n], drift, f.Floor())).prover,
	}, nil
}

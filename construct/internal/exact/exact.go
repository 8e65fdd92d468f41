// Package exact writes a formula that is piecewise linear as a network.
package exact

import (
	"context"
	"math"
	"math/big"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/subsample"
	"github.com/evalgpu/evalgpu/network"
)

// Method is this construction's line in the table of methods.
var Method = sizing.Method{
	Kind: guarantee.Exact, Series: newSeries, Order: math.Inf(1), Specialized: true,
	Limit: "float64 rounds the formula's factors, or its large terms cancel",
}

func newSeries(ctx context.Context, r *sizing.Request) ([]sizing.Series, error) {
	if err := classical.Check(r, guarantee.Exact); err != nil {
		return nil, err
	}
	target := r.Problem.Target.(*formula.Formula)
	parts := target.ReLUForm(r.Problem.Set.Dim())
	if parts == nil {
		return nil, refusal.Errorf("the exact method is for a piecewise linear formula: sums, constant factors, abs, min, max, and conditions whose branches meet")
	}
	if err := r.Problem.CheckFinite(ctx); err != nil {
		return nil, err
	}
	net, drift, err := write(parts, r.Problem.Set.Bounds())
	if err != nil {
		return nil, err
	}
	drift += cancellation(net, r.Problem.Set)
	return classical.Series(ctx, r, classical.Rungs{Parts: 1, LeastShare: 1}, only{&classical.Approximant{
		Record:  guarantee.Record{Kind: guarantee.Exact, Theorem: guarantee.Theorem{Name: "The formula itself"}, Cells: int64(len(parts) - 1)},
		Drift:   drift,
		Network: func(context.Context, method.Shape) (*network.Network, []guarantee.Stage, error) { return net, nil, nil },
	}, net.Size().Nonzeros}), nil
}

// write returns the network, and a bound on what the rounding of factors such as 1/3 does to it on a box.
func write(parts []formula.Part, box domain.Box) (*network.Network, float64, error) {
	c, signals := circuit.New(len(box))
	// The formula's values lie in their ranges, and the network's within their drifts of those.
	ranges, drifts := box.Bounds(), make([]formula.Interval, len(box))
	var sum circuit.Signal
	for _, part := range parts {
		bias, span, drift := rounded(part.Bias)
		terms := []circuit.Signal{circuit.Float(bias)}
		for i, read := range part.Reads {
			weight, exact, off := rounded(part.Weights[i])
			if math.IsInf(weight, 0) {
				return nil, 0, refusal.Errorf("the formula's factors multiply to more than float64 holds; scale it down")
			}
			terms = append(terms, signals[read].Mul(dyadic.Float(weight)))
			span = span.Add(exact.Mul(ranges[read]))
			drift = drift.Add(off.Mul(ranges[read].Abs())).Add(interval.Point(math.Abs(weight)).Mul(drifts[read]))
		}
		sum = circuit.Sum(terms...)
		signals, ranges, drifts = append(signals, circuit.ReLU(sum)), append(ranges, span.Max(formula.Interval{})), append(drifts, drift)
	}
	net, err := c.Finish(sum)
	return net, drifts[len(drifts)-1].Hi, err
}

// cancellation is a margin for what float64 loses of the network's output at some points of a set, as it
// does of 1e20 − relu(1e20 − x). It is 0 if that is the usual rounding, which no bound counts.
func cancellation(net *network.Network, set domain.Set) float64 {
	const work, usual, margin = 1 << 18, 0x1p-46, 4
	lost, largest := 0.0, 0.0
	for _, x := range subsample.Of(set, int64(min(256, 8+work/(1+net.Size().Nonzeros))), 0) {
		y := reference.Exact(net, x)[0].Float64()
		lost, largest = max(lost, math.Abs(reference.Float64(net, x)[0]-y)), max(largest, math.Abs(y))
	}
	switch {
	case math.IsNaN(lost):
		return math.Inf(1)
	case lost <= usual*largest:
		return 0
	}
	return margin * lost
}

// rounded returns the nearest float64, an enclosure of r, and one of their distance.
func rounded(r *big.Rat) (nearest float64, exact, off formula.Interval) {
	nearest, distance := method.Nearest(r)
	return nearest, interval.Point(nearest).Add(formula.Interval{Lo: -distance, Hi: distance}), formula.Interval{Hi: distance}
}

// only is a family of one.
type only struct {
	*classical.Approximant
	nonzeros int
}

func (only) Finest(float64) int           { return 1 }
func (only) Floor() float64               { return 0 }
func (o only) Error(int, float64) float64 { return o.Drift }
func (o only) Weights(int) float64        { return float64(o.nonzeros) }

func (o only) Make(context.Context, int) (*classical.Approximant, error) {
	return new(*o.Approximant), nil
}

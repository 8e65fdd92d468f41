package interpolation

import (
	"context"
	"math"
	"sort"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A polyline joins two or more points, in ascending order of x.
type polyline struct{ x, y []float64 }

func (p polyline) slope(from, to int) float64 { return (p.y[to] - p.y[from]) / (p.x[to] - p.x[from]) }

// on returns the line through a piece, at x.
func (p polyline) on(piece int, x float64) float64 {
	return math.FMA(p.slope(piece, piece+1), x-p.x[piece], p.y[piece])
}

func (p polyline) pieceOf(x float64) int {
	return sort.Search(len(p.x)-2, func(i int) bool { return p.x[i+1] > x })
}

func (p *polyline) add(x, y float64) { p.x, p.y = append(p.x, x), append(p.y, y) }

// quartered puts three inner points into each open piece. Its quarters stay open if one of those is off its chord.
func (p polyline) quartered(open []bool, inner polyline, tolerance float64) (finer polyline, stillOpen []bool) {
	next := 0
	for i, isOpen := range open {
		finer.add(p.x[i], p.y[i])
		bent, first := false, next
		for ; isOpen && next < first+3; next++ {
			finer.add(inner.x[next], inner.y[next])
			bent = bent || math.Abs(inner.y[next]-p.on(i, inner.x[next])) > tolerance
		}
		for range 1 + next - first {
			stillOpen = append(stillOpen, bent)
		}
	}
	finer.add(p.x[len(open)], p.y[len(open)])
	return finer, stillOpen
}

// thinned goes from each node to the furthest point whose chord is within the tolerance of all between.
func (p polyline) thinned(tolerance float64) (nodes polyline) {
	nodes.add(p.x[0], p.y[0])
	for from := 0; from < len(p.x)-1; {
		to, least, most := from+1, math.Inf(-1), math.Inf(1) // the slopes that pass the points so far
		for i := from + 1; i < len(p.x) && least <= most; i++ {
			slope, play := p.slope(from, i), tolerance/(p.x[i]-p.x[from])
			if least <= slope && slope <= most {
				to = i
			}
			least, most = max(least, slope-play), min(most, slope+play)
		}
		nodes.add(p.x[to], p.y[to])
		from = to
	}
	return nodes
}

// noise is several times what float64 usually loses of the sum of hinges, whose partial sums are the pieces' lines.
func (p polyline) noise() float64 {
	length, size := p.x[len(p.x)-1]-p.x[0], 0.0
	for i := range p.x[1:] {
		size = math.Hypot(size, math.Abs(p.slope(i, i+1))*length+math.Abs(p.y[i]-p.y[0]))
	}
	return 0x1p-51*size + 0x1p-52*math.Abs(p.y[0])
}

// hinges is y₀ + Σ turn_i·relu(x − x_i). Its values at the nodes and its slopes are those of the rounded turns.
type hinges struct {
	polyline
	turns          []float64
	values, slopes []formula.Interval
}

// approximant aims each piece at its end from where the last one really ended, so that rounding does not add up.
func (p polyline) approximant(sampled int) (*classical.Approximant, error) {
	h := &hinges{polyline: p}
	value, slope := dyadic.Float(p.y[0]), dyadic.Number{}
	for i := range p.x[1:] {
		length := dyadic.Float(p.x[i+1]).Sub(dyadic.Float(p.x[i]))
		turn := dyadic.Float(p.y[i+1]).Sub(value).Sub(slope.Mul(length)).Float64() / length.Float64()
		if !(math.Abs(turn) <= method.LargestValue) {
			return nil, refusal.Errorf("near %g the target is too steep for interpolation in float64; rescale it", p.x[i])
		}
		slope = slope.Add(dyadic.Float(turn))
		h.turns, h.values, h.slopes = append(h.turns, turn), append(h.values, interval.Around(value.Float64())), append(h.slopes, interval.Around(slope.Float64()))
		value = value.Add(slope.Mul(length))
	}
	at := func(x []float64) float64 { return p.on(p.pieceOf(x[0]), x[0]) }
	return &classical.Approximant{Record: record(len(p.x), sampled), At: at, Drift: p.noise(), Network: h.network, Prover: h.prover}, nil
}

// network has one hidden layer if that fits. Otherwise each layer has as many hinges as fit beside x and the sum so far.
func (h *hinges) network(_ context.Context, within method.Shape) (*network.Network, []guarantee.Stage, error) {
	const carried = 4
	perLayer := len(h.turns)
	if !within.Holds(method.Shape{Width: perLayer, Depth: 1}) {
		perLayer = within.Width - carried
	}
	if perLayer < 1 || !within.Holds(method.Shape{Depth: len(h.turns) / perLayer}) {
		return nil, nil, method.ErrNoLayout
	}
	c, x := circuit.New(1)
	var terms []circuit.Signal
	for i, turn := range h.turns {
		if i > 0 && i%perLayer == 0 {
			terms = []circuit.Signal{circuit.Hold(circuit.Sum(terms...))}
		}
		terms = append(terms, circuit.ReLU(x[0].Sub(circuit.Float(h.x[i])).After(i/perLayer)).Mul(dyadic.Float(turn)))
	}
	return classical.Finish(c, "hinges", circuit.Sum(terms...).Add(circuit.Float(h.y[0])))
}

func (h *hinges) prover(_ context.Context, target *formula.Formula) (*classical.Prover, error) {
	expansion, err := poly.NewExpansion(target, 2, []float64{1})
	if err != nil {
		return nil, err
	}
	p := &classical.Prover{Gap: 0.02, Patience: max(1<<14, 4*len(h.x))}
	for i := range h.turns {
		p.Pieces = append(p.Pieces, domain.Box{{Lo: h.x[i], Hi: h.x[i+1]}}.Pieces()...)
	}
	p.Upper = func(box domain.Box) (float64, []float64) {
		model, i := expansion.On(box), h.pieceOf(box[0].Lo)
		value := h.values[i].Add(h.slopes[i].Mul(model.Mid[0].Sub(interval.Point(h.x[i]))))
		return model.Difference([]formula.Interval{value, h.slopes[i]}).Mag(), nil
	}
	return p, nil
}

package composed

import (
	"context"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/construct/internal/bound"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/subsample"
)

// An origin is some values through which a stage depends on the inputs. The stage's
// set is the image of their box, or of the problem's set itself.
type origin struct {
	values    []int
	wholeSet  bool
	dimension float64
}

// origins lists the origins to try for a stage, the best first.
//
// Subdividing the problem's set would take time exponential in its dimension. So the
// search goes back from what the stage reads only while values share inputs, and takes
// the narrowest place on the way. Any place gives a set that holds the true image.
func (m *model) origins(n *stage) []origin {
	const cheap, feasible = 2, 4 // dimensions of an image that is not thin
	at := origin{values: n.Reads, dimension: m.extent(n.Reads)}
	box, best := at, at
	consider := func(o origin) {
		at = o
		if o.dimension < best.dimension || o.dimension == best.dimension && o.dimension == cheap {
			best = o
		}
	}
	for values := m.stepBack(at.values); values != nil; values = m.stepBack(values) {
		consider(origin{values: values, dimension: m.extent(values)})
	}
	if !domain.IsBox(m.problem.Set) {
		inputs := make([]int, m.cut.Inputs)
		for i := range inputs {
			inputs[i] = i
		}
		consider(origin{inputs, true, method.DimensionOf(m.problem.Set)})
	}
	origins := []origin{best, box}
	if at.wholeSet || at.dimension <= feasible {
		origins = append(origins, at) // the box may reach where the stage is undefined
	}
	return slices.CompactFunc(origins, func(a, b origin) bool { return a.wholeSet == b.wholeSet && slices.Equal(a.values, b.values) })
}

// stepBack replaces the latest value that shares an input with another by what it
// reads. It returns nil if the values are independent.
func (m *model) stepBack(values []int) []int {
	seen, shared := new(big.Int), new(big.Int)
	for _, v := range values {
		shared.Or(shared, new(big.Int).And(seen, m.values[v].inputs))
		seen.Or(seen, m.values[v].inputs)
	}
	values = slices.Sorted(slices.Values(values))
	for i, v := range slices.Backward(values) {
		if v >= m.cut.Inputs && new(big.Int).And(shared, m.values[v].inputs).Sign() != 0 {
			values = slices.Concat(values[:i], values[i+1:], m.cut.Parts[v-m.cut.Inputs].Reads)
			slices.Sort(values)
			return slices.Compact(values)
		}
	}
	return nil
}

func (m *model) box(values []int) domain.Box {
	box := make(domain.Box, len(values))
	for i, v := range values {
		box[i] = m.values[v].span
	}
	return box
}

func (m *model) extent(values []int) float64 { return method.DimensionOf(m.box(values)) }

// image returns the set of what a stage reads, or nil if interval arithmetic cannot follow it.
func (m *model) image(n *stage, from origin) domain.Set {
	var source domain.Set = m.box(from.values)
	if from.wholeSet {
		source = m.problem.Set
	}
	if slices.Equal(from.values, n.Reads) {
		return source
	}
	formulas := make([]*formula.Formula, len(n.Reads))
	for i, read := range n.Reads {
		formulas[i] = m.cut.Express(read, from.values)
	}
	set, err := domain.Image("the set of ("+strings.Join(m.names(n.Reads), ", ")+")", source, formulas)
	if err != nil || !fillsItsBounds(set) {
		return nil
	}
	return set
}

// fillsItsBounds reports whether a sample spans a fair part of each side of a set's box.
// Where terms cancel, a side may be all overestimate, and cutting it into cells would not end.
func fillsItsBounds(set domain.Set) bool {
	const samples, fair = 256, 1.0 / 16
	points := subsample.Of(set, samples, 0)
	seen := domain.PointBox(points[0])
	for _, x := range points {
		for a, side := range domain.PointBox(x) {
			seen[a] = seen[a].Hull(side)
		}
	}
	return slices.EqualFunc(seen, set.Bounds(), func(a, b formula.Interval) bool { return a.Width() >= fair*b.Width() })
}

// findSet gives a stage the first set on which it is bounded and as Lipschitz as it
// needs to be, and its span there.
func (m *model) findSet(ctx context.Context, n *stage) (err error) {
	last := len(m.stages) == len(m.cut.Parts)
	if n.affine() && (last || len(n.Reads) == 0) {
		return nil
	}
	for _, from := range m.origins(n) {
		if n.set = m.image(n, from); n.set == nil {
			continue // the box, which is always there, is among the origins
		}
		n.parameters = min(from.dimension, float64(len(n.Reads)))
		if n.span, err = spanOn(n, n.set); err == nil && !n.affine() {
			n.slopes, err = m.slopesOn(ctx, n, n.set)
		}
		if !refusal.Is(err) {
			break
		}
	}
	return err
}

// spanOn encloses a stage's values on a set.
func spanOn(n *stage, set domain.Set) (formula.Interval, error) {
	if domain.IsBox(set) && n.affine() {
		if span := n.Formula.Enclose(set.Bounds()); span.IsFinite() {
			return span, nil
		}
	}
	values, err := domain.Image("it", set, []*formula.Formula{n.Formula})
	if err != nil {
		return formula.Interval{}, refusal.Errorf("%w, on %s; guard its argument, as in sqrt(max(u, 1e-6)), or write it out in the let that it reads", err, set)
	}
	return values.Bounds()[0], nil
}

// slopesOn returns proved Lipschitz bounds of a stage on a set, one for each axis. An
// axis that the network has exactly needs none, and may get +Inf.
func (m *model) slopesOn(ctx context.Context, n *stage, set domain.Set) ([]float64, error) {
	const splits = 1 << 10
	slopes := make([]float64, len(n.Reads))
	for axis, read := range n.Reads {
		search, slope := bound.Search{Gap: 0.05, Splits: splits}, n.Formula.Slope(axis)
		for _, piece := range set.Pieces() {
			search.Add(slopeRegion{piece, slope})
		}
		result, err := search.Run(ctx)
		if err != nil {
			return nil, err
		}
		slopes[axis] = result.Upper
		if math.IsInf(result.Upper, 1) && m.values[read].inexact {
			return nil, refusal.Errorf("it cannot be shown to be Lipschitz in %s near %.6g, on %s, so the error of %[1]s could grow without bound; write it out in the let that it reads, or use abs, min or max in place of a conditional",
				m.cut.Name(read), result.Loosest, set)
		}
	}
	return slopes, nil
}

type slopeRegion struct {
	piece domain.Piece
	slope func([]formula.Interval) formula.Interval
}

func (r slopeRegion) Upper() float64 { return r.slope(r.piece.Box()).Mag() }

func (r slopeRegion) Probe() (bound.Witness, error) {
	x := r.piece.Point()
	return bound.Witness{Point: x, Error: max(0, r.slope(domain.PointBox(x)).Abs().Lo)}, nil
}

func (r slopeRegion) Split() (parts []bound.Region, ok bool) {
	for _, piece := range r.piece.Split() {
		parts = append(parts, slopeRegion{piece, r.slope})
	}
	return parts, parts != nil
}

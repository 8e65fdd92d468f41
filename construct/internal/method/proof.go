package method

import (
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/bound"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
)

// Provable returns the target if it has enclosures, and otherwise notes that it has none.
func Provable(g *guarantee.Record, p problem.Problem) (*formula.Formula, bool) {
	target, ok := p.Target.(*formula.Formula)
	if !ok {
		noteUnproved(g, "the target is not a formula, and only its values are known.")
	} else if region, isRegion := p.Set.(domain.Constrained); isRegion {
		target = region.Restrict(target)
	}
	return target, ok
}

// ProbeBox looks for the largest magnitude of a difference in a box: at its centre, at
// those of its faces, and at the two corners to which the difference rises and falls.
func ProbeBox(box domain.Box, cell int, difference func(x []float64) (float64, error)) (bound.Witness, error) {
	worst := bound.Witness{Cell: cell, Error: -1}
	var failure error
	try := func(x []float64) float64 {
		d, err := difference(x)
		if err != nil && failure == nil {
			failure = err
		}
		if math.Abs(d) > worst.Error {
			worst.Point, worst.Error = slices.Clone(x), math.Abs(d)
		}
		return d
	}
	x, low, high := box.Centre(), box.Centre(), box.Centre()
	try(x)
	for axis, side := range box {
		middle := x[axis]
		low[axis], high[axis] = side.Lo, side.Hi
		x[axis] = side.Lo
		left := try(x)
		x[axis] = side.Hi
		if left > try(x) {
			low[axis], high[axis] = side.Hi, side.Lo
		}
		x[axis] = middle
	}
	try(low)
	try(high)
	return worst, failure
}

// RecordBounds takes the bounds and the suspects from a search off the ramps. The
// network's outputs and the target's values lie in the given intervals.
func RecordBounds(g *guarantee.Record, result bound.Result, outputs, values formula.Interval) {
	for _, w := range result.Witnesses {
		g.Suspects = append(g.Suspects, w.Point)
	}
	if math.IsInf(result.Upper, 1) {
		noteUnproved(g, "interval arithmetic cannot bound the target near %.6g.", result.Loosest)
		return
	}
	g.Upper = &result.Upper
	if g.Grid.Smoothing != guarantee.NoSmoothing {
		return
	}
	// On a ramp only the clamp holds the output. The target is within the bound of
	// some output there too.
	near := outputs.Add(formula.Interval{Lo: -result.Upper, Hi: result.Upper})
	onRamps := min(near.Sub(outputs).Mag(), values.Sub(outputs).Mag())
	g.Upper, g.UpperOffRamps = nil, &result.Upper
	if !math.IsInf(onRamps, 1) {
		g.Upper = new(max(onRamps, result.Upper))
	}
}

func noteUnproved(g *guarantee.Record, because string, args ...any) {
	g.WhyUnproved = "There is no proved bound, because " + fmt.Sprintf(because, args...)
	g.Notes = append(g.Notes, g.WhyUnproved)
}

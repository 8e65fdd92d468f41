package classical

import (
	"cmp"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A Unity proves the error of g = Σ φ_m·P_m, where the φ_m are a partition of unity on the nodes m of a grid.
//
// With y for x in units of cells, Taylor's theorem leaves f − g = ±Σ_m φ_m Σ_{|α|=q} f_α(ξ_m)·(y − m)^α, both for Taylor
// polynomials of degree q − 1 and for linear interpolation with q = 2. So the moments Σ_m φ_m·(y − m)^α bound the error
// on any box, from one enclosure of the f_α. Where that is loose, as at a kink, a small box is bounded node by node.
type Unity struct {
	*poly.Expansion
	// Moments enclose those of the order q, by their exponents. Their absolute twins have |y − m| for y − m.
	Moments func(alpha []int) (signed formula.Interval, absolute float64)
	// Terms returns φ_m and f − P_m on a model's box, for the nodes that reach it.
	Terms func(model poly.Model, box domain.Box) []Term

	grid *guarantee.Grid
	box  domain.Box
	// defects has, by axis and position, the most by which a node's polynomial differs from the one that the theorem takes.
	defects [][]float64
	// slack bounds the rounding of y, and of the nodes' coordinates, in cells.
	slack float64
}

// A Term is one node's part of the error.
type Term struct{ Weight, Error formula.Interval }

// NewUnity prepares the proof for the order q. Its polynomials are in units of cells, and on a flat axis in those of x.
func NewUnity(target *formula.Formula, g *guarantee.Grid, box domain.Box, order int) (u *Unity, err error) {
	u = &Unity{grid: g, box: box, slack: Slack(g)}
	scale := slices.Clone(g.Scale)
	for i := range scale {
		scale[i] = cmp.Or(scale[i], 1)
		u.defects = append(u.defects, make([]float64, 1+int(math.Ceil(Cells(g, i, box[i]).Hi))))
	}
	u.Expansion, err = poly.NewExpansion(target, order, scale)
	return u, err
}

// Reach returns how far x can be from a node along each axis, if it is up to so many cells from it.
func (u *Unity) Reach(cells float64) []formula.Interval {
	reach := make([]formula.Interval, len(u.box))
	for i, side := range u.box {
		reach[i] = interval.Point(cells).Add(interval.Point(2 * u.slack))
		if u.grid.Scale[i] == 0 {
			reach[i] = interval.Point(side.Width())
		}
	}
	return reach
}

// NoteDefect records the most by which a node's polynomial differs from the one that the theorem takes.
func (u *Unity) NoteDefect(node []int, defect float64) {
	for axis, position := range node {
		u.defects[axis][position] = max(u.defects[axis][position], defect)
	}
}

// Prover is for a grid of so many nodes, whose values are at most of the given magnitude.
func (u *Unity) Prover(nodes int, magnitude float64) *Prover {
	const least, workPerSplit = 1 << 11, 1 << 6
	dim := len(u.box)
	unit := make([]formula.Interval, dim)
	for i, scale := range u.grid.Scale {
		if scale != 0 {
			unit[i] = interval.Point(1)
		}
	}
	nominal, reached := u.EnclosePowers(unit), u.EnclosePowers(u.Reach(1))
	moments := make([]moment, len(nominal))
	for i, term := range u.Expansion.Terms {
		moments[i].moved = 2 * reached[i].Sub(nominal[i]).Mag()
		if term.Order == u.Degree && nominal[i].Hi > 0 {
			moments[i].signed, moments[i].absolute = u.Moments(term.Exponents)
		}
	}
	hidden := interval.Point(Hidden(u.grid, magnitude))
	upper := func(box domain.Box) (float64, []float64) {
		least := u.byMoments(box, moments)
		if u.grid.Extent(box) <= 1 {
			least = min(least, Mean(u.Terms(u.On(box), box)).Mag())
		}
		return interval.Point(least).Add(hidden).Hi, nil
	}
	patience := max(least*workPerSplit/(workPerSplit+len(nominal)), 2*nodes)
	return &Prover{Upper: upper, Gap: min(0.1*float64(dim*dim), 1), Patience: patience}
}

// A moment also has the most that rounding can move its monomial.
type moment struct {
	signed          formula.Interval
	absolute, moved float64
}

func (u *Unity) byMoments(box domain.Box, moments []moment) float64 {
	hull, defect := make(domain.Box, len(box)), math.Inf(1)
	for i, side := range box {
		y := Cells(u.grid, i, side)
		first, last := int(math.Floor(y.Lo)), int(math.Ceil(y.Hi))
		hull[i] = side.Hull(formula.Interval{Lo: NodeAt(u.grid, u.box, i, first), Hi: NodeAt(u.grid, u.box, i, last)})
		defect = min(defect, slices.Max(u.defects[i][first:last+1]))
	}
	var signed formula.Interval
	spread := interval.Point(defect)
	for i, c := range u.Over(hull)[1:] {
		if !c.IsFinite() {
			return math.Inf(1)
		}
		m, mid := moments[i+1], interval.Point(c.Mid())
		signed = signed.Add(mid.Mul(m.signed))
		spread = spread.Add(c.Sub(mid).Abs().Mul(interval.Point(m.absolute))).Add(c.Abs().Mul(interval.Point(m.moved)))
	}
	return signed.Abs().Add(spread).Hi
}

// Mean encloses Σ Weight·Error, given that the weights sum to 1.
func Mean(terms []Term) formula.Interval {
	if len(terms) == 0 || slices.ContainsFunc(terms, func(t Term) bool { return !t.Error.IsFinite() }) {
		return interval.Entire()
	}
	terms = slices.Clone(terms)
	hi := largestMean(terms)
	for i := range terms {
		terms[i].Error = terms[i].Error.Neg()
	}
	return formula.Interval{Lo: -largestMean(terms), Hi: hi}
}

// largestMean is τ + Σ Weight·(Error − τ), which holds for any τ. The best is the error at which
// the weights run out, when the largest errors take all that they can.
func largestMean(terms []Term) float64 {
	slices.SortFunc(terms, func(a, b Term) int { return cmp.Compare(b.Error.Hi, a.Error.Hi) })
	left, pivot := 1.0, interval.Point(terms[0].Error.Hi)
	for _, t := range terms {
		left -= t.Weight.Lo
	}
	for _, t := range terms {
		if left > 0 {
			left, pivot = left-(t.Weight.Hi-t.Weight.Lo), interval.Point(t.Error.Hi)
		}
	}
	mean := pivot
	for _, t := range terms {
		mean = mean.Add(t.Weight.Mul(interval.Point(t.Error.Hi).Sub(pivot)))
	}
	return mean.Hi
}

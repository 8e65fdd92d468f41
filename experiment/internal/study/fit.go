package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/internal/rate"
)

// A Curve is one series at all its sizes, with the slopes of its log error against the logarithms of several sizes.
type Curve struct {
	Series
	// Rows has one for each size, with runs or without.
	Rows []*Row `json:"-"`
	// Prediction is that of the largest row, and nil if that has none.
	Prediction *Prediction `json:"prediction"`

	// Size is against the theorem's size, so in N and L jointly. It and the next two need a construction by N and L.
	Size rate.Rate `json:"size,omitzero"`
	// N and L are against the theorem's size too, each with the other held fixed.
	N rate.Rate `json:"N,omitzero"`
	L rate.Rate `json:"L,omitzero"`
	// WidthDepth, Nonzeros and ValuesSeen are against the networks as they were measured.
	WidthDepth rate.Rate `json:"width_depth"`
	Nonzeros   rate.Rate `json:"nonzeros"`
	ValuesSeen rate.Rate `json:"values_seen"`
	// FixedDepth is against W·ln W for W nonzeros, with L held fixed. Only the continuous method has it.
	FixedDepth *rate.Rate `json:"fixed_depth,omitempty"`

	// ByTheorem says that the series is a construction by N and L.
	ByTheorem bool `json:"-"`
}

// TheoremSize is N·L, times √log₃(N+2) for the continuous method. It and the other measures of size are 0 where a row has none.
func (row *Row) TheoremSize() float64 { return row.Score().Size }

// WidthDepth is the network's width times its depth.
func (row *Row) WidthDepth() float64 {
	if row.Network == nil {
		return 0
	}
	return float64(row.Network.Width) * float64(row.Network.Depth)
}

// Nonzeros counts the network's weights.
func (row *Row) Nonzeros() float64 {
	if row.Network == nil {
		return 0
	}
	return float64(row.Network.Nonzeros)
}

// ValuesSeen counts the target's values that went into the network.
func (row *Row) ValuesSeen() float64 { return float64(row.Values) }

func (row *Row) wLogW() float64 { return row.Nonzeros() * math.Log(max(row.Nonzeros(), 1)) }

// Continuous reports whether the network is Shen, Yang and Zhang's, whose size has a logarithm if N > 1.
func (row *Row) Continuous() bool { return row.TheoremSize() > float64(row.N)*float64(row.L) }

// InFit reports whether the rates are fitted to this row.
func (row *Row) InFit() bool { return row.Errors.Median != nil && !row.Floor && !row.Repeat }

// Measured returns the rows that have a run.
func (c *Curve) Measured() []*Row {
	return slices.DeleteFunc(slices.Clone(c.Rows), func(r *Row) bool { return r.Runs == 0 })
}

// Spans reports whether a measure of size differs by a quarter or more among the rows.
func (c *Curve) Spans(size func(*Row) float64) bool {
	least, most := math.Inf(1), 0.0
	for _, row := range c.Rows {
		if size(row) > 0 {
			least, most = min(least, size(row)), max(most, size(row))
		}
	}
	return most >= 1.25*least
}

// Crossed reports whether both N and L vary, so that the rows lie on no one path.
func (c *Curve) Crossed() bool {
	first := c.Rows[0]
	return slices.ContainsFunc(c.Rows, func(r *Row) bool { return r.N != first.N && r.L != first.L })
}

// Deepens reports whether the series grows in depth, and so packs ever more values into a weight. That is a construction
// of which only L grows, or the continuous method by error. The search keeps the smooth method shallow.
func (c *Curve) Deepens() bool {
	if rows := c.Measured(); len(rows) > 0 && rows[0].Error != 0 && rows[0].Theorem != nil {
		return recipe.Method(MethodOf(rows[0])) == recipe.Continuous
	}
	return c.ByTheorem && len(c.Rows) > 1 && !slices.ContainsFunc(c.Rows, func(r *Row) bool { return r.N != c.Rows[0].N })
}

// The theorems' networks hold (N·L)² values in about N²·L weights. So the rate against the nonzeros is
// the whole rate only where the depth grows. Elsewhere the theorems promise half of it, as the
// other methods do, which spend a weight on a value.
func (c *Curve) fit() {
	bySize := c.Measured()
	slices.SortStableFunc(bySize, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(a.TheoremSize(), b.TheoremSize()), cmp.Compare(b.Error, a.Error), cmp.Compare(a.Nonzeros(), b.Nonzeros()))
	})
	markRepeats(bySize)
	if len(bySize) > 0 {
		c.Prediction = bySize[len(bySize)-1].Score().Prediction
	}
	predicted := c.predicted(slices.DeleteFunc(bySize, func(row *Row) bool { return !row.InFit() }))
	against := func(shareOfPrediction float64, size func(*Row) float64, group func(*Row) int) rate.Rate {
		fit := c.against(size, group)
		if predicted != nil && shareOfPrediction > 0 {
			fit.Predicted = new(shareOfPrediction * *predicted)
		}
		return fit
	}
	together, byN, byL := func(*Row) int { return 0 }, func(r *Row) int { return r.N }, func(r *Row) int { return r.L }
	ofWidthDepth, ofNonzeros := 0.0, 0.5
	if c.ByTheorem {
		c.Size, c.N, c.L = against(1, (*Row).TheoremSize, together), against(1, (*Row).TheoremSize, byL), against(1, (*Row).TheoremSize, byN)
		ofWidthDepth = 1
	}
	if c.Deepens() {
		ofNonzeros = 1
	}
	c.WidthDepth = against(ofWidthDepth, (*Row).WidthDepth, together)
	c.Nonzeros = against(ofNonzeros, (*Row).Nonzeros, together)
	c.ValuesSeen = against(0.5, (*Row).ValuesSeen, together)
	if slices.ContainsFunc(c.Rows, (*Row).Continuous) {
		c.FixedDepth = new(against(0.5, (*Row).wLogW, byL))
	}
}

// markRepeats knows a network by its measured size and its error. The largest weight is no part
// of that, since N decides how one and the same network is rescaled.
func markRepeats(bySize []*Row) {
	type identity struct {
		width, depth, nonzeros int
		error                  float64
	}
	seen := map[identity]bool{}
	for _, row := range bySize {
		if row.InFit() {
			id := identity{row.Network.Width, row.Network.Depth, row.Network.Nonzeros, *row.Errors.Median}
			row.Repeat, seen[id] = seen[id], true
		}
	}
}

// predicted returns the series' predicted rate. Where its rows pass from a thickened set's core
// to the whole set, that is the slope of a line through errors that follow each row's own prediction.
func (c *Curve) predicted(bySize []*Row) *float64 {
	var points []rate.Point
	expected, bends := 1.0, false
	for i, row := range bySize {
		now, before := row.Score(), bySize[max(i-1, 0)].Score()
		if now.Prediction.Rate() == nil || c.Prediction == nil {
			return c.Prediction.Rate()
		}
		bends = bends || now.Prediction.Core != c.Prediction.Core
		expected *= math.Pow(now.Size/before.Size, (*before.Prediction.Rate()+*now.Prediction.Rate())/2)
		points = append(points, rate.Point{X: now.Size, Y: expected})
	}
	if bends {
		return rate.Fit(points).Fitted
	}
	return c.Prediction.Rate()
}

func (c *Curve) against(size func(*Row) float64, group func(*Row) int) rate.Rate {
	var points []rate.Point
	atFloor, repeats, diverged := 0, 0, 0
	for _, row := range c.Measured() {
		switch {
		case row.Floor:
			atFloor++
		case row.Repeat:
			repeats++
		case !row.InFit():
			diverged++
		case size(row) > 0: // a constant network has no width
			points = append(points, rate.Point{X: size(row), Y: *row.Errors.Median, Group: group(row)})
		}
	}
	fit := rate.Fit(points)
	if fit.Fitted != nil && !c.Spans(size) {
		fit = rate.Rate{Points: len(points), Why: "the sizes hardly differ"}
	}
	without := func(count int, which string) {
		if fit.Fitted == nil && count > 0 {
			fit.Why += fmt.Sprintf(", without the %d %s", count, which)
		}
	}
	without(atFloor, "at the floor of the arithmetic")
	without(repeats, "whose network a smaller size gave too")
	without(diverged, "whose training diverged")
	return fit
}

package cover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Options are the choices of [Measure]. The zero value suits most sets.
type Options struct {
	// MaxCells, if not 0, refines the grid until the next would have more cells
	// than this. Otherwise refining stops as soon as the fit has enough scales.
	MaxCells int
	// FinestK, if not 0, stops the refining once there are this many cells a side. The
	// dimension is then that of these scales, even if the set has another in finer ones.
	FinestK int
	// Rescale stretches each axis of the set to length 1 first, for coordinates
	// in different units.
	Rescale bool
}

// A Scale is the covering number for one size of cell.
type Scale struct {
	// Side is that of a cell: in the set's units, or with Rescale as a share of each axis.
	Side  float64 `json:"side"`
	Cells int     `json:"cells"`
	// Slope is log₂ of the growth in Cells since the scale before.
	Slope float64 `json:"slope"`
	// Fitted says whether the dimension was fitted to this scale.
	Fitted bool `json:"fitted"`

	lone float64 // the share of a cloud's cells that hold only one point, or near copies of it
}

// A Range is the cell sides that carry information about the dimension.
type Range struct {
	Coarsest float64 `json:"coarsest"`
	Finest   float64 `json:"finest"`
}

// A Measurement is a set's covering numbers and the dimension that they show.
type Measurement struct {
	Scales []Scale `json:"scales"`
	// Dimension is the slope of log Cells against log 1/Side over Range. It is an
	// estimate. Both are nil if the fit is rejected, and Notes says why.
	Dimension *float64 `json:"dimension"`
	Range     *Range   `json:"range"`
	// Known is the dimension that mathematics gives, if it does. A fit far from it is not given.
	Known *float64 `json:"known_dimension"`
	// Points is the number of a cloud's distinct points.
	Points *int     `json:"points"`
	Notes  []string `json:"notes"`
	// Finest is the cover at the last scale.
	Finest *Cover `json:"-"`

	expected   *float64 // the known dimension, or the rank of a parametric set
	parameters int      // of a parametric set, or 0
}

const (
	defaultMaxCells = 1_500_000
	// A set that is not a cloud has been refined enough when it has reached both of these.
	enoughCells, enoughK = 50_000, 128
	// The work on a parametric set can grow with its parameters, even where its cells do not.
	mostPatches = 1 << 20
)

// Measure halves the bounding cube of a set again and again, counts the cells
// that the set meets, and fits the Minkowski dimension to the counts.
func Measure(ctx context.Context, set domain.Set, o Options) (*Measurement, error) {
	if err := domain.Validate(set); err != nil {
		return nil, err
	}
	if o.MaxCells < 0 {
		return nil, refusal.Errorf("the number of cells cannot be limited to %d; give a positive limit", o.MaxCells)
	}
	m := &Measurement{Notes: []string{}}
	if d, ok := domain.KnownDimension(set); ok {
		m.Known = &d
	}
	if o.FinestK == 0 {
		m.expected = m.Known
	}
	if rank, parameters := domain.Rank(set); parameters > 0 {
		m.expected, m.parameters = new(float64(rank)), parameters
	}
	count := m.countBySubdividing
	if _, ok := set.(domain.Finite); ok {
		count = m.countCloud
	}
	if err := count(ctx, set, o); err != nil {
		return nil, err
	}
	f := m.fit()
	if f.whyNot == "" && m.Points != nil && !o.Rescale {
		var err error
		if f.whyNot, err = checkUnits(ctx, set, f, o); err != nil {
			return nil, err
		}
	}
	m.accept(f)
	return m, nil
}

func (m *Measurement) countCloud(ctx context.Context, set domain.Set, o Options) error {
	t, err := newTree(ctx, set.(domain.Finite).Points(), set.Bounds(), o.Rescale)
	if err != nil {
		return err
	}
	m.Points = new(t.distinct)
	limit := min(cmp.Or(o.MaxCells, t.distinct), mostCells(set.Dim()))
	err = refine(set, o, func(k int) (enough bool, err error) {
		cells, lone := t.count(k)
		if cells > limit {
			return true, ErrTooMany
		}
		m.addScale(set, o, cells, lone)
		return 100*cells >= 99*t.distinct || cells >= fewestCells && 100*lone >= 99*cells || k == 1<<t.depth(), nil
	})
	if err == nil {
		m.Finest = t.cover(1<<len(m.Scales), set.Bounds().Centre())
	}
	return err
}

func (m *Measurement) countBySubdividing(ctx context.Context, set domain.Set, o Options) error {
	limit := o.MaxCells
	_, thick := set.(thickened)
	switch {
	case limit > 0:
	case thick: // its cells are costly
		limit = 2 * enoughCells
	default: // a cell costs more in a larger space
		dim := max(set.Dim(), 3)
		limit = max(defaultMaxCells*9/(dim*dim), 2*enoughCells)
	}
	return refine(set, o, func(k int) (enough bool, err error) {
		c, err := cellsBySlabs(ctx, set, gridOf(set.Bounds(), k, o.Rescale), limit)
		if err != nil {
			return true, err
		}
		m.Finest = c
		growth := m.addScale(set, o, c.Len(), 0)
		settled := c.Len() >= enoughCells && m.fit().whyNot == ""
		costly := math.Pow(float64(k), float64(m.parameters)) >= mostPatches
		return o.MaxCells == 0 && k >= enoughK && (settled || costly) || k > 2 && float64(c.Len())*growth > float64(limit), nil
	})
}

// refine counts with 2, 4, 8, … cells along each axis.
func refine(set domain.Set, o Options, count func(k int) (enough bool, err error)) error {
	for k := 2; ; k *= 2 {
		enough, err := count(k)
		switch {
		case errors.Is(err, ErrTooMany) && k > 2:
			return nil
		case errors.Is(err, ErrTooMany):
			return refusal.Errorf("%s meets too many cells to count, even with 2 along each of its %d axes; it needs a lower dimension or a higher limit", set, set.Dim())
		case err != nil || enough || set.Bounds().Side() == 0 || k >= cmp.Or(min(o.FinestK, maxK), maxK):
			return err
		}
	}
}

// addScale records the next finer one, and returns the growth in cells.
func (m *Measurement) addScale(set domain.Set, o Options, cells, lone int) (growth float64) {
	side, before := set.Bounds().Side(), 1
	if o.Rescale {
		side = 1
	}
	if len(m.Scales) > 0 {
		before = m.Scales[len(m.Scales)-1].Cells
	}
	growth = float64(cells) / float64(before)
	m.Scales = append(m.Scales, Scale{Side: math.Ldexp(side, -len(m.Scales)-1), Cells: cells, Slope: math.Log2(growth), lone: float64(lone) / float64(cells)})
	return growth
}

func (m *Measurement) accept(f fit) {
	if f.whyNot != "" {
		m.Notes = append(m.Notes, f.whyNot)
		return
	}
	for i := range f.scales {
		f.scales[i].Fitted = true
	}
	m.Dimension, m.Range = &f.slope, &Range{f.scales[0].Side, f.scales[len(f.scales)-1].Side}
	if m.Points != nil {
		m.notef("A finite set has dimension 0. The figure describes the cloud at cell sides from %.3g to %.3g; smaller cells mostly count its points.",
			m.Range.Coarsest, m.Range.Finest)
	}
	if m.Known != nil && math.Abs(f.slope-*m.Known) > 0.1 {
		m.notef("The true dimension is %.4g; it shows only in cells smaller than these.", *m.Known)
	}
}

// checkUnits measures a cloud again, stretched, if an axis is so short that the fit never saw it.
// Stretching keeps a dimension.
func checkUnits(ctx context.Context, set domain.Set, f fit, o Options) (string, error) {
	bounds := set.Bounds()
	rounding, finest := 0x1p-40*bounds.Side(), f.scales[len(f.scales)-1].Side
	a := slices.IndexFunc(bounds, func(side formula.Interval) bool { return side.Width() > rounding && side.Width() < finest })
	if a < 0 {
		return "", nil
	}
	o.Rescale = true
	stretched, err := Measure(ctx, set, o)
	if err != nil || stretched.Dimension != nil && math.Abs(*stretched.Dimension-f.slope) <= tolerance {
		return "", err
	}
	return fmt.Sprintf("The slope is %.2f, but it does not see coordinate %d, which spans only %.3g, and it changes when the axes are stretched. If the coordinates are in different units, use `Rescale`.",
		f.slope, a+1, bounds[a].Width()), nil
}

func (m *Measurement) notef(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

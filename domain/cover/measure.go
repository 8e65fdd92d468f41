package cover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Options are the choices of [Measure]. The zero value suits most sets.
type Options struct {
	// MaxCells, if not 0, refines the grid until the next would have more cells
	// than this. Otherwise refining stops as soon as the fit has enough scales.
	MaxCells int
	// FinestK, if not 0, stops the refining once there are this many cells a side.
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
	// estimate. Both are nil if no range carries information, and Notes says why.
	Dimension *float64 `json:"dimension"`
	Range     *Range   `json:"range"`
	// Known is the dimension that mathematics gives, if it does. The fit does not use it.
	Known *float64 `json:"known_dimension"`
	// Points is the number of a cloud's distinct points.
	Points *int     `json:"points"`
	Notes  []string `json:"notes"`
	// Finest is the cover at the last scale.
	Finest *Cover `json:"-"`
}

const (
	defaultMaxCells = 1_500_000
	// A set that is not a cloud has been refined enough when it has reached both of these.
	enoughCells, enoughK = 50_000, 128
	// A scale with fewer cells shows a cloud's outline and not its dimension.
	fewestCells = 16
	// A scale with fewer points in a cell misses cells of the shape that a cloud was drawn from.
	fewestPointsInCell = 8
	fewestScales       = 3
)

// Measure halves the bounding cube of a set again and again, counts the cells
// that the set meets, and fits the Minkowski dimension to the counts.
func Measure(ctx context.Context, set domain.Set, o Options) (*Measurement, error) {
	if o.MaxCells < 0 {
		return nil, refusal.Errorf("the number of cells cannot be limited to %d; give a positive limit", o.MaxCells)
	}
	m := &Measurement{Notes: []string{}}
	if d, ok := domain.KnownDimension(set); ok {
		m.Known = &d
	}
	if cloud, ok := set.(*domain.Cloud); ok {
		m.Points = new(cloud.Distinct())
	}
	if err := m.count(ctx, set, o); err != nil {
		return nil, err
	}
	m.fit()
	if !o.Rescale {
		m.noteUnits(set.Bounds())
	}
	return m, nil
}

func (m *Measurement) count(ctx context.Context, set domain.Set, o Options) error {
	bounds, limit := set.Bounds(), o.MaxCells
	grid, side := CubeGrid, bounds.Side()
	if o.Rescale {
		grid, side = BoxGrid, 1
	}
	_, thick := set.(thickened)
	switch {
	case limit > 0:
	case m.Points != nil:
		limit = *m.Points
	case thick: // its cells are costly
		limit = 2 * enoughCells
	default: // a cell costs more in a larger space
		dim := max(set.Dim(), 3)
		limit = max(defaultMaxCells*9/(dim*dim), 2*enoughCells)
	}
	for k, before := 2, 1; ; k *= 2 {
		c, err := Cells(ctx, set, grid(bounds, k), limit)
		if errors.Is(err, ErrTooMany) && k > 2 {
			return nil
		} else if errors.Is(err, ErrTooMany) {
			return refusal.Errorf("%s meets too many cells to count, even with 2 along each of its %d axes; it needs a lower dimension or a higher limit", set, set.Dim())
		} else if err != nil {
			return err
		}
		growth := float64(c.Len()) / float64(before)
		m.Scales = append(m.Scales, Scale{Side: side / float64(k), Cells: c.Len(), Slope: math.Log2(growth)})
		m.Finest, before = c, c.Len()

		enough := o.MaxCells == 0 && c.Len() >= enoughCells && k >= enoughK || k > 2 && float64(c.Len())*growth > float64(limit)
		if m.Points != nil {
			enough = 100*c.Len() >= 99**m.Points
		}
		if enough || bounds.Side() == 0 || k >= cmp.Or(min(o.FinestK, MaxK), MaxK) {
			return nil
		}
	}
}

// fit uses the finer half of the scales that carry information, since the
// dimension is a limit.
func (m *Measurement) fit() {
	first, end := 0, len(m.Scales)
	if m.Points != nil {
		for first < end && m.Scales[first].Cells < fewestCells {
			first++
		}
		for end > first && m.Scales[end-1].Cells*fewestPointsInCell > *m.Points {
			end--
		}
	}
	if end-first < fewestScales {
		m.noteNoRange()
		return
	}
	first = max(first, end-max((end-first+1)/2, 4))

	var halvings, logCells []float64
	least, most := math.Inf(1), 0.0
	for i := first; i < end; i++ {
		s := &m.Scales[i]
		s.Fitted = true
		halvings, logCells = append(halvings, float64(i)), append(logCells, math.Log2(float64(s.Cells)))
		if i > first {
			least, most = min(least, s.Slope), max(most, s.Slope)
		}
	}
	_, slope := stat.LinearRegression(halvings, logCells, nil, false)
	m.Dimension, m.Range = &slope, &Range{m.Scales[first].Side, m.Scales[end-1].Side}
	if m.Points != nil {
		m.notef("A finite set has dimension 0. The figure describes the cloud at cell sides from %.3g to %.3g; smaller cells mostly count its points.",
			m.Range.Coarsest, m.Range.Finest)
	}
	if m.Known != nil && math.Abs(slope-*m.Known) > 0.1 {
		m.notef("The true dimension is %.4g; it shows only in cells smaller than these.", *m.Known)
	}
	if most-least > 0.4 {
		m.notef("The slope varies from %.2f to %.2f over the fitted scales, so no one dimension describes them well.", least, most)
	}
}

func (m *Measurement) noteNoRange() {
	switch {
	case m.Scales[0].Side == 0 || m.Points != nil && *m.Points == 1:
		m.notef("The set is a single point, so there are no scales to fit.")
	case m.Points != nil:
		m.notef("No range of scales carries information about a dimension: a fit needs %d scales with at least %d cells and %d points to a cell, and %d distinct points do not give that.",
			fewestScales, fewestCells, fewestPointsInCell, *m.Points)
	default:
		m.notef("A fit needs %d scales, and only %d are within the limit on cells.", fewestScales, len(m.Scales))
	}
}

// noteUnits warns of an axis so short that the fit never sees it.
func (m *Measurement) noteUnits(bounds domain.Box) {
	if m.Points == nil || m.Range == nil {
		return
	}
	for a, side := range bounds {
		if length := side.Hi - side.Lo; length > 0 && length < m.Range.Finest {
			m.notef("Coordinate %d spans only %.3g, less than a cell of the fit, so it does not count. If the coordinates are in different units, use --rescale.", a+1, length)
			return
		}
	}
}

func (m *Measurement) notef(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

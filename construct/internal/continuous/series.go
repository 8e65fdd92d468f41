package continuous

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/partition"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Method is this construction's line in the table of methods.
var Method = sizing.Method{Kind: guarantee.Continuous, Build: Build, Series: newSeries, Order: 1}

// IsDefault reports whether the method is the one for a problem when none is named.
func IsDefault(p problem.Problem, smoothness float64) bool {
	_, isSolid := p.Set.(domain.Solid)
	return isSolid && smoothness == 0
}

func newSeries(_ context.Context, r *sizing.Request) ([]sizing.Series, error) {
	// The layers that bound its weights are not known when a network is laid out.
	unforeseen := r.BoundsWeights() && r.Error == 0
	switch {
	case !r.Named && (unforeseen || !IsDefault(r.Problem, r.Smoothness)):
		return nil, nil
	case unforeseen:
		return nil, refusal.Errorf("the continuous method cannot bound its weights within a budget; use `Method: Smooth`, or give another size")
	}
	f, err := r.Forecaster()
	if err != nil {
		return nil, err
	}
	s, err := seriesOf(f, r.Options)
	return []sizing.Series{s}, err
}

func seriesOf(f *sizing.Forecaster, o method.Options) (*series, error) {
	o.K = 1
	if err := check(f.Problem, o); err != nil {
		return nil, err
	}
	target, err := piecewise.NewExpander(f.Problem, 0)
	return &series{sizing.GridSeries{Forecaster: f, Target: target}, o, isSolidBox(f.Problem.Set), along(solidBounds(f.Bounds), cutAxes(f.Problem.Set))}, err
}

type series struct {
	sizing.GridSeries
	options method.Options
	isBox   bool
	cut     domain.Box // the sides that are cut into cells
}

func (s *series) copies() float64 {
	return float64(partition.Copies(s.options.Smoothing, len(s.cut)))
}

func (s *series) Finest(weights float64) int {
	const cellsPerWeight, weightsPerCoveredCell = 8, 3
	weights = min(weights, memory.Budget()/method.BytesPerWeight/2)
	return whole.Largest(partition.FinestGrid(s.cut), func(k int) bool {
		work := math.Pow(float64(k), float64(len(s.cut))) / cellsPerWeight
		if !s.isBox {
			work += weightsPerCoveredCell * s.copies() * s.CellCount(k)
		}
		return max(work, s.Weights(k)) <= weights
	})
}

func (s *series) Error(k int, giveUp float64) float64 {
	withLevels := 1 + 1/float64(len(s.cut)) // rounding to levels adds half a step along one axis
	return max(withLevels*s.Estimate(s.Target, k, giveUp/withLevels).Error, s.Rounding)
}

// Beats knows nothing of a set on which the table is not taken at the cells' centres.
func (s *series) Beats(k int, bound float64) bool {
	_, atCentres := s.Problem.Set.(domain.Solid)
	return !atCentres || s.GridSeries.Beats(k, bound)
}

func (s *series) Weights(k int) float64 {
	if k == 1 {
		return 0
	}
	// These are fitted to the layouts with the fewest neurons.
	cells := math.Pow(float64(k), float64(len(s.cut)))
	return s.copies() * (45*math.Log2(cells) + 20*math.Sqrt(cells) + 3*cells/float64(min(k, s.options.WordLimit())))
}

func (s *series) Shapes(k int) (shapes []method.Shape) {
	o := s.options
	o.K = k
	for _, shape := range layouts(len(s.cut), o, s.options.WordLimit()) {
		shapes = append(shapes, shape)
	}
	return slices.Compact(shapes)
}

func (s *series) MayFit(k int, within method.Shape) bool {
	o := s.options
	o.K, o.Within = k, within
	for range layouts(len(s.cut), o, s.options.WordLimit()) {
		return true
	}
	return false
}

func (s *series) Build(ctx context.Context, k int, within method.Shape) (*sizing.Trial, error) {
	o := s.options
	o.K, o.Within = k, within
	return sizing.TrialOf(Build(ctx, s.Problem, o))
}

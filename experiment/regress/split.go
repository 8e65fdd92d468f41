package regress

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/splitmix"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// keptErrors is the most points at which a task's result keeps its network's error.
const keptErrors = 2048

// errorsAt returns network − target at a random point from each of keptErrors equal stretches
// of the points, or at all of them if they are fewer. It returns nil if one is not finite.
func errorsAt(ctx context.Context, program *engine.Program, target formula.Target, points domain.Points, seed uint64) ([]float64, error) {
	n := points.Len()
	kept := min(n, keptErrors)
	list := &domain.List{Dims: points.Dim()}
	for i := range kept {
		within := int64(splitmix.At(^seed, uint64(i)) % uint64(n)) // ^seed, since the seed itself placed the points
		list.Coordinates = append(list.Coordinates, domain.PointAt(points, (i*n+within)/kept)...)
	}
	errs, values := make([]float64, kept), make([]float64, kept)
	if err := cmp.Or(program.Predict(ctx, list.Coordinates, errs), formula.Values(ctx, target, list.Coordinates, values)); err != nil {
		return nil, err
	}
	for i := range errs {
		errs[i] -= values[i]
		if spread.Finite(errs[i]) == nil {
			return nil, nil
		}
	}
	return errs, nil
}

// split sets the two parts of the mean risk from each run's errors, or says why it cannot.
func (e *Estimate) split(errs [][]float64) {
	switch {
	case len(errs) < 2:
		e.WhyUnsplit = "fewer than two repetitions have finished"
		return
	case e.Risk.Mean == nil:
		e.WhyUnsplit = "the mean risk is infinite"
		return
	case slices.ContainsFunc(errs, func(run []float64) bool { return len(run) == 0 || len(run) != len(errs[0]) }):
		e.WhyUnsplit = "some results lack the errors at single points, which earlier versions did not keep; run the regression again in a new folder"
		return
	}
	bias, variance := biasAndVariance(errs)
	// The risk has far more points. The larger part takes what it leaves, so that the two add up,
	// and the smaller one is not lost in a difference.
	if bias < variance {
		variance = *e.Risk.Mean - bias
	} else {
		bias = *e.Risk.Mean - variance
	}
	e.Bias, e.Variance = spread.Finite(bias), spread.Finite(variance)
}

// biasAndVariance returns unbiased estimates of the squared bias and the variance, as means over the points.
func biasAndVariance(errs [][]float64) (bias, variance float64) {
	runs, points := float64(len(errs)), float64(len(errs[0]))
	atPoint := make([]float64, len(errs))
	for i := range errs[0] {
		for run := range errs {
			atPoint[run] = errs[run][i]
		}
		mean, scatter := stat.MeanVariance(atPoint, nil)
		bias += (mean*mean - scatter/runs) / points // the mean's own variance is in its square
		variance += scatter / points
	}
	return bias, variance
}

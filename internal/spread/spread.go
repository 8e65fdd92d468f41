// Package spread sums up a figure over repeated runs, failed ones included.
package spread

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Spread is a figure's least, middle and greatest value over some runs, and its mean.
// A run without the figure counts as infinitely bad, so whatever it decides is nil.
type Spread struct {
	Min    *float64 `json:"min"`
	Median *float64 `json:"median"`
	Max    *float64 `json:"max"`
	Mean   *float64 `json:"mean"`
}

// Of returns the spread of a figure, which is nil for a run that failed.
func Of[Run any](runs []Run, figure func(Run) *float64) Spread {
	n := len(runs)
	if n == 0 {
		return Spread{}
	}
	values := make([]float64, n)
	for i, run := range runs {
		values[i] = math.Inf(1)
		if v := figure(run); v != nil && !math.IsNaN(*v) {
			values[i] = *v
		}
	}
	slices.Sort(values)
	return Spread{Finite(values[0]), Finite(values[(n-1)/2]/2 + values[n/2]/2), Finite(values[n-1]), Finite(stat.Mean(values, nil))}
}

// Finite returns v, or nil if it is NaN or infinite.
func Finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// OrInfinite returns a figure for which nil means infinitely bad.
func OrInfinite(v *float64) float64 {
	if v == nil {
		return math.Inf(1)
	}
	return *v
}

// Package subsample takes a few points of a set. A cloud's own sample is all its points, whatever number is asked for.
package subsample

import (
	"iter"

	"github.com/evalgpu/evalgpu/domain"
)

// Indices yields those of about count points, at equal steps through a sample.
func Indices(sample domain.Points, count int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		step := max(1, sample.Len()/count)
		for i := int64(0); i < sample.Len(); i += step {
			if !yield(i) {
				return
			}
		}
	}
}

// Of returns about count points that are spread over a set.
func Of(set domain.Set, count int64, seed uint64) (points [][]float64) {
	sample := set.Sample(count, seed)
	for i := range Indices(sample, count) {
		points = append(points, domain.PointAt(sample, i))
	}
	return points
}

package continuous

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

// cellsPerChunk is how many cells a core takes at a time.
const cellsPerChunk = 4096

// sampleCentres returns the target at the cells' centres, with the last axis running fastest.
func sampleCentres(ctx context.Context, p problem.Problem, grid *guarantee.Grid, plan layout) ([]float64, error) {
	samples := make([]float64, plan.cells)
	err := parallel.Chunks(ctx, "sampling the target", plan.cells, cellsPerChunk, func(first, end int) error {
		x := p.Set.Bounds().Centre()
		centres := make([]float64, 0, (end-first)*len(x))
		for cell := first; cell < end; cell++ {
			for axis, at := range plan.position(cell) {
				x[axis] = grid.Coordinate(axis, float64(at)+0.5)
			}
			centres = append(centres, x...)
		}
		values, err := method.ValuesAt(ctx, p, centres)
		copy(samples[first:], values)
		return err
	})
	return samples, err
}

// position yields each axis that is cut, and a cell's place along it.
func (p layout) position(cell int) iter.Seq2[int, int] {
	return func(yield func(axis, at int) bool) {
		for i := len(p.axes) - 1; i >= 0 && yield(p.axes[i], cell%p.k); i-- {
			cell /= p.k
		}
	}
}

// run is the length of the stretches in which neighbours differ by at most one level.
func (p layout) run() int {
	if p.free {
		return p.k // so that the error is the same for every layout
	}
	return p.entries
}

// roundToLevels rounds the cells' values so that neighbours in a word differ by at most one level.
func roundToLevels(samples []float64, plan layout) *method.Levels {
	plan.entries = plan.run()
	t := &method.Levels{Low: slices.Min(samples), Of: make([]int, plan.cells)}
	t.Step = (slices.Max(samples) - t.Low) / float64(plan.dim*plan.k)
	for word := range words(samples, plan) {
		for i := 1; i < len(word); i++ {
			t.Step = max(t.Step, math.Abs(word[i]-word[i-1]))
		}
	}
	// The margin outweighs the rounding in the next loop, also among subnormal numbers.
	t.Step = math.Nextafter(t.Step*(1+0x1p-20), math.Inf(1))
	for cell, sample := range samples {
		t.Of[cell] = int(math.Round((sample - t.Low) / t.Step))
	}
	t.Top = slices.Max(t.Of)
	return t
}

// words cuts a list that has an entry for each cell into the plan's words.
func words[T any](list []T, plan layout) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for line := range slices.Chunk(list, plan.k) {
			for word := range slices.Chunk(line, plan.entries) {
				if !yield(word) {
					return
				}
			}
		}
	}
}

func walks(t *method.Levels, plan layout) *gadget.Walks {
	walks := &gadget.Walks{Length: plan.entries}
	for word := range words(t.Of, plan) {
		walks.Add(word)
	}
	return walks
}

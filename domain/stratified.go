package domain

import (
	"math"
	"math/bits"
	"sync"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// Stratified is a seeded sample of the unit cube, carried onto a set by Chart.
//
// The Z-order curve fills the cube and preserves measure. It is cut into Count
// equal stretches, and point i is uniform in stretch i. So the points have equal
// weight for any Count, and neighbours in index are neighbours in space.
//
// The CUDA kernel make_points repeats Unit bit for bit.
type Stratified struct {
	Count int64
	Seed  uint64
	// Chart maps [0,1)^Inputs onto the set.
	Chart *formula.Code
}

// Dim returns the number of a point's coordinates.
func (s *Stratified) Dim() int { return len(s.Chart.Outputs) }

// Len returns the number of points.
func (s *Stratified) Len() int64 { return s.Count }

// Fill implements [Points].
func (s *Stratified) Fill(first int64, n int, columns []float64, stride int) {
	const step = 256 // keeps the chart's registers in cache
	buffer := chartRegisters.Get().(*[]float64)
	defer chartRegisters.Put(buffer)
	if need := s.Chart.Registers * step; len(*buffer) < need {
		*buffer = make([]float64, need)
	}
	for done := 0; done < n; done += step {
		m := min(step, n-done)
		s.Unit(first+int64(done), m, *buffer, step)
		s.Chart.Run(*buffer, step, m)
		for a, register := range s.Chart.Outputs {
			copy(columns[a*stride+done:], (*buffer)[int(register)*step:][:m])
		}
	}
}

var chartRegisters = sync.Pool{New: func() any { return new([]float64) }}

// Unit is Fill before the chart: it writes the points of the unit cube.
func (s *Stratified) Unit(first int64, n int, columns []float64, stride int) {
	axes := s.Chart.Inputs
	stretch := math.MaxUint64 / uint64(s.Count)
	along := splitmix.At(s.Seed, 0)
	for a := range axes {
		noise := splitmix.At(s.Seed, uint64(a)+1)
		mask := axisMask(a, axes)
		var position, top uint64
		for i := range n {
			index := uint64(first) + uint64(i)
			jitter, _ := bits.Mul64(splitmix.At(along, index), stretch)
			next := (index*stretch + jitter) & mask
			// Neighbours share their leading bits, so few differ.
			for changed := next ^ position; changed != 0; changed &= changed - 1 {
				top ^= 1 << (63 - bits.OnesCount64(mask&^(changed^(changed-1))))
			}
			position = next
			columns[a*stride+i] = splitmix.Unit(top | splitmix.At(noise, index)>>bits.OnesCount64(mask))
		}
	}
}

// axisMask picks, from a position on the curve, the bits of one axis.
func axisMask(axis, axes int) uint64 {
	var mask uint64
	for bit := axis; bit < 64; bit += axes {
		mask |= 1 << (63 - bit)
	}
	return mask
}

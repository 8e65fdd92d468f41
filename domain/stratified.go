package domain

import (
	"math"
	"math/bits"
	"sync"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// Stratified is a seeded sample of the unit cube, carried onto a set by Chart.
//
// The Morton curve (Z order) fills the cube and preserves measure. It is cut into Count
// equal stretches, and point i is uniform in stretch i. So the points have equal
// weight for any Count, and neighbours in index are neighbours in space.
//
// The CUDA kernel make_points repeats Unit bit for bit.
type Stratified struct {
	Count int64
	Seed  uint64
	// Chart maps [0,1)^Inputs onto the set.
	Chart *formula.Code

	// shortcut, if set, is a faster way to the same bits for a chart with one input.
	shortcut func(t float64) vector
}

// Dim returns the number of a point's coordinates.
func (s *Stratified) Dim() int { return len(s.Chart.Outputs) }

// Len returns the number of points.
func (s *Stratified) Len() int64 { return s.Count }

// Fill implements [Points].
func (s *Stratified) Fill(first int64, n int, columns []float64, stride int) {
	if s.shortcut != nil {
		s.Unit(first, n, columns, stride)
		for i, t := range columns[:n] {
			x := s.shortcut(t)
			for a := range s.Dim() {
				columns[a*stride+i] = x[a]
			}
		}
		return
	}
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
	axes, shares := s.Chart.Inputs, axisShares()
	if axes == 0 {
		return
	}
	stretch, along, start := math.MaxUint64/uint64(s.Count), splitmix.At(s.Seed, 0), uint64(first)
	positions := columns[(axes-1)*stride:][:n] // until the last axis takes their place
	for i := cpu.Positions(positions, along, start, stretch); i < n; i++ {
		jitter, _ := bits.Mul64(splitmix.At(along, start+uint64(i)), stretch)
		positions[i] = math.Float64frombits((start+uint64(i))*stretch + jitter)
	}
	for a := range axes {
		shares.of(a, axes).fill(columns[a*stride:], positions, splitmix.At(s.Seed, uint64(a)+1), start)
	}
}

var cpu = kernels.CPUs()[0]

// axisShare picks one axis's bits out of a position on the curve: every axes-th
// from the top. It closes the gaps between them in six rounds, each of which
// joins neighbouring runs: a factor adds a shifted copy, and a mask drops the rest.
type axisShare struct {
	kernels.AxisShare           // the masks are where the runs lie before each round, and after the last
	factors           [7]uint64 // the first only shifts
}

// A shareTable has the shares by the number of axes. From 64 on, only the first 64 axes get a bit.
type shareTable [65][]axisShare

var axisShares = sync.OnceValue(func() *shareTable {
	var table shareTable
	for axes := 1; axes < len(table); axes++ {
		for axis := range axes + 1 {
			table[axes] = append(table[axes], newAxisShare(axis, axes))
		}
	}
	return &table
})

func (t *shareTable) of(axis, axes int) *axisShare { return &t[min(axes, 64)][min(axis, 64)] }

func newAxisShare(axis, axes int) axisShare {
	share := axisShare{factors: [7]uint64{1 << axis, 1, 1, 1, 1, 1, 1}}
	for bit := 0; axis+bit*axes < 64; bit++ {
		for round := range share.Masks {
			inRun := bit & (1<<round - 1)
			share.Masks[round] |= 1 << (63 - (bit-inRun)*axes - inRun)
		}
		share.Bits++
	}
	for round := 0; 1<<round < share.Bits; round++ {
		share.factors[round+1] |= 1 << ((axes - 1) << round)
	}
	share.Shifts[0] = uint64(axis)
	for round, factor := range share.factors[1:] {
		share.Shifts[round+1] = uint64(bits.TrailingZeros64(factor - 1))
	}
	return share
}

// of returns the axis's bits at the top of a word.
func (s *axisShare) of(position uint64) uint64 {
	v := position * s.factors[0] & s.Masks[0]
	v = v * s.factors[1] & s.Masks[1]
	v = v * s.factors[2] & s.Masks[2]
	v = v * s.factors[3] & s.Masks[3]
	v = v * s.factors[4] & s.Masks[4]
	v = v * s.factors[5] & s.Masks[5]
	return v * s.factors[6] & s.Masks[6]
}

// fill writes the coordinates of the points from first on. Their lower bits are random.
func (s *axisShare) fill(column, positions []float64, noise, first uint64) {
	column = column[:len(positions)]
	for i := cpu.Coordinates(column, positions, noise, first, &s.AxisShare); i < len(column); i++ {
		column[i] = splitmix.Unit(s.of(math.Float64bits(positions[i])) | splitmix.At(noise, first+uint64(i))>>s.Bits)
	}
}

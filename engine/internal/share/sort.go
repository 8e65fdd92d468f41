package share

import (
	"math"
	"math/bits"
	"slices"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
)

const (
	indexBits = 19
	indexMask = 1<<indexBits - 1
	// MaxBatch is the most points that a worker takes at once.
	MaxBatch  = 1 << indexBits
	digitBits = 11
)

// A sorter puts points in Morton order. A tile's points are then neighbours, and most
// neurons that are off for one are off for all.
type sorter struct {
	keys, spare []uint64
	// spread[v] has the bits of v as far apart as there are axes.
	spread []uint64
}

// sort returns the batch's order: the low indexBits of each word name a point.
func (s *sorter) sort(x backend.Batch, inputs int) []uint64 {
	// Points of many dimensions tend to lie on a thin set, which takes more bits to resolve.
	keyBits := digitBits * min(2+inputs/4, 4)
	axes := min(inputs, keyBits)
	axisBits := min(keyBits/axes, digitBits)
	if s.spread == nil {
		s.spread = make([]uint64, 1<<axisBits)
		for v := 1; v < len(s.spread); v++ {
			s.spread[v] = s.spread[v&(v-1)] | 1<<(axes*bits.TrailingZeros(uint(v)))
		}
	}
	s.keys, s.spare = slices.Grow(s.keys[:0], x.N)[:x.N], slices.Grow(s.spare[:0], x.N)[:x.N]
	var lows, scales [4 * digitBits]float64
	for a := range axes {
		lo, hi := sampleRange(x, a)
		lows[a], scales[a] = lo, float64(len(s.spread))/(hi-lo)
	}
	last := len(s.spread) - 1
	for i := range s.keys {
		point, key := x.X[i*x.PointStride:], uint64(0)
		for a := range axes {
			key = key<<1 | s.spread[max(0, min(last, int((point[a*x.AxisStride]-lows[a])*scales[a])))]
		}
		s.keys[i] = key<<indexBits | uint64(i)
	}
	for shift := indexBits; shift < indexBits+axes*axisBits; shift += digitBits {
		s.byDigit(shift)
	}
	return s.keys
}

// sampleRange is the range of one coordinate over some of the points. The others
// are clamped to it, which costs only speed.
func sampleRange(x backend.Batch, axis int) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for i := 0; i < x.N; i += 1 + x.N/1024 {
		v := x.X[i*x.PointStride+axis*x.AxisStride]
		lo, hi = min(lo, v), max(hi, v)
	}
	return lo, hi
}

// byDigit is one pass of a radix sort.
func (s *sorter) byDigit(shift int) {
	var next [1 << digitBits]int32
	keys, sorted := s.keys, s.spare
	for _, key := range keys {
		next[key>>(shift&63)%(1<<digitBits)]++
	}
	sum := int32(0)
	for digit, count := range next {
		next[digit], sum = sum, sum+count
	}
	for _, key := range keys {
		place := &next[key>>(shift&63)%(1<<digitBits)]
		sorted[*place] = key
		*place++
	}
	s.keys, s.spare = sorted, keys
}

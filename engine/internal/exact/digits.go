package exact

import (
	"math/bits"

	"github.com/evalgpu/evalgpu/internal/dyadic"
)

const (
	// digitBits leaves room in an int64 for the sum of many digits.
	digitBits = 56
	digitMask = 1<<digitBits - 1
	// tilePoints is the number of lanes, one for each point of a tile.
	tilePoints = 64
)

// A value is a neuron's digits at the points of a tile, without those that are 0 in every lane.
type value []digit

// A digit is at most 2^digitBits in magnitude.
type digit struct {
	place int
	// lanes is nil if every lane has shared.
	lanes  []int64
	shared int64
	// length is that of the longest lane.
	length int
}

func (d digit) copyTo(lanes []int64) {
	if d.lanes != nil {
		copy(lanes, d.lanes)
		return
	}
	for i := range lanes {
		lanes[i] = d.shared
	}
}

// length returns an n for which |v| ≤ 2^n.
func length(v int64) int { return bits.Len64(uint64(v ^ v>>63)) }

// split returns the digits of f in a place and the next. Both have its sign.
func split(f float64) (place int, low, high int64) {
	m, e := dyadic.Split(f)
	shift := (e%digitBits + digitBits) % digitBits
	low, high = multiply(max(m, -m), 1<<shift)
	if m < 0 {
		low, high = -low, -high
	}
	return (e - shift) / digitBits, low, high
}

// multiply returns the two digits of a product. The low one is not negative.
func multiply(a, b int64) (low, high int64) {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	hi -= uint64(a>>63&b + b>>63&a)
	return int64(lo & digitMask), int64(hi<<(64-digitBits) | lo>>digitBits)
}

// The loops over lanes are not inlined, so that each has the registers to itself.

//go:noinline
func addShortProducts(sums []int64, weight int64, lanes []int64) {
	for i, v := range lanes[:len(sums)] {
		sums[i] += weight * v
	}
}

//go:noinline
func addProducts(lows, highs []int64, weight int64, lanes []int64) {
	highs = highs[:len(lows)]
	for i, v := range lanes[:len(lows)] {
		low, high := multiply(weight, v)
		lows[i] += low
		highs[i] += high
	}
}

// carryLanes adds shared to each of the lows, and moves all but a digit to the highs.
//
//go:noinline
func carryLanes(lows, highs []int64, shared int64) {
	highs = highs[:len(lows)]
	for i, v := range lows {
		v += shared
		lows[i] = v & digitMask
		highs[i] += v >> digitBits
	}
}

// A summary has the bits that are set in some lane, and those that are set in all.
type summary struct{ some, all int64 }

// survey adds shared to each lane, and then clears those in which signs, if given, is negative.
//
//go:noinline
func survey(lanes []int64, shared int64, signs []int64) summary {
	s := summary{all: -1}
	if signs == nil {
		for i, v := range lanes {
			v += shared
			lanes[i], s.some, s.all = v, s.some|v, s.all&v
		}
		return s
	}
	signs = signs[:len(lanes)]
	for i, v := range lanes {
		v = (v + shared) &^ (signs[i] >> 63)
		lanes[i], s.some, s.all = v, s.some|v, s.all&v
	}
	return s
}

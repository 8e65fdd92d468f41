package exact

import (
	"math"
	"slices"
)

// termsPerCarry is as many terms as cannot overflow a place, to which each adds up to two digits.
const termsPerCarry = 1<<(62-digitBits) - 2

// An accumulator sums a neuron's terms at the points of a tile. Carries wait until the end.
type accumulator struct {
	points int
	// places[i] is the place lowest+i. All are empty between sums.
	lowest int
	places []partial
	free   [][]int64
}

// A partial is one place of a sum. Each lane has shared, plus its own part unless lanes is nil.
type partial struct {
	shared int64
	lanes  []int64
}

// newLanes returns zeros.
func (a *accumulator) newLanes() []int64 {
	last := len(a.free) - 1
	if last < 0 {
		return make([]int64, a.points, tilePoints)
	}
	lanes := a.free[last][:a.points]
	a.free = a.free[:last]
	clear(lanes)
	return lanes
}

func (a *accumulator) recycle(lanes []int64) {
	if lanes != nil {
		a.free = append(a.free, lanes)
	}
}

// release sets a value to 0.
func (a *accumulator) release(v *value) {
	for _, d := range *v {
		a.recycle(d.lanes)
	}
	*v = (*v)[:0]
}

func (a *accumulator) lanesAt(i int) []int64 {
	if a.places[i].lanes == nil {
		a.places[i].lanes = a.newLanes()
	}
	return a.places[i].lanes
}

// add begins a sum with some terms, whose values are not 0.
func (a *accumulator) add(terms []term, values []value) {
	lowest, highest := math.MaxInt, math.MinInt
	for _, t := range terms {
		for _, d := range values[t.source] {
			lowest, highest = min(lowest, int(t.place)+d.place), max(highest, int(t.place)+d.place)
		}
	}
	count := highest - lowest + 3 // a product has a second digit, and a sum a carry
	a.lowest, a.places = lowest, slices.Grow(a.places[:0], count)[:count]
	for done, t := range terms {
		if done%termsPerCarry == termsPerCarry-1 {
			a.carryTo(count - 1)
		}
		for _, d := range values[t.source] {
			switch i := int(t.place) + d.place - lowest; {
			case d.lanes == nil:
				a.addShared(i, t.weight, d.shared)
			case length(t.weight)+d.length <= digitBits:
				addShortProducts(a.lanesAt(i), t.weight, d.lanes)
			default:
				addProducts(a.lanesAt(i), a.lanesAt(i+1), t.weight, d.lanes)
			}
		}
	}
}

func (a *accumulator) addShared(i int, weight, v int64) {
	if length(weight)+length(v) <= digitBits {
		a.places[i].shared += weight * v
		return
	}
	low, high := multiply(weight, v)
	a.places[i].shared += low
	a.places[i+1].shared += high
}

// carryTo leaves a digit that is not negative in each place below top, which then has the sum's sign.
func (a *accumulator) carryTo(top int) {
	for i := range top {
		a.carry(i)
	}
}

func (a *accumulator) carry(i int) {
	p := &a.places[i]
	if p.lanes == nil {
		a.places[i+1].shared += p.shared >> digitBits
		p.shared &= digitMask
		return
	}
	carryLanes(p.lanes, a.lanesAt(i+1), p.shared)
	p.shared = 0
}

// finish appends the sum's digits to an empty value, and empties the accumulator.
func (a *accumulator) finish(v value, relu bool) value {
	top := len(a.places) - 1
	for top > 0 && a.places[top].shared == 0 && a.places[top].lanes == nil {
		top--
	}
	a.carryTo(top)
	s := a.settle(top, nil)
	if relu && s.all < 0 {
		for _, p := range a.places {
			a.recycle(p.lanes)
		}
		clear(a.places)
		return v
	}
	if longest(a.places[top].lanes, s) > digitBits {
		a.carry(top)
		top++
		s = a.settle(top, nil)
	}
	var signs []int64
	if relu && s.some < 0 {
		signs = a.places[top].lanes
	}
	for i := range top + 1 {
		digit := s
		if i < top || signs != nil {
			digit = a.settle(i, signs)
		}
		v = a.appendDigit(v, a.lowest+i, a.places[i].lanes, digit)
	}
	clear(a.places)
	return v
}

// settle moves a place's shared part into its lanes, if it needs any, and clears those in which signs is negative.
func (a *accumulator) settle(i int, signs []int64) summary {
	p := &a.places[i]
	if p.lanes == nil && (signs == nil || p.shared == 0) {
		return summary{p.shared, p.shared}
	}
	s := survey(a.lanesAt(i), p.shared, signs)
	p.shared = 0
	return s
}

// longest returns the length of the longest lane.
func longest(lanes []int64, s summary) int {
	if s.some >= 0 || s.all < 0 {
		return max(length(s.some), length(s.all))
	}
	var magnitudes int64
	for _, v := range lanes {
		magnitudes |= v ^ v>>63
	}
	return length(magnitudes)
}

// appendDigit keeps the lanes only if they differ.
func (a *accumulator) appendDigit(v value, place int, lanes []int64, s summary) value {
	if s.some != s.all {
		return append(v, digit{place: place, lanes: lanes, length: longest(lanes, s)})
	}
	a.recycle(lanes)
	if s.some == 0 {
		return v
	}
	return append(v, digit{place: place, shared: s.some})
}

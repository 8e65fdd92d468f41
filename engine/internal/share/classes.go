package share

import (
	"math"
	"math/bits"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
)

// classes groups points whose keys are equal.
type classes[T Number] struct {
	// of has each point's class, and first each class's first point.
	of, first []int32
	digits    [][]T
	// table is a hash table with linear probing. An entry is a class plus one.
	table []int32

	sorter sorter
	values []float64
	spare  []int32
}

func (c *classes[T]) find(keys []*Column[T], n int) {
	c.of, c.first, c.digits = resize(c.of, n), c.first[:0], c.digits[:0]
	clear(c.of)
	for _, key := range keys {
		for _, d := range key.Digits {
			c.digits = append(c.digits, d.Values)
			markChanges(c.of, d.Values)
		}
	}
	c.table = resize(c.table, 2<<bits.Len(uint(n-1)))
	clear(c.table)
	var class int32
	of := c.of // holds the marks until each is replaced
	of[0] = 1
	for i, changed := range of {
		if changed != 0 {
			class = c.lookUp(i)
		}
		of[i] = class
	}
}

// markChanges marks the points whose value is not that of the point before. The others need no lookup.
func markChanges[T Number](marks []int32, values []T) {
	last := values[0]
	for i, v := range values[:len(marks)] {
		var changed int32 // so that there is no branch to mispredict
		if v != last {
			changed = 1
		}
		marks[i] |= changed
		last = v
	}
}

func (c *classes[T]) lookUp(point int) int32 {
	var hash uint64
	for _, values := range c.digits {
		hi, lo := bits.Mul64(hash^math.Float64bits(float64(values[point])), 0x9e3779b97f4a7c15)
		hash = hi ^ lo
	}
	// The search is short even for keys that collide, or that equal nothing, as NaN does. A point that is not found is a class by itself.
	const tries = 8
	home, _ := bits.Mul64(hash*0x9e3779b97f4a7c15, uint64(len(c.table)))
	for try := range uint64(tries) {
		entry := &c.table[(home+try)&uint64(len(c.table)-1)]
		if *entry == 0 {
			*entry = int32(len(c.first)) + 1
			break
		}
		if c.equal(point, int(c.first[*entry-1])) {
			return *entry - 1
		}
	}
	c.first = append(c.first, int32(point))
	return int32(len(c.first)) - 1
}

func (c *classes[T]) equal(i, j int) bool {
	for _, values := range c.digits {
		if values[i] != values[j] {
			return false
		}
	}
	return true
}

// sortBy numbers the classes roughly in the order of a key, which must be one digit.
func (c *classes[T]) sortBy(key *Column[T]) {
	n := len(c.first)
	c.values = resize(c.values, n)
	for class, point := range c.first {
		c.values[class] = float64(key.Digits[0].Values[point])
	}
	c.spare = resize(c.spare, 2*n)
	renamed, first := c.spare[:n], c.spare[n:]
	copy(first, c.first)
	for to, word := range c.sorter.sort(backend.Batch{X: c.values, N: n, PointStride: 1}, 1) {
		from := word & indexMask
		renamed[from], c.first[to] = int32(to), first[from]
	}
	for i, class := range c.of {
		c.of[i] = renamed[class]
	}
}

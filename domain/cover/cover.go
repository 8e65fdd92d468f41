package cover

import (
	"math"
	"math/bits"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// A Cover is the cells of a grid that a set may meet, in a reproducible order.
// Callers must not change what its methods return.
type Cover struct {
	Grid Grid

	dim, count int
	middle     []float64 // of the set
	cells      []int32   // a row for each cell
	points     []float64 // likewise; NaN where none was found
	// slots is a hash table of cell numbers plus 1, negated for a cell without a point. A map would need a second copy of each cell as its key.
	// Where the set meets a fair share of the grid, it is dense: each of the grid's cells has its own slot.
	slots   []int32
	dense   bool
	factors []uint64 // of the hash, by axis
}

// Len returns the number of cells.
func (c *Cover) Len() int { return c.count }

// Cell returns the position of cell i along each axis.
func (c *Cover) Cell(i int) []int32 { return c.cells[i*c.dim : (i+1)*c.dim : (i+1)*c.dim] }

// Point returns a point of the set in cell i, or nil if none was found. The set
// then meets the cell or passes very near it.
func (c *Cover) Point(i int) []float64 {
	if math.IsNaN(c.points[i*c.dim]) {
		return nil
	}
	return c.points[i*c.dim : (i+1)*c.dim : (i+1)*c.dim]
}

// Find returns the number of a cell, and whether the cover has it.
func (c *Cover) Find(cell []int32) (i int, ok bool) {
	if len(cell) != c.dim || slices.Min(cell) < 0 || int(slices.Max(cell)) >= c.Grid.K {
		return -1, false
	}
	i = numberIn(*c.search(cell))
	return i, i >= 0
}

func (c *Cover) has(cell []int32, withPoint bool) bool {
	slot := *c.search(cell)
	return slot > 0 || slot < 0 && !withPoint
}

func numberIn(slot int32) int { return int(max(slot, -slot)) - 1 }

// search returns the slot that holds a cell, or else the free one where it belongs.
func (c *Cover) search(cell []int32) *int32 {
	for at := c.home(cell); ; at = (at + 1) & (len(c.slots) - 1) {
		if slot := &c.slots[at]; c.dense || *slot == 0 || slices.Equal(c.Cell(numberIn(*slot)), cell) {
			return slot
		}
	}
}

// home returns the first slot to try.
func (c *Cover) home(cell []int32) (at int) {
	if c.dense {
		for _, k := range cell {
			at = at*c.Grid.K + int(k)
		}
		return at
	}
	var hash uint64
	for a, factor := range c.factors[:len(cell)] {
		hash += factor * uint64(cell[a])
	}
	return int(splitmix.At(hash, 0) & uint64(len(c.slots)-1))
}

// index makes the slots anew, with room for at least as many cells again.
func (c *Cover) index() {
	size, all := 4<<bits.Len(uint(c.count|3)), math.Pow(float64(c.Grid.K), float64(c.dim))
	if c.dense = all <= float64(max(2*size, min(64*size, 1<<22))); c.dense {
		size = int(all)
	}
	for a := len(c.factors); a < c.dim; a++ {
		c.factors = append(c.factors, splitmix.At(0, uint64(a)))
	}
	c.slots = make([]int32, size)
	for i := range c.count {
		at := c.home(c.Cell(i))
		for c.slots[at] != 0 {
			at = (at + 1) & (size - 1)
		}
		c.slots[at] = int32(i + 1)
		if c.Point(i) == nil {
			c.slots[at] *= -1
		}
	}
}

// add records a cell, with a point of the set in it if x is not nil.
func (c *Cover) add(cell []int32, x []float64) {
	slot := c.search(cell)
	if *slot == 0 {
		if len(c.cells)+c.dim > cap(c.cells) { // append alone would copy them five times over
			c.cells, c.points = slices.Grow(c.cells, len(c.cells)), slices.Grow(c.points, len(c.points))
		}
		c.cells = append(c.cells, cell...)
		c.points = append(c.points, make([]float64, c.dim)...)
		c.points[c.count*c.dim] = math.NaN()
		c.count++
		*slot = -int32(c.count)
	}
	if *slot < 0 && x != nil {
		copy(c.points[numberIn(*slot)*c.dim:], x)
		*slot *= -1
	}
	if !c.dense && 2*c.count > len(c.slots) {
		c.index()
	}
}

// Centres returns the middle of each cell. On an axis of scale 0 it is the middle of the set.
func (c *Cover) Centres() *domain.List {
	centres := &domain.List{Dims: c.dim, Coordinates: make([]float64, len(c.cells))}
	for i, k := range c.cells {
		if a := i % c.dim; c.Grid.Scale[a] > 0 {
			centres.Coordinates[i] = c.Grid.centre(a, k)
		} else {
			centres.Coordinates[i] = c.middle[a]
		}
	}
	return centres
}

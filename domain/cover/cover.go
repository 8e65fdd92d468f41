package cover

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
)

// A Cover is the cells of a grid that a set may meet, in a reproducible order.
// Callers must not change what its methods return.
type Cover struct {
	Grid Grid

	dim    int
	middle []float64        // of the set
	cells  []int32          // a row for each cell
	points []float64        // likewise; NaN where none was found
	rows   map[uint64]int32 // by a cell's hash, or by the next key that was free
}

// Len returns the number of cells.
func (c *Cover) Len() int { return len(c.cells) / c.dim }

// Cell returns the position of cell i along each axis.
func (c *Cover) Cell(i int) []int32 { return c.cells[i*c.dim : (i+1)*c.dim : (i+1)*c.dim] }

// Point returns a point of the set in cell i, or nil if none was found. The set
// then passes very near the cell, or grazes it.
func (c *Cover) Point(i int) []float64 {
	if math.IsNaN(c.points[i*c.dim]) {
		return nil
	}
	return c.points[i*c.dim : (i+1)*c.dim : (i+1)*c.dim]
}

// Find returns the number of a cell, and whether the cover has it.
func (c *Cover) Find(cell []int32) (i int, ok bool) {
	i, _, ok = c.search(cell)
	return i, ok
}

func (c *Cover) search(cell []int32) (i int, key uint64, ok bool) {
	for _, k := range cell {
		key = (key + uint64(k)) * 0x9e3779b97f4a7c15
		key ^= key >> 32
	}
	for ; ; key++ {
		row, taken := c.rows[key]
		if !taken || slices.Equal(c.Cell(int(row)), cell) {
			return int(row), key, taken
		}
	}
}

// add records a cell, with a point of the set in it if x is not nil.
func (c *Cover) add(cell []int32, x []float64) {
	i, key, ok := c.search(cell)
	if !ok {
		i = c.Len()
		c.rows[key] = int32(i)
		c.cells = append(c.cells, cell...)
		c.points = append(c.points, make([]float64, c.dim)...)
		c.points[i*c.dim] = math.NaN()
	}
	if c.Point(i) == nil {
		copy(c.points[i*c.dim:], x)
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

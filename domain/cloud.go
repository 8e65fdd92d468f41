package domain

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Cloud is a [Finite] set.
type Cloud struct {
	extent
	points *List
	// distinctRows has a row for each different point, in their lexicographic order.
	distinctRows func() []int32
}

// NewCloud returns the set of the given points, which it keeps and does not copy.
// The name is for reports.
func NewCloud(name string, points *List) (*Cloud, error) {
	if points == nil {
		return nil, refusal.Errorf("%s: there are no points", name)
	}
	if points.Dims < 1 || len(points.Coordinates) == 0 || len(points.Coordinates)%points.Dims != 0 {
		return nil, refusal.Errorf("%s: %d numbers do not make points of dimension %d", name, len(points.Coordinates), points.Dims)
	}
	if i := slices.IndexFunc(points.Coordinates, func(v float64) bool { return !finite(v) }); i >= 0 {
		return nil, refusal.Errorf("%s: row %d, column %d is %v; every number must be finite",
			name, i/points.Dims+1, i%points.Dims+1, points.Coordinates[i])
	}
	bounds := PointBox(points.Row(0))
	for row := range slices.Chunk(points.Coordinates, points.Dims) {
		bounds.include(row)
	}
	if err := bounds.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	c := &Cloud{extent: extent{name, bounds}, points: points}
	c.distinctRows = sync.OnceValue(c.sortRows)
	return c, nil
}

func readCloud(path string, o ReadOptions) (Set, error) {
	points, err := ReadPoints(path, o)
	if err != nil {
		return nil, err
	}
	cloud, err := NewCloud(path, points)
	if err != nil {
		return nil, err
	}
	return cloud, nil
}

// Points returns the points as they were given, repeats included.
func (c *Cloud) Points() *List { return c.points }

// Sample returns all the cloud's points, however many are asked for.
func (c *Cloud) Sample(int64, uint64) Points { return c.points }

// Pieces returns the root of a k-d tree, whose leaves are the distinct points.
func (c *Cloud) Pieces() []Piece { return []Piece{&cloudPiece{c, c.rows(), c.bounds}} }

func (c *Cloud) columnNames() []string { return c.points.Names }

func (c *Cloud) rows() []int32 {
	rows := make([]int32, c.points.Len())
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Distinct returns the number of different points.
func (c *Cloud) Distinct() int { return len(c.distinctRows()) }

func (c *Cloud) sortRows() []int32 {
	compare := func(i, j int32) int { return slices.Compare(c.points.Row(int(i)), c.points.Row(int(j))) }
	rows := c.rows()
	slices.SortFunc(rows, compare)
	return slices.CompactFunc(rows, func(i, j int32) bool { return compare(i, j) == 0 })
}

func (c *Cloud) identify(w io.Writer) {
	rows := c.distinctRows()
	fmt.Fprintf(w, "cloud %d %d;", len(rows), c.Dim())
	var bytes []byte
	for _, i := range rows {
		bytes = bytes[:0]
		for _, v := range c.points.Row(int(i)) {
			bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(v+0)) // −0 + 0 is 0
		}
		_, _ = w.Write(bytes)
	}
}

type cloudPiece struct {
	cloud *Cloud
	rows  []int32
	box   Box
}

func (p *cloudPiece) Box() Box         { return p.box }
func (p *cloudPiece) Point() []float64 { return p.cloud.points.Row(int(p.rows[0])) }

// Split cuts the axis that spans most of the cloud's own range, so that units do not matter.
func (p *cloudPiece) Split() []Piece {
	axis, widest := -1, -1.0
	for a, side := range p.box {
		whole := p.cloud.bounds[a]
		if share := (side.Hi - side.Lo) / (whole.Hi - whole.Lo); side.Lo < side.Hi && share > widest {
			axis, widest = a, share
		}
	}
	if axis < 0 {
		return nil
	}
	cut := min(middle(p.box[axis]), math.Nextafter(p.box[axis].Hi, math.Inf(-1)))
	halves := [2]cloudPiece{{cloud: p.cloud}, {cloud: p.cloud}}
	for _, i := range p.rows {
		x, half := p.cloud.points.Row(int(i)), &halves[0]
		if x[axis] > cut {
			half = &halves[1]
		}
		if half.box == nil {
			half.box = PointBox(x)
		}
		half.box.include(x)
		half.rows = append(half.rows, i)
	}
	return []Piece{&halves[0], &halves[1]}
}

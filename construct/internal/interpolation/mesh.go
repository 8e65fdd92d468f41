package interpolation

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/branch"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// A mesh is the vertices of Kuhn's triangulation of a grid that matter on a set. A
// vertex matters at y if the coordinates of y − v and 0 span less than 1.
type mesh struct {
	guarantee.Grid
	box   domain.Box
	nodes [][]int
	known map[string]bool
	limit int // of nodes
}

func newMesh(box domain.Box, k, limit int) *mesh {
	return &mesh{Grid: classical.NodeGrid(box, k), box: box, known: map[string]bool{}, limit: limit}
}

// cover finds the nodes in ascending order, and reports whether they are within the limit.
// A piece is split while its box needs a node that no point has been seen to need.
func (m *mesh) cover(ctx context.Context, set domain.Set) bool {
	small, splits := 1/float64(16*len(m.box)), whole.Mul(1024, m.limit)
	fits := branch.DepthFirst(set.Pieces(), func(piece domain.Piece) ([]domain.Piece, bool) {
		splits--
		if ctx.Err() != nil || !m.touch(domain.PointBox(piece.Point()), m.add) {
			return nil, false
		}
		box := piece.Box()
		if m.touch(box, m.has) {
			return nil, true
		}
		if parts := piece.Split(); !domain.IsBox(set) && splits >= 0 && parts != nil && m.Extent(box) > small {
			return parts, true
		}
		return nil, m.touch(box, m.add)
	})
	slices.SortFunc(m.nodes, slices.Compare)
	return fits
}

// touch visits the vertices that matter somewhere in a box, until visit returns false.
func (m *mesh) touch(box domain.Box, visit func(v []int) bool) bool {
	v := make([]int, len(box))
	var extend func(axis int, up, down float64) bool
	extend = func(axis int, up, down float64) bool {
		if axis == len(v) {
			return visit(v)
		}
		y := classical.Cells(&m.Grid, axis, box[axis])
		for k := math.Floor(y.Lo); k <= math.Ceil(y.Hi); k++ {
			v[axis] = int(k)
			if up, down := max(up, y.Lo-k), max(down, k-y.Hi); up+down < 1 && !extend(axis+1, up, down) {
				return false
			}
		}
		return true
	}
	return extend(0, 0, 0)
}

func (m *mesh) has(v []int) bool { return m.known[nodeKey(v)] }

// add reports whether the nodes are still within the limit.
func (m *mesh) add(v []int) bool {
	if key := nodeKey(v); !m.known[key] {
		m.known[key], m.nodes = true, append(m.nodes, slices.Clone(v))
	}
	return len(m.nodes) <= m.limit
}

func nodeKey(v []int) string {
	key := make([]byte, 0, 64)
	for _, k := range v {
		key = binary.AppendUvarint(key, uint64(k))
	}
	return string(key)
}

// points returns where the nodes lie.
func (m *mesh) points() *domain.List {
	list := &domain.List{Dims: len(m.box)}
	for _, v := range m.nodes {
		list.Coordinates = classical.AppendNode(list.Coordinates, &m.Grid, m.box, v)
	}
	return list
}

// hat encloses a vertex's hat function on a box.
func (m *mesh) hat(v []int, box domain.Box) formula.Interval {
	var up, down formula.Interval
	for axis, side := range box {
		u := classical.Cells(&m.Grid, axis, side).Sub(interval.Point(float64(v[axis])))
		up, down = up.Max(u), down.Max(u.Neg())
	}
	slack := 2 * classical.Slack(&m.Grid)
	return formula.Interval{Lo: 1 - slack, Hi: 1 + slack}.Sub(up).Sub(down).Max(formula.Interval{})
}

// at returns the interpolant at x. It asks for the values of the vertices in the order of touch.
func (m *mesh) at(x []float64, value func(v []int) float64) float64 {
	var weights, values []float64
	box := domain.PointBox(x)
	m.touch(box, func(v []int) bool {
		weights, values = append(weights, m.hat(v, box).Mid()), append(values, value(v))
		return true
	})
	return stat.Mean(values, weights)
}

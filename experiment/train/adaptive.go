package train

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
)

// adaptive batches are for the sup error. Their points lie in a unit cube, which a chart carries onto the set.
// Most are stratified in a cube that is a little larger, and then clipped, so that some lie on the boundary.
// The rest climb the error: the cube is cut into parts, and each adds its worst point so far, and a random neighbour
// of that. For Gauss–Newton the worst of them all gets a crowd of neighbours, which resolves a cusp at every
// scale. In a gradient, a crowd would outweigh the rest.
type adaptive struct {
	*sampler
	chart
	batch, parts int
	seed         uint64
	cube         *domain.Stratified
	// units is the last batch, with a column for each axis: the stratified points, the worst ones, their neighbours and the crowd.
	units []float64
	// worst has each part's worst point, and last the number of the part that has the crowd.
	worst []float64
}

const (
	// There is a part for each partPoints of a batch, and crowdPerPart sets the size of the crowd.
	partPoints, crowdPerPart = 32, 2
	// The larger cube sticks out by a margin, which grows with its axes since corners become rare.
	marginPerAxis, widestMargin = 0.02, 0.1
	// A neighbour is between 2^−nearest and 2^−farthest away.
	nearest, farthest = 25, 5
)

// A chart fills a column for each coordinate, from n points of the unit cube.
type chart struct {
	axes  int
	place func(columns, units []float64, n int)
}

func newAdaptive(s *sampler, p Phase) *adaptive {
	a := &adaptive{sampler: s, chart: chartOf(s, p.seed), batch: p.Batch, parts: p.Batch / partPoints, seed: p.seed}
	stratified := a.batch - 2*a.parts
	if p.Optimizer == GaussNewton {
		stratified -= crowdPerPart * a.parts
	}
	a.cube = domain.Cube(a.axes, 0, 1).Sample(int64(stratified), 0).(*domain.Stratified)
	a.units, a.worst = make([]float64, a.axes*a.batch), append(slices.Repeat([]float64{0.5}, a.axes*a.parts), 0)
	return a
}

// boundaryPoints are drawn once from a region's boundary, and boundaryShare of the unit interval stands for them.
const boundaryPoints, boundaryShare = 1 << 12, 0.125

// chartOf returns the set's own, or else one that goes through its points in order, in which neighbours are near in space.
func chartOf(s *sampler, seed uint64) chart {
	if all, ok := s.all.(*domain.Stratified); ok && all.Chart.Inputs > 0 {
		var registers []float64
		return chart{all.Chart.Inputs, func(columns, units []float64, n int) {
			if registers == nil {
				registers = make([]float64, all.Chart.Registers*n)
			}
			copy(registers, units)
			all.Chart.Run(registers, n, n)
			for a, register := range all.Chart.Outputs {
				copy(columns[a*n:], registers[int(register)*n:][:n])
			}
		}}
	}
	boundary, share := &domain.List{Dims: s.all.Dim()}, 0.0
	if region, ok := s.Set.(domain.Constrained); ok {
		points := region.Boundary(boundaryPoints, seed)
		for i := range points.Len() {
			boundary.Coordinates = append(boundary.Coordinates, domain.PointAt(points, i)...)
		}
		share = boundaryShare
	}
	return chart{1, func(columns, units []float64, n int) {
		for i, u := range units {
			var from domain.Points = boundary
			if u < share {
				u /= share
			} else {
				from, u = s.all, (u-share)/(1-share)
			}
			from.Fill(min(int64(u*float64(from.Len())), from.Len()-1), 1, columns[i:], n)
		}
	}}
}

func (a *adaptive) fill(ctx context.Context, step int, batch []float64) error {
	r, n, stratified := random(a.seed, forBatches, step), a.batch, int(a.cube.Count)
	a.cube.Seed = r.Uint64()
	a.cube.Unit(0, stratified, a.units, n)
	margin := min(marginPerAxis*float64(max(1, a.axes-1)), widestMargin)
	for axis := range a.axes {
		column := a.units[axis*n:][:stratified]
		for i, u := range column {
			column[i] = clip(math.FMA(u, 1+2*margin, -margin))
		}
	}
	for i := range n - stratified {
		part, distance := a.partOf(i), 0.0
		if i >= a.parts {
			distance = math.Ldexp(1, -farthest-r.IntN(nearest-farthest))
		}
		for axis, u := range a.worst[part*a.axes:][:a.axes] {
			a.units[axis*n+stratified+i] = clip(math.FMA(distance, r.NormFloat64(), u))
		}
	}
	a.place(batch, a.units, n)
	return a.label(ctx, r, batch, n)
}

// partOf returns the part of point i among those that are not stratified.
func (a *adaptive) partOf(i int) int {
	if i < 2*a.parts {
		return i % a.parts
	}
	return int(a.worst[a.axes*a.parts])
}

// clip keeps to [0,1), on which charts are defined.
func clip(u float64) float64 { return min(max(u, 0), 1-0x1p-53) }

// observe takes the errors on the last batch, a column for each output. It returns their mean square at the stratified points.
func (a *adaptive) observe(errors []float64) (loss float64) {
	n, stratified := a.batch, int(a.cube.Count)
	for first := 0; first < len(errors); first += n {
		loss += meanPower(errors[first:][:stratified], 2) * float64(n) / float64(len(errors))
	}
	if a.parts == 0 {
		return loss
	}
	largest, at := make([]float64, a.parts), make([]int, a.parts)
	for column := range slices.Chunk(errors, n) {
		for i, e := range column {
			part := i * a.parts / stratified
			if i >= stratified {
				part = a.partOf(i - stratified)
			}
			if e = math.Abs(e); e > largest[part] {
				largest[part], at[part] = e, i
			}
		}
	}
	for part, i := range at {
		for axis := range a.axes {
			a.worst[part*a.axes+axis] = a.units[axis*n+i]
		}
	}
	a.worst[a.axes*a.parts] = float64(floats.MaxIdx(largest))
	return loss
}

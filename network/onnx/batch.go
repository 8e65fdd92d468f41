package onnx

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/rewrite"
	"github.com/evalgpu/evalgpu/network"
)

var (
	errMixes     = errors.New("it combines the points of a batch, and a network sees one point at a time; work along another axis")
	errBatchSize = errors.New("its outputs depend on the size of the batch, or leave out some of its points, and a network sees one point at a time")
)

// checkBatch refuses a graph that does not do for each of two points what one does for a point alone.
func (r *run) checkBatch(one *network.Network) error {
	if !r.Batched || !slices.ContainsFunc(r.nodes, node.seesAxes) {
		return nil
	}
	points := r.pointsOfInputs()
	r.tracker = r.Track(points)
	two, err := r.network()
	switch {
	case err != nil && r.batch == 0 && !errors.Is(err, errMixes):
		return nil // its batch is free in name only
	case err != nil:
		return err
	}
	random := rand.New(rand.NewPCG(0, 0))
	for _, scale := range []float64{1, 1, 30, 30, 1e3, 1e6} { // so that most neurons are on at some point
		var x []float64
		var alone [2][]float64
		for _, set := range points {
			v := scale * random.NormFloat64()
			x = append(x, v)
			for i := range alone {
				if set == 0 || set == 1<<i {
					alone[i] = append(alone[i], v)
				}
			}
		}
		got, want := reference.Float64(two, x), slices.Concat(reference.Float64(one, alone[0]), reference.Float64(one, alone[1]))
		slices.Sort(got) // the outputs may have their batch along any axis
		slices.Sort(want)
		if !floats.Same(got, want) {
			return errBatchSize
		}
	}
	return nil
}

// seesAxes reports whether a node can read the batch's length, or take from along it.
func (n node) seesAxes() bool {
	return strings.HasPrefix(n.OpType, "Reduce") || slices.Contains([]string{"Shape", "Gather", "Slice", "Split", "Concat", "Transpose", "Reshape"}, n.OpType)
}

// pointsOfInputs returns, as a bit, the point that each input of a batch of two belongs to. It is 0 for one that serves both.
func (r *run) pointsOfInputs() (points []uint8) {
	for i, dims := range r.dims {
		count, _ := rewrite.CountOf(dims)
		if r.axes[i] < 0 {
			points = append(points, make([]uint8, count)...)
			continue
		}
		stride, _ := rewrite.CountOf(dims[r.axes[i]+1:])
		for k := range 2 * count {
			points = append(points, 1<<(k/stride%2))
		}
	}
	return points
}

package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

func unchanged(_ *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) { return in[0], nil }

func flatten(_ *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, axis := in[0], n.int("axis", 1)
	if axis < 0 {
		axis += len(x.Dims)
	}
	if axis < 0 || axis > len(x.Dims) {
		return x, fmt.Errorf("its axis does not fit the shape %v", x.Dims)
	}
	rows, _ := rewrite.CountOf(x.Dims[:axis])
	columns, _ := rewrite.CountOf(x.Dims[axis:])
	x.Dims = []int{rows, columns}
	return x, nil
}

// forPoints changes a shape that begins with the fixed batch size.
func (r *run) forPoints(dims []int) []int {
	if r.batch > 0 && len(dims) > 0 && dims[0] == r.batch {
		dims[0] = r.points
	}
	return dims
}

func reshape(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, dims := in[0], n.list("shape", in[1])
	if x.Varies() {
		dims = r.forPoints(dims)
	}
	for a, dim := range dims {
		if dim == 0 && a < len(x.Dims) && n.int("allowzero", 0) == 0 {
			dims[a] = x.Dims[a]
		}
	}
	count := x.Count()
	if free := slices.Index(dims, -1); free >= 0 {
		dims[free] = 1
		rest, _ := rewrite.CountOf(dims)
		dims[free] = count / max(rest, 1)
	}
	if got, err := rewrite.CountOf(dims); err != nil || got != count {
		return x, errors.Join(fmt.Errorf("a tensor of shape %v does not have the elements for %v", x.Dims, dims[:min(len(dims), rewrite.MaxRank)]), err)
	}
	x.Dims = dims
	return x, nil
}

func squeeze(_ *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x := in[0]
	axes, err := rewrite.AxesOf(n.list("axes", in[1]), len(x.Dims))
	if err != nil {
		return x, err
	}
	var dims []int
	for a, dim := range x.Dims {
		switch named := slices.Contains(axes, a); {
		case named && dim != 1:
			return x, fmt.Errorf("axis %d of the shape %v is not of length 1", a, x.Dims)
		case !named && (dim != 1 || axes != nil):
			dims = append(dims, dim)
		}
	}
	x.Dims = dims
	return x, nil
}

func unsqueeze(_ *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, given := in[0], n.list("axes", in[1])
	axes, err := rewrite.AxesOf(given, len(x.Dims)+len(given))
	slices.Sort(axes)
	for _, axis := range axes {
		x.Dims = slices.Insert(slices.Clone(x.Dims), axis, 1)
	}
	return x, err
}

// shapeOf is how a model computes a shape, as for x.view(x.size(0), -1).
func shapeOf(_ *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	dims := in[0].Dims
	start := clamped(n.int("start", 0), len(dims))
	return listOf(rewrite.Whole, dims[start:max(start, clamped(n.int("end", len(dims)), len(dims)))]), nil
}

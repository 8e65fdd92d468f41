package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

func transpose(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	return r.Transpose(in[0], n.ints("perm")...)
}

func concat(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	return r.Concat(n.int("axis", 0), in...)
}

func expand(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	return r.Expand(in[0], r.forPoints(n.list("", in[1])))
}

func gather(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x := in[0]
	axes, err := rewrite.AxesOf([]int{n.int("axis", 0)}, len(x.Dims))
	if err != nil {
		return x, err
	}
	dense, err := r.Expand(in[1], nil)
	if err != nil {
		return x, err
	}
	indices, length := n.list("", dense), x.Dims[axes[0]]
	if slices.ContainsFunc(indices, func(i int) bool { return i < -length || i >= length }) {
		return x, fmt.Errorf("an index is outside the shape %v", x.Dims)
	}
	return r.Along(x, axes[0], dense.Dims, func(i int) int { return (indices[i] + length) % length })
}

func slice(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, starts, ends, axes, steps := in[0], n.list("starts", in[1]), n.list("ends", in[2]), n.list("axes", in[3]), n.list("", in[4])
	if len(axes) == 0 {
		axes = firstAxes(len(starts))
	}
	if len(steps) == 0 {
		steps = slices.Repeat([]int{1}, len(starts))
	}
	axes, err := rewrite.AxesOf(axes, len(x.Dims))
	if err != nil {
		return x, err
	}
	if len(starts) != len(axes) || len(ends) != len(axes) || len(steps) != len(axes) || len(axes) == 0 || slices.Contains(steps, 0) {
		return x, errors.New("it needs a start, an end and a step other than 0 for each of its axes")
	}
	for k, axis := range axes {
		dim, step := x.Dims[axis], steps[k]
		start := clamped(starts[k], dim)
		length := (clamped(ends[k], dim) - start + step - 1) / step
		if step < 0 {
			start = min(start, dim-1)
			length = (max(fromStart(ends[k], dim), -1) - start + step + 1) / step
		}
		if x, err = r.Along(x, axis, []int{max(length, 0)}, func(i int) int { return start + i*step }); err != nil {
			return x, err
		}
	}
	return x, nil
}

// split gives each of the node's outputs its part. Without sizes, the parts are equal but for a shorter last one.
func (r *run) split(n node, in []rewrite.Tensor) error {
	x, sizes := in[0], n.list("split", in[1])
	axes, err := rewrite.AxesOf([]int{n.int("axis", 0)}, len(x.Dims))
	if err != nil {
		return err
	}
	dim, parts := x.Dims[axes[0]], len(n.Output)
	if len(sizes) == 0 {
		each := (dim + parts - 1) / parts
		sizes = append(slices.Repeat([]int{each}, parts-1), dim-each*(parts-1))
	}
	start := 0
	for k, name := range n.Output {
		if len(sizes) != parts || sizes[k] < 0 || start+sizes[k] > dim {
			return fmt.Errorf("its sizes do not split the shape %v in %d parts", x.Dims, parts)
		}
		if r.tensors[name], err = r.Along(x, axes[0], sizes[k:k+1], func(i int) int { return start + i }); err != nil {
			return err
		}
		start += sizes[k]
	}
	return nil
}

func firstAxes(count int) []int {
	axes := make([]int, count)
	for a := range axes {
		axes[a] = a
	}
	return axes
}

// fromStart counts a negative end of a range from the length.
func fromStart(end, length int) int {
	if end < 0 {
		return end + length
	}
	return end
}

// clamped is fromStart, kept within the length.
func clamped(end, length int) int { return min(max(fromStart(end, length), 0), length) }

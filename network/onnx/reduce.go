package onnx

import "github.com/evalgpu/evalgpu/internal/rewrite"

func reduction(combine func(*rewrite.Builder, ...rewrite.Tensor) (rewrite.Tensor, error)) operation {
	return func(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
		x, axes := in[0], n.list("axes", in[1])
		if len(axes) == 0 && n.int("noop_with_empty_axes", 0) != 0 {
			return x, nil
		}
		if len(axes) == 0 {
			axes = firstAxes(len(x.Dims))
		}
		return r.Reduce(x, axes, n.int("keepdims", 1) != 0, combine)
	}
}

func reduceL1(r *run, n node, in []rewrite.Tensor) (_ rewrite.Tensor, err error) {
	if in[0], err = abs(r.Builder, in[0]); err != nil {
		return in[0], err
	}
	return reduction((*rewrite.Builder).Sum)(r, n, in)
}

func reduceL2(r *run, n node, in []rewrite.Tensor) (_ rewrite.Tensor, err error) {
	if in[0], err = r.Mul(in[0], in[0]); err != nil {
		return in[0], err
	}
	sum, err := reduction((*rewrite.Builder).Sum)(r, n, in)
	if err != nil {
		return sum, err
	}
	return r.Sqrt(sum)
}

package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

func matMul(r *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	return r.MatMul(in[0], in[1], false)
}

func gemm(r *run, n node, in []rewrite.Tensor) (y rewrite.Tensor, err error) {
	transposed := [2]bool{n.int("transA", 0) != 0, n.int("transB", 0) != 0}
	point, flat := 0, []int{r.points, in[0].Count() / r.points}
	if in[1].Varies() {
		point, flat = 1, []int{in[1].Count() / r.points, r.points}
	}
	switch x := &in[point]; {
	case len(x.Dims) != 2: // old models leave it to Gemm to flatten other shapes
		x.Dims = flat
	case transposed[point]:
		*x, err = r.Transpose(*x)
	}
	if err == nil {
		y, err = r.MatMul(in[0], in[1], transposed[1-point])
	}
	alpha, beta, c := n.float("alpha", 1), n.float("beta", 1), in[2]
	if err == nil && alpha != 1 {
		y, err = r.Mul(y, rewrite.Scalar(alpha))
	}
	switch {
	case err != nil || !c.Given():
		return y, err
	case beta == 1:
		return r.Add(y, c)
	case c.Varies():
		return r.affine(c, rewrite.Scalar(beta), y)
	}
	return r.AddScaled(y, beta, c)
}

// conv reads a convolution whose kernel covers its whole input, as MATLAB writes a dense layer.
func conv(r *run, n node, in []rewrite.Tensor) (y rewrite.Tensor, err error) {
	x, kernel, bias := in[0], in[1], in[2]
	other := func(name string, than int) bool {
		return slices.ContainsFunc(n.ints(name), func(v int) bool { return v != than })
	}
	if len(x.Dims) < 3 || len(kernel.Dims) < 3 || x.Dims[0] != r.points || !slices.Equal(x.Dims[1:], kernel.Dims[1:]) {
		return y, fmt.Errorf("its kernel of shape %v does not cover its input of shape %v, so it is not a dense layer", kernel.Dims, x.Dims)
	}
	inputs, outputs := x.Count()/r.points, kernel.Dims[0]
	padding := string(n.attribute("auto_pad").GetS())
	spreads := other("dilations", 1) || padding == "SAME_UPPER" || padding == "SAME_LOWER"
	if other("pads", 0) || n.int("group", 1) != 1 || spreads && inputs != x.Dims[1] {
		return y, errors.New("it pads, dilates or groups, so it is not a dense layer")
	}
	y, err = r.MatMul(x.Reshaped(r.points, inputs), kernel.Reshaped(outputs, inputs), true)
	if err == nil && bias.Given() {
		y, err = r.Add(y, bias.Reshaped(bias.Count()))
	}
	if err == nil && y.Count() != r.points*outputs {
		err = fmt.Errorf("it has %d biases for %d outputs", bias.Count(), outputs)
	}
	return y.Reshaped(slices.Concat([]int{r.points, outputs}, slices.Repeat([]int{1}, len(x.Dims)-2))...), err
}

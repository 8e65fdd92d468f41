package onnx

import (
	"errors"
	"fmt"
	"slices"

	pb "github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/evalgpu/evalgpu/internal/rewrite"
)

func unary(f func(*rewrite.Builder, rewrite.Tensor) (rewrite.Tensor, error)) operation {
	return func(r *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) { return f(r.Builder, in[0]) }
}

func variadic(f func(*rewrite.Builder, ...rewrite.Tensor) (rewrite.Tensor, error)) operation {
	return func(r *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) { return f(r.Builder, in...) }
}

func arithmetic(f func(b *rewrite.Builder, x, y rewrite.Tensor) (rewrite.Tensor, error)) operation {
	return func(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
		x, y := in[0], in[1]
		if n.attribute("axis") != nil { // before opset 7, it says where y's axes begin
			y = alignedAt(y, n.int("axis", 0), len(x.Dims))
		}
		return f(r.Builder, x, y)
	}
}

// alignedAt appends axes of length 1, so that t's first axis broadcasts to the given one.
func alignedAt(t rewrite.Tensor, axis, rank int) rewrite.Tensor {
	if axis >= 0 && axis < rank-len(t.Dims) {
		t.Dims = slices.Concat(t.Dims, slices.Repeat([]int{1}, rank-axis-len(t.Dims)))
	}
	return t
}

func negate(r *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	return r.Mul(in[0], rewrite.Scalar(-1))
}

func abs(b *rewrite.Builder, x rewrite.Tensor) (rewrite.Tensor, error) {
	return b.Leaky(x, rewrite.Scalar(-1))
}

func leakyRelu(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	return r.Leaky(in[0], rewrite.Scalar(n.float("alpha", 0.01)))
}

func pRelu(r *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, slope := in[0], in[1]
	if r.opset < 7 && len(slope.Dims) == 1 { // then it has a slope for each channel
		slope = alignedAt(slope, 1, len(x.Dims))
	}
	return r.Leaky(x, slope)
}

func clip(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	for i, name := range []string{"min", "max"} { // before opset 11
		if n.attribute(name) != nil {
			in[i+1] = rewrite.Scalar(n.float(name, 0))
		}
	}
	return r.Clip(in[0], in[1], in[2])
}

func hardSigmoid(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, err := r.affine(in[0], rewrite.Scalar(n.float("alpha", 0.2)), rewrite.Scalar(n.float("beta", 0.5)))
	if err != nil {
		return x, err
	}
	return r.Clip(x, rewrite.Scalar(0), rewrite.Scalar(1))
}

// affine returns x·scale + bias.
func (r *run) affine(x, scale, bias rewrite.Tensor) (rewrite.Tensor, error) {
	x, err := r.Mul(x, scale)
	if err != nil {
		return x, err
	}
	return r.Add(x, bias)
}

// batchNormalization is (x − mean)/√(variance + ε)·scale + bias.
func batchNormalization(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, scale, bias, mean, variance := in[0], in[1], in[2], in[3], in[4]
	if n.int("training_mode", 0) != 0 || len(n.Output) > 1 {
		return x, errors.New("it normalizes by each batch's own mean; export the model in inference mode")
	}
	if !x.Varies() {
		return x, errors.New("it normalizes a constant; export the model with its constants folded")
	}
	rank := len(x.Dims)
	x, err := r.Sub(x, alignedAt(mean, 1, rank))
	if err == nil {
		x, err = r.OverRoot(x, alignedAt(variance, 1, rank), n.float("epsilon", 1e-5))
	}
	if err != nil {
		return x, err
	}
	return r.affine(x, alignedAt(scale, 1, rank), alignedAt(bias, 1, rank))
}

// scaler is (x − offset)·scale, in float32.
func scaler(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	offset, scale := n.floats("offset", 0), n.floats("scale", 1)
	r.Stored(offset)
	r.Stored(scale)
	x, err := r.Sub(in[0], offset)
	if err == nil {
		x, err = r.Mul(x, scale)
	}
	if err != nil {
		return x, err
	}
	return r.Cast(x, rewrite.Float32)
}

func dropout(_ *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	if training := in[2]; training.Given() && slices.ContainsFunc(training.Numbers, func(v float64) bool { return v != 0 }) {
		return in[0], errors.New("it drops values at random; export the model in inference mode")
	}
	return in[0], nil
}

var floatTypes = map[pb.TensorProto_DataType]rewrite.Type{pb.TensorProto_FLOAT: rewrite.Float32, pb.TensorProto_DOUBLE: rewrite.Float64}

func cast(r *run, n node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	x, to := in[0], pb.TensorProto_DataType(n.int("to", 0))
	if kind, ok := floatTypes[to]; ok {
		return r.Cast(x, kind)
	}
	if x.Varies() || to != pb.TensorProto_INT32 && to != pb.TensorProto_INT64 {
		return x, fmt.Errorf("it casts to %v, and only FLOAT and DOUBLE are supported", to)
	}
	return r.Cast(x, rewrite.Whole)
}

func castLike(r *run, _ node, in []rewrite.Tensor) (rewrite.Tensor, error) {
	if in[0].Varies() && in[1].Type == rewrite.Whole {
		return in[0], errors.New("it casts to whole numbers; " + rewrite.Limits)
	}
	return r.Cast(in[0], in[1].Type)
}

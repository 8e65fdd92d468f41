package rewrite

import (
	"errors"
	"fmt"
	"slices"
)

const (
	// MaxRank limits a tensor's axes.
	MaxRank = 32
	// MaxDim limits an axis, and so a layer's neurons.
	MaxDim = 1 << 24
)

// CountOf returns the number of a shape's elements.
func CountOf(dims []int) (int, error) {
	if len(dims) > MaxRank {
		return 0, fmt.Errorf("a shape has %d axes, and the limit is %d", len(dims), MaxRank)
	}
	count, bound := 1, 1.0
	for _, dim := range dims {
		count, bound = count*dim, bound*float64(max(dim, 1))
		if dim < 0 || bound > MaxDim*MaxDim {
			return 0, fmt.Errorf("the shape %v is absurd", dims)
		}
	}
	return count, nil
}

// stridesOf returns how far each axis steps in row-major order, and 0 for an axis of length 1.
func stridesOf(dims []int) []int {
	strides, stride := make([]int, len(dims)), 1
	for a, dim := range slices.Backward(dims) {
		if dim != 1 {
			strides[a] = stride
		}
		stride *= dim
	}
	return strides
}

// offset returns where element i of a view with the given shape and strides is stored.
func offset(i int, dims, strides []int) (at int) {
	for a, dim := range slices.Backward(dims) {
		at, i = at+i%dim*strides[a], i/dim
	}
	return at
}

// AxesOf counts negative axes from the end, and checks that none is out of range or repeated.
func AxesOf(given []int, rank int) ([]int, error) {
	var axes []int
	for _, axis := range given {
		if axis < 0 {
			axis += rank
		}
		if axis < 0 || axis >= rank || rank > MaxRank || slices.Contains(axes, axis) {
			return nil, fmt.Errorf("its axes do not fit a tensor that has %d", rank)
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// Picked returns the tensor of the given shape whose element i is element from(i) of x.
func (b *Builder) Picked(x Tensor, dims []int, from func(i int) int) (Tensor, error) {
	count, err := CountOf(dims)
	if err == nil {
		err = b.Spend(count)
	}
	if err != nil {
		return x, err
	}
	if !x.Varies() {
		y := NewConstant(x.Type, make([]float64, count), dims...)
		for i := range y.Numbers {
			y.Numbers[i] = x.at(from(i))
		}
		y.uncertain = x.uncertain
		return y, nil
	}
	values := make([]*value, count)
	for i := range values {
		values[i] = x.values[from(i)]
	}
	return x.with(values).Reshaped(dims...), nil
}

// Along replaces an axis by some of shape inner, and takes their entry i from entry index(i) of it.
func (b *Builder) Along(x Tensor, axis int, inner []int, index func(i int) int) (Tensor, error) {
	length, _ := CountOf(inner)
	stride, _ := CountOf(x.Dims[axis+1:])
	y, err := b.Picked(x, slices.Concat(x.Dims[:axis], inner, x.Dims[axis+1:]), func(i int) int {
		return (i/stride/length*x.Dims[axis]+index(i/stride%length))*stride + i%stride
	})
	if err == nil && y.Varies() && len(y.values) == 0 {
		return y, errors.New("it leaves nothing of the point")
	}
	return y, err
}

// Transpose puts x's axes in the given order or, without one, reverses them.
func (b *Builder) Transpose(x Tensor, order ...int) (Tensor, error) {
	if len(order) == 0 {
		for a := range slices.Backward(x.Dims) {
			order = append(order, a)
		}
	}
	order, err := AxesOf(order, len(x.Dims))
	if err != nil || len(order) != len(x.Dims) {
		return x, fmt.Errorf("its order of axes does not fit the shape %v", x.Dims)
	}
	var dims, strides []int
	for _, a := range order {
		dims, strides = append(dims, x.Dims[a]), append(strides, stridesOf(x.Dims)[a])
	}
	return b.Picked(x, dims, func(i int) int { return offset(i, dims, strides) })
}

// Concat joins one or more tensors along an axis.
func (b *Builder) Concat(axis int, parts ...Tensor) (Tensor, error) {
	axes, err := AxesOf([]int{axis}, len(parts[0].Dims))
	if err != nil {
		return parts[0], err
	}
	axis = axes[0]
	dims := slices.Clone(parts[0].Dims)
	for _, part := range parts[1:] {
		if len(part.Dims) != len(dims) || !slices.Equal(part.Dims[:axis], dims[:axis]) || !slices.Equal(part.Dims[axis+1:], dims[axis+1:]) {
			return part, errShapes(parts[0].Dims, part.Dims)
		}
		dims[axis] += part.Dims[axis]
	}
	count, err := CountOf(dims)
	if err == nil {
		err = b.Spend(count)
	}
	if err == nil && slices.ContainsFunc(parts, Tensor.Varies) {
		parts, err = b.together(parts...)
	}
	if err != nil {
		return Tensor{}, err
	}
	joined := NewConstant(parts[0].Type, nil, dims...)
	var values []*value
	outer, _ := CountOf(dims[:axis])
	for block := range min(outer, count) {
		for _, part := range parts {
			length := part.Count() / outer
			if part.Varies() {
				values = append(values, part.values[block*length:][:length]...)
				continue
			}
			joined.uncertain = max(joined.uncertain, part.uncertain)
			for i := range length {
				joined.Numbers = append(joined.Numbers, part.at(block*length+i))
			}
		}
	}
	if parts[0].Varies() {
		return parts[0].with(values).Reshaped(dims...), nil
	}
	return joined, nil
}

// Reduce combines the slices of x along some axes, as with [Builder.Sum]. With keep, those stay as axes of length 1.
func (b *Builder) Reduce(x Tensor, axes []int, keep bool, combine func(*Builder, ...Tensor) (Tensor, error)) (Tensor, error) {
	axes, err := AxesOf(axes, len(x.Dims))
	if err != nil {
		return x, err
	}
	var inner, innerStrides, outer, outerStrides, kept []int
	for a, stride := range stridesOf(x.Dims) {
		if slices.Contains(axes, a) {
			inner, innerStrides, kept = append(inner, x.Dims[a]), append(innerStrides, stride), append(kept, 1)
		} else {
			outer, outerStrides, kept = append(outer, x.Dims[a]), append(outerStrides, stride), append(kept, x.Dims[a])
		}
	}
	if keep {
		outer, outerStrides = kept, stridesOf(x.Dims)
	}
	count, _ := CountOf(inner)
	if count == 0 {
		return x, fmt.Errorf("it reduces an empty axis of the shape %v", x.Dims)
	}
	if err := b.Spend(perValue * count); err != nil {
		return x, err
	}
	parts := make([]Tensor, count)
	for k := range parts {
		first := offset(k, inner, innerStrides)
		if parts[k], err = b.Picked(x, outer, func(i int) int { return first + offset(i, outer, outerStrides) }); err != nil {
			return x, err
		}
	}
	return combine(b, parts...)
}

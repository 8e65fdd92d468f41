package rewrite

import (
	"errors"
	"fmt"
	"slices"
)

// ErrRepeats refuses an operation that would repeat the point to fit a constant.
var ErrRepeats = errors.New("it repeats a point to fit a constant")

func errShapes(a, b []int) error { return fmt.Errorf("the shapes %v and %v do not fit together", a, b) }

// commonShape returns the shape that NumPy's rules give to a and b together.
func commonShape(a, b []int) ([]int, error) {
	if len(a) < len(b) {
		a, b = b, a
	}
	dims := slices.Clone(a)
	for i, dim := range b {
		switch to := &dims[len(a)-len(b)+i]; {
		case *to == 1:
			*to = dim
		case dim != 1 && dim != *to:
			return nil, errShapes(a, b)
		}
	}
	_, err := CountOf(dims)
	return dims, err
}

// Expand returns x broadcast to its common shape with dims. A constant comes back dense.
func (b *Builder) Expand(x Tensor, dims []int) (Tensor, error) {
	dims, err := commonShape(x.Dims, dims)
	if err != nil {
		return x, err
	}
	if count, _ := CountOf(dims); count == x.Count() && (x.Varies() || !x.Sparse) {
		return x.Reshaped(dims...), nil
	}
	strides := append(make([]int, len(dims)-len(x.Dims)), stridesOf(x.Dims)...)
	return b.Picked(x, dims, func(i int) int { return offset(i, dims, strides) })
}

// broadcast expands the tensors to their common shape.
func (b *Builder) broadcast(tensors ...Tensor) (_ []Tensor, err error) {
	var dims, varying []int
	for _, t := range tensors {
		if dims, err = commonShape(dims, t.Dims); err != nil {
			return nil, err
		}
		if t.Varies() {
			varying, _ = commonShape(varying, t.Dims)
		}
	}
	if slices.ContainsFunc(tensors, Tensor.Varies) {
		own := dims[len(dims)-len(varying):]
		before, _ := CountOf(varying)
		after, _ := CountOf(dims)
		repeatsBatch := b.Batched && len(own) > 0 && own[0] != varying[0]
		if before != after && !b.Repeat || repeatsBatch {
			return nil, fmt.Errorf("%w, from the shape %v to %v", ErrRepeats, varying, dims)
		}
	}
	all := make([]Tensor, len(tensors))
	for i, t := range tensors {
		if all[i], err = b.Expand(t, dims); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// fitted broadcasts a variable and a constant.
func (b *Builder) fitted(x, c Tensor) (_, _ Tensor, err error) {
	both, err := b.broadcast(x, c)
	if err != nil {
		return x, c, err
	}
	return both[0], both[1], nil
}

// aligned returns tensors, of which one at least varies, as variables of one shape and level.
func (b *Builder) aligned(tensors ...Tensor) ([]Tensor, error) {
	tensors, err := b.broadcast(tensors...)
	if err != nil {
		return nil, err
	}
	return b.together(tensors...)
}

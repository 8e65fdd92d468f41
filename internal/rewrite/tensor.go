package rewrite

import (
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
)

// A Type is that of a tensor's elements.
type Type int

// The types. Only a constant is Whole.
const (
	Float64 Type = iota
	Float32
	Whole
)

func (t Type) round(v float64) float64 {
	switch t {
	case Float32:
		return float64(float32(v))
	case Whole:
		return math.Trunc(v)
	}
	return v
}

// A Tensor is a constant, or a function of the point. The zero Tensor is neither.
// Its elements are in row-major order and never change, so a copy with other Dims is a reshape.
type Tensor struct {
	Dims []int
	Type Type
	*Constant
	*variable
}

// A Constant is a tensor's numbers.
type Constant struct {
	Numbers []float64
	// A Sparse constant is zero but at its Positions, which ascend.
	Sparse    bool
	Positions []int
	// uncertain counts the roundings by which a run, which computes the constant its own way, may differ from it.
	uncertain int
}

// A variable is the elements of a tensor that depends on the point.
type variable struct {
	values []*value
	// level is the number of the network's layers that come before them.
	level int
	// rectified is set for the result of a ReLU.
	rectified bool
}

// A value is a number that the model computes.
type value struct {
	id int32
	// fold is the value as an affine function of the neurons at its level.
	fold steps.Neuron
	// step gives the value. It is nil for a neuron or an input.
	step *steps.Step
	// These are ReLU(v), ReLU(−v) and v itself, at the next level, once they are made.
	positive, negative, carried *value
}

// NewConstant returns a dense constant. Without dims it is a scalar.
func NewConstant(t Type, numbers []float64, dims ...int) Tensor {
	return Tensor{Dims: dims, Type: t, Constant: &Constant{Numbers: numbers}}
}

// Scalar returns a constant without axes.
func Scalar(v float64) Tensor { return NewConstant(Float64, []float64{v}) }

// Varies reports whether the tensor depends on the point.
func (t Tensor) Varies() bool { return t.variable != nil }

// Given reports whether the tensor is not the zero Tensor.
func (t Tensor) Given() bool { return t.Constant != nil || t.variable != nil }

// Count returns the number of the tensor's elements.
func (t Tensor) Count() int {
	count, _ := CountOf(t.Dims)
	return count
}

// Reshaped returns the tensor with another shape, which must have as many elements.
func (t Tensor) Reshaped(dims ...int) Tensor {
	t.Dims = dims
	return t
}

// with returns a variable of t's shape, type and level, with other values.
func (t Tensor) with(values []*value) Tensor {
	t.variable = &variable{values: values, level: t.level}
	return t
}

func (c *Constant) at(position int) float64 {
	if !c.Sparse {
		return c.Numbers[position]
	}
	if i, ok := slices.BinarySearch(c.Positions, position); ok {
		return c.Numbers[i]
	}
	return 0
}

// CheckFinite refuses a NaN or an infinity.
func CheckFinite(numbers ...float64) error {
	for i, v := range numbers {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("entry %d is %v, and every weight must be finite", i, v)
		}
	}
	return nil
}

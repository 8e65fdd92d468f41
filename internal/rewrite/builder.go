// Package rewrite turns a piecewise linear graph of tensor operations into a ReLU network.
//
// A front end runs its graph on one symbolic point, with a [Builder]'s methods for the operations.
// The affine steps between two ReLUs are folded into a layer, in float64 and in the model's order.
// The network keeps the steps as they were written (package steps), so that brackets allow for that rounding.
//
// Other activations are sums of ReLUs. A value that must pass a layer is carried as ReLU(x) − ReLU(−x),
// or as ReLU(x) if it is a neuron. Every neuron that the model has is kept, in the model's order.
package rewrite

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/network"
)

// Limits ends the refusal of an operation that is not piecewise linear.
const Limits = "evalgpu reads only piecewise linear models, and only those made of dense layers, ReLU, leaky ReLU, clip, abs, min and max"

// A model may be rewritten with this many numbers, and so many more for each byte that it is stored in.
// That is enough for any chain of layers, and keeps a small model from filling memory.
const freeNumbers, numbersPerByte = 1 << 23, 8

// perValue is what a value counts for, beside its weights.
const perValue = 4

var errTooLarge = errors.New("its ReLU form would be far larger than the model; check its shapes, or export it with fewer shared or repeated parts")

// A Builder is a network under construction.
type Builder struct {
	// Repeat allows an operation with a constant to repeat what depends on the input. Without it that
	// is [ErrRepeats], which may show a front end that it has the wrong shape for a point.
	Repeat bool
	// Batched says that the inputs have an axis for a batch, which no constant may then repeat.
	Batched bool

	inputs     int
	values     int32
	layers     []*layer
	left       int // the numbers that may still be made
	parameters int
	reshaped   bool // the network has neurons or layers that the model has not

	// These have an entry for each neuron of a layer, for a product to work in.
	partial []float64
	seen    []bool
}

// A layer has a row for each unit.
type layer struct {
	steps.Layer
	rows        []steps.Neuron
	activations int // of the model itself
}

// New returns a builder for a model that is stored in so many bytes.
func New(bytes int) *Builder { return &Builder{left: freeNumbers + numbersPerByte*bytes} }

// Allow raises the limit on the network's size, for more bytes of the model.
func (b *Builder) Allow(bytes int) { b.left += numbersPerByte * bytes }

// Spend counts numbers that are about to be made, and fails past the limit.
func (b *Builder) Spend(numbers int) error {
	if numbers > min(b.left, math.MaxInt32) || b.values > math.MaxInt32/2 {
		return errTooLarge
	}
	b.left -= numbers
	return nil
}

// Stored counts a constant that the model stores among its parameters.
func (b *Builder) Stored(c Tensor) {
	if c.Type != Whole {
		b.parameters += len(c.Numbers)
	}
}

// Input returns the next elements of the point. All inputs come before any operation.
func (b *Builder) Input(dims []int, t Type) (Tensor, error) {
	count, err := CountOf(dims)
	if err != nil || count < 1 || count > network.MaxInputs-b.inputs {
		return Tensor{}, fmt.Errorf("it has the shape %v, and a network has 1 to %d inputs", dims, network.MaxInputs)
	}
	values := b.neurons(b.inputs, count)
	b.inputs += count
	return Tensor{Dims: dims, Type: t, variable: &variable{values: values}}, nil
}

func (b *Builder) layer(level int) *layer {
	for len(b.layers) <= level {
		b.layers = append(b.layers, &layer{})
	}
	return b.layers[level]
}

// newValues returns the next values of the model.
func (b *Builder) newValues(count int) []*value {
	all, values := make([]value, count), make([]*value, count)
	for i := range all {
		all[i].id, values[i] = b.values, &all[i]
		b.values++
	}
	return values
}

var weightOne = []float64{1}

// neurons returns the values that a layer reads from the given column on.
func (b *Builder) neurons(first, count int) []*value {
	values, columns := b.newValues(count), make([]int32, count)
	for i, v := range values {
		columns[i] = int32(first + i)
		v.fold = steps.Neuron{Columns: columns[i : i+1], Weights: weightOne}
	}
	return values
}

// addUnits makes the values, or their negatives, neurons of a layer, and returns those.
func (b *Builder) addUnits(x Tensor, values []*value, negated bool) ([]*value, error) {
	if err := b.Spend(perValue*len(values) + weightsOf(values)); err != nil {
		return nil, err
	}
	l := b.layer(x.level)
	neurons := b.neurons(len(l.Units), len(values))
	for i, v := range values {
		row := v.fold
		if negated {
			row = scaled(row, func(w float64) float64 { return -w })
		}
		l.rows = append(l.rows, row)
		l.Units = append(l.Units, steps.Unit{Value: neurons[i].id, Sum: v.id, Negated: negated, Float32: x.Type == Float32})
	}
	return neurons, nil
}

// Finish returns the network whose outputs are the tensors' elements, one tensor after another.
func (b *Builder) Finish(outputs ...Tensor) (*network.Network, error) {
	if !slices.ContainsFunc(outputs, Tensor.Varies) {
		return nil, errors.New("it has no output that depends on an input")
	}
	outputs, err := b.together(outputs...)
	if err != nil {
		return nil, err
	}
	last := b.layer(outputs[0].level)
	b.layers = b.layers[:outputs[0].level+1]
	last.Units, last.rows, last.activations = nil, nil, 0
	for _, y := range outputs {
		if _, err := b.addUnits(y, y.values, false); err != nil {
			return nil, err
		}
	}
	net, written := &network.Network{Inputs: b.inputs}, steps.Layers{}
	for _, l := range b.layers {
		matrix, err := l.matrix()
		if err != nil {
			return nil, err
		}
		net.Layers, written = append(net.Layers, matrix), append(written, l.Layer)
	}
	if err := net.Validate(); err != nil {
		return nil, err
	}
	model := steps.Model{Layers: written.Pruned(), Size: b.ownSize()}
	if model.Size != nil || model.Layers.Folded() || model.Layers.Float32() {
		steps.Attach(net, model)
	}
	return net, nil
}

func (l *layer) matrix() (network.Layer, error) {
	count := 0
	for _, row := range l.rows {
		count += len(row.Columns)
	}
	if count > math.MaxInt32 {
		return network.Layer{}, errTooLarge
	}
	start, columns, weights, bias := []int32{0}, make([]int32, 0, count), make([]float64, 0, count), []float64{}
	for _, row := range l.rows {
		columns, weights = append(columns, row.Columns...), append(weights, row.Weights...)
		start, bias = append(start, int32(len(columns))), append(bias, row.Bias)
	}
	return network.Layer{Start: start, Columns: columns, Weights: network.Floats(weights...), Bias: network.Floats(bias...)}, nil
}

func (b *Builder) ownSize() *steps.Size {
	if !b.reshaped {
		return nil
	}
	size := &steps.Size{Parameters: b.parameters}
	for _, l := range b.layers {
		size.Width, size.Depth = max(size.Width, l.activations), size.Depth+min(l.activations, 1)
	}
	return size
}

package rewrite

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/steps"
)

// rectified returns ReLU(x) or, if negated, ReLU(−x). It reuses the neurons that earlier calls have made.
func (b *Builder) rectified(x Tensor, negated bool) (Tensor, error) {
	part := func(v *value) **value {
		if negated {
			return &v.negative
		}
		return &v.positive
	}
	missing := slices.DeleteFunc(slices.Clone(x.values), func(v *value) bool { return *part(v) != nil })
	made, err := b.addUnits(x, missing, negated)
	if err != nil {
		return x, err
	}
	values, fresh := make([]*value, len(x.values)), made
	for i, v := range x.values {
		if values[i] = *part(v); values[i] == nil {
			values[i], fresh = fresh[0], fresh[1:]
		}
	}
	for i, v := range missing {
		*part(v) = made[i]
	}
	x.variable = &variable{values: values, level: x.level + 1, rectified: true}
	return x, nil
}

// pair returns ReLU(x) + weight(i)·ReLU(−x) for each element i.
func (b *Builder) pair(x Tensor, uncertain int, weight func(i int) float64) (Tensor, error) {
	positive, err := b.rectified(x, false)
	if err != nil {
		return x, err
	}
	negative, err := b.rectified(x, true)
	if err != nil {
		return x, err
	}
	weights := func(k, i int) float64 { return [2]float64{1, weight(i)}[k] }
	return b.combination(steps.Step{Rewritten: true, Uncertain: uncertain}, weights, positive, negative)
}

// carried returns x at the next level.
func (b *Builder) carried(x Tensor) (Tensor, error) {
	if err := b.Spend(1 + len(x.values)); err != nil {
		return x, err
	}
	var neurons, signed []*value
	for _, v := range x.values {
		switch {
		case v.carried != nil:
			continue
		case v.step == nil && x.level > 0:
			neurons = append(neurons, v)
		default:
			signed = append(signed, v)
		}
		v.carried = v // for now, so that a value that x repeats is carried once
	}
	single, err := b.rectified(x.with(neurons), false)
	if err != nil {
		return x, err
	}
	double, err := b.pair(x.with(signed), 0, func(int) float64 { return -1 })
	if err != nil {
		return x, err
	}
	made := slices.Concat(single.values, double.values)
	for i, v := range slices.Concat(neurons, signed) {
		v.carried = made[i]
	}
	values := make([]*value, len(x.values))
	for i, v := range x.values {
		values[i] = v.carried
	}
	return single.with(values), nil
}

// at returns x, which may be a constant, as a variable of the given level, which is not below its own.
func (b *Builder) at(level int, x Tensor) (_ Tensor, err error) {
	for x.Varies() && x.level < level && err == nil {
		b.reshaped = true
		x, err = b.carried(x)
	}
	if x.Varies() {
		return x, err
	}
	if err := b.Spend(perValue * x.Count()); err != nil {
		return x, err
	}
	neurons := make([]steps.Neuron, x.Count())
	for i := range neurons {
		neurons[i].Bias = x.at(i)
	}
	like := Tensor{Dims: x.Dims, Type: x.Type, variable: &variable{level: level}}
	return b.record(like, steps.Step{Neurons: neurons, Uncertain: x.uncertain}, nil, neurons)
}

// together returns the tensors, of which one at least varies, as variables of one level.
// A constant takes the type of a variable among them.
func (b *Builder) together(tensors ...Tensor) (_ []Tensor, err error) {
	level, kind := 0, Float64
	for _, t := range tensors {
		if t.Varies() {
			level, kind = max(level, t.level), t.Type
		}
	}
	all := make([]Tensor, len(tensors))
	for i, t := range tensors {
		if !t.Varies() {
			t.Type = kind
		}
		if all[i], err = b.at(level, t); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// far is the size of a shift that is not folded into a later product, where it would cost float64 as many bits.
const far = 0x1p20

// multiplied returns multiply(x). Where x has a far shift, as (time − start)/3 has, that stays a layer
// of its own. A float32 model has too few bits for such a shift in the first place.
func (b *Builder) multiplied(x Tensor, multiply func(x Tensor) (Tensor, error)) (Tensor, error) {
	y, err := multiply(x)
	if err != nil || x.Type == Float32 {
		return y, err
	}
	large := func(v *value) bool { return math.Abs(v.fold.Bias) > far }
	shifted := func(v *value) bool {
		return len(v.fold.Weights) > 0 && math.Abs(v.fold.Bias) > far*floats.Norm(v.fold.Weights, 1)
	}
	if !slices.ContainsFunc(y.values, large) || !slices.ContainsFunc(x.values, shifted) {
		return y, nil
	}
	if x, err = b.at(x.level+1, x); err != nil {
		return x, err
	}
	return multiply(x)
}

package rewrite

import (
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
)

var (
	errProduct  = errors.New("it multiplies two values that depend on the input; " + Limits)
	errQuotient = errors.New("it divides by a value that depends on the input; " + Limits)
)

// Add returns x + y. Like the other elementwise operations, it broadcasts as NumPy does.
func (b *Builder) Add(x, y Tensor) (Tensor, error) {
	switch {
	case x.Varies() && y.Varies():
		return b.Sum(x, y)
	case x.Varies():
		return b.shifted(x, y, 1)
	case y.Varies():
		return b.shifted(y, x, 1)
	}
	return b.addConstants(x, y, 1)
}

// Sub returns x − y.
func (b *Builder) Sub(x, y Tensor) (Tensor, error) {
	switch {
	case x.Varies() && y.Varies():
		both, err := b.aligned(x, y)
		if err != nil {
			return x, err
		}
		return b.combination(steps.Step{}, signs(1, -1), both...)
	case x.Varies():
		return b.shifted(x, y, -1)
	case y.Varies():
		return b.subtracted(x, y)
	}
	return b.addConstants(x, y, -1)
}

// Sum returns the sum of one or more tensors, which a run may add in any order.
func (b *Builder) Sum(terms ...Tensor) (Tensor, error) {
	if !slices.ContainsFunc(terms, Tensor.Varies) {
		return b.sumConstants(terms)
	}
	terms, err := b.aligned(terms...)
	if err != nil {
		return Tensor{}, err
	}
	return b.combination(steps.Step{}, func(_, _ int) float64 { return 1 }, terms...)
}

// Mean returns their mean.
func (b *Builder) Mean(terms ...Tensor) (Tensor, error) {
	sum, err := b.Sum(terms...)
	if err != nil {
		return sum, err
	}
	return b.Div(sum, Scalar(float64(len(terms))))
}

// shifted returns x + sign·c.
func (b *Builder) shifted(x, c Tensor, sign float64) (Tensor, error) {
	x, c, err := b.fitted(x, c)
	if err != nil {
		return x, err
	}
	folds := foldsOf(x.values, func(i int, bias float64) float64 {
		if sign < 0 {
			return bias - c.Numbers[i]
		}
		return plus(bias, c.Numbers[i])
	})
	step, joins := unbiasedSums(x)
	if !joins {
		step.Neurons = diagonal(len(folds), func(int, *steps.Neuron) {})
	}
	for i := range step.Neurons {
		step.Neurons[i].Bias = sign * c.Numbers[i]
	}
	step.Uncertain += c.uncertain
	if !joins {
		return b.record(x, step, x.values, folds)
	}
	step.First = b.values
	return b.add(x, &step, folds), b.Spend(perValue * len(folds))
}

// unbiasedSums returns a step that gives x again, if x is sums of one step that a bias can join.
// So a product and its bias are one sum, as they are in Gemm.
func unbiasedSums(x Tensor) (_ steps.Step, ok bool) {
	if len(x.values) == 0 {
		return steps.Step{}, false
	}
	from := x.values[0].step
	if from == nil || from.Kind != steps.Sum || from.Rewritten || from.Float32 != (x.Type == Float32) {
		return steps.Step{}, false
	}
	step := *from
	step.Neurons = make([]steps.Neuron, len(x.values))
	for i, v := range x.values {
		if v.step != from || from.Neurons[v.id-from.First].Bias != 0 {
			return steps.Step{}, false
		}
		step.Neurons[i] = from.Neurons[v.id-from.First]
	}
	return step, true
}

// subtracted returns c − x.
func (b *Builder) subtracted(c, x Tensor) (Tensor, error) {
	x, c, err := b.fitted(x, c)
	if err != nil {
		return x, err
	}
	folds, err := b.scaledFolds(x, func(_ int, v float64) float64 { return -v })
	if err != nil {
		return x, err
	}
	for i := range folds {
		folds[i].Bias += c.Numbers[i]
	}
	neurons := diagonal(len(folds), func(i int, n *steps.Neuron) { n.Weights, n.Bias = []float64{-1}, c.Numbers[i] })
	return b.record(x, steps.Step{Neurons: neurons, Uncertain: c.uncertain}, x.values, folds)
}

// AddScaled returns x + factor·c, for a variable x and a constant c. The product is a step of the model.
func (b *Builder) AddScaled(x Tensor, factor float64, c Tensor) (Tensor, error) {
	x, c, err := b.fitted(x, c)
	if err != nil {
		return x, err
	}
	neurons := diagonal(len(x.values), func(i int, n *steps.Neuron) { n.Bias = c.Numbers[i] })
	folds := foldsOf(x.values, func(i int, bias float64) float64 { return plus(bias, float64(factor*c.Numbers[i])) })
	return b.record(x, steps.Step{Neurons: neurons, Kind: steps.ScaledBias, Constant: factor, Uncertain: c.uncertain}, x.values, folds)
}

// Mul returns x·y, of which one at least must be a constant.
func (b *Builder) Mul(x, y Tensor) (Tensor, error) {
	times := func(v, w float64) float64 { return float64(v * w) }
	switch {
	case x.Varies() && y.Varies():
		return x, errProduct
	case y.Varies():
		x, y = y, x
	case !x.Varies():
		return b.mapped(x, y, times)
	}
	return b.rescaled(x, y, steps.Step{}, times)
}

// Div returns x/c, for a constant c.
func (b *Builder) Div(x, c Tensor) (Tensor, error) {
	over := func(v, w float64) float64 { return v / w }
	switch {
	case c.Varies():
		return x, errQuotient
	case !x.Varies():
		return b.mapped(x, c, over)
	}
	return b.rescaled(x, c, steps.Step{Kind: steps.Quotient}, over)
}

// OverRoot returns x/√(variance + epsilon), for a variable x and a constant variance.
func (b *Builder) OverRoot(x, variance Tensor, epsilon float64) (Tensor, error) {
	if slices.ContainsFunc(variance.Numbers, func(v float64) bool { return !(v+epsilon >= 0) }) || CheckFinite(epsilon) != nil {
		return x, errors.New("a variance is negative, or its epsilon is not finite")
	}
	return b.rescaled(x, variance, steps.Step{Kind: steps.RootQuotient, Constant: epsilon}, func(v, w float64) float64 { return v / math.Sqrt(w+epsilon) })
}

// rescaled returns scale(x, c), by a step that has c as its weights or, in a quotient, as its divisors.
func (b *Builder) rescaled(x, c Tensor, step steps.Step, scale func(v, c float64) float64) (Tensor, error) {
	x, c, err := b.fitted(x, c)
	if err != nil {
		return x, err
	}
	if step.Kind != steps.Sum && slices.Contains(c.Numbers, -step.Constant) {
		return x, errors.New("it divides by zero")
	}
	step.Uncertain = c.uncertain
	step.Neurons = diagonal(len(x.values), func(i int, n *steps.Neuron) {
		if step.Kind == steps.Sum {
			n.Weights = c.Numbers[i : i+1]
		} else {
			n.Divisor = c.Numbers[i]
		}
	})
	return b.multiplied(x, func(x Tensor) (Tensor, error) {
		folds, err := b.scaledFolds(x, func(i int, v float64) float64 { return scale(v, c.Numbers[i]) })
		if err != nil {
			return x, err
		}
		return b.record(x, step, x.values, folds)
	})
}

func (b *Builder) scaledFolds(x Tensor, scale func(i int, v float64) float64) ([]steps.Neuron, error) {
	if err := b.Spend(weightsOf(x.values)); err != nil {
		return nil, err
	}
	folds := make([]steps.Neuron, len(x.values))
	for i, v := range x.values {
		folds[i] = scaled(v.fold, func(w float64) float64 { return scale(i, w) })
	}
	return folds, nil
}

// Cast rounds a constant to a type. For a variable, which cannot be Whole, it is a step that only a run notices.
func (b *Builder) Cast(x Tensor, to Type) (Tensor, error) {
	switch {
	case x.Type == to:
		return x, nil
	case !x.Varies():
		x.Type = to
		return b.mapped(x, Scalar(0), func(v, _ float64) float64 { return v })
	}
	x.Type = to
	step := steps.Step{Neurons: diagonal(len(x.values), func(int, *steps.Neuron) {}), Float32: true}
	return b.record(x, step, x.values, foldsOf(x.values, func(_ int, bias float64) float64 { return bias }))
}

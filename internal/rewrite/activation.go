package rewrite

import (
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/steps"
)

// ReLU returns max(x, 0).
func (b *Builder) ReLU(x Tensor) (Tensor, error) {
	switch {
	case !x.Varies():
		return b.Max(x, Scalar(0))
	case x.rectified:
		return x, nil
	}
	b.layer(x.level).activations += len(x.values)
	return b.rectified(x, false)
}

// Leaky returns x where it is positive, and elsewhere x times a constant slope. With the slope −1 that is |x|.
func (b *Builder) Leaky(x, slope Tensor) (Tensor, error) {
	if slope.Varies() {
		return x, errProduct
	}
	if !x.Varies() {
		return b.mapped(x, slope, func(v, slope float64) float64 { return max(v, 0) + float64(slope*min(v, 0)) })
	}
	x, slope, err := b.fitted(x, slope)
	if err != nil {
		return x, err
	}
	b.activate(x)
	return b.pair(x, slope.uncertain, func(i int) float64 { return -slope.Numbers[i] })
}

// activate counts an activation of the model that is no ReLU.
func (b *Builder) activate(x Tensor) {
	b.layer(x.level).activations += len(x.values)
	b.reshaped = true
}

// Max returns the elementwise maximum of one or more tensors.
func (b *Builder) Max(all ...Tensor) (Tensor, error) { return b.extreme(1, all) }

// Min returns their minimum.
func (b *Builder) Min(all ...Tensor) (Tensor, error) { return b.extreme(-1, all) }

// extreme is Max for the sign 1, and Min for −1. It compares in a balanced tree.
func (b *Builder) extreme(sign float64, all []Tensor) (Tensor, error) {
	if len(all) == 1 {
		return all[0], nil
	}
	x, err := b.extreme(sign, all[:len(all)/2])
	if err != nil {
		return x, err
	}
	y, err := b.extreme(sign, all[len(all)/2:])
	if err != nil {
		return y, err
	}
	if !x.Varies() && !y.Varies() {
		return b.mapped(x, y, func(v, w float64) float64 { return sign * max(sign*v, sign*w) })
	}
	return b.limited(x, sign, y, Tensor{})
}

// Clip returns min(max(x, lo), hi). A limit may be the zero Tensor, or an infinity that sets none.
func (b *Builder) Clip(x, lo, hi Tensor) (_ Tensor, err error) {
	if lo, err = limit(lo, -1); err != nil {
		return x, err
	}
	if hi, err = limit(hi, 1); err != nil {
		return x, err
	}
	isNumber := func(t Tensor) bool { return t.Constant != nil && t.Count() == 1 }
	if x.Varies() && isNumber(lo) && isNumber(hi) && lo.at(0) <= hi.at(0) && lo.uncertain+hi.uncertain == 0 {
		return b.limited(x, 1, lo, hi.Reshaped())
	}
	if lo.Given() {
		x, err = b.Max(x, lo)
	}
	if hi.Given() && err == nil {
		return b.Min(x, hi)
	}
	return x, err
}

func limit(t Tensor, side int) (Tensor, error) {
	switch {
	case t.Constant == nil:
		return t, nil
	case t.Count() == 1 && math.IsInf(t.at(0), side):
		return Tensor{}, nil
	case CheckFinite(t.Numbers...) != nil:
		return t, errors.New("a limit is not a number, or is infinite on the wrong side")
	}
	return t, nil
}

// limited returns max(x, y) = y + ReLU(x − y) for the sign 1, and min(x, y) = y − ReLU(y − x) for −1.
// A number hi that is not below the number y takes ReLU(x − hi) from the maximum.
func (b *Builder) limited(x Tensor, sign float64, y, hi Tensor) (Tensor, error) {
	both, err := b.broadcast(x, y)
	if err != nil {
		return x, err
	}
	base, other := 1, 0
	if costToCarry(both[0]) < costToCarry(both[1]) {
		base, other = 0, 1
	}
	now, err := b.together(both...)
	if err != nil {
		return x, err
	}
	b.activate(now[0])
	excess, err := b.excess(sign, now[other], now[base])
	if err != nil {
		return x, err
	}
	terms, weights := []Tensor{excess, both[base]}, []float64{sign, 1}
	clamps := make([]steps.Clamp, len(excess.values))
	for i := range clamps {
		clamps[i] = steps.Clamp{X: now[0].values[i].id, Lo: now[1].values[i].id, Hi: steps.NoLimit}
		if sign < 0 {
			clamps[i].Lo, clamps[i].Hi = clamps[i].Hi, clamps[i].Lo
		}
	}
	if hi.Given() {
		withHi, err := b.aligned(now[0], hi)
		if err != nil {
			return x, err
		}
		if excess, err = b.excess(1, now[0], withHi[1]); err != nil {
			return x, err
		}
		terms, weights = append(terms, excess), append(weights, -1)
		for i, v := range withHi[1].values {
			clamps[i].Hi = v.id
		}
	}
	if terms, err = b.together(terms...); err != nil {
		return x, err
	}
	return b.combination(steps.Step{Rewritten: true, Clamps: clamps}, signs(weights...), terms...)
}

// excess returns ReLU(sign·(x − y)), for variables of one shape and level.
func (b *Builder) excess(sign float64, x, y Tensor) (Tensor, error) {
	difference, err := b.combination(steps.Step{Rewritten: true}, signs(sign, -sign), x, y)
	if err != nil {
		return x, err
	}
	return b.rectified(difference, false)
}

// costToCarry ranks the operands of a maximum as the one that is added to the ReLU.
// A far constant comes last, since the sum would lose the other's bits.
func costToCarry(t Tensor) int {
	switch {
	case t.Varies() && t.rectified:
		return 1
	case t.Varies():
		return 2
	case slices.ContainsFunc(t.Numbers, func(v float64) bool { return math.Abs(v) > far }):
		return 3
	}
	return 0
}

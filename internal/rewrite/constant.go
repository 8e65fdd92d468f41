package rewrite

import (
	"errors"
	"math"
	"slices"
)

// Operations on constants alone round to the constants' type, as every runtime does. A sum of many
// terms, as in weight norm, has other last bits in each runtime. Those count in a run's drift.

var errCancels = errors.New("its constants may cancel, so that each runtime has other weights; export the model with its constants folded")

// mapped returns an elementwise function of two constants, in the type of the first.
// The function must not enlarge their relative errors.
func (b *Builder) mapped(x, y Tensor, f func(v, w float64) float64) (Tensor, error) {
	both, err := b.broadcast(x, y)
	if err != nil {
		return x, err
	}
	z := NewConstant(x.Type, make([]float64, both[0].Count()), both[0].Dims...)
	for i := range z.Numbers {
		z.Numbers[i] = z.Type.round(f(both[0].Numbers[i], both[1].Numbers[i]))
	}
	if inherited := x.uncertain + y.uncertain; inherited > 0 {
		z.uncertain = min(inherited+2, math.MaxInt32) // this rounding, and the run's
	}
	return z, CheckFinite(z.Numbers...)
}

// addConstants returns x + sign·y.
func (b *Builder) addConstants(x, y Tensor, sign float64) (Tensor, error) {
	cancels := false
	z, err := b.mapped(x, y, func(v, w float64) float64 {
		cancels = cancels || v*w*sign < 0
		if sign < 0 {
			return v - w
		}
		return plus(v, w)
	})
	if err == nil && cancels && z.uncertain > 0 {
		return z, errCancels
	}
	return z, err
}

func (b *Builder) sumConstants(terms []Tensor) (Tensor, error) {
	terms, err := b.broadcast(terms...)
	if err != nil {
		return Tensor{}, err
	}
	z := NewConstant(terms[0].Type, make([]float64, terms[0].Count()), terms[0].Dims...)
	if z.Type != Whole {
		most := slices.MaxFunc(terms, func(s, t Tensor) int { return s.uncertain - t.uncertain })
		z.uncertain = most.uncertain + len(terms) + 2 // with each term's own rounding, which a run may leave out
	}
	for i := range z.Numbers {
		sum, size := 0.0, 0.0
		for _, t := range terms {
			sum, size = sum+t.Numbers[i], size+math.Abs(t.Numbers[i])
		}
		if underflows := 0 < size && size < 0x1p-90; z.Type != Whole && (math.Abs(sum) != size || underflows) {
			return z, errCancels
		}
		z.Numbers[i] = z.Type.round(sum)
	}
	return z, CheckFinite(z.Numbers...)
}

// Sqrt returns the root of a constant.
func (b *Builder) Sqrt(c Tensor) (Tensor, error) {
	if c.Varies() {
		return c, errors.New("it takes the root of a value that depends on the input; " + Limits)
	}
	return b.mapped(c, Scalar(0), func(v, _ float64) float64 { return math.Sqrt(v) })
}

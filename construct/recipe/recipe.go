// Package recipe turns what a user asks for into one of the constructions.
package recipe

import (
	"cmp"
	"context"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Recipe says which network to build for a problem. It is plain data, so that an
// experiment can record it. Only the size must be set.
type Recipe struct {
	// N and L are the theorems' parameters for width and depth.
	N int `json:"N,omitempty"`
	L int `json:"L,omitempty"`

	// These are as in [construct.ContinuousOptions].
	Smoothing construct.Smoothing `json:"smoothing"`
	Ramp      float64             `json:"ramp,omitempty"`
	P         float64             `json:"p,omitempty"`
	WordBits  int                 `json:"word_bits,omitempty"`

	// HolderConstant, if set, states the modulus of continuity as
	// HolderConstant·r^HolderExponent. The exponent's default is 1.
	HolderConstant float64 `json:"holder_constant,omitempty"`
	HolderExponent float64 `json:"holder_exponent,omitempty"`
}

// Build constructs the network.
func (r Recipe) Build(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	if r.N == 0 && r.L == 0 {
		return nil, refusal.Errorf("give the network's size, as in -N 16 -L 8")
	}
	if !(r.HolderConstant >= 0 && r.HolderExponent >= 0 && r.HolderExponent <= 1) {
		return nil, refusal.Errorf("a Hölder constant is positive, and its exponent is above 0 and at most 1")
	}
	return r.continuous(ctx, p)
}

func (r Recipe) continuous(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	o := construct.ContinuousOptions{N: r.N, L: r.L, Smoothing: r.Smoothing, Ramp: r.Ramp, P: r.P, WordBits: r.WordBits}
	if r.HolderConstant > 0 {
		o.Modulus = construct.Holder(r.HolderConstant, cmp.Or(r.HolderExponent, 1))
	}
	return construct.Continuous(ctx, p, o)
}

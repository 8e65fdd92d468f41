// Package recipe turns what a user asks for into one of the constructions.
package recipe

import (
	"cmp"
	"context"
	"strings"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Method is one of the constructions.
type Method string

// Continuous is Shen, Yang and Zhang's Theorem 1.1, and Smooth is Nagler and Langer's Theorem 3.1.
const (
	Continuous Method = "continuous"
	Smooth     Method = "smooth"
)

// A Recipe says which network to build for a problem. It is plain data, so that an
// experiment can record it. Only the size must be set.
type Recipe struct {
	// Method's default is Continuous on a box when no Smoothness is given, and otherwise Smooth.
	Method Method `json:"method,omitempty"`
	// Smoothness is the Hölder exponent to exploit. The default is 1.
	Smoothness float64 `json:"smoothness,omitempty"`

	// N and L are the theorems' parameters for width and depth.
	N int `json:"N,omitempty"`
	L int `json:"L,omitempty"`

	// These are as in [construct.ContinuousOptions].
	Smoothing construct.Smoothing `json:"smoothing"`
	Ramp      float64             `json:"ramp,omitempty"`
	P         float64             `json:"p,omitempty"`
	WordBits  int                 `json:"word_bits,omitempty"`

	// These are as in [construct.SmoothOptions].
	MaxWeight float64 `json:"max_weight,omitempty"`
	Seed      uint64  `json:"seed,omitempty"`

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
	if !(r.Smoothness >= 0) {
		return nil, refusal.Errorf("the smoothness must be positive, not %v", r.Smoothness)
	}
	if !(r.HolderConstant >= 0 && r.HolderExponent >= 0 && r.HolderExponent <= 1) {
		return nil, refusal.Errorf("a Hölder constant is positive, and its exponent is above 0 and at most 1")
	}
	switch method := r.MethodFor(p); method {
	case Continuous:
		return r.continuous(ctx, p)
	case Smooth:
		return r.smooth(ctx, p)
	case Composed:
		return r.composed(ctx, p)
	default:
		return nil, refusal.Errorf("there is no method %q; choose continuous, smooth or composed", method)
	}
}

// MethodFor returns the method that Build uses for p.
func (r Recipe) MethodFor(p problem.Problem) Method {
	if r.Method != "" {
		return Method(strings.ToLower(string(r.Method)))
	}
	if _, isBox := p.Set.(domain.Box); isBox && r.Smoothness == 0 {
		return Continuous
	}
	return Smooth
}

func (r Recipe) smooth(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	if r.HolderConstant > 0 {
		return nil, refusal.Errorf("Nagler and Langer's theorem states its error only up to a constant, so the smooth method has no use for a Hölder constant; leave it out")
	}
	return construct.Smooth(ctx, p, construct.SmoothOptions{
		N: r.N, L: r.L, Smoothness: r.Smoothness, Smoothing: r.Smoothing, Ramp: r.Ramp, WordBits: r.WordBits, MaxWeight: r.MaxWeight, Seed: r.Seed,
	})
}

func (r Recipe) continuous(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	if r.Smoothness > 1 || r.MaxWeight != 0 {
		return nil, refusal.Errorf("the continuous method neither uses a smoothness above 1 nor bounds its weights; add --method smooth")
	}
	o := construct.ContinuousOptions{N: r.N, L: r.L, Smoothing: r.Smoothing, Ramp: r.Ramp, P: r.P, WordBits: r.WordBits}
	if r.HolderConstant > 0 {
		o.Modulus = construct.Holder(r.HolderConstant, cmp.Or(r.HolderExponent, 1))
	}
	return construct.Continuous(ctx, p, o)
}

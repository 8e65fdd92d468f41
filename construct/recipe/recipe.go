// Package recipe turns what a user asks for into one of the constructions.
package recipe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/chebyshev"
	"github.com/evalgpu/evalgpu/construct/internal/composed"
	"github.com/evalgpu/evalgpu/construct/internal/continuous"
	"github.com/evalgpu/evalgpu/construct/internal/exact"
	"github.com/evalgpu/evalgpu/construct/internal/interpolation"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/smooth"
	"github.com/evalgpu/evalgpu/construct/internal/yarotsky"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Method is one of the constructions.
type Method string

// Continuous is Shen, Yang and Zhang's Theorem 1.1. Smooth and Composed are Nagler and Langer's Theorems 3.1 and 4.4.
const (
	Continuous = Method(guarantee.Continuous)
	Smooth     = Method(guarantee.Smooth)
	Composed   = Method(guarantee.Composed)
)

// The classical methods have no N and L. Yarotsky is that author's Theorem 1 of 2017, Chebyshev is one polynomial,
// and Interpolation is piecewise linear. Exact is for a formula that is piecewise linear itself.
const (
	Yarotsky      = Method(guarantee.Yarotsky)
	Chebyshev     = Method(guarantee.Chebyshev)
	Interpolation = Method(guarantee.Interpolation)
	Exact         = Method(guarantee.Exact)
)

// methods is the table of methods. A search prefers the earlier of two that promise the same.
var methods = []sizing.Method{
	exact.Method,
	continuous.Method,
	smooth.Method,
	composed.Method,
	yarotsky.Method,
	chebyshev.Method,
	interpolation.Method,
}

// Methods returns the names of all methods.
func Methods() (names []string) {
	for _, m := range methods {
		names = append(names, string(m.Kind))
	}
	return names
}

// Order returns the most smoothness that a method can use, which may be +Inf. It is 0 if a recipe's Smoothness chooses that.
func (m Method) Order() float64 {
	if found := m.find(); found != nil {
		return found[0].Order
	}
	return 0
}

// find returns the method's line of the table, or nil.
func (m Method) find() []sizing.Method {
	if i := slices.Index(Methods(), strings.ToLower(string(m))); i >= 0 {
		return methods[i : i+1]
	}
	return nil
}

// A Recipe says which network to build for a problem. It is plain data, so that an
// experiment can record it. Only the size must be set: N and L, or Error, or Width and Depth.
type Recipe struct {
	// With N and L, Method's default is Continuous on a box or a region when no Smoothness
	// is given, and otherwise Smooth. With another size the best one is chosen.
	Method Method `json:"method,omitempty"`
	// Smoothness is the Hölder exponent to exploit. Any value, 1 too, makes Smooth the
	// default Method. Left out, it is 1 with N and L, and otherwise it is chosen.
	Smoothness float64 `json:"smoothness,omitempty"`

	// N and L are the theorems' parameters for width and depth.
	N int `json:"N,omitempty"`
	L int `json:"L,omitempty"`
	// Error asks for a small network whose proved bound is at most this.
	Error float64 `json:"error,omitempty"`
	// Width and Depth ask for the most accurate network within them. Raising either
	// never raises the proved bound.
	Width int `json:"width,omitempty"`
	Depth int `json:"depth,omitempty"`

	// These are the options that the package construct describes.
	Smoothing guarantee.Smoothing `json:"smoothing"`
	Ramp      float64             `json:"ramp,omitempty"`
	P         float64             `json:"p,omitempty"`
	WordBits  int                 `json:"word_bits,omitempty"`
	MaxWeight float64             `json:"max_weight,omitempty"`
	Seed      uint64              `json:"seed,omitempty"`
	Strict    bool                `json:"strict,omitempty"`

	// HolderConstant, if set, states the modulus of continuity as
	// HolderConstant·r^HolderExponent. The exponent's default is 1.
	HolderConstant float64 `json:"holder_constant,omitempty"`
	HolderExponent float64 `json:"holder_exponent,omitempty"`
}

// Build constructs the network.
func (r Recipe) Build(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	if !(r.Smoothness >= 0) {
		return nil, refusal.Errorf("the smoothness must be positive, not %v", r.Smoothness)
	}
	if !(r.HolderConstant >= 0 && r.HolderExponent >= 0 && r.HolderExponent <= 1) {
		return nil, refusal.Errorf("a Hölder constant is positive, and its exponent is above 0 and at most 1")
	}
	o := method.Options{
		N: r.N, L: r.L, Error: r.Error, Width: r.Width, Depth: r.Depth, Smoothness: r.Smoothness,
		Smoothing: r.Smoothing, Ramp: r.Ramp, P: r.P, WordBits: r.WordBits, MaxWeight: r.MaxWeight, Seed: r.Seed, Strict: r.Strict,
	}
	if r.HolderConstant > 0 {
		o.Modulus = construct.Holder(r.HolderConstant, cmp.Or(r.HolderExponent, 1))
	}
	open, err := r.openMethods(p)
	if err != nil {
		return nil, err
	}
	built, err := sizing.Build(ctx, p, o, open...)
	if r.Method != "" && refusal.Is(err) {
		err = sizing.Suggest(ctx, err, p, o, slices.DeleteFunc(slices.Clone(methods), func(m sizing.Method) bool { return m.Kind == open[0].Kind }))
	}
	return (*construct.Result)(built), err
}

// openMethods returns those that the recipe leaves to choose from.
func (r Recipe) openMethods(p problem.Problem) ([]sizing.Method, error) {
	name := r.Method
	byParameters := r.N != 0 || r.L != 0
	switch {
	case name != "":
	case byParameters && !continuous.IsDefault(p, r.Smoothness):
		name = Smooth
	case byParameters || r.HolderConstant > 0:
		name = Continuous
	default:
		return methods, nil
	}
	if found := name.find(); found != nil {
		return found, nil
	}
	return nil, refusal.Errorf("there is no method %q; choose %s", name, english.WordSeries(Methods(), "or"))
}

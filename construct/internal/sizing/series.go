package sizing

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Method is a construction, as the table of methods has it.
type Method struct {
	Kind guarantee.Kind
	// Build constructs the network for N and L. It is nil for a classical method, which has no such parameters.
	Build func(context.Context, problem.Problem, method.Options) (*method.Result, error)
	// Series returns those that the request leaves open, the lowest smoothness first.
	Series func(context.Context, *Request) ([]Series, error)
	// Order is the most smoothness that it can use, which may be +Inf. It is 0 if Options.Smoothness chooses that.
	Order float64
	// Specialized says that it suits only some targets, and is then quick and far ahead. So it is searched first.
	Specialized bool
	// FromValues says that it needs only the target's values. Without a formula it is sized by a sample.
	FromValues bool
	// Advice says what may reach a smaller error than the method has.
	Advice string
	// Limit says why it reaches no smaller error, if that is not the size of its network.
	Limit string
}

func (m *Method) isClassical() bool { return m.Build == nil }

// mayFail reports whether the method's refusals count only if it was named.
func (m *Method) mayFail() bool { return m.Specialized || m.isClassical() }

// A Series is networks of one method for one problem, of growing size k = 1, 2, …. For a
// network on one grid, k is the number of cells along each side. All but Build are forecasts.
type Series interface {
	// Finest returns the largest k that is worth building and costs at most as much
	// time and memory as so many weights, or 0.
	Finest(weights float64) int
	// Rungs returns the sizes up to finest that a budget chooses from, in ascending order.
	Rungs(finest int) []int
	// IsConstant reports whether the network ignores its input, though the target does not.
	IsConstant(k int) bool
	// Floor returns about the least error that float64 allows.
	Floor() float64
	// Error returns about the error that is proved. Once that is sure to be above
	// giveUp, it may return any number that is too.
	Error(k int, giveUp float64) float64
	// Beats reports whether the proved error has a chance to be at most the given one.
	// If so, it has for every larger one.
	Beats(k int, bound float64) bool
	// Weights returns about the number of nonzeros.
	Weights(k int) float64
	// Shapes returns about the widths and depths that the network can be given.
	Shapes(k int) []method.Shape
	// MayFit reports whether one of them is within a shape.
	MayFit(k int, within method.Shape) bool
	// Build constructs the network within a shape, or fails with [method.ErrNoLayout]. If it
	// succeeds, it does so for every larger shape, with the same proved error. Only a
	// continuous network with MaxWeight may not.
	Build(ctx context.Context, k int, within method.Shape) (*Trial, error)
}

// ErrTooCoarse is wrapped by the failure of a size that a larger one need not share.
var ErrTooCoarse = errors.New("on its set enlarged by the errors so far")

// A Trial is a network that a search has built.
type Trial struct {
	// K is the least size that gives this network.
	K int
	// Side is the number of cells along a side, for a grid that the network's record lacks.
	Side     int
	Nonzeros int
	// Bound is the proved error, which without smoothing is that off the ramps.
	Bound float64
	// Learned says that the series has corrected its own forecasts by Bound.
	Learned bool
	// Finish does what only the chosen network needs.
	Finish func(context.Context) (*method.Result, error)
}

// TrialOf takes what a construction on one grid returned.
func TrialOf(r *method.Result, err error) (*Trial, error) {
	if err != nil {
		return nil, err
	}
	bound := cmp.Or(r.Guarantee.UpperOffRamps, r.Guarantee.Upper)
	if bound == nil {
		return nil, refusal.Errorf("sizing a network needs proved errors, and this target has none. %s Give `N` and `L`, or guard with room to spare, as in x > 1e-300 ? x*log(x) : 0", r.Guarantee.WhyUnproved)
	}
	finish := func(context.Context) (*method.Result, error) { return r, nil }
	return &Trial{K: r.Guarantee.Grid.K, Nonzeros: r.Network.Size().Nonzeros, Bound: *bound, Finish: finish}, nil
}

// A GridSeries is the part of a [Series] that all networks with a polynomial on each cell of one grid share.
type GridSeries struct {
	*Forecaster
	Target *piecewise.Expander
}

// Rungs implements [Series].
func (s GridSeries) Rungs(finest int) []int {
	if s.Target.Basis.Degree == 0 {
		return slices.Collect(method.UpTo(finest, 6)) // the error falls slowly, so close rungs would all have to be built
	}
	return slices.Collect(method.UpTo(finest, 12))
}

// IsConstant implements [Series]. A target that differs from a constant only by rounding counts as one.
func (s GridSeries) IsConstant(k int) bool {
	return k == 1 && s.Target.Basis.Degree == 0 && s.Spread > s.Floor()
}

// Beats implements [Series].
func (s GridSeries) Beats(k int, bound float64) bool {
	// Even the best constant is off by half of the difference seen. The rest is for rounding.
	const leastShare = 0.45
	limit := max(bound/leastShare, s.Floor())
	return s.Estimate(s.Target, k, limit).Error <= limit
}

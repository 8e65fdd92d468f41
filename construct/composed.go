package construct

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// ComposedOptions are the choices of [Composed]. The size is set by N and L, by Error,
// or by Width and Depth.
type ComposedOptions struct {
	// N and L are the theorem's parameters: each component has at most N²L² cells.
	N, L int
	// Error asks for a small network whose proved bound is at most this.
	Error float64
	// Width and Depth ask for the most accurate network within them.
	Width, Depth int

	// Smoothness is the Hölder exponent of every component that SmoothnessOf does not
	// name. The default is 1 with N and L. Otherwise it is chosen for each component.
	Smoothness float64
	// SmoothnessOf is by the name of a let, or [formula.ResultName].
	SmoothnessOf map[string]float64

	// These are as in [SmoothOptions]. A composition cannot do without smoothing.
	Smoothing Smoothing
	Ramp      float64
	WordBits  int
	MaxWeight float64
	Seed      uint64
}

// Composed builds the network of Nagler and Langer's Theorem 4.4. Each let of the
// target is a component, which [Smooth] approximates on the image of the set under the
// earlier ones, enlarged by their errors. So the error falls at the rate of the
// [Hardest] component, however many variables the target has.
func Composed(ctx context.Context, p problem.Problem, o ComposedOptions) (*Result, error) {
	m, err := newModel(ctx, p, o)
	if err != nil {
		return nil, err
	}
	var plan *composedPlan
	switch {
	case o.Width != 0:
		plan, err = m.withinBudget(ctx)
	case o.Error != 0:
		plan, err = m.withinError(ctx)
	default:
		plan, err = m.plan(ctx, func(n *stage) SmoothOptions {
			return SmoothOptions{N: o.N, L: o.L, Smoothness: cmp.Or(n.smoothness, 1)}
		})
	}
	if err != nil {
		return nil, err
	}
	return plan.result(ctx)
}

// Components returns what is known of a composition's components before any size is
// chosen: all but their cells and errors.
func Components(ctx context.Context, p problem.Problem, smoothness float64) ([]Component, error) {
	m, err := newModel(ctx, p, ComposedOptions{N: 1, L: 1, Smoothness: smoothness})
	if err != nil {
		return nil, err
	}
	var components []Component
	for _, n := range m.stages {
		c, err := m.describe(ctx, n)
		if err != nil {
			return nil, err
		}
		if !n.Sum {
			components = append(components, c)
		}
	}
	return components, nil
}

func (o ComposedOptions) check(p problem.Problem) error {
	if err := cmp.Or(p.Validate(), checkMaxWeight(o.MaxWeight)); err != nil {
		return err
	}
	bySize, byError, byBudget := o.N != 0 || o.L != 0, o.Error != 0, o.Width != 0 || o.Depth != 0
	switch {
	case o.Smoothing == NoSmoothing:
		return refusal.Errorf("a composition needs smoothing, since a component's garbage on its ramps would leave the next one's set; choose gate or median")
	case bySize && (byError || byBudget) || byError && byBudget:
		return refusal.Errorf("give one size: N and L, or an error, or a width and a depth")
	case byError && !(o.Error > 0 && o.Error <= math.MaxFloat64):
		return refusal.Errorf("the error must be positive and finite, not %g", o.Error)
	case byBudget && (o.Width < 1 || o.Depth < 1):
		return refusal.Errorf("the width and the depth must be at least 1, and are %d and %d", o.Width, o.Depth)
	case byError || byBudget:
		return nil
	}
	return checkParameters(o.N, o.L)
}

// checkNames refuses a smoothness for something that is no component.
func (m *model) checkNames() error {
	var names []string
	for _, n := range m.stages {
		if !n.Sum {
			names = append(names, n.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.SmoothnessOf)) {
		if !slices.Contains(names, name) {
			return refusal.Errorf("a smoothness is given for %q, and the components are %s", name, strings.Join(names, ", "))
		}
	}
	return nil
}

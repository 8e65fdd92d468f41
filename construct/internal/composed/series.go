package composed

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/sizing"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Method is this construction's line in the table of methods.
var Method = sizing.Method{
	Kind: guarantee.Composed, Build: Build, Series: newSeries, Specialized: true,
	Advice: "a higher smoothness or lets of fewer variables",
}

// A series is the allocations at ever higher prices, with a limit on the smoothness. Its
// size k is the highest price that takes fewer than k weights more than the lowest does.
type series struct {
	*trials
	smoothness float64
}

// trials are the allocations that the series of one search have built.
type trials struct {
	*allocator
	// ctx is the search's, for the forecasts that build.
	ctx   context.Context
	built map[string]*trial
}

type trial struct {
	*plan
	err error
	// layouts has the network for L = 1, 2, 4…, as far as they have been asked for.
	layouts []*method.Result
}

// newSeries cuts the target at its lets. If it has none, it also cuts it by its own structure.
func newSeries(ctx context.Context, r *sizing.Request) ([]sizing.Series, error) {
	all, err := seriesOf(ctx, r, r.Problem)
	if err != nil && !refusal.Is(err) || r.KeepsToPapers() || r.SmoothnessOf != nil {
		return all, err
	}
	finer := r.Problem
	target := finer.Target.(*formula.Formula).WithLets()
	if target == nil {
		return all, err
	}
	finer.Target = target
	more, failure := seriesOf(ctx, r, finer)
	if refusal.Is(failure) {
		return all, err
	}
	return append(all, more...), failure
}

// seriesOf offers none for a target with one component, unless it is affine or the method was named.
func seriesOf(ctx context.Context, r *sizing.Request, p problem.Problem) (all []sizing.Series, err error) {
	m, err := newModel(ctx, p, r.Options)
	if err != nil {
		return nil, err
	}
	components := slices.DeleteFunc(slices.Clone(m.stages), func(n *stage) bool { return n.Sum })
	if !r.Named && len(components) == 1 && !components[0].affine() {
		return nil, nil
	}
	weights := float64(sizing.BudgetEffort)
	if r.Error != 0 {
		weights = sizing.ErrorEffort * effortFactor
	}
	a, err := m.newAllocator(ctx, weights)
	if err != nil {
		return nil, err
	}
	shared := &trials{a, ctx, map[string]*trial{}}
	for smoothness := 1.0; smoothness <= a.highest; smoothness++ {
		all = append(all, series{shared, smoothness})
	}
	return all, nil
}

// effortFactor allows a composition more weights than one grid, since it plans one component at a time.
const effortFactor = 2

func (s series) sizeOf(chosen allocation) int {
	return 1 + int(math.Ceil(chosen.weights-s.allocate(-lastStep, s.smoothness).weights))
}

func (s series) at(k int) allocation {
	return s.allocate(s.lastStep(s.smoothness, func(chosen allocation) bool { return s.sizeOf(chosen) <= k }), s.smoothness)
}

func (s series) Finest(weights float64) int {
	k := int(effortFactor * weights)
	if s.Options.Error != 0 {
		return k // once the forecasts are corrected, the highest price may take more than it does now
	}
	return s.sizeOf(s.at(k))
}

func (s series) Rungs(finest int) (rungs []int) {
	const growth = 1.3 // of the weights, from one rung to the next
	for chosen := s.at(1); s.sizeOf(chosen) < finest; {
		if s.varies(chosen) {
			rungs = append(rungs, s.sizeOf(chosen))
		}
		most := growth * chosen.weights
		chosen = s.allocate(1+s.lastStep(s.smoothness, func(next allocation) bool { return next.weights <= most }), s.smoothness)
	}
	return append(rungs, finest)
}

// IsConstant is false, since the rungs leave those networks out.
func (s series) IsConstant(int) bool { return false }

// varies looks for a path from an input to the result on which no component is a single constant.
func (s series) varies(chosen allocation) bool {
	varies := slices.Repeat([]bool{true}, len(s.values))
	for _, n := range s.stages {
		o := s.optionOf(n, chosen)
		varies[n.number] = (n.affine() || o.k > 1 || o.smoothness > 1) && slices.ContainsFunc(n.Reads, func(read int) bool { return varies[read] })
	}
	return varies[len(varies)-1]
}

func (s series) Floor() float64 { return s.floor }

func (s series) Weights(k int) float64 { return s.at(k).weights }

func (s series) Error(k int, _ float64) float64 {
	chosen := s.at(k)
	if t := s.built[chosen.key()]; t != nil && t.err == nil {
		return t.upper()
	}
	// Until the error has been met once, it aims lower, and with the freest choice of smoothness.
	const caution = 0.9
	switch {
	case chosen.error > s.tooCoarse || !s.met && s.smoothness < s.highest:
		return math.Inf(1)
	case !s.met:
		return s.growth * chosen.error / caution
	}
	return s.growth * chosen.error
}

func (s series) Beats(int, float64) bool { return true }

// MayFit has no forecast of a shape. It builds the rungs below k, and stops at the first that is too large.
func (s series) MayFit(k int, within method.Shape) bool {
	rungs := s.Rungs(k)
	return !slices.ContainsFunc(rungs[:len(rungs)-1], func(rung int) bool {
		_, err := s.try(s.at(rung)).layOut(s.ctx, within)
		return err != nil && !errors.Is(err, sizing.ErrTooCoarse)
	})
}

// Shapes goes on to the first rung that is fine enough to be built.
func (s series) Shapes(k int) (shapes []method.Shape) {
	for _, rung := range s.Rungs(s.Finest(sizing.BudgetEffort)) {
		if rung < k || len(shapes) > 0 {
			continue
		}
		t := s.try(s.at(rung))
		_, _ = t.layOut(s.ctx, method.Shape{Width: -1, Depth: math.MaxInt}) // no layout fits this, so all are made
		for _, joined := range t.layouts {
			shapes = append(shapes, method.ShapeOf(joined.Network.Size()))
		}
	}
	return shapes
}

func (s series) Build(ctx context.Context, k int, within method.Shape) (*sizing.Trial, error) {
	wanted := s.Options.Error
	if wanted != 0 && s.Error(k, wanted) <= wanted { // the search's strides may have passed a cheaper allocation
		k = 1 + whole.Largest(k-1, func(k int) bool { return s.Error(k, wanted) > wanted })
	}
	chosen := s.at(k)
	t := s.try(chosen)
	built := &sizing.Trial{K: s.sizeOf(chosen), Learned: true}
	if wanted != 0 {
		s.learn(chosen, t.plan, t.err)
	}
	if t.err != nil {
		return nil, t.err
	}
	built.Bound = t.upper()
	if wanted != 0 && built.Bound > wanted {
		return built, nil // which spares its network
	}
	joined, err := t.layOut(ctx, within)
	if err != nil {
		return nil, err
	}
	built.Nonzeros = joined.Network.Size().Nonzeros
	built.Finish = func(ctx context.Context) (*method.Result, error) {
		return t.result(ctx, joined)
	}
	return built, nil
}

func (s *trials) try(chosen allocation) *trial {
	t := s.built[chosen.key()]
	if t == nil {
		t = &trial{}
		t.plan, t.err = s.planAllocation(s.ctx, chosen)
		s.built[chosen.key()] = t
	}
	return t
}

// layOut builds the network with ever more slabs, which trade width for depth, until it is within a shape.
func (t *trial) layOut(ctx context.Context, within method.Shape) (*method.Result, error) {
	for i := 0; t.err == nil; i++ {
		if i == len(t.layouts) {
			joined, err := t.join(ctx, 1<<i)
			if err != nil {
				return nil, err
			}
			t.layouts = append(t.layouts, joined)
		}
		size := t.layouts[i].Network.Size()
		if within.Holds(method.ShapeOf(size)) {
			return t.layouts[i], nil
		}
		if size.Depth > within.Depth || i > 0 && size == t.layouts[i-1].Network.Size() {
			return nil, method.ErrNoLayout
		}
	}
	return nil, t.err
}

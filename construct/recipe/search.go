package recipe

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A family is the networks of one method and smoothness.
type family struct {
	construct.Series
	method     Method
	smoothness float64
	varies     bool // the target is not constant
}

// A candidate is a network that a search has built.
type candidate struct {
	*construct.Result
	family *family
	k      int
}

// bound returns the proved error, which without smoothing is that off the ramps, or +Inf.
func (c *candidate) bound() float64 {
	if c == nil {
		return math.Inf(1)
	}
	return *cmp.Or(c.Guarantee.UpperOffRamps, c.Guarantee.Upper, new(math.Inf(1)))
}

func (f *family) build(ctx context.Context, k int, within construct.Shape) (*candidate, error) {
	r, err := f.Build(ctx, k, within)
	if err != nil {
		return nil, err
	}
	c := &candidate{r, f, k}
	if math.IsInf(c.bound(), 1) {
		return nil, refusal.Errorf("sizing a network needs proved errors, and this target has none; give -N and -L. %s", whyUnproved(r.Guarantee))
	}
	return c, nil
}

// search sizes the network by an error or a budget.
func (r Recipe) search(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	families, err := r.families(ctx, p)
	if err != nil {
		return nil, err
	}
	var found *candidate
	var notes []string
	request := fmt.Sprintf("width %d and depth %d", r.Width, r.Depth)
	if r.Error != 0 {
		request = fmt.Sprintf("an error of at most %g", r.Error)
		found, err = withinError(ctx, families, r.Error)
	} else if found, err = withinBudget(ctx, families, construct.Shape{Width: r.Width, Depth: r.Depth}); err == nil && found.k == found.family.Finest(budgetEffort) {
		notes = append(notes, "The search goes no finer than this, whatever the budget: it ends at float64's floor, or at the cost of about a million weights. --error goes further.")
	}
	if r.Error != 0 && r.Method == "" {
		if composition, err := r.smallerComposition(ctx, p, found); composition != nil || err != nil {
			return composition, err
		}
	}
	if err != nil {
		return nil, err
	}
	chosen := fmt.Sprintf("For %s, the search chose the %s", request, found.family)
	notes = append([]string{fmt.Sprintf("%s, and K = %s cells a side.", chosen, humanize.Comma(int64(found.k)))}, notes...)
	return found.Choose(construct.Choice{Method: string(found.family.method), Smoothness: found.family.smoothness, K: found.k}, notes...)
}

func (f *family) String() string {
	if f.method == Continuous {
		return "continuous method"
	}
	return fmt.Sprintf("smooth method with smoothness %g", f.smoothness)
}

// families returns all that the recipe leaves open, the lowest smoothness first.
func (r Recipe) families(ctx context.Context, p problem.Problem) (families []*family, err error) {
	const highestSmoothness, mostCoefficients = 12, 256
	forecaster, err := construct.NewForecaster(ctx, p)
	if err != nil {
		return nil, err
	}
	method := r.MethodFor(p)
	if r.Method == "" && r.HolderConstant > 0 {
		method, r.Method = Continuous, Continuous
	}
	// Off a box the smooth method stores the same constants, in fewer cells.
	if _, isBox := p.Set.(domain.Box); method == Continuous && (isBox || r.Method != "") {
		o, err := r.continuousOptions()
		if err != nil {
			return nil, err
		}
		series, err := forecaster.Continuous(o)
		if err != nil {
			return nil, err
		}
		if families = append(families, &family{series, Continuous, 1, forecaster.Varies()}); r.Method != "" {
			return families, nil
		}
	}
	o, err := r.smoothOptions()
	if err != nil {
		return nil, err
	}
	first, last := cmp.Or(r.Smoothness, 1), cmp.Or(r.Smoothness, highestSmoothness)
	for s, coefficients := first, 1.0; s <= last && (s <= 2 || coefficients <= mostCoefficients); s++ {
		o.Smoothness = s
		series, err := forecaster.Smooth(o)
		if err != nil && s == first {
			return nil, err
		} else if err != nil {
			break // the derivatives are too many
		}
		families, coefficients = append(families, &family{series, Smooth, s, forecaster.Varies()}), coefficients*(float64(p.Set.Dim())+s)/s
	}
	return families, nil
}

func whyUnproved(g *construct.Guarantee) string {
	if i := slices.IndexFunc(g.Notes, func(note string) bool { return strings.Contains(note, "no proved bound") }); i >= 0 {
		return g.Notes[i]
	}
	return ""
}

// smallerComposition returns the composed network for an error, if the target has
// components and that is smaller than the one found, which may be nil.
func (r Recipe) smallerComposition(ctx context.Context, p problem.Problem, found *candidate) (*construct.Result, error) {
	const small = 5000 // nonzeros, about what a composition takes at least
	if found != nil && found.Network.Size().Nonzeros < small {
		return nil, nil
	}
	components, err := construct.Components(ctx, p, r.Smoothness)
	if err != nil || len(components) < 2 {
		return nil, ctx.Err()
	}
	composition, err := r.composed(ctx, p)
	if refusal.Is(err) || err == nil && found != nil && found.Network.Size().Nonzeros <= composition.Network.Size().Nonzeros {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return composition.Choose(construct.Choice{Method: string(Composed), Smoothness: r.Smoothness},
		fmt.Sprintf("For an error of at most %g, the search chose the composed method.", r.Error))
}

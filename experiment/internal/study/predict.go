package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/rate"
)

// A Prediction is a method's worst case: the error falls as the target's values that it holds, to
// the power −Exponent/Dimension. A target that is rough only in places may do better.
type Prediction struct {
	// Exponent is the target's Hölder exponent, as far as the method can use it.
	Exponent rate.Quantity `json:"exponent"`
	// Dimension is nil for a set whose covering numbers show none.
	Dimension *rate.Quantity `json:"dimension"`
	// Core says that Dimension is that of a thickened set's core, since the cells are coarser than the thickness.
	Core bool `json:"core,omitempty"`
	// Graded says that Exponent is that of a typical point, since the nodes crowd around the rougher ones.
	Graded bool `json:"graded,omitempty"`
	// Unlimited says that the method can use any smoothness, and that none was found to be the target's last.
	// The error may then fall faster than any power.
	Unlimited bool `json:"unlimited,omitempty"`
}

// Rate returns the predicted exponent against the theorem's size N·L, whose square counts
// the values. It is nil if there is none.
func (p *Prediction) Rate() *float64 {
	if p == nil || p.Unlimited || p.Dimension == nil || p.Dimension.Value <= 0 {
		return nil
	}
	return new(0 - 2*p.Exponent.Value/p.Dimension.Value)
}

// Estimated reports whether the prediction rests on an estimate.
func (p *Prediction) Estimated() bool {
	return p != nil && (p.Exponent.Source == rate.Estimated || p.Dimension != nil && p.Dimension.Source == rate.Estimated)
}

// A law is what a method makes of a problem. Networks with the same law share a prediction.
type law struct {
	// usable is the most smoothness that the method can use.
	usable float64
	// coarse says that its cells are wider than the set is thick, and graded that they shrink towards a lone cusp.
	coarse, graded bool
}

// lawOf returns false for training, and for a search that may choose another method at each size.
func (p *Plan) lawOf(e Entry, set domain.Set, g *guarantee.Record) (l law, ok bool) {
	c, constructed := e.Maker.(Construction)
	switch {
	case e.trained(), constructed && c.Recipe.Method == "" && c.Recipe.N == 0, constructed && g.Kind == guarantee.Exact:
		return l, false
	case !constructed:
		l.usable = recipe.Interpolation.Order()
	case recipe.Method(g.Kind).Order() > 0:
		l.usable, l.graded = recipe.Method(g.Kind).Order(), g.Kind == guarantee.Interpolation && set.Dim() == 1
	case c.Recipe.N != 0 || c.Recipe.Smoothness != 0:
		l.usable = cmp.Or(g.Smoothness, 1)
	default:
		l.usable = math.Inf(1)
	}
	thickness := 2 * p.Problem.Thicken
	l.coarse = thickness > 0 && g != nil && g.Kind == guarantee.Smooth && thickness*slices.Max(g.Grid.Scale) < 1
	return l, true
}

func (p *Plan) predict(ctx context.Context, e Entry, posed problem.Problem, g *guarantee.Record) (_ *Prediction, err error) {
	l, ok := p.lawOf(e, posed.Set, g)
	if !ok {
		return nil, nil
	}
	key := [2]any{e.Series, l}
	if known, ok := p.Predictions.Load(key); ok {
		return known.(*Prediction), nil
	}
	prediction := &Prediction{Graded: l.graded}
	if prediction.Exponent, err = p.exponent(ctx, l); err != nil {
		return nil, err
	}
	prediction.Unlimited = math.IsInf(l.usable, 1) && prediction.Exponent.Source != rate.Stated && prediction.Exponent.Value == highestExponent
	switch {
	case p.Dimension > 0:
		prediction.Dimension = &rate.Quantity{Value: p.Dimension, Source: rate.Stated}
	case g != nil && len(g.Components) > 0:
		prediction.Dimension = hardestDimension(g.Components)
	case l.coarse:
		prediction.Core = true
		prediction.Dimension, err = p.coreDimension(ctx)
	case g != nil:
		prediction.Dimension, err = rate.Dimension(ctx, g.Stored(posed.Set))
	default:
		prediction.Dimension, err = rate.Dimension(ctx, posed.Set)
	}
	if err == nil {
		p.Predictions.Store(key, prediction)
	}
	return prediction, err
}

// coreDimension returns the dimension of the set before it was thickened, which an embedding keeps.
func (p *Plan) coreDimension(ctx context.Context) (*rate.Quantity, error) {
	spec := p.Problem.Spec
	spec.Thicken = 0
	core, err := spec.Resolve()
	if err != nil {
		return nil, err
	}
	return rate.Dimension(ctx, core.Set)
}

// hardestDimension returns the d* of a composition, or nil if it is affine.
func hardestDimension(components []guarantee.Component) *rate.Quantity {
	hardest := guarantee.Hardest(components)
	if hardest == nil {
		return nil
	}
	d, measured := hardest.RateDimension()
	if measured {
		return &rate.Quantity{Value: d, Source: rate.Estimated}
	}
	return &rate.Quantity{Value: d, Source: rate.Known}
}

// highestExponent is the most smoothness that finite differences in float64 can tell from more.
const highestExponent = 5

func (p *Plan) exponent(ctx context.Context, l law) (rate.Quantity, error) {
	if p.Exponent > 0 && !l.graded {
		return rate.Quantity{Value: min(p.Exponent, l.usable), Source: rate.Stated}, nil
	}
	posed, err := p.Problem.Resolve() // an embedding keeps the exponent, and only makes the search harder
	if err != nil {
		return rate.Quantity{}, err
	}
	if math.IsInf(l.usable, 1) { // differences of a low order tell a low exponent best
		if worst, err := rate.Exponent(ctx, posed, 1); err != nil || worst.Value != 1 {
			return worst, err
		}
		return rate.Exponent(ctx, posed, highestExponent)
	}
	worst, err := rate.Exponent(ctx, posed, l.usable)
	if err == nil && l.graded && worst.Value < l.usable {
		return rate.TypicalExponent(ctx, posed)
	}
	return worst, err
}

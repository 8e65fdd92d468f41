package composed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A model is what is known of a composition before its size is chosen.
type model struct {
	method.Options
	problem problem.Problem
	cut     *formula.Composition
	values  []*value // the inputs', then the stages'
	stages  []*stage
}

// A value is an input or the output of a stage, as the true target has it.
type value struct {
	// form gives it in the inputs and the stages that are not affine.
	form
	span    formula.Interval // holds it on all of the set
	inputs  *big.Int         // has a bit for each input that it depends on
	level   int
	inexact bool // the network does not compute it exactly
}

// A stage is a part of the target.
type stage struct {
	formula.Part
	*value
	number     int     // of its value
	smoothness float64 // as asked, or 0
	// set holds the true values of what it reads, and has at most this dimension.
	set        domain.Set
	parameters float64
	slopes     []float64 // Lipschitz bounds on set, for each axis
}

func (n *stage) affine() bool { return n.Bias != nil }

func newModel(ctx context.Context, p problem.Problem, o method.Options) (*model, error) {
	if err := check(p, o); err != nil {
		return nil, err
	}
	target, ok := p.Target.(*formula.Formula)
	if !ok {
		return nil, refusal.Errorf("the components of a composition are the lets of a formula, so the target cannot be a Go function")
	}
	if target.Inputs() == 0 {
		if err := p.CheckFinite(ctx); err != nil {
			return nil, err
		}
	}
	m := &model{Options: o, problem: p, cut: target.Composition(p.Set.Dim())}
	for i, side := range p.Set.Bounds() {
		m.values = append(m.values, &value{form: itself(i), span: side, inputs: new(big.Int).SetBit(new(big.Int), i, 1)})
	}
	for i, part := range m.cut.Parts {
		progress.Report(ctx, "finding the components' sets", int64(i), int64(len(m.cut.Parts)))
		n := m.addStage(part)
		if err := cmp.Or(ctx.Err(), m.findSet(ctx, n)); err != nil {
			return nil, m.inComponent(n, err)
		}
	}
	return m, m.checkNames()
}

func (m *model) addStage(part formula.Part) *stage {
	n := &stage{Part: part, number: len(m.values), smoothness: cmp.Or(m.SmoothnessOf[part.Name], m.Smoothness)}
	n.value = &value{form: itself(n.number), inputs: new(big.Int)}
	for _, read := range part.Reads {
		v := m.values[read]
		n.inputs.Or(n.inputs, v.inputs)
		n.level, n.inexact = max(n.level, v.level), n.inexact || v.inexact
	}
	if n.affine() {
		n.form = m.flatten(part)
		n.inexact = n.inexact || !n.fitsFloat64()
	} else {
		n.level, n.inexact = n.level+1, true
	}
	m.values, m.stages = append(m.values, n.value), append(m.stages, n)
	return n
}

func (m *model) names(values []int) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = m.cut.Name(v)
	}
	return names
}

// inComponent names the component in which something went wrong.
func (m *model) inComponent(n *stage, err error) error {
	return fmt.Errorf("the component %s(%s): %w", n.Name, strings.Join(m.names(n.Reads), ", "), err)
}

// describe returns the part of a stage's record that no size changes.
func (m *model) describe(ctx context.Context, n *stage) (guarantee.Component, error) {
	const effort = 14 // 2^effort cells, or pieces of the origin where the image is thinner than that
	c := guarantee.Component{Name: n.Name, Level: n.level, Variables: m.names(n.Reads), Affine: n.affine()}
	if c.Affine {
		return c, nil
	}
	c.Smoothness, c.Parameters, c.Dimension = cmp.Or(n.smoothness, 1), n.parameters, n.parameters
	if domain.IsBox(n.set) {
		return c, nil
	}
	// A set that is enlarged, however little, is covered without chasing the cells that it only nears.
	set, radii := n.set, make([]float64, len(n.Reads))
	for i, side := range set.Bounds() {
		radii[i] = 0x1p-24 * side.Width()
	}
	if enlarged, err := domain.Enlarge(set, radii); err == nil && n.parameters > 1 {
		set = enlarged
	}
	measured, err := cover.Measure(ctx, set, cover.Options{MaxCells: 1 << effort, FinestK: 1 << int(effort/max(n.parameters, 1.25)), Rescale: true})
	if err == nil && measured.Dimension != nil {
		c.Dimension = *measured.Dimension
	} else if err != nil && !refusal.Is(err) { // a refusal says that there are too many cells to count
		return c, err
	}
	return c, nil
}

// A form is an exact affine function of some values, by their numbers.
type form struct {
	weights map[int]*big.Rat
	bias    *big.Rat
}

func itself(number int) form { return form{map[int]*big.Rat{number: big.NewRat(1, 1)}, new(big.Rat)} }

func (f form) sources() []int { return slices.Sorted(maps.Keys(f.weights)) }

func (f form) fitsFloat64() bool {
	_, exact := f.bias.Float64()
	for _, weight := range f.weights {
		_, fits := weight.Float64()
		exact = exact && fits
	}
	return exact
}

func (m *model) flatten(part formula.Part) form {
	f := form{map[int]*big.Rat{}, new(big.Rat).Set(part.Bias)}
	for i, read := range part.Reads {
		inner := m.values[read].form
		f.bias.Add(f.bias, new(big.Rat).Mul(part.Weights[i], inner.bias))
		for source, weight := range inner.weights {
			product := new(big.Rat).Mul(part.Weights[i], weight)
			f.weights[source] = product.Add(product, cmp.Or(f.weights[source], new(big.Rat)))
		}
	}
	return f
}

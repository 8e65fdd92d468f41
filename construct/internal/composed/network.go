package composed

import (
	"cmp"
	"context"
	"math"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/piecewise"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// join builds the components' networks and makes them one. Each is laid out for the given L.
// The guarantee has only the theorem so far.
func (p *plan) join(ctx context.Context, l int) (*method.Result, error) {
	record := &guarantee.Record{Kind: guarantee.Composed, Theorem: guarantee.Theorem{Name: "Nagler–Langer, Theorem 4.4"}, N: cmp.Or(p.N, 2), L: l}
	weights := 0.0
	for _, s := range p.steps {
		if s.plan != nil {
			if p.N == 0 {
				record.N = max(record.N, s.plan.LeastN(l))
			}
			for _, coefficients := range s.plan.Table.Of {
				weights += float64(len(coefficients))
			}
		}
	}
	if err := method.CheckMemory(weights * method.BytesPerWeight); err != nil {
		return nil, refusal.Errorf("the components together store %.2g numbers, and %v; ask for a smaller size", weights, err)
	}
	if err := p.CheckStrict(record.N, l, 1); err != nil {
		return nil, err
	}
	c, sources := circuit.New(p.cut.Inputs)
	sources = append(sources, make([]circuit.Signal, len(p.steps))...)
	biases := make([]circuit.Number, len(sources)) // which the sources leave out
	signal := func(value int) circuit.Signal {
		if value < p.cut.Inputs {
			return sources[value]
		}
		r := p.steps[value-p.cut.Inputs].rounded
		bias, terms := dyadic.Float(r.bias), []circuit.Signal{}
		for i, source := range r.sources {
			weight := dyadic.Float(r.weights[i])
			bias, terms = bias.Add(biases[source].Mul(weight)), append(terms, sources[source].Mul(weight))
		}
		return circuit.Sum(terms...).Add(circuit.Float(bias.Float64()))
	}
	// A value gets neurons of its own. Otherwise its weights would be multiplied by the
	// next grid's, and the products would not fit in float64.
	held, parts, bits := map[int]circuit.Signal{}, map[string][]guarantee.Stage{}, 0
	for i, s := range p.steps {
		progress.Report(ctx, "joining the components", int64(i), int64(len(p.steps)))
		if s.plan == nil {
			continue
		}
		g := s.plan.Record
		g.N, g.L = record.N, l
		net, err := piecewise.Build(ctx, &g, s.plan.Table, p.Options)
		if err != nil {
			return nil, p.inComponent(s.stage, err)
		}
		x := make([]circuit.Signal, len(s.Reads))
		for a, read := range s.Reads {
			if _, ok := held[read]; !ok && read >= p.cut.Inputs {
				held[read] = c.Pin(signal(read))
			} else if !ok {
				held[read] = signal(read)
			}
			x[a] = held[read]
		}
		biases[s.number] = dyadic.Sum(net.Layers[len(net.Layers)-1].Bias.At(0))
		sources[s.number] = circuit.Apply(net, x)[0].Sub(circuit.Const(biases[s.number]))
		bits = max(bits, net.WordBits)
		circuit.Mark(s.Name, signal(s.number))
		for _, inner := range g.Stages {
			start := circuit.Latest(x...)
			parts[s.Name] = append(parts[s.Name], guarantee.Stage{Name: s.Name + ": " + inner.Name, First: start + inner.First, Last: start + inner.Last})
		}
	}
	net, err := c.Finish(signal(len(p.values) - 1))
	if err != nil {
		return nil, err
	}
	net.WordBits = bits
	for _, stage := range c.Stages() {
		record.Stages = append(append(record.Stages, stage), parts[stage.Name]...)
	}
	method.State(record, func() method.Class { return p.class(record.N, l) })
	net, err = method.Conform(record, net, p.Options)
	return &method.Result{Network: net, Guarantee: record}, err
}

// class returns what Theorem 4.4 allows. All components may run side by side, and each level takes as
// long as the deepest. Every value is carried by up to two neurons for its sign, and held in one more layer.
func (p *plan) class(n, l int) method.Class {
	class, levels := method.SmoothClass(n, l, 1, 0, 1), 1
	class.Width = 2 * float64(len(p.values)) * float64(n)
	for _, s := range p.steps {
		if s.plan != nil {
			own := s.plan.Class(n, l)
			class.Width, class.Depth, levels = class.Width+own.Width, max(class.Depth, own.Depth), max(levels, s.level)
		}
	}
	class.Depth = float64(levels) * (class.Depth + 1)
	return class
}

// result completes the guarantee of what join returned.
func (p *plan) result(ctx context.Context, joined *method.Result) (_ *method.Result, err error) {
	g := joined.Guarantee
	g.Spec, g.Problem, g.Upper = p.problem.Spec, p.problem.Fingerprint(), new(p.upper())
	for _, s := range p.steps {
		c, err := p.describe(ctx, s.stage)
		if err != nil {
			return nil, err
		}
		c.Error, c.Propagated = s.own, p.drift[s.number]
		if !math.IsInf(s.lipschitz, 1) {
			c.Lipschitz = &s.lipschitz
		}
		if s.plan != nil {
			c.Smoothness, c.K, c.Cells = s.plan.Smoothness, s.plan.Record.Grid.K, s.plan.Record.Cells
			c.Saturated = s.plan.Record.Saturated
			g.Cells += c.Cells
		}
		if !s.Sum {
			g.Components = append(g.Components, c)
		}
	}
	if hardest := guarantee.Hardest(g.Components); hardest != nil {
		g.Smoothness, g.Saturated = hardest.Smoothness, hardest.Saturated
		g.Dimension, _ = hardest.RateDimension()
		if len(g.Components) == 1 {
			method.Note(g, "The target has one component. Name its parts with let to give it more.")
		}
	}
	if g.Suspects, err = p.suspects(ctx); err != nil {
		return nil, err
	}
	if !domain.IsBox(p.problem.Set) {
		method.Note(g, "Nothing is promised off the set.")
	}
	return method.Seal(g, joined.Network)
}

package proof

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
)

const (
	// A network gets so many symbols for its neurons' errors. Later errors stay slack.
	symbolsPerLayer, fewestSymbols, mostSymbols = 16, 64, 2048
	// negligible is the share of a form's spread below which the rest does not matter.
	negligible = 0x1p-10
	// faint is the share below which slack is only the rounding of the last few sums.
	faint = 0x1p-36
	// grain is the share of its centre that stands in for the spread of a form at a point.
	grain = 0x1p-18
)

// A propagator carries affine forms through a network. It serves one goroutine.
type propagator struct {
	layers          []layer
	dim, maxSymbols int
	drifter         *drifter // nil if the layers say it all

	// Each layer's memory lasts while the next is made.
	memories     [2]layerMemory
	*layerMemory        // of the layer that is being made
	sums         []form // its neurons before the ReLU
	symbols      int

	// What the last run learnt of the neurons that may change sign in the region.
	kinks     []kink
	kinkTerms arena
	influence []float64 // by coordinate: its part in their spread
}

type layerMemory struct {
	forms       []form // the constant 1, and then the neurons
	terms       arena
	multipliers [2]multiplier // for each network
}

func newPropagator(m *model.Model, layers []layer, asRun bool) propagator {
	symbols := max(symbolsPerLayer*len(layers), fewestSymbols) * len(m.Parts)
	if asRun { // then every neuron has an error that matters
		for _, l := range layers {
			symbols += len(l.neurons)
		}
	}
	dim := m.Net.Inputs
	return propagator{layers: layers, dim: dim, maxSymbols: dim + min(symbols, mostSymbols), drifter: newDrifter(m, asRun), influence: make([]float64, dim)}
}

// A kink is where a neuron that is affine on the region, up to noise, is zero.
type kink struct {
	centre, noise float64
	terms         []float64
}

// An arena hands out zeroed slices that last until it is reset.
type arena []float64

func (a *arena) take(n int) []float64 { return a.keep(nil, n) }

func (a *arena) reset() { *a = (*a)[:0] }

// keep returns a copy of terms, with zeros up to the length n.
func (a *arena) keep(terms []float64, n int) []float64 {
	if len(*a)+n > cap(*a) {
		*a = make(arena, 0, 2*(cap(*a)+n))
	}
	first := len(*a)
	*a = (*a)[:first+n]
	kept := (*a)[first : first+n : first+n]
	clear(kept[copy(kept, terms):])
	return kept
}

// run encloses the outputs, given the inputs. The result lasts until the next run.
// It fails if a neuron may be beyond float64's range.
func (p *propagator) run(inputs []form) (outputs []form, ok bool) {
	one := form{centre: 1, span: interval.Point(1)}
	p.memories[1].forms = append(append(p.memories[1].forms[:0], one), inputs...)
	p.symbols, p.kinks = p.dim, p.kinks[:0]
	p.kinkTerms.reset()
	clear(p.influence)
	last := len(p.layers) - 1
	for i := range p.layers {
		l, previous := &p.layers[i], p.memories[1-i%2].forms
		p.layerMemory = &p.memories[i%2]
		p.terms.reset()
		drifts, ok := p.drifter.bound(p.layers, i, inputs, p.sums)
		if !ok || !p.sumAll(l, previous, drifts, i < last) {
			return nil, false
		}
		if i == last {
			break
		}
		p.forms = slices.Grow(append(p.forms[:0], one), len(l.neurons))[:1+len(l.neurons)]
		for j := range l.neurons {
			p.activate(l, j, p.forms[1:])
		}
		if i < last-1 { // an output takes each error only once, so none could cancel
			p.nameRounding(p.forms, len(l.matrices[0].neurons) > 0 || drifts != nil)
		}
	}
	return p.sums, true
}

// sumAll encloses a layer's neurons before their ReLU.
func (p *propagator) sumAll(l *layer, inputs []form, drifts []float64, hidden bool) (ok bool) {
	p.sums = slices.Grow(p.sums[:0], len(l.neurons))[:len(l.neurons)]
	var products [2][]int // the neurons that are still to be read from each
	for k, m := range l.matrices {
		if p.multipliers[k].multiply(m, inputs) {
			products[k] = m.neurons
		}
	}
	for j := range l.neurons {
		n, f, k := &l.neurons[j], &p.sums[j], 0
		if j >= l.split {
			k = 1
		}
		var drift float64
		if drifts != nil {
			drift = drifts[j]
		}
		// The terms of a neuron that is off are of use only to its relatives.
		alone := hidden && n.partner == none && n.twin == none && !n.twinned
		switch {
		case n.isSecond(j):
			*f = p.negated(&p.sums[n.partner])
		case len(products[k]) > 0 && products[k][0] == j:
			p.multipliers[k].sum(len(l.matrices[k].neurons)-len(products[k]), f)
			products[k] = products[k][1:]
			f.widen(drift)
			if !alone || f.span.Hi > 0 {
				f.narrow()
			}
		case n.linear && drift == 0 && n.row.carries():
			*f = inputs[n.row[0].from]
			f.terms = p.terms.keep(f.terms, len(f.terms))
		default:
			*f = p.sum(n.row, inputs, drift, alone)
		}
		if !f.span.IsFinite() {
			return false
		}
	}
	return true
}

// sum encloses a row, within drift. If onlyPositive, a sum that never is gets no terms.
func (p *propagator) sum(r row, inputs []form, drift float64, onlyPositive bool) form {
	f, symbols := r.sum(inputs)
	f.widen(drift)
	if f.slack == 0 || onlyPositive && f.span.Hi <= 0 {
		return f
	}
	f.terms = p.terms.take(symbols)
	r.sumTerms(f.terms, inputs)
	f.narrow()
	return f
}

// plus returns a + sign·b, for a sign of ±1.
func (p *propagator) plus(a *form, sign float64, b *form) form {
	return p.sum(row{{1, 0}, {sign, 1}}, []form{*a, *b}, 0, false)
}

func (p *propagator) negated(f *form) form {
	terms := p.terms.take(len(f.terms))
	floats.ScaleTo(terms, -1, f.terms)
	return form{centre: -f.centre, tail: -f.tail, slack: f.slack, terms: terms, spread: f.spread, span: f.span.Neg()}
}

// activate sets forms[j] to what neuron j stands for, given those before it.
func (p *propagator) activate(l *layer, j int, forms []form) {
	n, z, f := &l.neurons[j], &p.sums[j], &forms[j]
	var relaxed bool
	switch {
	case n.linear && n.isSecond(j):
		*f = form{}
	case n.linear:
		*f = *z
		if n.partner == none && n.twin == none {
			f.span.Lo = max(f.span.Lo, 0)
		}
	case n.twin != none:
		*f, relaxed = p.excess(l, j, forms)
	case n.isSecond(j) && z.span.Lo < 0 && z.span.Hi > 0 && forms[n.partner].slack == 0:
		// The partner's error has a name, so that ReLU(z) = ReLU(−z) + z can share it.
		*f = p.plus(&forms[n.partner], 1, z)
		f.span = interval.Interval{Lo: 0, Hi: z.span.Hi}
	default:
		*f = *z
		relaxed = p.relu(f)
	}
	if relaxed {
		p.name(f)
	}
}

// relu applies the ReLU, and reports whether a line and an error replaced it. It leaves the old terms as they were.
func (p *propagator) relu(f *form) (relaxed bool) {
	if f.span.Hi <= 0 {
		*f = form{}
		return false
	}
	if f.span.Lo < 0 {
		p.noteKink(f)
	}
	// Behind a steep step, or under slack that can no longer be named, the terms say little and only cost time.
	positive, radius := interval.Interval{Lo: max(f.span.Lo, 0), Hi: f.span.Hi}, f.spread+f.slack
	steep := f.centre+radius-max(f.centre-radius, 0) > 2*(positive.Hi-positive.Lo)
	if steep || f.span.Lo < 0 && (len(f.terms) == 0 || p.symbols == p.maxSymbols && f.slack > f.spread) {
		*f = within(positive)
		return false
	}
	relaxed = f.span.Lo < 0
	if relaxed {
		f.terms = p.terms.keep(f.terms, len(f.terms))
		f.rectify()
	}
	return relaxed
}

// name turns a form's slack into a symbol, if one is left. Slack grows with the sizes of the
// weights, by a factor of 4 or so in each dense layer, while terms keep their signs and cancel.
func (p *propagator) name(f *form) {
	if p.symbols < p.maxSymbols {
		p.symbols++
		f.terms = p.terms.keep(f.terms, p.symbols)
		f.terms[p.symbols-1], f.spread, f.slack = f.slack, above(f.spread+f.slack, 1), 0
	}
}

// nameRounding names rounding only when it begins to matter, and then in the whole
// layer, since what one neuron kept would be back in all of the next.
func (p *propagator) nameRounding(layer []form, inexact bool) {
	exceeds := func(f *form, share float64) bool {
		return (inexact || len(f.terms) > 0) && f.slack > share*(f.spread+grain*math.Abs(f.centre))
	}
	matters := false
	for j := range layer {
		matters = matters || exceeds(&layer[j], negligible)
	}
	for j := 0; matters && j < len(layer); j++ {
		if exceeds(&layer[j], faint) {
			p.name(&layer[j])
		}
	}
}

func (p *propagator) noteKink(f *form) {
	linear := f.terms[:min(p.dim, len(f.terms))]
	for j, term := range linear {
		p.influence[j] += math.Abs(term) / (f.spread + f.slack)
	}
	if size(linear) < f.spread/2 {
		return
	}
	if _, noise := f.split(p.dim); noise < negligible*f.spread {
		p.kinks = append(p.kinks, kink{f.centre, noise, p.kinkTerms.keep(linear, p.dim)})
	}
}

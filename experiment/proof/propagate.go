package proof

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/interval"
)

const (
	// maxSymbols limits the symbols for neurons' errors. Later errors stay slack.
	maxSymbols = 64
	// negligible is the share of a form's spread below which the rest does not matter.
	negligible = 0x1p-10
)

// A propagator carries forms through a network. It serves one goroutine.
type propagator struct {
	layers [][]row
	dim    int

	forms   [2][]form
	terms   [2]arena
	symbols int

	// What the last run learnt of the neurons that may change sign in the region.
	kinks     []kink
	kinkTerms arena
	blame     []float64 // by coordinate: its part in their spread
}

// A kink is where a neuron that is affine on the region, up to noise, is zero.
type kink struct {
	centre, noise float64
	terms         []float64
}

// An arena hands out zeroed slices that last until it is reset.
type arena []float64

func (a *arena) take(n int) []float64 {
	if len(*a)+n > cap(*a) {
		*a = make(arena, 0, 2*(cap(*a)+n))
	}
	first := len(*a)
	*a = (*a)[:first+n]
	clear((*a)[first:])
	return (*a)[first : first+n : first+n]
}

func (a *arena) reset() { *a = (*a)[:0] }

// run encloses the output, given the inputs. The result lasts until the next run.
// It fails if a neuron may be beyond float64's range.
func (p *propagator) run(inputs []form) (output form, ok bool) {
	one := form{centre: 1, span: interval.Point(1)}
	p.forms[1] = append(append(p.forms[1][:0], one), inputs...)
	p.symbols, p.kinks = p.dim, p.kinks[:0]
	p.kinkTerms.reset()
	clear(p.blame)
	for i, rows := range p.layers {
		previous, next, terms := p.forms[1-i%2], append(p.forms[i%2][:0], one), &p.terms[i%2]
		terms.reset()
		hidden := i < len(p.layers)-1
		for _, r := range rows {
			if i > 0 && r.carries() {
				output = previous[r[0].from]
				output.terms = append(terms.take(len(output.terms))[:0], output.terms...)
			} else if output, ok = p.neuron(r, previous, terms, hidden); !ok {
				return output, false
			}
			next = append(next, output)
		}
		p.forms[i%2] = next
	}
	return output, true
}

func (p *propagator) neuron(r row, inputs []form, terms *arena, hidden bool) (f form, ok bool) {
	f, symbols := r.sum(inputs)
	if !f.span.IsFinite() {
		return f, false
	}
	if hidden && f.span.Hi <= 0 {
		return form{}, true
	}
	if f.slack == 0 {
		return f, true
	}
	f.terms = terms.take(symbols)
	r.sumTerms(f.terms, inputs)
	f.measureSpread()
	reach := f.reach()
	if reach.IsFinite() {
		f.span = f.span.Intersect(reach)
	} else {
		f, reach = within(f.span), f.span
	}
	if hidden {
		return p.activate(f, reach, terms), true
	}
	return f, true
}

// activate applies the ReLU.
func (p *propagator) activate(f form, reach interval.Interval, terms *arena) form {
	if f.span.Hi <= 0 {
		return form{}
	}
	if f.span.Lo < 0 {
		p.noteKink(&f)
	}
	// Behind a steep step the terms say less than the span, and only cost time.
	positive := interval.Interval{Lo: max(f.span.Lo, 0), Hi: f.span.Hi}
	if reach.Hi-max(reach.Lo, 0) > 2*(positive.Hi-positive.Lo) || f.span.Lo < 0 && len(f.terms) == 0 {
		return within(positive)
	}
	if f.span.Lo < 0 {
		f.rectify()
	}
	if len(f.terms) > 0 && f.slack > negligible*f.spread && p.symbols < p.dim+maxSymbols {
		p.symbols++
		named := terms.take(p.symbols)
		copy(named, f.terms)
		named[p.symbols-1], f.terms, f.slack = f.slack, named, 0
		f.measureSpread()
	}
	return f
}

func (p *propagator) noteKink(f *form) {
	linear, noise := f.split(p.dim)
	for j, term := range linear {
		p.blame[j] += math.Abs(term) / (f.spread + f.slack)
	}
	if noise < negligible*f.spread {
		k := kink{f.centre, noise, p.kinkTerms.take(p.dim)}
		copy(k.terms, linear)
		p.kinks = append(p.kinks, k)
	}
}

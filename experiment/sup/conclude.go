package sup

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// A note concerns some outputs, counted from 1, or else the whole measurement.
type note struct {
	text    string
	outputs []string
}

func (m *measurement) note(format string, args ...any) {
	m.notes = append(m.notes, note{text: fmt.Sprintf(format, args...)})
}

func (o *output) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	i := slices.IndexFunc(o.notes, func(n note) bool { return n.text == text })
	if i < 0 {
		i, o.notes = len(o.notes), append(o.notes, note{text: text})
	}
	o.notes[i].outputs = append(o.notes[i].outputs, strconv.Itoa(o.index+1))
}

// conclude joins the outputs' results in the report.
func (m *measurement) conclude() error {
	r := m.report
	r.Outputs = m.results()
	for _, o := range r.Outputs {
		if b := o.Sup; b.Upper != nil && !(*b.Lower <= *b.Upper) {
			return fmt.Errorf("the error at %v is %v, above the proved bound %v: this is a bug in evalgpu, or the network's record was edited", b.At, *b.Lower, *b.Upper)
		}
	}
	r.Sup = r.Outputs[r.Worst()].Sup
	for _, o := range r.Outputs {
		r.Sup = r.Sup.joined(o.Sup)
	}
	if w := r.Sup.Weights; w != nil && w.Upper != nil && m.Below == 0 && *w.Upper <= (1+proof.Gap)**r.Sup.Lower {
		r.Sup.Weights = &Attempt{w.Upper, proof.Closed, w.Regions, w.Seconds}
	}
	r.L2 = meanOf(r.Outputs, 2, func(o Output) *float64 { return o.L2 })
	if r.Outputs[0].Lp != nil {
		r.Lp = &Lp{m.P, meanOf(r.Outputs, m.P, func(o Output) *float64 { return o.Lp.Error })}
	}
	if len(r.Outputs) == 1 {
		r.Outputs = nil
	}
	if m.Below > 0 {
		m.judge()
	}
	for _, n := range m.notes {
		if len(n.outputs) > 0 && len(n.outputs) < len(m.outputs) {
			n.text = english.PluralWord(len(n.outputs), "Output", "") + " " + english.WordSeries(n.outputs, "and") + ": " + n.text
		}
		r.Notes = append(r.Notes, n.text)
	}
	return nil
}

func (m *measurement) results() (results []Output) {
	for _, o := range m.outputs {
		results = append(results, *o.result)
	}
	return results
}

// joined returns the bracket of the larger of two errors. The first has the larger lower end.
func (b Bracket) joined(other Bracket) Bracket {
	if exceeds(other.Upper, b.Upper) {
		b.Upper, b.Proof, b.Weights = other.Upper, other.Proof, other.Weights
	}
	if b.Float32 == nil {
		return b
	}
	f := *b.Float32
	if exceeds(other.Float32.Lower, f.Lower) {
		f.Lower, f.At = other.Float32.Lower, other.Float32.At
	}
	if exceeds(other.Float32.Upper, f.Upper) {
		f.Upper, f.Weights = other.Float32.Upper, other.Float32.Weights
	}
	b.Float32 = &f
	return b
}

// exceeds compares two numbers, of which nil is infinite.
func exceeds(a, b *float64) bool { return spread.OrInfinite(a) > spread.OrInfinite(b) }

// meanOf joins the outputs' mean errors with an exponent. It is nil if one of them is.
func meanOf(outputs []Output, exponent float64, of func(Output) *float64) *float64 {
	mean := 0.0
	for _, o := range outputs {
		if of(o) == nil {
			return nil
		}
		mean = addNorm(mean, *of(o), 1/float64(len(outputs)), exponent)
	}
	return &mean
}

func (m *measurement) judge() {
	r := m.report
	r.Below, r.Verdict = m.Below, verdict(r.Sup.Lower, r.Sup.Upper, m.Below)
	f := r.Sup.Float32
	if f == nil {
		return
	}
	f.Verdict = verdict(f.Lower, f.Upper, m.Below)
	if r.Verdict == Proved && f.Verdict != Proved {
		m.note("The verdict concerns the model in real numbers. As it runs in float32, the bound %s is %s.",
			numeral.Short(m.Below), map[Verdict]string{Refuted: "refuted", Unknown: "neither proved nor refuted"}[f.Verdict])
	}
}

func verdict(lower, upper *float64, below float64) Verdict {
	switch {
	case spread.OrInfinite(lower) > below:
		return Refuted
	case spread.OrInfinite(upper) <= below:
		return Proved
	}
	return Unknown
}

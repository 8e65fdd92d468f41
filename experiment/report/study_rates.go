package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/experiment/internal/study"
	fit "github.com/evalgpu/evalgpu/internal/rate"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

func (v studyView) rateTable() Table {
	k := v.keyer()
	t := v.table("rates", k.series(&study.Curve{}), "rate against", "fitted", "± 95%", "predicted", "points", "prediction")
	t.Keys = len(k.series(&study.Curve{}).names) + 1
	about := map[string][]string{} // the series that a note concerns
	for _, c := range v.Curves {
		notes := predictionNotes(c)
		for against, r := range v.ratesOf(c) {
			r = r.Shown()
			t.Add(slices.Concat(k.series(c).cells, []sheet.Cell{sheet.Text(against)}, rateCells(r), []sheet.Cell{sheet.Text(standing(r, c.Prediction))})...)
			if r.Fitted == nil {
				notes = append(notes, "There is no rate against "+against+": "+r.Why+".")
			}
		}
		for _, text := range notes {
			if about[text] == nil {
				t.Notes = append(t.Notes, text)
			}
			about[text] = append(about[text], v.label(c))
		}
	}
	for i, text := range t.Notes {
		if len(about[text]) < len(v.Curves) {
			t.Notes[i] = "For " + english.WordSeries(about[text], "and") + ", " + strings.ToLower(text[:1]) + text[1:]
		}
	}
	return t
}

// ratesOf yields the rates that a table shows of a series, by what they are against.
func (v studyView) ratesOf(c *study.Curve) func(func(string, fit.Rate) bool) {
	inDetail := c.ByTheorem && c.Row == ""
	fitted := inDetail && c.Size.Fitted != nil
	both := fitted && c.Crossed()
	return func(yield func(string, fit.Rate) bool) {
		for _, r := range []struct {
			against string
			rate    *fit.Rate
			shown   bool
		}{
			{"the theorem's size", &c.Size, inDetail},
			{"width × depth", &c.WidthDepth, inDetail},
			{"N alone", &c.N, both},
			{"L alone", &c.L, both},
			{"nonzeros", &c.Nonzeros, fitted || !inDetail},
			{"W·ln W at a fixed L", c.FixedDepth, fitted && c.FixedDepth != nil && c.FixedDepth.Fitted != nil},
			{"values seen", &c.ValuesSeen, v.named() && c.Spans((*study.Row).ValuesSeen)},
		} {
			if r.shown && !yield(r.against, *r.rate) {
				return
			}
		}
	}
}

// predictionNotes say what a series' prediction rests on.
func predictionNotes(c *study.Curve) (notes []string) {
	p := c.Prediction
	switch {
	case p == nil:
		return nil
	case p.Unlimited:
		return []string{fmt.Sprintf("No power is predicted, since the method can use any smoothness, and the target's Hölder exponent is at least %v.", p.Exponent)}
	case p.Rate() == nil:
		return []string{"There is no prediction, since the set shows no dimension above 0.", "`Dimension` can state one."}
	}
	notes = []string{fmt.Sprintf("The prediction is from the Hölder exponent %v and the dimension %v.", p.Exponent, p.Dimension)}
	if p.Graded && p.Exponent.Source == fit.Estimated {
		notes = append(notes, "The nodes are graded, so the exponent is that of a typical point, and a lone cusp does not count.")
	}
	if p.Core {
		notes = append(notes, "The cells are coarser than the set is thick, so the dimension is that of the set before it was thickened.")
	} else if slices.ContainsFunc(c.Rows, func(r *study.Row) bool { return r.Score().Prediction != nil && r.Score().Prediction.Core }) {
		notes = append(notes, "The smaller sizes have cells coarser than the set is thick, and follow the dimension of the set before it was thickened. The predicted slope is that of one line through both stretches.")
	}
	if c.Deepens() && c.Nonzeros.Fitted != nil {
		notes = append(notes, "Against the nonzeros the prediction is for a growing depth. It halves once the words can grow no longer.")
	} else if c.ByTheorem && c.Nonzeros.Fitted != nil {
		notes = append(notes, "Against the nonzeros W the prediction is for a fixed depth. Deeper networks pack more cells into a weight, and do better.")
	}
	return notes
}

// standing is the weaker of a prediction's two sources.
func standing(r fit.Rate, p *study.Prediction) string {
	switch {
	case r.Predicted == nil:
		return "none"
	case p.Estimated():
		return string(fit.Estimated)
	case p.Exponent.Source == fit.Known:
		return string(p.Dimension.Source)
	}
	return string(p.Exponent.Source)
}

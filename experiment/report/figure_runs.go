package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// figures returns the main one first.
func (v studyView) figures(name string) (figures []Figure) {
	if v.hasRates() {
		figures = v.rateFigures(name)
	} else {
		figures = []Figure{v.spreadFigure(name)}
	}
	notes := []string{bandNote}
	if v.hasRates() {
		notes = append(notes, "Each series is at its largest size.")
	}
	if curves := v.learningCurves(); curves != nil {
		figures = append(figures, Figure{Name: "learning", Title: v.title, Panels: []plot.Panel{learningPanel(curves...)}, Notes: slices.Concat(notes, v.trialNotes())})
	}
	if v.Plan.Perturb {
		figures = append(figures, Figure{Name: "perturbation", Title: v.title, Notes: notes, Panels: []plot.Panel{
			v.perturbationPanel("sup error (lower end)", func(p *study.Perturbation) []spread.Spread { return p.SupLower }),
			unlabelled(v.perturbationPanel("L2 error", func(p *study.Perturbation) []spread.Spread { return p.L2 })),
		}})
	}
	return figures
}

// unlabelled keeps a panel out of a legend that another has filled.
func unlabelled(panel plot.Panel) plot.Panel {
	for i := range panel.Series {
		panel.Series[i].Label = ""
	}
	return panel
}

// largest yields each series that has a run, and its row with the most nonzeros.
func (v studyView) largest(yield func(*study.Curve, *study.Row) bool) {
	for _, c := range v.Curves {
		rows := c.Measured()
		if len(rows) > 0 && !yield(c, slices.MaxFunc(rows, func(a, b *study.Row) int { return cmp.Compare(a.Nonzeros(), b.Nonzeros()) })) {
			return
		}
	}
}

// spreadFigure shows every run of a comparison at one size.
func (v studyView) spreadFigure(name string) Figure {
	bracket := v.spreadPanel("sup error (lower end)", func(r *sup.Report) *float64 { return r.Sup.Lower })
	upper := plot.Series{Label: "proved upper end (median)", Style: plot.Limits, Colour: plot.Black}
	for _, r := range v.largest {
		const below = 0.37 // clear of the runs' marks
		upper.X, upper.Y = append(upper.X, spread.OrInfinite(r.SupUpper.Median)), append(upper.Y, float64(len(bracket.Y.Names)-1-len(upper.Y))-below)
	}
	if v.anyRow(func(r *study.Row) bool { return r.SupUpper.Median != nil }) {
		bracket.Series = append(bracket.Series, upper)
	}
	mean := unlabelled(v.spreadPanel("L2 error", func(r *sup.Report) *float64 { return r.L2 }))
	notes := append([]string{"Each dot is one run. Sizes are width × depth, and nonzero weights W."}, v.zeroNotes()...)
	return Figure{Name: name, Title: v.title, Names: v.names(), Panels: []plot.Panel{bracket, mean}, Notes: notes}
}

// spreadPanel names the runs that failed, since a diverged one has no mark.
func (v studyView) spreadPanel(label string, figure func(*sup.Report) *float64) plot.Panel {
	var lanes []lane
	for c, r := range v.largest {
		l := lane{name: v.label(c) + "\n", colour: v.colour(c)}
		if r.Network != nil {
			l.name += fmt.Sprintf("%d × %d, W = %s", r.Network.Width, r.Network.Depth, numeral.Whole(r.Network.Nonzeros))
		}
		if failed := r.Dead + r.Diverged; failed > 0 {
			l.name += fmt.Sprintf(" (%d failed)", failed)
		}
		if outsideClass(r.Theorem) {
			l.name += " (not in class)"
		}
		for _, run := range r.Each {
			l.values = append(l.values, spread.OrInfinite(nil))
			if run.Report != nil {
				l.values[len(l.values)-1] = spread.OrInfinite(figure(run.Report))
			}
		}
		lanes = append(lanes, l)
	}
	return spreadPanel(label, lanes)
}

func (v studyView) learningCurves() (curves []plot.Series) {
	for c, r := range v.largest {
		var runs [][]train.CurvePoint
		for _, run := range r.Each {
			if run.Training != nil {
				runs = append(runs, run.Training.Curve)
			}
		}
		if runs != nil {
			curves = append(curves, learningCurve(v.label(c), v.colour(c), runs...))
		}
	}
	return curves
}

func (v studyView) trialNotes() []string {
	if v.runsWhere(func(r *study.Run) bool { return r.Training != nil && hasTrials(r.Training) }) == "" {
		return nil
	}
	return []string{"The curve of auto rises where a trial of its length ends, and training begins anew."}
}

func (v studyView) perturbationPanel(label string, errorsOf func(*study.Perturbation) []spread.Spread) plot.Panel {
	panel := plot.Panel{X: plot.Axis{Label: "relative noise σ on the weights", Log: true}, Y: plot.Axis{Label: label, Log: true}}
	for c, r := range v.largest {
		s := plot.Series{Label: v.label(c), Style: plot.Line, Colour: v.colour(c), X: r.Perturbation.Levels}
		if outsideClass(r.Theorem) {
			s.Label += " (not in class)"
		}
		for _, e := range errorsOf(r.Perturbation) {
			s.Y, s.Low, s.High = append(s.Y, spread.OrInfinite(e.Median)), append(s.Low, spread.OrInfinite(e.Min)), append(s.High, spread.OrInfinite(e.Max))
		}
		panel.Series = append(panel.Series, s)
	}
	return panel
}

package report

import (
	"slices"

	"github.com/evalgpu/evalgpu/experiment/regress"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/plot"
	fit "github.com/evalgpu/evalgpu/internal/rate"
)

func (v regressView) figures() []Figure {
	title := problemTitle(v.request.Problem.Spec) + ", noise " + numeral.Short(v.request.Noise)
	figures := []Figure{{Name: "risk", Title: title, Panels: []plot.Panel{v.riskPanel()}}}
	figures[0].Notes = append(slopeNotes(figures[0].Panels), "A risk's mark is the mean over the repetitions, and its whisker spans them.")
	for _, e := range v.request.Estimators {
		figures[0].Names = append(figures[0].Names, string(e))
	}
	if parts := v.partsPanel(); len(parts.Series) > 0 {
		figures[0].Panels = append(figures[0].Panels, parts)
	}
	if slices.Contains(v.request.Estimators, regress.Trained) {
		figures = append(figures, Figure{Name: "learning", Title: title, Panels: []plot.Panel{learningPanel(v.learningCurves()...)}, Notes: []string{bandNote}})
	}
	return figures
}

// riskPanel marks the mean risks, with whiskers from the least to the greatest.
func (v regressView) riskPanel() plot.Panel {
	panel := plot.Panel{X: plot.Axis{Label: "sample size n", Log: true}, Y: plot.Axis{Label: "L2 risk", Log: true}}
	for colour, e := range v.request.Estimators {
		var x, y, low, high []float64
		for _, row := range v.Rows {
			if risk := row.Estimates[e].Risk; risk.Mean != nil {
				x, y, low, high = append(x, float64(row.N)), append(y, *risk.Mean), append(low, *risk.Min), append(high, *risk.Max)
			}
		}
		estimated := v.request.Dimension.Source == fit.Estimated
		if e == regress.Trained && v.request.Hardest != nil {
			estimated = v.request.Hardest.Estimated
		}
		marks := plot.Series{Label: slopeLabel(string(e), estimated, v.Rates[e]), Colour: colour, X: x, Y: y, Low: low, High: high}
		panel.Series = slices.Concat(slopeLines(marks, v.Rates[e]), panel.Series, []plot.Series{marks})
	}
	return panel
}

// partsPanel has no series if no risk is split.
func (v regressView) partsPanel() plot.Panel {
	panel := plot.Panel{X: plot.Axis{Label: "sample size n", Log: true}, Y: plot.Axis{Label: "parts of the risk", Log: true}}
	for i, e := range v.request.Estimators {
		colour := len(v.request.Estimators) + 2*i // after those of the risks
		bias := plot.Series{Label: string(e) + ": squared bias", Colour: colour}
		variance := plot.Series{Label: string(e) + ": variance", Colour: colour + 1}
		for _, row := range v.Rows {
			if at := row.Estimates[e]; at.Bias != nil && at.Variance != nil {
				bias.X, bias.Y = append(bias.X, float64(row.N)), append(bias.Y, *at.Bias)
				variance.X, variance.Y = append(variance.X, float64(row.N)), append(variance.Y, *at.Variance)
			}
		}
		if len(bias.X) > 0 {
			panel.Series = append(panel.Series, bias, variance)
		}
	}
	return panel
}

func (v regressView) learningCurves() (curves []plot.Series) {
	for colour, row := range v.Rows {
		var runs [][]train.CurvePoint
		for _, run := range row.Estimates[regress.Trained].Each {
			if run.Training != nil {
				runs = append(runs, run.Training.Curve)
			}
		}
		curves = append(curves, learningCurve("n = "+numeral.Whole(row.N), colour, runs...))
	}
	return curves
}

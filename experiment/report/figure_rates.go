package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/internal/plot"
	fit "github.com/evalgpu/evalgpu/internal/rate"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// slopeLine passes through the centre of the points, on logarithmic axes, as a least-squares line does.
func slopeLine(x, y []float64, slope float64, colour int) plot.Series {
	var centreX, centreY float64
	for i := range x {
		centreX, centreY = centreX+math.Log(x[i])/float64(len(x)), centreY+math.Log(y[i])/float64(len(x))
	}
	line := plot.Series{Style: plot.Dashed, Colour: colour, X: []float64{slices.Min(x), slices.Max(x)}}
	for _, end := range line.X {
		line.Y = append(line.Y, math.Exp(centreY+slope*(math.Log(end)-centreX)))
	}
	return line
}

func signed(text string) string { return strings.ReplaceAll(text, "-", "−") }

// slopeLines draws the fit of some marks, and a dashed line with the predicted slope.
func slopeLines(marks plot.Series, r fit.Rate) (lines []plot.Series) {
	if len(marks.X) < 2 || slices.Min(marks.X) == slices.Max(marks.X) {
		return nil
	}
	if r.Predicted != nil {
		line := slopeLine(marks.X, marks.Y, *r.Predicted, marks.Colour)
		line.Bold = true
		lines = append(lines, line)
	}
	if r.Shown().Fitted != nil {
		line := slopeLine(marks.X, marks.Y, *r.Fitted, marks.Colour)
		line.Style = plot.Line
		lines = append(lines, line)
	}
	return lines
}

// slopeLabel gives a series' rates in each panel, from the top down, and their prediction.
func slopeLabel(name string, estimated bool, rates ...fit.Rate) string {
	var fits, parts []string
	for i, r := range rates {
		fits = append(fits, r.Shown().String())
		if len(rates) > 1 {
			fits[i] += []string{" above", " below"}[i]
		}
	}
	if slices.ContainsFunc(rates, func(r fit.Rate) bool { return r.Shown().Fitted != nil }) {
		parts = append(parts, "fitted "+strings.Join(fits, ", "))
	} else {
		parts = append(parts, "no rate")
	}
	if r := rates[0]; r.Predicted != nil {
		predicted := "predicted " + hundredths(*r.Predicted)
		if estimated {
			predicted += " (est.)"
		}
		parts = append(parts, predicted)
	}
	if name != "" {
		name += ": "
	}
	return name + signed(strings.Join(parts, "; "))
}

// slopeNotes explain the lines that a figure has.
func slopeNotes(panels []plot.Panel) (notes []string) {
	has := func(style plot.Style) bool {
		return slices.ContainsFunc(panels, func(p plot.Panel) bool {
			return slices.ContainsFunc(p.Series, func(s plot.Series) bool { return s.Style == style })
		})
	}
	if has(plot.Line) {
		notes = append(notes, "Solid: least-squares fit, ± its 95% interval.")
	}
	if has(plot.Dashed) {
		notes = append(notes, "Dashed: predicted slope.")
	}
	return notes
}

// A sizeAxis is a measure of size, and the rate against it.
type sizeAxis struct {
	label  string
	sizeOf func(*study.Row) float64
	rateOf func(*study.Curve) fit.Rate
}

// rateFigures returns the main one first. That is against the theorem's size for a sweep of one
// construction, and otherwise against the nonzeros, which every network has.
func (v studyView) rateFigures(name string) []Figure {
	nominal := sizeAxis{"N·L", (*study.Row).TheoremSize, func(c *study.Curve) fit.Rate { return c.Size }}
	if v.anyRow((*study.Row).Continuous) {
		nominal.label = "N·L·√log₃(N+2)"
	}
	measured := sizeAxis{"width × depth", (*study.Row).WidthDepth, func(c *study.Curve) fit.Rate { return c.WidthDepth }}
	nonzeros := sizeAxis{"nonzero weights", (*study.Row).Nonzeros, func(c *study.Curve) fit.Rate { return c.Nonzeros }}
	values := sizeAxis{"values of the target seen", (*study.Row).ValuesSeen, func(c *study.Curve) fit.Rate { return c.ValuesSeen }}
	others := []Figure{v.rateFigure(name+"-width-depth", measured), v.rateFigure(name+"-values", values)}
	if v.named() || !v.Curves[0].ByTheorem {
		return append([]Figure{v.rateFigure(name, nonzeros)}, others...)
	}
	return append([]Figure{v.rateFigure(name, nominal, measured), v.rateFigure(name+"-nonzeros", nonzeros)}, others...)
}

// rateFigure has a panel for each axis.
func (v studyView) rateFigure(name string, axes ...sizeAxis) Figure {
	figure := Figure{Name: name, Title: v.title, Names: v.names()}
	for _, axis := range axes {
		panel := plot.Panel{X: plot.Axis{Label: axis.label, Log: true}, Y: plot.Axis{Label: v.errorLabel(), Log: true}}
		var above []plot.Series
		for _, c := range v.Curves {
			lines, marks := curveSeries(c, axis, v.colour(c))
			panel.Series, above = append(panel.Series, lines...), append(above, marks...)
		}
		panel.Series = append(panel.Series, above...)
		figure.Panels = append(figure.Panels, panel)
	}
	figure.Notes = append(slopeNotes(figure.Panels), v.zeroNotes()...)
	seeds := 0
	for _, r := range v.measured {
		seeds = max(seeds, r.Runs)
	}
	if seeds > 1 {
		figure.Notes = append(figure.Notes, fmt.Sprintf("A trained network's mark is the median of %d seeds, and its band or whisker spans them.", seeds))
	}
	figure.Panels[0].Series = append(figure.Panels[0].Series, v.legend(axes)...)
	return figure
}

// names lists the series that have a name.
func (v studyView) names() (names []string) {
	for _, c := range v.Curves {
		if name := v.label(c); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (v studyView) errorLabel() string {
	var norms []string
	for _, r := range v.measured {
		if norm := r.Score().Norm; norm != "" && !slices.Contains(norms, norm) {
			norms = append(norms, norm)
		}
	}
	label := strings.Join(norms, " or ") + " error"
	if slices.Contains(norms, "sup") {
		return label + " (lower end)"
	}
	return label
}

func (v studyView) legend(axes []sizeAxis) (entries []plot.Series) {
	for _, c := range v.Curves {
		var rates []fit.Rate
		for _, axis := range axes {
			rates = append(rates, axis.rateOf(c))
		}
		label := slopeLabel(v.label(c), c.Prediction.Estimated(), rates...)
		if c.Prediction != nil && c.Prediction.Unlimited {
			label += "; no power predicted"
		}
		if len(c.Measured()) == 0 && v.label(c) != "" {
			label = v.label(c) + ": no network"
		}
		if rows := c.Measured(); len(rows) > 0 && !slices.ContainsFunc(rows, func(r *study.Row) bool { return !hasNoError(r) }) {
			label = strings.TrimPrefix(v.label(c)+": error 0, not drawn", ": ")
		}
		entries = append(entries, plot.Series{Label: label, Colour: v.colour(c)})
	}
	if v.anyRow(func(r *study.Row) bool { return r.Floor && hasMark(r) }) {
		entries = append(entries, plot.Series{Label: "at the floor of the arithmetic, not fitted", Style: plot.Crosses, Colour: plot.Black})
	}
	if v.anyRow(func(r *study.Row) bool { return outsideClass(r.Theorem) && hasMark(r) }) {
		entries = append(entries, plot.Series{Label: outsideLabel, Style: plot.Ring, Colour: plot.Black})
	}
	return entries
}

func hasNoError(r *study.Row) bool { return r.Errors.Median != nil && *r.Errors.Median == 0 }

func hasMark(r *study.Row) bool { return !r.Repeat && r.Errors.Median != nil && !hasNoError(r) }

func (v studyView) zeroNotes() []string {
	if !v.anyRow(hasNoError) {
		return nil
	}
	return []string{"An error of 0 cannot be drawn on a logarithmic axis."}
}

// curveSeries returns what lies below all marks, and a curve's own marks.
func curveSeries(c *study.Curve, axis sizeAxis, colour int) (below, marks []plot.Series) {
	fitted, floor, rings := plot.Series{Colour: colour}, plot.Series{Style: plot.Crosses, Colour: colour}, plot.Series{Style: plot.Ring, Colour: colour}
	var low, high []float64
	rows := c.Measured()
	slices.SortStableFunc(rows, func(a, b *study.Row) int { return cmp.Compare(axis.sizeOf(a), axis.sizeOf(b)) })
	for _, r := range rows {
		if !hasMark(r) || axis.sizeOf(r) == 0 {
			continue
		}
		mark := func(in *plot.Series) { in.X, in.Y = append(in.X, axis.sizeOf(r)), append(in.Y, *r.Errors.Median) }
		if r.Floor {
			mark(&floor)
		} else {
			mark(&fitted)
			low, high = append(low, *r.Errors.Min), append(high, spread.OrInfinite(r.Errors.Max))
		}
		if outsideClass(r.Theorem) {
			mark(&rings)
		}
	}
	trace := plot.Series{Style: plot.Trace, Colour: colour, X: fitted.X, Y: fitted.Y, Low: low, High: high}
	if r := axis.rateOf(c).Shown(); !c.Spans(axis.sizeOf) { // a band would have no breadth
		fitted.Low, fitted.High = low, high
	} else if !c.Crossed() && (r.Fitted == nil || r.Predicted == nil) {
		below = append(below, trace)
	}
	return slices.Concat(below, slopeLines(fitted, axis.rateOf(c)), []plot.Series{rings}), []plot.Series{fitted, floor}
}

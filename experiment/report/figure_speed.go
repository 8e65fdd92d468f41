package report

import (
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/throughput"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/plot"
)

const speedLabel = "points a second"

// SpeedFigure draws the speeds against the batch size, or else the thread count,
// or else one row below another.
func SpeedFigure(rows []throughput.Row) Figure {
	varies := func(of func(throughput.Row) any) bool {
		return slices.ContainsFunc(rows, func(r throughput.Row) bool { return r.Name == rows[0].Name && of(r) != of(rows[0]) })
	}
	byThreads := varies(func(r throughput.Row) any { return r.Threads })
	byBatch := varies(func(r throughput.Row) any { return r.Batch })
	name := func(r throughput.Row) string {
		text := r.Name
		if r.Precision != rows[0].Precision || varies(func(r throughput.Row) any { return r.Precision }) {
			text += ", " + string(r.Precision)
		}
		if varies(func(r throughput.Row) any { return r.Asked }) {
			text += ", " + r.Asked
		}
		if byBatch && byThreads {
			text += ", " + numeral.Plural(r.Threads, "thread")
		}
		return text
	}
	figure := Figure{Title: fmt.Sprintf("%s on %s", rows[0].Precision, rows[0].Device)}
	if name(rows[0]) != rows[0].Name || byThreads {
		figure.Title = "Throughput"
	}
	figure.Notes = []string{"Each speed is shown for its slowest, median and fastest run."}
	switch {
	case byBatch:
		figure.Panels = append(figure.Panels, speedCurves(rows, name, "points in a batch", func(r throughput.Row) int { return r.Batch }))
	case byThreads:
		figure.Panels = append(figure.Panels, speedCurves(rows, name, "threads", func(r throughput.Row) int { return r.Threads }))
	default:
		var lanes []lane
		for i, r := range rows {
			lanes = append(lanes, lane{name(r), i, []float64{r.Slowest, r.PointsPerSecond, r.Fastest}})
		}
		figure.Panels = append(figure.Panels, spreadPanel(speedLabel, lanes))
	}
	return figure
}

func speedCurves(rows []throughput.Row, name func(throughput.Row) string, label string, x func(throughput.Row) int) plot.Panel {
	var marks []plot.Series
	for _, r := range rows {
		i := slices.IndexFunc(marks, func(s plot.Series) bool { return s.Label == name(r) })
		if i < 0 {
			i, marks = len(marks), append(marks, plot.Series{Label: name(r), Colour: len(marks)})
		}
		s := &marks[i]
		s.X, s.Y, s.Low, s.High = append(s.X, float64(x(r))), append(s.Y, r.PointsPerSecond), append(s.Low, r.Slowest), append(s.High, r.Fastest)
	}
	panel := plot.Panel{X: plot.Axis{Label: label, Log: true}, Y: plot.Axis{Label: speedLabel, Log: true}}
	for _, s := range marks {
		panel.Series = append(panel.Series, plot.Series{Style: plot.Line, Colour: s.Colour, X: s.X, Y: s.Y}, s)
	}
	return panel
}

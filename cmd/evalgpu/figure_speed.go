package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/throughput"
	"github.com/evalgpu/evalgpu/internal/plot"
)

// speedFigure draws the speeds against the batch size, or else the thread count,
// or else the network, with a series for each combination of the other settings.
func speedFigure(rows []throughput.Row) plot.Figure {
	varies := func(of func(throughput.Row) any) bool {
		return slices.ContainsFunc(rows, func(a throughput.Row) bool {
			return slices.ContainsFunc(rows, func(b throughput.Row) bool { return a.Name == b.Name && of(a) != of(b) })
		})
	}
	panel := plot.Panel{Y: plot.Axis{Label: "points a second", Log: true}}
	var place func(throughput.Row) (x float64, label string)
	switch {
	case varies(func(r throughput.Row) any { return r.Batch }):
		panel.X = plot.Axis{Label: "points in a batch", Log: true}
		place = func(r throughput.Row) (float64, string) {
			return float64(r.Batch), fmt.Sprintf("%s, %s, %s", r.Name, r.Precision, r.Device)
		}
	case varies(func(r throughput.Row) any { return r.Threads }):
		panel.X = plot.Axis{Label: "threads", Log: true}
		place = func(r throughput.Row) (float64, string) {
			return float64(r.Threads), fmt.Sprintf("%s, %s, %s", r.Name, r.Precision, cmp.Or(r.Asked, "auto"))
		}
	default:
		place = func(r throughput.Row) (float64, string) {
			if !slices.Contains(panel.X.Names, r.Name) {
				panel.X.Names = append(panel.X.Names, r.Name)
			}
			return float64(slices.Index(panel.X.Names, r.Name)), fmt.Sprintf("%s, %s", r.Precision, r.Device)
		}
	}
	for _, r := range rows {
		x, label := place(r)
		i := slices.IndexFunc(panel.Series, func(s plot.Series) bool { return s.Label == label })
		if i < 0 {
			i, panel.Series = len(panel.Series), append(panel.Series, plot.Series{Label: label, Colour: len(panel.Series)})
		}
		s := &panel.Series[i]
		s.X, s.Y, s.Low, s.High = append(s.X, x), append(s.Y, r.PointsPerSecond), append(s.Low, r.Slowest), append(s.High, r.Fastest)
	}
	if panel.X.Names == nil {
		for _, s := range panel.Series {
			panel.Series = append(panel.Series, plot.Series{Style: plot.Line, Colour: s.Colour, X: s.X, Y: s.Y})
		}
	}
	return plot.Figure{Title: "Throughput, from host memory to host memory", Panels: []plot.Panel{panel}}
}

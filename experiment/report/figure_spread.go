package report

import (
	"slices"

	"github.com/evalgpu/evalgpu/internal/plot"
)

// spreadPanel has a line for each name, from the top down, with a mark for each of its
// values and a ring around their median.
func spreadPanel(label string, names []string, values [][]float64) plot.Panel {
	panel := plot.Panel{X: plot.Axis{Label: label, Log: true}, Y: plot.Axis{Names: slices.Clone(names)}}
	slices.Reverse(panel.Y.Names)
	medians := plot.Series{Label: "median", Style: plot.Ring, Colour: plot.Black}
	for i := range names {
		if x := slices.Sorted(slices.Values(values[i])); len(x) > 0 {
			y := slices.Repeat([]float64{float64(len(names) - 1 - i)}, len(x))
			panel.Series = append(panel.Series, plot.Series{Style: plot.Line, Colour: i, X: x, Y: y}, plot.Series{Colour: i, X: x, Y: y})
			medians.X, medians.Y = append(medians.X, median(x)), append(medians.Y, y[0])
		}
	}
	panel.Series = append([]plot.Series{medians}, panel.Series...)
	return panel
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

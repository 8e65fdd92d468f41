package report

import (
	"slices"

	"github.com/evalgpu/evalgpu/internal/plot"
)

// A lane is some values under one name.
type lane struct {
	name   string
	colour int
	values []float64
}

// spreadPanel has the lanes from the top down, with a bar at each one's median. A lane's marks
// step down as their values grow, so that equal ones do not hide each other.
func spreadPanel(label string, lanes []lane) plot.Panel {
	const breadth = 0.3
	panel := plot.Panel{X: plot.Axis{Label: label, Log: true}}
	medians := plot.Series{Label: "median", Style: plot.Bars, Colour: plot.Black}
	for i, l := range lanes {
		middle := float64(len(lanes) - 1 - i)
		marks := plot.Series{Style: plot.Dots, Colour: l.colour, X: slices.Sorted(slices.Values(l.values))}
		for k := range marks.X {
			marks.Y = append(marks.Y, middle+breadth*(float64(len(marks.X)-1)/2-float64(k))/float64(max(len(marks.X)-1, 1)))
		}
		if len(marks.X) > 1 {
			medians.X, medians.Y = append(medians.X, median(marks.X)), append(medians.Y, middle)
		}
		panel.Series, panel.Y.Names = append(panel.Series, marks), append(panel.Y.Names, l.name)
	}
	slices.Reverse(panel.Y.Names)
	if medians.X != nil {
		panel.Series = append([]plot.Series{medians}, panel.Series...)
	}
	return panel
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

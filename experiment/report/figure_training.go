package report

import (
	"maps"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/plot"
)

// LearningFigure shows a run's learning curve.
func LearningFigure(r *train.Result) Figure {
	return Figure{Panels: []plot.Panel{learningPanel(learningCurve("", 0, r.Curve))}}
}

const bandNote = "A line is the median over the runs, and its band spans them."

// learningPanel holds the series of learningCurve.
func learningPanel(curves ...plot.Series) plot.Panel {
	return plot.Panel{X: plot.Axis{Label: "step"}, Y: plot.Axis{Label: "training error (RMS)", Log: true}, Series: curves}
}

// learningCurve draws the median over runs, in a band from the least to the greatest.
// A run that ended early counts as far as it came.
func learningCurve(label string, colour int, runs ...[]train.CurvePoint) plot.Series {
	s := plot.Series{Label: label, Style: plot.Line, Colour: colour}
	atStep := map[int][]float64{}
	for _, run := range runs {
		for _, point := range run {
			atStep[point.Step] = append(atStep[point.Step], point.RMS)
		}
	}
	for _, step := range slices.Sorted(maps.Keys(atStep)) {
		values := slices.Sorted(slices.Values(atStep[step]))
		s.X, s.Y = append(s.X, float64(step)), append(s.Y, median(values))
		s.Low, s.High = append(s.Low, values[0]), append(s.High, values[len(values)-1])
	}
	return s
}

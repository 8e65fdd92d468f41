package report

import (
	"maps"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/plot"
)

// LearningFigure shows a run's learning curve, with any trials set apart.
func LearningFigure(r *train.Result) Figure {
	if !hasTrials(r) {
		return Figure{Panels: []plot.Panel{learningPanel(learningCurve("", 0, r.Curve))}}
	}
	series := []plot.Series{{Label: "trials of the length, each begun anew", Style: plot.Line, Colour: 1}, {Label: "the run that is kept", Style: plot.Line}}
	first := 0
	for _, phase := range r.Phases {
		points := slices.DeleteFunc(slices.Clone(r.Curve), func(p train.CurvePoint) bool { return p.Step <= first || p.Step > first+phase.Steps })
		if first > 0 && len(points) > 1 { // the first is a mean over the last phase too
			points = points[1:]
		}
		line := learningCurve("", 0, points)
		if phase.Trial {
			line.Colour = 1
		}
		last := max(0, len(line.X)-1) // a short phase may have no other point
		series = append(series, line, plot.Series{Style: plot.Dots, Colour: line.Colour, X: line.X[last:], Y: line.Y[last:]})
		first += phase.Steps
	}
	return Figure{Panels: []plot.Panel{learningPanel(series...)}}
}

func hasTrials(r *train.Result) bool { return len(r.Phases) > 0 && r.Phases[0].Trial }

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

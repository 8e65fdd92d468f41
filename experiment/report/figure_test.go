package report

import (
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/plot"
)

func TestALegendHasOnlyWhatIsDrawn(t *testing.T) {
	exact := rowOf(measuredIn(new(true)))
	*exact.Errors.Median, exact.Floor = 0, true
	oneSize := &study.Curve{Series: study.Series{Method: "smooth"}, Rows: []*study.Row{rowOf(measuredIn(nil)), rowOf(measuredIn(nil))}}
	oneSize.WidthDepth.Predicted = new(-2.0)
	v := viewOf(&study.Summary{Plan: &study.Plan{}, Curves: []*study.Curve{{Series: study.Series{Method: "exact"}, Rows: []*study.Row{exact}}, oneSize}})
	figure := v.figures("")[1]
	labelled := slices.DeleteFunc(figure.Panels[0].Series, func(s plot.Series) bool { return s.Label == "" })
	if len(labelled) != 2 || labelled[0].Label != "exact: error 0, not drawn" || !slices.Equal(figure.Notes, []string{"An error of 0 cannot be drawn on a logarithmic axis."}) {
		t.Errorf("the legend is %+v, with the notes %q", labelled, figure.Notes)
	}
}

func TestTrialsAreDrawnApart(t *testing.T) {
	r := &train.Result{Phases: []train.Phase{{Steps: 5, Trial: true}, {Steps: 5}}}
	for step := 2; step <= 10; step += 2 {
		r.Curve = append(r.Curve, train.CurvePoint{Step: step, RMS: 1})
	}
	lines := slices.DeleteFunc(LearningFigure(r).Panels[0].Series, func(s plot.Series) bool { return len(s.X) < 2 })
	if len(lines) != 2 || lines[0].Colour == lines[1].Colour || !slices.Equal(lines[0].X, []float64{2, 4}) || !slices.Equal(lines[1].X, []float64{8, 10}) {
		t.Errorf("the lines are %+v", lines)
	}
}

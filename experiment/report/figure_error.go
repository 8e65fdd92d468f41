package report

import (
	"context"
	"math"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/errormap"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/typeset"
	"github.com/evalgpu/evalgpu/network"
)

// ErrorFigure shows where on its set a network errs.
func ErrorFigure(ctx context.Context, net *network.Network, p problem.Problem, o sup.Options, r *sup.Report) (Figure, error) {
	if r == nil || r.Sup.Lower == nil || len(r.Sup.At) == 0 {
		return Figure{}, refusal.Errorf("the report has no measured error to draw")
	}
	m, err := errormap.Draw(ctx, net, p, o, r.Sup.At)
	if err != nil {
		return Figure{}, err
	}
	figure := Figure{Name: "error", Title: typeset.Formula(r.Target) + " on " + typeset.Set(r.Set)}
	if p.Spec != nil && p.Spec.On != "" && p.Spec.Target == r.Target {
		figure.Title = problemTitle(*p.Spec)
	}
	witness := plot.Series{Label: "witness: error ≥ " + numeral.Rounded(*r.Sup.Lower, -1), Style: plot.Ring, Colour: 1, X: m.Witness[:1], Y: m.Witness[1:]}
	if len(m.Axes) == 1 {
		witness.Y = []float64{*r.Sup.Lower}
		figure.Panels = profilePanels(m, witness)
		return figure, nil
	}
	x, y := m.Axes[0], m.Axes[1]
	picture := &plot.Map{Label: "worst error in each pixel", XMin: x.Lo, XMax: x.Hi, YMin: y.Lo, YMax: y.Hi, Columns: x.Pixels}
	for _, pixel := range m.Pixels {
		picture.Values = append(picture.Values, pixel.Error)
	}
	figure.Panels = []plot.Panel{{X: plot.Axis{Label: x.Label}, Y: plot.Axis{Label: y.Label}, Map: picture, Series: []plot.Series{witness}}}
	return figure, nil
}

// profilePanels draw each pixel as a column from its least value to its greatest.
func profilePanels(m *errormap.Map, witness plot.Series) []plot.Panel {
	axis := m.Axes[0]
	columns := func(label string, colour int, span func(errormap.Pixel) errormap.Range) plot.Series {
		s := plot.Series{Label: label, Style: plot.Line, Colour: colour}
		for i, pixel := range m.Pixels {
			for _, edge := range []int{i, i + 1} {
				s.X = append(s.X, axis.Lo+(axis.Hi-axis.Lo)*float64(edge)/float64(axis.Pixels))
				s.Low, s.High = append(s.Low, span(pixel).Lo), append(s.High, span(pixel).Hi)
			}
		}
		return s
	}
	tallest := 0.0 // for a pixel in which the network overflowed
	for _, pixel := range m.Pixels {
		if pixel.Error > tallest && !math.IsInf(pixel.Error, 1) {
			tallest = pixel.Error
		}
	}
	outputs := columns("network", 4, func(p errormap.Pixel) errormap.Range { return p.Network })
	outputs.Bold = true
	return []plot.Panel{
		{X: plot.Axis{Label: axis.Label}, Y: plot.Axis{Label: "value"}, Series: []plot.Series{
			outputs,
			columns("target", plot.Black, func(p errormap.Pixel) errormap.Range { return p.Target }),
		}},
		{X: plot.Axis{Label: axis.Label}, Y: plot.Axis{Label: "worst error in each pixel"}, Series: []plot.Series{
			columns("", 0, func(p errormap.Pixel) errormap.Range { return errormap.Range{Hi: min(p.Error, tallest)} }),
			witness,
		}},
	}
}

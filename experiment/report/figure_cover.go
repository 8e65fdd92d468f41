package report

import (
	"fmt"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/typeset"
)

// CoverFigure shows the box counts, and the slope that is the dimension.
func CoverFigure(set domain.Set, m *cover.Measurement) Figure {
	fitted, other := plot.Series{Label: "fitted"}, plot.Series{Label: "not fitted", Style: plot.Crosses}
	for _, scale := range m.Scales {
		s := &other
		if scale.Fitted {
			s = &fitted
		}
		s.X, s.Y = append(s.X, 1/scale.Side), append(s.Y, float64(scale.Cells))
	}
	panel := plot.Panel{X: plot.Axis{Label: "1 / side of a cell", Log: true}, Y: plot.Axis{Label: "cells that the set meets", Log: true}}
	if other.X != nil {
		panel.Series = append(panel.Series, other)
	}
	if m.Dimension != nil && fitted.X != nil {
		line := slopeLine(fitted.X, fitted.Y, *m.Dimension, 1)
		line.Label = fmt.Sprintf("dimension %.3f", *m.Dimension)
		if m.Known != nil {
			line.Label += fmt.Sprintf(" (known: %.3f)", *m.Known)
		}
		panel.Series = append(panel.Series, fitted, line)
	}
	return Figure{Title: typeset.Set(set.String()), Panels: []plot.Panel{panel}}
}

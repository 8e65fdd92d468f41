package report

import (
	"slices"

	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/network"
)

// LayersFigure shows the size of each layer of a network, below the stages that the layers belong to.
func LayersFigure(layers []network.Size, stages []guarantee.Stage) Figure {
	const mostStages = 12
	neurons := plot.Series{Label: "neurons", Style: plot.Line}
	nonzeros := plot.Series{Label: "nonzero weights", Style: plot.Line, Colour: 1}
	largest := plot.Series{Style: plot.Line, Colour: plot.Black}
	for i, size := range layers {
		for _, x := range []float64{float64(i) + 0.5, float64(i) + 1.5} { // a step for each layer
			neurons.X, neurons.Y = append(neurons.X, x), append(neurons.Y, float64(size.Width))
			nonzeros.Y, largest.Y = append(nonzeros.Y, float64(size.Nonzeros)), append(largest.Y, size.MaxWeight)
		}
	}
	nonzeros.X, largest.X = neurons.X, neurons.X
	along := plot.Axis{Label: "layer"}
	panels := []plot.Panel{
		{X: along, Y: plot.Axis{Label: "count", Log: true}, Series: []plot.Series{neurons, nonzeros}},
		{X: along, Y: plot.Axis{Label: "largest weight or bias", Log: true}, Series: []plot.Series{largest}},
	}
	if len(stages) > mostStages { // those of a composition's components
		stages = slices.DeleteFunc(slices.Clone(stages), func(s guarantee.Stage) bool { return s.Width == 0 })
	}
	if len(stages) == 0 {
		return Figure{Panels: panels}
	}
	spans := plot.Panel{X: along}
	for row, s := range slices.Backward(stages[:min(len(stages), mostStages)]) {
		y := float64(len(spans.Y.Names))
		whole := plot.Series{Style: plot.Trace, Colour: plot.Black, X: []float64{0.5, float64(len(layers)) + 0.5}, Y: []float64{y, y}}
		span := plot.Series{Style: plot.Line, Bold: true, Colour: 2 + row%2, X: []float64{float64(s.First) - 0.5, float64(s.Last) + 0.5}, Y: whole.Y}
		spans.Y.Names, spans.Series = append(spans.Y.Names, s.Name), append(spans.Series, whole, span)
	}
	return Figure{Panels: append([]plot.Panel{spans}, panels...)}
}

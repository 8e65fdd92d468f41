package evalgpu

import (
	"context"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// An Inspection is what a network's layers hold, and what they compute at a point.
type Inspection struct {
	Network network.Size `json:"network"`
	// Stages is empty unless a construction recorded them.
	Stages []InspectedStage `json:"stages"`
	// Layers are the hidden ones, and then the output layer.
	Layers []InspectedLayer `json:"layers"`
	// At is the point, if one was given. All values there are found exactly, and then rounded. One is nil if it is unknown, or beyond float64.
	At      []float64  `json:"at,omitempty"`
	Outputs []*float64 `json:"outputs,omitempty"`
}

// An InspectedStage has the values of a stage's results, in place of their readouts.
type InspectedStage struct {
	guarantee.Stage
	Values [][]*float64 `json:"values,omitempty"`
}

// An InspectedLayer has a layer's size, the number of its neurons that are not 0 at the point, and their largest magnitude.
type InspectedLayer struct {
	Width     int      `json:"width"`
	Nonzeros  int      `json:"nonzeros"`
	MaxWeight float64  `json:"max_weight"`
	Bits      int      `json:"bits"`
	Active    *int     `json:"active,omitempty"`
	MaxValue  *float64 `json:"max_value,omitempty"`
}

// Inspect describes the network in a file, and draws its layers in figure. The point may be nil.
func Inspect(ctx context.Context, path string, at []float64, figure report.Plot) (*Inspection, error) {
	if err := checkFiles([]file{input("its network", path)}, figureOutput(figure)); err != nil {
		return nil, err
	}
	net, err := netfile.Load(path)
	if err != nil {
		return nil, err
	}
	if at != nil && len(at) != net.Inputs || slices.ContainsFunc(at, func(x float64) bool { return spread.Finite(x) == nil }) {
		return nil, refusal.Errorf("the network has %s, so `At` takes as many finite numbers, and not %v", numeral.Plural(net.Inputs, "input"), at)
	}
	g, err := guarantee.Of(net)
	if err != nil {
		return nil, err
	}
	stages, err := g.StagesOf(net)
	if err != nil {
		return nil, err
	}
	r, sizes := &Inspection{Network: net.Size(), Stages: []InspectedStage{}}, make([]network.Size, len(net.Layers))
	for i, layer := range net.Layers {
		sizes[i] = (&network.Network{Layers: []network.Layer{layer}}).Size()
		sizes[i].Width = layer.Outputs()
		r.Layers = append(r.Layers, InspectedLayer{Width: sizes[i].Width, Nonzeros: sizes[i].Nonzeros, MaxWeight: sizes[i].MaxWeight, Bits: sizes[i].Bits})
	}
	for _, s := range stages {
		s.Results = nil
		r.Stages = append(r.Stages, InspectedStage{Stage: s})
	}
	if at != nil {
		r.evaluate(net, stages, at)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r, saveFigure(figure, func() (report.Figure, error) { return report.LayersFigure(sizes, stages), nil })
}

func (r *Inspection) evaluate(net *network.Network, stages []guarantee.Stage, at []float64) {
	values := reference.ExactLayers(net, at)
	r.At = slices.Clone(at)
	for _, y := range values[len(values)-1] {
		r.Outputs = append(r.Outputs, spread.Finite(y.Float64()))
	}
	for i, layer := range values[1:] {
		active, largest := 0, 0.0
		for _, v := range layer {
			active, largest = active+v.Sign()*v.Sign(), max(largest, math.Abs(v.Float64()))
		}
		r.Layers[i].Active, r.Layers[i].MaxValue = &active, spread.Finite(largest)
	}
	for i, s := range stages {
		for _, group := range s.Results {
			read := make([]*float64, len(group))
			for j, readout := range group {
				read[j] = readOut(readout, values)
			}
			r.Stages[i].Values = append(r.Stages[i].Values, read)
		}
	}
}

func readOut(r guarantee.Readout, values [][]dyadic.Number) *float64 {
	if r.Lost {
		return nil
	}
	sum := dyadic.Float(r.Bias)
	for i, weight := range r.Weights {
		sum = sum.Add(dyadic.Float(weight).Mul(values[r.Layers[i]][r.Neurons[i]]))
	}
	return spread.Finite(sum.Float64())
}

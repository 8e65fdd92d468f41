package network

import (
	"slices"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/steps"
)

// Output returns the network that gives only output i, counted from 1. It shares n's weights.
func (n *Network) Output(i int) (*Network, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if i < 1 || i > n.Outputs() {
		return nil, refusal.Errorf("the network's outputs are numbered 1 to %d, so there is no output %d", n.Outputs(), i)
	}
	one := *n
	one.Layers = slices.Clone(n.Layers)
	last := &one.Layers[len(one.Layers)-1]
	first, end := last.Start[i-1], last.Start[i]
	last.Start, last.Columns = []int32{0, end - first}, last.Columns[first:end]
	last.Weights.Values = last.Weights.Values[int(first)*last.Weights.Limbs : int(end)*last.Weights.Limbs]
	last.Bias.Values = last.Bias.At(i - 1)
	if model := steps.Of(n); model != nil {
		steps.Attach(&one, steps.Model{Layers: model.Output(i - 1), Size: model.Size})
	}
	return &one, nil
}

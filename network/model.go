package network

import "github.com/evalgpu/evalgpu/internal/steps"

// ModelSize is the size of an imported model as it was written.
type ModelSize struct {
	// Depth counts the layers of activations, and Width the activations in the widest.
	// An activation is one ReLU, leaky ReLU, clip or abs, or the minimum or maximum of two values.
	Width int `json:"width"`
	Depth int `json:"depth"`
	// Parameters counts the floating-point numbers that the model stores, biases too.
	Parameters int `json:"parameters"`
}

// ModelSize returns the size of the model that the network is the ReLU form of. It is nil unless the
// import added neurons, as for a skip connection or another activation, and once a weight has changed.
func (n *Network) ModelSize() *ModelSize {
	if n == nil {
		return nil
	}
	model := steps.Of(n)
	if model == nil || model.Size == nil {
		return nil
	}
	return new(ModelSize(*model.Size))
}

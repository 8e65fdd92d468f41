package engine

import (
	"github.com/evalgpu/evalgpu/internal/kernels"
)

// An Update is what one step of an optimizer does with the gradient. The two here
// are PyTorch's, and a run keeps to one of them.
type Update struct{ rule kernels.Rule[float64] }

// SGD is a step of gradient descent with the heavy-ball momentum given.
func SGD(rate, momentum float64) Update {
	return Update{kernels.Rule[float64]{Keep: momentum, Gain: 1, Rate: -rate, Epsilon: 1}}
}

// Adam is a step of Kingma and Ba's method, with ε = 10⁻⁸. Steps count from 1.
func Adam(rate, beta1, beta2 float64, step int) Update {
	return Update{kernels.Adam(rate, beta1, beta2, 1e-8, step)}
}

package train

import (
	"context"

	"github.com/evalgpu/evalgpu/engine"
)

// An Optimizer is Adam by default.
type Optimizer string

const (
	// Adam is Kingma and Ba's method, with β₂ = 0.999.
	Adam Optimizer = "adam"
	// SGD is stochastic gradient descent with heavy-ball momentum.
	SGD Optimizer = "sgd"
	// SOAP is Adam in the eigenbases of each layer's gradients (Vyas et al., 2024). A step costs two to four of Adam's.
	SOAP Optimizer = "soap"
	// GaussNewton is the Levenberg–Marquardt method, on a new batch at each step. It is always in float64,
	// and its memory grows with the square of the batch. It is at its best from weights that already fit roughly.
	GaussNewton Optimizer = "gauss-newton"
	// Auto is the strongest recipe for the sup error that suits the network and the data. [Result.Phases] says what it ran.
	Auto Optimizer = "auto"
)

// An optimizer is all that training needs to know of one.
type optimizer interface {
	defaultSteps() int
	// defaultRate keeps the change of the output in a step about the same at any size.
	defaultRate(width, depth float64) float64
	// cost is the work of a step, in steps of Adam, on layers of the given width.
	cost(width float64) float64
	// memory returns the bytes that it needs beyond those of Adam.
	memory(widths []int, batch int) float64
	// load begins a phase from the weights of the session's network.
	load(ctx context.Context, s *session, p Phase) (descent, error)
}

var optimizers = map[Optimizer]optimizer{
	Adam:        adam{},
	SGD:         sgd{},
	SOAP:        soap{},
	GaussNewton: gaussNewton{},
}

// A descent is an optimizer at work on a network and its data.
type descent interface {
	// take runs n steps from the given one of the phase, and returns the losses of those that it finished.
	take(ctx context.Context, first, n int, rate func(step int) float64) (losses []float64, err error)
	// drawn is the number of labelled points that a step takes from the data.
	drawn() int
	state() (state, error)
	setState(state) error

	// These are as in [engine.Trainer].
	Stride() int
	Device() string
	OnGPU() bool
	Precision() engine.Precision
	Notice() string
	Close() error
}

// A state is all that a descent remembers.
type state struct {
	engine.State
	// More is what an optimizer on the host keeps beside the weights.
	More []float64
}

// A Phase is a part of a run, with one optimizer. Only [Auto] has more than one.
type Phase struct {
	Optimizer Optimizer `json:"optimizer"`
	Steps     int       `json:"steps"`
	Batch     int       `json:"batch"`
	Rate      float64   `json:"rate"`
	// Exponent is the p of the loss, which is the mean of |error|^p.
	Exponent int `json:"exponent"`
	// Adaptive batches also have points on the set's boundary, and where the error is large.
	Adaptive bool `json:"adaptive"`
	// Trial marks a run on most of the fixed data, whose weights are dropped. Validation is its root mean square
	// error on the rest, over the labels' standard deviation. The best trial is then run on all of the data.
	Trial      bool    `json:"trial"`
	Validation float64 `json:"validation,omitempty"`
	// Device and Precision are where and how it ran.
	Device    string           `json:"device"`
	Precision engine.Precision `json:"precision"`

	seed uint64
}

func stepsOf(phases []Phase) (steps int) {
	for _, p := range phases {
		steps += p.Steps
	}
	return steps
}

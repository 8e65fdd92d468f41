package train

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Options are the choices that decide a run's result. They are plain data, and each has a default but Hidden.
type Options struct {
	// Hidden lists the widths of the hidden layers, unless the Job has a network to go by.
	Hidden []int `json:"hidden,omitempty"`
	// Shape says how much of that network's shape to take. The default is Dense for
	// Job.Like, and Pattern for Job.From.
	Shape Shape `json:"shape,omitempty"`
	// Start is Mirrored by default, or Active for a Pattern. Auto and GaussNewton choose by the depth and the data.
	Start     Start     `json:"start,omitempty"`
	Optimizer Optimizer `json:"optimizer,omitempty"`
	// Rate is the highest learning rate, for standardized inputs and labels. The
	// default falls with the network's size; with Job.From it is found by short trials.
	Rate float64 `json:"rate,omitempty"`
	// Momentum is SGD's and GaussNewton's, or the β₁ of Adam and SOAP. The default is 0.9.
	Momentum *float64 `json:"momentum,omitempty"`
	Schedule Schedule `json:"schedule,omitempty"`
	// Steps is 5000 by default, or 1500 for GaussNewton. For Auto it is a budget: its phases do about seven times
	// the work of so many steps of Adam. Batch is 256 by default, and no larger than a fixed sample.
	Steps int `json:"steps,omitempty"`
	Batch int `json:"batch,omitempty"`
	// Points is the size of a fixed sample of the problem, as [Sample] draws it. With 0, each step has fresh points.
	Points int `json:"points,omitempty"`
	// Noise is the standard deviation of Gaussian noise on the target's values.
	Noise float64 `json:"noise,omitempty"`
	// HoldOut is the share of a table's rows that is not trained on. The seed picks them.
	HoldOut float64 `json:"hold_out,omitempty"`
	Seed    uint64  `json:"seed"`
}

// StepsAndBatch returns those two, or their defaults.
func (o Options) StepsAndBatch() (steps, batch int) {
	optimizer := cmp.Or(optimizers[o.Optimizer], optimizers[Adam])
	return cmp.Or(o.Steps, optimizer.defaultSteps()), cmp.Or(o.Batch, defaultBatch)
}

const defaultBatch = 256

// DefaultMomentum is that of Options without one.
const DefaultMomentum = 0.9

// The limits.
const (
	MaxDepth = 2000
	maxWidth = 1 << 24
	maxSteps = 1<<31 - 1
)

// A Shape is what a network passes on to the one that is trained.
type Shape string

// The shapes.
const (
	// Dense is its width × depth, the class that the theorems speak of.
	Dense Shape = "dense"
	// Layers is the width of each of its layers, fully connected.
	Layers Shape = "layers"
	// Pattern is only the weights that it stores.
	Pattern Shape = "pattern"
)

// A Start is a way to draw the first weights.
type Start string

// The starts.
const (
	// Mirrored pairs each neuron with its negative, and joins the pairs by orthogonal
	// matrices, so that a network of any depth begins linear ("looks linear").
	Mirrored Start = "mirrored"
	// Active scales and shifts each neuron so that it is on at nearly all of the data.
	Active Start = "active"
	// Quantile scales each neuron like Active, and has it bend at a quantile of the data of its own.
	Quantile Start = "quantile"
	// He is Gaussian with variance 2/fan-in, and no biases.
	He Start = "he"
	// PyTorch is that framework's default: uniform within 1/√fan-in, biases too.
	PyTorch Start = "pytorch"
)

// A Schedule is how the rate changes. The default is Cosine.
type Schedule string

// The schedules. The first two begin with a linear rise over a twentieth of the steps, and end at 0.
const (
	Cosine   Schedule = "cosine"
	Linear   Schedule = "linear"
	Constant Schedule = "constant"
)

// Validate reports a fault in the options.
func (o Options) Validate() error {
	switch {
	case len(o.Hidden) > MaxDepth:
		return errTooDeep
	case slices.ContainsFunc(o.Hidden, func(width int) bool { return width < 1 || width > maxWidth }):
		return errWidth
	case !(o.Rate >= 0 && o.Rate <= math.MaxFloat64):
		return refusal.Errorf("the learning rate must be positive and finite, not %v", o.Rate)
	case o.Momentum != nil && !(*o.Momentum >= 0 && *o.Momentum < 1):
		return refusal.Errorf("the momentum must be at least 0 and below 1, not %v", *o.Momentum)
	case !(o.Noise >= 0 && o.Noise <= math.MaxFloat64):
		return refusal.Errorf("the noise is a standard deviation, so it must be finite and at least 0, not %v", o.Noise)
	case !(o.HoldOut >= 0 && o.HoldOut < 1):
		return refusal.Errorf("`HoldOut` is a share of the rows, at least 0 and below 1, such as 0.2, and not %v", o.HoldOut)
	case o.Steps < 0 || o.Steps > maxSteps:
		return refusal.Errorf("the number of steps is 1 to %d, not %d", maxSteps, o.Steps)
	case o.Batch < 0 || o.Points < 0:
		return refusal.Errorf("a batch or a sample cannot have %d points", min(o.Batch, o.Points))
	}
	return errors.Join(
		oneOf("shape", o.Shape, Dense, Layers, Pattern),
		oneOf("start", o.Start, Mirrored, Active, Quantile, He, PyTorch),
		oneOf("optimizer", o.Optimizer, append(slices.Sorted(maps.Keys(optimizers)), Auto)...),
		oneOf("schedule", o.Schedule, Cosine, Linear, Constant))
}

var (
	errTooDeep = refusal.Errorf("a network can be trained with at most %d hidden layers", MaxDepth)
	errWidth   = refusal.Errorf("a hidden layer has 1 to %d neurons", maxWidth)
)

func oneOf[S ~string](what string, given S, choices ...S) error {
	if given == "" || slices.Contains(choices, given) {
		return nil
	}
	return refusal.Errorf("there is no %s %q; choose one of %v", what, given, choices)
}

// ParseHidden reads widths such as "64x4", which is four layers of 64, or "128,64x2,32".
func ParseHidden(text string) ([]int, error) {
	var widths []int
	for group := range strings.SplitSeq(strings.NewReplacer("×", "x", "X", "x").Replace(text), ",") {
		widthText, depthText, repeated := strings.Cut(group, "x")
		if !repeated {
			depthText = "1"
		}
		width, widthErr := strconv.Atoi(strings.TrimSpace(widthText))
		depth, depthErr := strconv.Atoi(strings.TrimSpace(depthText))
		switch {
		case cmp.Or(widthErr, depthErr) != nil || depth < 1:
			return nil, refusal.Errorf("%q is not a list of hidden layers; write width x depth, as in 64x4, or the widths, as in 128,64,32", text)
		case width < 1 || width > maxWidth:
			return nil, errWidth
		case depth > MaxDepth-len(widths):
			return nil, errTooDeep
		}
		widths = append(widths, slices.Repeat([]int{width}, depth)...)
	}
	return widths, nil
}

// GuessSeconds is about how long one core takes to train a dense network with so many
// weights. It runs nothing, and may be off by a factor of a few.
func (o Options) GuessSeconds(weights float64) float64 {
	const perPoint, perWeightAndPoint = 6e-8, 3e-11
	steps, batch := o.StepsAndBatch()
	work := float64(steps) * autoWork
	if o.Optimizer != Auto {
		work = float64(steps) * cmp.Or(optimizers[o.Optimizer], optimizers[Adam]).cost(math.Sqrt(weights))
	}
	return work * float64(batch) * (perPoint + weights*perWeightAndPoint)
}

package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Job is one run of training. It needs data and an architecture.
type Job struct {
	// Problem is what the data is drawn from, and what the trained network remembers.
	Problem problem.Problem
	// Tuple, if set, takes the place of Problem, for a network with several outputs.
	Tuple problem.Tuple
	// Table, if set, is the data, and Problem may be left out. It has a label for each output.
	Table *domain.Table
	// Like gives the architecture in place of Options.Hidden, and From the first weights as well.
	Like, From *network.Network
	Options
	// Engine's precision is float32 by default, or float64 for a From that was not trained in float32.
	Engine engine.Options

	// Checkpoint, if set, is a file that is written every CheckpointEvery (by default
	// 30 s) and on cancellation. The same job goes on from it, and any other is refused.
	// The caller removes it once the result is safe.
	Checkpoint      string
	CheckpointEvery time.Duration

	// Offload, if set, is given the steps to run when they are on a GPU and so leave the CPU free.
	// It also hears how many numbers the job holds meanwhile.
	Offload func(ctx context.Context, numbers int, steps func() error) error
}

// Validate reports a fault in the job, or that it would not fit in memory. It is quick.
func (j Job) Validate() error {
	_, err := j.resolved()
	return err
}

// model returns the network whose shape is taken, if there is one.
func (j Job) model() *network.Network { return cmp.Or(j.From, j.Like) }

func (j Job) inputs() int {
	if j.Table != nil {
		return j.Table.Points.Dims
	}
	return j.Tuple.Set.Dim()
}

func (j Job) outputs() int {
	if j.Table != nil {
		return j.Table.LabelList().Dims
	}
	return len(j.Tuple.Targets)
}

// rows returns the size of the fixed data that is trained on, or 0 for fresh points.
func (j Job) rows() int {
	if j.Table != nil {
		return int(j.Table.Points.Len()) - j.heldOut()
	}
	return j.Points
}

// heldOut returns the number of the table's rows that are not trained on.
func (j Job) heldOut() int { return int(math.Round(j.HoldOut * float64(j.Table.Points.Len()))) }

// resolved returns the job with its defaults written out, but for a rate that needs trials.
func (j Job) resolved() (Job, error) {
	if len(j.Tuple.Targets) == 0 {
		j.Tuple = j.Problem.Tuple()
	}
	if err := errors.Join(j.Options.Validate(), j.Engine.Validate(), j.validateData()); err != nil {
		return j, err
	}
	if err := j.validateModel(); err != nil {
		return j, err
	}
	switch {
	case j.From != nil:
		j.Shape = cmp.Or(j.Shape, Pattern)
	case j.Shape == Pattern:
		j.Start = cmp.Or(j.Start, Active)
	case j.Like != nil:
		j.Shape = cmp.Or(j.Shape, Dense)
		fallthrough
	default:
		j.Start = cmp.Or(j.Start, j.defaultStart())
	}
	j.Optimizer, j.Schedule, j.Momentum = cmp.Or(j.Optimizer, Adam), cmp.Or(j.Schedule, Cosine), cmp.Or(j.Momentum, new(DefaultMomentum))
	j.Steps, j.Batch = j.StepsAndBatch()
	if j.rows() > 0 {
		j.Batch = min(j.Batch, j.rows())
	}
	j.CheckpointEvery = cmp.Or(j.CheckpointEvery, 30*time.Second)
	j.Engine.Precision = engine.Precision(strings.ToLower(strings.TrimSpace(string(j.Engine.Precision))))
	switch j.Engine.Precision {
	case engine.Exact:
		return j, refusal.Errorf("training runs in float32 or float64, not in exact arithmetic")
	case "", engine.Auto:
		j.Engine.Precision = engine.Float32
		if j.From != nil && recordOf(j.From).Precision != engine.Float32 {
			j.Engine.Precision = engine.Float64
		}
	}
	phases := j.phases()
	if first := phases[0].Optimizer; j.From == nil || first == GaussNewton {
		j.Rate = cmp.Or(j.Rate, optimizers[first].defaultRate(j.extent()))
	}
	for _, p := range phases {
		if err := j.check(p); err != nil {
			return j, err
		}
	}
	return j, nil
}

func (j Job) validateData() error {
	if j.Table == nil && j.HoldOut != 0 {
		return refusal.Errorf("`HoldOut` keeps some rows of a table from training; give a table, or leave it out, since a target is measured on all of its set")
	}
	if j.Table == nil {
		return j.Tuple.Validate()
	}
	if j.Tuple.Set != nil {
		if err := domain.Validate(j.Tuple.Set); err != nil {
			return err
		}
	}
	switch t := j.Table; {
	case j.Points != 0 || j.Noise != 0:
		return refusal.Errorf("a table is trained on as it is; a sample's size and noise are for a target")
	case t.Points.Validate() != nil || t.Points.Len() == 0 || len(t.Labels) == 0 || int64(len(t.Labels))%t.Points.Len() != 0:
		return refusal.Errorf("a table needs at least one point, and a label for each, or equally many")
	case !allFinite(t.Points.Coordinates) || !allFinite(t.Labels):
		return refusal.Errorf("the table has a number that is not finite")
	case j.Tuple.Set != nil && j.Tuple.Set.Dim() != t.Points.Dims:
		return refusal.Errorf("the table's points have %d coordinates, and the set %v has %d", t.Points.Dims, j.Tuple.Set, j.Tuple.Set.Dim())
	case j.Tuple.Targets[0] != nil && len(j.Tuple.Targets) != j.outputs():
		return refusal.Errorf("the table has %s, and the target %d", numeral.Plural(j.outputs(), "label"), len(j.Tuple.Targets))
	case j.HoldOut > 0 && (j.heldOut() == 0 || j.rows() == 0):
		return refusal.Errorf("`HoldOut: %v` keeps %d of %s from training, and each part needs one", j.HoldOut, j.heldOut(), numeral.Plural(t.Points.Len(), "row"))
	}
	return nil
}

func (j Job) validateModel() error {
	model := j.model()
	switch {
	case j.Like != nil && j.From != nil, model != nil && len(j.Hidden) > 0:
		return refusal.Errorf("the architecture is given twice; keep one of the hidden layers, a network to be like, and a network to start from")
	case model == nil && len(j.Hidden) == 0:
		return refusal.Errorf("there is no architecture; give the hidden layers, such as 64x4, a network to be like, or one to start from")
	case model == nil && j.Shape != "":
		return refusal.Errorf("the shape %q is taken from a network, and none is given", j.Shape)
	case model == nil:
		return nil
	}
	if err := model.Validate(); err != nil {
		return err
	}
	switch {
	case len(model.Layers)-1 > MaxDepth:
		return errTooDeep
	case model.Outputs() != j.outputs():
		return refusal.Errorf("the network has %s, and the data %d; give a formula or a label for each", numeral.Plural(model.Outputs(), "output"), j.outputs())
	case model.Inputs != j.inputs():
		return refusal.Errorf("the network has %d inputs, and the data's points have %d coordinates", model.Inputs, j.inputs())
	case j.Shape == Pattern && j.Start == Mirrored && j.From == nil:
		return refusal.Errorf("the mirrored start needs fully connected layers; choose another start, or another shape than the pattern")
	case j.From == nil:
		return nil
	case j.Start != "":
		return refusal.Errorf("the first weights are those of the network, so there is no start to choose")
	case j.Shape == Dense:
		return refusal.Errorf("neurons added to a network's weights would never wake; choose the shape layers or pattern")
	case !model.FitsFloat64():
		return refusal.Errorf("the network has words of %d bits, and training has float64's 53 at most; construct it with `WordBits: 53`", model.Size().Bits)
	}
	return nil
}

package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Maker is a way to make a network: a [Construction], an [Interpolant] or a [Training].
type Maker interface {
	// make records in run what went into the network. It returns no network if the run is
	// unavailable, or if training diverged. Only a construction has a guarantee.
	make(ctx context.Context, p problem.Problem, w tasks.Workspace, run *Run) (construct.Result, error)
	cost() cost
}

// A cost is a guess, made before the network is.
type cost struct {
	// seconds is the time to make it, on one core.
	seconds, weights float64
	// cells counts those whose walls a proof must follow, and inputs is 0 if it is not known.
	cells, inputs float64
	// bounded says that it comes with a bound, and needs no proof from the weights.
	sparse, bounded bool
}

// work is the number of dense weights that take as long to run.
func (c cost) work() float64 {
	if c.sparse {
		return 8 * c.weights
	}
	return c.weights
}

// proofSeconds is several times what a proof from the weights usually takes. It runs each of its regions through the whole network.
// With two inputs a trained network has about as many regions as 200 cells give, and with one input all have far fewer.
func (c cost) proofSeconds() float64 {
	const perWeight, usualCells, onALine = 1e-3, 200, 0.05
	seconds := perWeight * c.work() * max(1, c.cells/usualCells)
	if c.inputs == 1 {
		return onALine * seconds
	}
	return seconds
}

// A Construction is a method's network.
type Construction struct {
	Recipe recipe.Recipe
	// Model, if set, is the size that other entries rely on.
	Model *Model
}

// A Model is what other entries take from a constructed network.
type Model struct {
	Inputs   int `json:"inputs"`
	Width    int `json:"width"`
	Depth    int `json:"depth"`
	Nonzeros int `json:"nonzeros"`
	// Values counts the target's values and derivatives in its table.
	Values int64 `json:"values"`
	// Bounded says that it comes with a bound, and needs no proof from the weights.
	Bounded bool `json:"bounded"`
}

// sparse is the cost of a network with so many weights and the model's cells.
func (m *Model) sparse(weights float64) cost {
	return cost{weights: weights, cells: float64(m.Values), inputs: float64(m.Inputs), sparse: true}
}

// ModelOf measures a constructed network.
func ModelOf(r *construct.Result) Model {
	size, g := r.Network.Size(), r.Guarantee
	return Model{size.Inputs, size.Width, size.Depth, size.Nonzeros, g.Values(), g.Upper != nil}
}

func (c Construction) make(ctx context.Context, p problem.Problem, _ tasks.Workspace, run *Run) (construct.Result, error) {
	began := time.Now()
	built, err := c.Recipe.Build(ctx, p)
	if err == nil && c.outdates(built) {
		built, err = c.rebuild(ctx, p, built)
	}
	if err != nil {
		return construct.Result{}, err
	}
	if c.outdates(built) {
		return construct.Result{}, refusal.Errorf("the construction now gives %+v, and the comparison began with %+v; start again in another folder", ModelOf(built), *c.Model)
	}
	run.Values, run.Seconds = built.Guarantee.Values(), time.Since(began).Seconds()
	return *built, nil
}

func (c Construction) outdates(built *construct.Result) bool {
	return c.Model != nil && ModelOf(built) != *c.Model
}

// A network has about N²L² cells to build, and its active weights grow as N·L.
func (c Construction) cost() cost {
	const mostCells = 1e9 // larger sizes are refused at once
	size := float64(c.Recipe.N) * float64(c.Recipe.L)
	guess := cost{seconds: 4e-6 * size * size, weights: 12 * (20 + size) * max(1, c.Recipe.Smoothness), sparse: true, bounded: true}
	switch {
	case size*size > mostCells:
		guess.seconds, guess.weights = 0, 0
	case size == 0: // a search
		guess.seconds, guess.weights = 0.1, 4e3
	}
	if c.Model != nil {
		seconds := guess.seconds
		guess = c.Model.sparse(float64(c.Model.Nonzeros))
		guess.seconds, guess.bounded = seconds, c.Model.Bounded
	}
	return guess
}

// An Interpolant is piecewise linear on a regular grid, with as many values of the target as a Model has.
type Interpolant struct{ Model *Model }

func (i Interpolant) make(ctx context.Context, p problem.Problem, _ tasks.Workspace, run *Run) (construct.Result, error) {
	if i.Model.Values == 0 {
		return construct.Result{}, run.markUnavailable(refusal.Errorf("the constructed network used no values of the target, so there are none to join"))
	}
	began := time.Now()
	interpolant, err := construct.Interpolate(ctx, p, int(i.Model.Values))
	if err != nil {
		return construct.Result{}, run.markUnavailable(err)
	}
	run.Values, run.Seconds = int64(len(interpolant.Nodes.Labels)), time.Since(began).Seconds()
	return construct.Result{Network: interpolant.Network}, nil
}

func (i Interpolant) cost() cost {
	return i.Model.sparse(float64(i.Model.Values) * float64(4*i.Model.Inputs))
}

// A Training takes its architecture from Options.Hidden, or else from a construction with a Model.
type Training struct {
	Options   train.Options
	Precision engine.Precision
	Like      *Construction
	// Tuned starts from Like's weights.
	Tuned bool
}

// Job returns the training, given the network of Like if there is one.
func (t Training) Job(p problem.Problem, like *network.Network) train.Job {
	job := train.Job{Problem: p, Options: t.Options, Engine: engine.Options{Precision: t.Precision}}
	if t.Tuned {
		job.From = like
	} else if t.Like != nil {
		job.Like = like
	}
	return job
}

func (t Training) make(ctx context.Context, p problem.Problem, w tasks.Workspace, run *Run) (_ construct.Result, err error) {
	var like construct.Result
	var construction Run
	if t.Like != nil {
		if like, err = t.Like.make(ctx, p, w, &construction); err != nil {
			return construct.Result{}, err
		}
	}
	job := t.Job(p, like.Network)
	job.Seed, job.Engine, job.Checkpoint, job.Offload = run.Seed, w.Engine(t.Precision), filepath.Join(w.Scratch, "checkpoint"), w.Offload
	if t.Tuned && !like.Network.FitsFloat64() {
		return construct.Result{}, run.markUnavailable(job.Validate())
	}
	if run.Training, err = train.Run(ctx, job); err != nil {
		return construct.Result{}, err
	}
	run.Values, run.Seconds = run.Training.ValuesSeen, run.Training.Seconds
	if t.Tuned {
		run.Values, run.Seconds = run.Values+construction.Values, run.Seconds+construction.Seconds
	}
	return construct.Result{Network: run.Training.Network}, nil
}

func (t Training) cost() (guess cost) {
	switch {
	case t.Like == nil:
		inputs := 1.0
		for _, width := range t.Options.Hidden {
			guess.weights, inputs = guess.weights+inputs*float64(width), float64(width)
		}
	case t.Tuned || t.Options.Shape == train.Pattern:
		guess = t.Like.Model.sparse(float64(t.Like.Model.Nonzeros))
	default:
		m := t.Like.Model
		guess.weights = float64(m.Width) * (float64(m.Inputs) + float64(m.Width)*float64(m.Depth-1))
		guess.inputs = float64(m.Inputs)
	}
	guess.seconds = t.Options.GuessSeconds(guess.work())
	return guess
}

// choices writes the optimizer, and the options that are not its defaults.
func (t Training) choices() string {
	o := t.Options
	text := "Optimizer: " + string(cmp.Or(o.Optimizer, train.Adam))
	add := func(differs bool, name string, value any) {
		if differs {
			text += fmt.Sprintf(", %s: %v", name, value)
		}
	}
	steps, batch := train.Options{Optimizer: o.Optimizer}.StepsAndBatch()
	momentum := *cmp.Or(o.Momentum, new(train.DefaultMomentum))
	add(o.Steps != 0 && o.Steps != steps, "Steps", o.Steps)
	add(o.Batch != 0 && o.Batch != batch, "Batch", o.Batch)
	add(o.Points != 0, "Points", o.Points)
	add(o.Noise != 0, "Noise", o.Noise)
	add(o.Start != "", "Start", o.Start)
	add(o.Rate != 0, "Rate", o.Rate)
	add(momentum != train.DefaultMomentum, "Momentum", momentum)
	add(o.Schedule != "", "Schedule", o.Schedule)
	add(t.Precision != "" && t.Precision != engine.Auto, "Precision", t.Precision)
	return "`" + text + "`"
}

// Hidden writes the layers as [train.ParseHidden] reads them. It is "" if they are a constructed network's own.
func (t Training) Hidden() string {
	if t.Like != nil {
		if m := t.Like.Model; !t.Tuned && m.Depth > 0 && (t.Options.Shape == "" || t.Options.Shape == train.Dense) {
			return fmt.Sprintf("%dx%d", m.Width, m.Depth)
		}
		return ""
	}
	var groups []string
	for widths := t.Options.Hidden; len(widths) > 0; {
		n := 1
		for n < len(widths) && widths[n] == widths[0] {
			n++
		}
		groups = append(groups, strings.TrimSuffix(fmt.Sprintf("%dx%d", widths[0], n), "x1"))
		widths = widths[n:]
	}
	return strings.Join(groups, ",")
}

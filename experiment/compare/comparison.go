package compare

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Name is a way to make a network, and a row of the comparison.
type Name string

const (
	// Constructed is the theorem's network.
	Constructed Name = "constructed"
	// Trained has its width and depth, and starts from random weights.
	Trained Name = "trained"
	// SameParameters is shallow and dense, with as many weights as it has nonzeros.
	SameParameters Name = "trained-same-parameters"
	// Optimized has as many weights too, and is trained by the recipe [train.Auto].
	Optimized Name = "optimized"
	// FineTuned is trained from its weights.
	FineTuned Name = "fine-tuned"
	// Interpolation is piecewise linear, on as many values of the target as it used.
	Interpolation Name = "interpolation"
)

// allRows lists the rows in their order.
func allRows() []Name {
	return []Name{Constructed, Trained, SameParameters, Optimized, FineTuned, Interpolation}
}

// A Comparison is the whole request. Set Problem, a size and any choices, and then
// call [Comparison.Prepare]. It must not be copied once it has run.
type Comparison struct {
	Problem tasks.Problem `json:"problem"`
	// Recipe has the construction, and its size unless there are lists.
	Recipe recipe.Recipe `json:"recipe"`
	// N and L, or Error, list sizes. Every row is made at each.
	N     []int     `json:"N,omitempty"`
	L     []int     `json:"L,omitempty"`
	Error []float64 `json:"error,omitempty"`
	// Rows are all six by default.
	Rows []Name `json:"rows"`
	// Each trained row runs with the seeds Seed to Seed + Seeds − 1. Seed is also that
	// of the construction, and of the points on which every network is measured. Seeds is 5 by default.
	Seeds int    `json:"seeds"`
	Seed  uint64 `json:"seed"`

	// Training holds for the trained rows, but its Hidden and Seed are not used. Its Shape concerns only
	// the row Trained. FineTuned has its own start and its own rate, and Optimized takes only the data, Steps and Batch.
	Training train.Options `json:"training"`
	// Precision is that of training from a random start. Fine-tuning takes float64.
	Precision engine.Precision `json:"precision,omitempty"`
	// FineRate is the rate of fine-tuning. The default is found by trials.
	FineRate float64 `json:"fine_rate,omitempty"`
	// ShallowDepth is the number of hidden layers of SameParameters and Optimized, by default 2.
	ShallowDepth int `json:"shallow_depth"`

	// Samples and Prove are as in [sup.Options].
	Samples int64       `json:"samples,omitempty"`
	Prove   sup.Proving `json:"prove,omitempty"`
	// ProofTime, if set, is for all proofs from the weights together. By default each gets what it needs.
	ProofTime time.Duration `json:"proof_time"`
	// Perturb measures each network under noise on its weights too.
	Perturb bool `json:"perturb,omitempty"`

	// Prepare sets the constructed network's size, or with lists each one's.
	Model  study.Model   `json:"model,omitzero"`
	Models []study.Model `json:"models,omitempty"`

	defaultRows bool
	predictions sync.Map
}

// Pinned returns the place of its problem.
func (c *Comparison) Pinned() *tasks.Problem { return &c.Problem }

// Kind implements [tasks.Experiment].
func (c *Comparison) Kind() string { return "compare" }

// Tasks implements [tasks.Experiment].
func (c *Comparison) Tasks() []tasks.Task { return c.plan().Tasks() }

// Run implements [tasks.Experiment]. Its result is a [Run].
func (c *Comparison) Run(ctx context.Context, i int, w tasks.Workspace) (any, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c.plan().Run(ctx, i, w)
}

// Validate implements [tasks.Experiment].
func (c *Comparison) Validate() error {
	if err := c.validateChoices(); err != nil && len(c.Rows) > 0 {
		return err
	}
	models := c.models()
	if len(c.Rows) == 0 || len(models) != len(c.sizes()) || slices.ContainsFunc(models, func(m study.Model) bool { return m.Inputs < 1 }) {
		return refusal.Errorf("the comparison does not know its network's size; call Prepare first")
	}
	return nil
}

func (c *Comparison) validateChoices() error {
	for _, name := range c.Rows {
		if !slices.Contains(allRows(), name) {
			return refusal.Errorf("there is no row %q; the rows are %v", name, allRows())
		}
	}
	sizes, err := study.CountSizes(c.N, c.L, c.Error)
	switch r, count := c.Recipe, max(sizes, 1)*float64(c.Seeds)*float64(len(c.Rows)); {
	case err != nil:
		return err
	case sizes > 0 && (r.N != 0 || r.L != 0 || r.Error != 0 || r.Width != 0 || r.Depth != 0):
		return refusal.Errorf("the size is given twice; keep one of `N` and `L`, `Error`, and `Width` and `Depth`")
	case c.Seeds < 1:
		return refusal.Errorf("a comparison has at least 1 seed, not %d", c.Seeds)
	case count > tasks.MaxTasks:
		return refusal.Errorf("the sizes, rows and seeds have %.0f combinations, and a comparison may have %d", count, tasks.MaxTasks)
	case c.ShallowDepth < 1 || c.ShallowDepth > train.MaxDepth:
		return refusal.Errorf("the shallow network has 1 to %d hidden layers, not %d", train.MaxDepth, c.ShallowDepth)
	}
	return cmp.Or(c.Training.Validate(), train.Options{Rate: c.FineRate}.Validate(),
		sup.Options{Engine: engine.Options{Precision: c.Precision}, Samples: c.Samples, ProofTime: c.ProofTime}.Validate())
}

package sweep

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Sweep makes and measures a network for each combination of its lists. Only Problem and
// some sizes must be set: N and L, or Error, or Hidden. It must not be copied once it has run.
type Sweep struct {
	Problem tasks.Problem `json:"problem"`
	// Recipe has the choices that all the constructions share. Its HolderExponent, if set,
	// is also the one that the prediction uses.
	Recipe recipe.Recipe `json:"recipe"`

	// The constructions are sized by N and L, or by Error.
	N     []int     `json:"N"`
	L     []int     `json:"L"`
	Error []float64 `json:"error,omitempty"`
	// Each combination of these is a series. Among several methods, those that have no smoothness ignore it.
	Method     []recipe.Method    `json:"method,omitempty"`
	Smoothness []float64          `json:"smoothness,omitempty"`
	Embed      []int              `json:"embed,omitempty"`
	Precision  []engine.Precision `json:"precision,omitempty"`

	// Hidden lists architectures to train, by the widths of their layers. They are a series for each
	// Optimizer, Embed and Precision. Each runs with Seeds seeds from Seed on, by default 5.
	Hidden    [][]int           `json:"hidden,omitempty"`
	Optimizer []train.Optimizer `json:"optimizer,omitempty"`
	Seeds     int               `json:"seeds,omitempty"`
	// Training has their other choices. Its Hidden and Seed are not used.
	Training train.Options `json:"training,omitzero"`

	// Samples, Seed, P and Prove are as in [sup.Options].
	Samples int64       `json:"samples,omitempty"`
	Seed    uint64      `json:"seed"`
	P       float64     `json:"p,omitempty"`
	Prove   sup.Proving `json:"prove,omitempty"`
	// ProofTime, if set, is for all proofs from the weights together. By default each gets what it needs.
	ProofTime time.Duration `json:"proof_time,omitempty"`
	// Dimension, if not 0, states the set's dimension for the prediction.
	Dimension float64 `json:"dimension,omitempty"`

	predictions sync.Map
}

// Pinned returns the place of its problem.
func (s *Sweep) Pinned() *tasks.Problem { return &s.Problem }

// Kind implements [tasks.Experiment].
func (s *Sweep) Kind() string { return "sweep" }

// Tasks implements [tasks.Experiment].
func (s *Sweep) Tasks() []tasks.Task { return s.plan().Tasks() }

// Run implements [tasks.Experiment].
func (s *Sweep) Run(ctx context.Context, i int, w tasks.Workspace) (any, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s.plan().Run(ctx, i, w)
}

// Validate implements [tasks.Experiment].
func (s *Sweep) Validate() error {
	if s == nil {
		return refusal.Errorf("the sweep is nil")
	}
	sizes, err := study.CountSizes(s.N, s.L, s.Error)
	atLeastOne := func(n int) float64 { return float64(max(n, 1)) }
	constructed := sizes * atLeastOne(len(s.Method)) * atLeastOne(len(s.Smoothness))
	trained := float64(len(s.Hidden)) * atLeastOne(len(s.Optimizer)) * float64(s.seeds())
	switch count := (constructed + trained) * atLeastOne(len(s.Embed)) * atLeastOne(len(s.Precision)); {
	case err != nil:
		return err
	case s.Seeds < 0:
		return refusal.Errorf("a sweep cannot have %d seeds", s.Seeds)
	case count == 0, sizes == 0 && (len(s.Method)+len(s.Smoothness) > 0 || s.Recipe.Method != ""):
		return refusal.Errorf("give the sizes to sweep over, as in `N: {2,4,8,16}, L: {2,4,8}` or `Error: {0.1,0.01,0.001}`")
	case len(s.Hidden) == 0 && (s.Seeds != 0 || len(s.Optimizer) > 0 || !reflect.ValueOf(s.Training).IsZero()):
		return refusal.Errorf("seeds and an optimizer are for trained networks; give their layers with `Hidden`")
	case count > tasks.MaxTasks:
		return refusal.Errorf("the lists have %.0f combinations, and a sweep may have %d", count, tasks.MaxTasks)
	case slices.ContainsFunc(s.Smoothness, func(v float64) bool { return !(v > 0) || math.IsInf(v, 1) }):
		return refusal.Errorf("each smoothness must be finite and above 0")
	case !(s.Dimension >= 0) || math.IsInf(s.Dimension, 1):
		return refusal.Errorf("a dimension is finite and above 0, not %v", s.Dimension)
	}
	for _, m := range s.Method {
		if !slices.Contains(recipe.Methods(), strings.ToLower(string(m))) {
			return refusal.Errorf("there is no method %q; choose %s", m, english.WordSeries(recipe.Methods(), "or"))
		}
	}
	for _, precision := range orElse(s.Precision, "") {
		o := s.measure()
		o.Engine.Precision = precision
		if err := o.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Prepare refuses training that cannot run, and a fault that would make every construction fail,
// such as a target that is not finite, before a folder is made or a job is queued. It builds one small network.
func (s *Sweep) Prepare(ctx context.Context) error {
	if s != nil && len(s.Method) == 1 { // as the first version recorded it
		s.Recipe.Method, s.Method = s.Method[0], nil
	}
	if err := s.Validate(); err != nil {
		return err
	}
	plan := s.plan()
	var first error
	anyBuilt, tried := false, map[study.Series]bool{}
	for _, e := range plan.Entries {
		training, trained := e.Maker.(study.Training)
		if !trained && (anyBuilt || tried[e.Series]) {
			continue
		}
		p, err := plan.ProblemOf(e.Series)
		if err == nil && trained {
			err = cmp.Or(training.Job(p, nil).Validate(), p.CheckFinite(ctx))
		}
		if err != nil {
			return err
		}
		if trained {
			continue
		}
		tried[e.Series] = true
		for _, size := range s.smallest() {
			if _, err = s.recipeOf(e.Series, size).Build(ctx, p); err == nil {
				anyBuilt = true
				break
			}
		}
		first = cmp.Or(first, err)
	}
	if anyBuilt {
		return nil
	}
	return first
}

// smallest returns the sizes that are quickest to build.
func (s *Sweep) smallest() []study.Size {
	if len(s.Error) > 0 {
		return []study.Size{{Error: slices.Max(s.Error)}}
	}
	return []study.Size{{N: 1, L: 1}, {N: slices.Min(s.N), L: slices.Min(s.L)}}
}

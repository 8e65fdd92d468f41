package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Sweep constructs and measures a network for each combination of its lists.
// Only Problem, N and L must be set. It must not be copied once it has run.
type Sweep struct {
	Problem tasks.Problem `json:"problem"`
	// Recipe has the choices that all the networks share. Its HolderExponent, if set,
	// is also the one that the prediction uses.
	Recipe recipe.Recipe `json:"recipe"`

	N          []int              `json:"N"`
	L          []int              `json:"L"`
	Smoothness []float64          `json:"smoothness,omitempty"`
	Embed      []int              `json:"embed,omitempty"`
	Precision  []engine.Precision `json:"precision,omitempty"`

	// Samples, Seed and P are as in [sup.Options].
	Samples int64   `json:"samples,omitempty"`
	Seed    uint64  `json:"seed"`
	P       float64 `json:"p,omitempty"`
	// Dimension, if not 0, states the set's dimension for the prediction.
	Dimension float64 `json:"dimension,omitempty"`

	predictions sync.Map // by regime
}

// A Series is the rows that differ only in N and L. It has its own rate.
type Series struct {
	// Smoothness and Embed are 0 where the sweep does not list any.
	Smoothness float64          `json:"smoothness,omitempty"`
	Embed      int              `json:"embed,omitempty"`
	Precision  engine.Precision `json:"precision"`
}

// A Setting is what one task builds.
type Setting struct {
	N int `json:"N"`
	L int `json:"L"`
	Series
}

// Pinned returns the place of its problem.
func (s *Sweep) Pinned() *tasks.Problem { return &s.Problem }

// Kind implements [tasks.Experiment].
func (s *Sweep) Kind() string { return "sweep" }

// Validate implements [tasks.Experiment].
func (s *Sweep) Validate() error {
	if s == nil {
		return refusal.Errorf("the sweep is nil")
	}
	count := 1.0
	for _, n := range []int{len(s.N), len(s.L), len(s.Smoothness), len(s.Embed), len(s.Precision)} {
		count *= float64(max(n, 1))
	}
	switch {
	case len(s.N) == 0 || len(s.L) == 0:
		return refusal.Errorf("give the sizes to sweep over, as in `N: {2,4,8,16}, L: {2,4,8}`")
	case slices.Min(s.N) < 1 || slices.Min(s.L) < 1:
		return refusal.Errorf("each N and L must be at least 1")
	case count > tasks.MaxTasks:
		return refusal.Errorf("the lists have %.0f combinations, and a sweep may have %d", count, tasks.MaxTasks)
	case slices.ContainsFunc(s.Smoothness, func(v float64) bool { return !(v > 0) || math.IsInf(v, 1) }):
		return refusal.Errorf("each smoothness must be finite and above 0")
	case !(s.Dimension >= 0) || math.IsInf(s.Dimension, 1):
		return refusal.Errorf("a dimension is finite and above 0, not %v", s.Dimension)
	}
	for _, precision := range s.Precision {
		if err := s.options(precision, tasks.Resources{}).Validate(); err != nil {
			return err
		}
	}
	return s.options("", tasks.Resources{}).Validate()
}

// Prepare reports a fault that would make every task fail, such as a target that is not
// finite, before a folder is made or a job is queued. It builds one tiny network.
func (s *Sweep) Prepare(ctx context.Context) error {
	if err := s.Validate(); err != nil {
		return err
	}
	var first error
	for _, series := range s.series() {
		p, err := s.problemOf(series)
		if err != nil {
			return err
		}
		for _, at := range []Setting{{1, 1, series}, {slices.Min(s.N), slices.Min(s.L), series}} {
			if _, err = s.recipeOf(at).Build(ctx, p); err == nil {
				return nil
			}
		}
		first = cmp.Or(first, err)
	}
	return first
}

func orElse[T any](list []T, fallback T) []T {
	if len(list) == 0 {
		return []T{fallback}
	}
	return list
}

func (s *Sweep) series() (all []Series) {
	for _, smoothness := range orElse(s.Smoothness, 0) {
		for _, embed := range orElse(s.Embed, 0) {
			for _, precision := range orElse(s.Precision, engine.Auto) {
				all = append(all, Series{smoothness, embed, precision})
			}
		}
	}
	return all
}

func (s *Sweep) settings() (all []Setting) {
	for _, series := range s.series() {
		for _, l := range s.L {
			for _, n := range s.N {
				all = append(all, Setting{n, l, series})
			}
		}
	}
	return all
}

// Tasks implements [tasks.Experiment].
func (s *Sweep) Tasks() (all []tasks.Task) {
	for _, at := range s.settings() {
		name := fmt.Sprintf("N=%d_L=%d", at.N, at.L)
		if at.Smoothness != 0 {
			name += fmt.Sprintf("_s=%g", at.Smoothness)
		}
		if at.Embed != 0 {
			name += fmt.Sprintf("_D=%d", at.Embed)
		}
		if at.Precision != engine.Auto {
			name += "_" + string(at.Precision)
		}
		all = append(all, tasks.Task{Name: name, Seconds: s.guessSeconds(at)})
	}
	return all
}

// guessSeconds counts building the cells, and running each point through a network
// whose active neurons grow as N·L.
func (s *Sweep) guessSeconds(at Setting) float64 {
	size, points, perNeuron := float64(at.N)*float64(at.L), float64(cmp.Or(s.Samples, 1e6)), 3e-9
	if at.Precision == engine.Exact {
		points, perNeuron = float64(cmp.Or(s.Samples, 3e4)), 1e-5
	}
	const mostCells = 1e9 // larger sizes are refused at once
	if size*size > mostCells {
		return 0
	}
	return 0.05 + 3e-5*size*size + points*perNeuron*(20+size)*max(1, at.Smoothness)
}

func (s *Sweep) problemOf(series Series) (problem.Problem, error) {
	p, err := s.Problem.Resolve()
	if err != nil || series.Embed == 0 {
		return p, err
	}
	spec := s.Problem.Spec
	spec.Embed = series.Embed
	return spec.Resolve()
}

func (s *Sweep) recipeOf(at Setting) recipe.Recipe {
	r := s.Recipe
	r.N, r.L, r.P, r.Seed, r.Smoothness = at.N, at.L, s.P, s.Seed, cmp.Or(at.Smoothness, r.Smoothness)
	if r.HolderConstant == 0 {
		r.HolderExponent = 0 // it serves only the prediction, and may be above 1
	}
	return r
}

func (s *Sweep) options(precision engine.Precision, r tasks.Resources) sup.Options {
	return sup.Options{Engine: r.Engine(precision), Samples: s.Samples, Seed: s.Seed, P: s.P}
}

// Run implements [tasks.Experiment]. Its result is a [Row].
func (s *Sweep) Run(ctx context.Context, i int, w tasks.Workspace) (any, error) {
	if i < 0 || i >= len(s.settings()) {
		return nil, refusal.Errorf("the sweep has no such task")
	}
	at := s.settings()[i]
	p, err := s.problemOf(at.Series)
	if err != nil {
		return nil, err
	}
	built, err := s.recipeOf(at).Build(ctx, p)
	if err != nil {
		return nil, err
	}
	report, err := sup.Measure(ctx, built.Network, p, s.options(at.Precision, w.Resources))
	if err != nil {
		return nil, err
	}
	prediction, err := s.predict(ctx, at.Series, p, built.Guarantee)
	if err != nil {
		return nil, err
	}
	magnitude, err := magnitudeOf(ctx, p)
	if err != nil {
		return nil, err
	}
	return newRow(at, report, magnitude, built.Guarantee, prediction), nil
}

package sweep

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/guarantee"
)

func (s *Sweep) plan() *study.Plan {
	plan := &study.Plan{
		Problem: s.Problem, Seeds: s.seeds(), Measure: s.measure(), Mean: s.Recipe.Smoothing == guarantee.NoSmoothing,
		Exponent: s.Recipe.HolderExponent, Dimension: s.Dimension, Predictions: &s.predictions,
	}
	for _, series := range s.series() {
		if series.Optimizer == "" {
			for _, size := range study.Sizes(s.N, s.L, s.Error) {
				maker := study.Construction{Recipe: s.recipeOf(series, size)}
				plan.Entries = append(plan.Entries, study.Entry{Series: series, Size: size, Task: size.Task() + s.suffix(series), Maker: maker})
			}
			continue
		}
		for _, hidden := range s.Hidden {
			maker := study.Training{Options: s.Training, Precision: series.Precision}
			maker.Options.Hidden, maker.Options.Optimizer = hidden, series.Optimizer
			task := "hidden=" + strings.ReplaceAll(maker.Hidden(), ",", "+") + s.suffix(series)
			plan.Entries = append(plan.Entries, study.Entry{Series: series, Task: task, Maker: maker})
		}
	}
	return plan
}

func (s *Sweep) seeds() int { return cmp.Or(s.Seeds, study.DefaultSeeds) }

func (s *Sweep) measure() sup.Options {
	return sup.Options{Samples: s.Samples, Seed: s.Seed, P: s.P, Prove: s.Prove, ProofTime: s.ProofTime}
}

func orElse[T any](list []T, fallback T) []T {
	if len(list) == 0 {
		return []T{fallback}
	}
	return list
}

func (s *Sweep) series() (all []study.Series) {
	var kinds []study.Series
	for _, name := range orElse(s.Method, s.Recipe.Method) {
		method := recipe.Method(strings.ToLower(string(name)))
		if s.ignoresSmoothness(method) {
			kinds = append(kinds, study.Series{Method: method})
			continue
		}
		for _, smoothness := range orElse(s.Smoothness, 0) {
			kinds = append(kinds, study.Series{Method: method, Smoothness: smoothness})
		}
	}
	for _, optimizer := range orElse(s.Optimizer, s.Training.Optimizer) {
		kinds = append(kinds, study.Series{Optimizer: cmp.Or(optimizer, train.Adam)})
	}
	for _, series := range kinds {
		for _, series.Embed = range orElse(s.Embed, 0) {
			for _, series.Precision = range orElse(s.Precision, engine.Auto) {
				all = append(all, series)
			}
		}
	}
	return all
}

// A lone method is given the smoothness in any case, and may refuse it.
func (s *Sweep) ignoresSmoothness(m recipe.Method) bool {
	return len(s.Method) > 1 && m.Order() > 0
}

// suffix is a series' part in its tasks' names.
func (s *Sweep) suffix(series study.Series) (text string) {
	if series.Optimizer != "" || len(s.Method) > 0 {
		text += "_" + string(series.Method) + string(series.Optimizer)
	}
	if series.Smoothness != 0 {
		text += fmt.Sprintf("_s=%g", series.Smoothness)
	}
	if series.Embed != 0 {
		text += fmt.Sprintf("_D=%d", series.Embed)
	}
	if series.Precision != engine.Auto {
		text += "_" + string(series.Precision)
	}
	return text
}

func (s *Sweep) recipeOf(series study.Series, size study.Size) recipe.Recipe {
	r := s.Recipe
	r.Method, r.N, r.L, r.Error, r.P, r.Seed = series.Method, size.N, size.L, size.Error, s.P, s.Seed
	r.Smoothness = cmp.Or(series.Smoothness, r.Smoothness)
	if r.HolderConstant == 0 {
		r.HolderExponent = 0 // it serves only the prediction, and may be above 1
	}
	return r
}

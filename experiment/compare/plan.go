package compare

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
)

// sizes has the Recipe's own if there are no lists.
func (c *Comparison) sizes() []study.Size {
	if listed := study.Sizes(c.N, c.L, c.Error); listed != nil {
		return listed
	}
	return []study.Size{{N: c.Recipe.N, L: c.Recipe.L, Error: c.Recipe.Error}}
}

// models has one for each size.
func (c *Comparison) models() []study.Model {
	if c.Models != nil {
		return c.Models
	}
	return []study.Model{c.Model}
}

func (c *Comparison) recipeOf(size study.Size) recipe.Recipe {
	r := c.Recipe
	r.N, r.L, r.Error, r.Seed = size.N, size.L, size.Error, c.Seed
	return r
}

func (c *Comparison) plan() *study.Plan {
	plan := &study.Plan{
		Problem: c.Problem, Seeds: c.Seeds, Perturb: c.Perturb, Exponent: c.Recipe.HolderExponent, Predictions: &c.predictions,
		Measure: sup.Options{Samples: c.Samples, Seed: c.Seed, Prove: c.Prove, ProofTime: c.ProofTime},
	}
	sizes, models := c.sizes(), c.models()
	for i, size := range sizes[:min(len(sizes), len(models))] {
		for _, name := range c.Rows {
			e := study.Entry{Series: study.Series{Row: string(name), Precision: engine.Auto}, Size: size, Task: string(name), Maker: c.maker(name, size, models[i])}
			if len(sizes) > 1 {
				e.Task += "_" + size.Task()
			}
			plan.Entries = append(plan.Entries, e)
		}
	}
	return plan
}

func (c *Comparison) maker(name Name, size study.Size, m study.Model) study.Maker {
	construction := study.Construction{Recipe: c.recipeOf(size), Model: &m}
	t := study.Training{Options: c.Training, Precision: c.Precision}
	t.Options.Hidden = nil
	switch name {
	case Constructed:
		return construction
	case Interpolation:
		return study.Interpolant{Model: &m}
	case Trained:
		t.Like = &construction
	case FineTuned:
		t.Like, t.Tuned, t.Precision = &construction, true, engine.Float64
		t.Options.Shape, t.Options.Start, t.Options.Rate = "", "", c.FineRate
		if o := t.Options.Optimizer; o == train.SOAP || o == train.GaussNewton { // which need dense layers
			t.Options.Optimizer = train.Adam
		}
	case Optimized:
		t.Options = train.Options{Optimizer: train.Auto, Steps: t.Options.Steps, Batch: t.Options.Batch, Points: t.Options.Points, Noise: t.Options.Noise}
		fallthrough
	case SameParameters:
		t.Options.Shape, t.Options.Hidden = "", hiddenWith(m.Nonzeros, m.Inputs, c.ShallowDepth)
	}
	return t
}

// hiddenWith returns dense layers with as many weights as fit. They are equally wide,
// but for the last, which takes up what is left.
func hiddenWith(weights, inputs, depth int) []int {
	if depth == 1 {
		return []int{max(1, weights/(inputs+1))}
	}
	a, b := float64(depth-1), float64(inputs+1) // a·width² + b·width = weights
	width := max(1, int((math.Sqrt(b*b+4*a*float64(weights))-b)/(2*a)))
	left := weights - inputs*width - (depth-2)*width*width
	return append(slices.Repeat([]int{width}, depth-1), max(1, left/(width+1)))
}

package compare

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
)

// Prepare writes out the defaults, and constructs the networks to learn their sizes. It
// refuses what would make a row's runs all fail, such as training that does not fit in memory.
func (c *Comparison) Prepare(ctx context.Context) error {
	c.writeDefaults()
	if err := c.validateChoices(); err != nil {
		return err
	}
	sizes := c.sizes()
	p, err := c.Problem.Resolve()
	if err != nil {
		return err
	}
	models := make([]study.Model, len(sizes))
	for i, size := range sizes {
		if models[i], err = c.check(ctx, p, size); err != nil {
			return err
		}
	}
	c.Model, c.Models = study.Model{}, models
	c.recordAsBefore()
	return nil
}

func (c *Comparison) writeDefaults() {
	const shallowDepth = 2
	if len(c.Rows) == 0 {
		c.Rows, c.defaultRows = allRows(), true
	}
	c.Rows = slices.Compact(slices.SortedStableFunc(slices.Values(c.Rows), func(a, b Name) int { return slices.Index(allRows(), a) - slices.Index(allRows(), b) }))
	c.Seeds, c.ShallowDepth = cmp.Or(c.Seeds, study.DefaultSeeds), cmp.Or(c.ShallowDepth, shallowDepth)
}

// check constructs the network of one size, and sees that the rows from a random start can be trained.
func (c *Comparison) check(ctx context.Context, p problem.Problem, size study.Size) (study.Model, error) {
	if err := c.checkSmaller(ctx, p, size); err != nil {
		return study.Model{}, err
	}
	built, err := c.recipeOf(size).Build(ctx, p)
	if err != nil {
		return study.Model{}, err
	}
	m := study.ModelOf(built)
	for _, name := range []Name{Trained, SameParameters, Optimized} {
		if err := c.checkRow(name, p, built); err != nil {
			return m, fmt.Errorf("the row %s cannot be made for a network of %d × %d: %w, or leave it out with `Rows`", name, m.Width, m.Depth, err)
		}
	}
	return m, nil
}

// checkSmaller tries the dense training on halves of N and L, the smallest first. They
// are quick to construct, and show at once a size that is far too large.
func (c *Comparison) checkSmaller(ctx context.Context, p problem.Problem, size study.Size) error {
	const quick = 32 // an N or L that needs no trial
	for halvings := bits.Len(uint(max(0, size.N, size.L) / quick)); halvings > 0 && slices.Contains(c.Rows, Trained); halvings-- {
		smaller := study.Size{N: max(1, size.N>>halvings), L: max(1, size.L>>halvings)}
		built, err := c.recipeOf(smaller).Build(ctx, p)
		if err != nil {
			return ctx.Err() // the full size will say what is wrong
		}
		if err := c.checkRow(Trained, p, built); err != nil {
			return fmt.Errorf("the row %s cannot be made even for N = %d, L = %d: %w, or leave it out with `Rows`", Trained, smaller.N, smaller.L, err)
		}
	}
	return nil
}

func (c *Comparison) checkRow(name Name, p problem.Problem, built *construct.Result) error {
	if !slices.Contains(c.Rows, name) {
		return nil
	}
	return c.maker(name, study.Size{}, study.ModelOf(built)).(study.Training).Job(p, built.Network).Validate()
}

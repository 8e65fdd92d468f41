package construct

import (
	"context"
	"errors"
	"maps"
	"sort"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// withinBudget returns the most accurate plan that fits the width and the depth.
//
// For each limit on the smoothness it climbs a ladder of ever higher prices, up to the
// first rung that does not fit. The ladders do not depend on the budget, so a larger
// budget tries all that a smaller one does, and never ends with a larger error.
func (m *model) withinBudget(ctx context.Context) (*composedPlan, error) {
	k, err := m.newMarket(ctx)
	if err != nil {
		return nil, err
	}
	b := &budgetSearch{market: k}
	for smoothness := 1.0; smoothness <= highestSmoothness; smoothness++ {
		if err := b.climb(ctx, smoothness); err != nil {
			return nil, err
		}
	}
	switch {
	case b.best != nil:
		return b.best, nil
	case b.smallest.Inputs == 0:
		return nil, b.failure
	}
	return nil, refusal.Errorf("no network of this composition fits in width %d and depth %d; width %d and depth %d would do",
		m.Width, m.Depth, max(m.Width, b.smallest.Width), max(m.Depth, b.smallest.Depth))
}

type budgetSearch struct {
	*market
	tried    []rung
	best     *composedPlan
	smallest network.Size // of the first network that was built
	failure  error        // why the last rung had no plan
}

type rung struct {
	chosen   map[*stage]offer
	tooLarge bool
}

func (b *budgetSearch) climb(ctx context.Context, smoothness float64) error {
	const growth = 1.25 // of the weights, from one rung to the next
	cost := 0.0
	for step := -highestPrice; step <= highestPrice; step += pricesPerOctave / 2 {
		step = b.nextStep(step, smoothness, growth*cost)
		chosen, _ := b.choose(priceAt(step), smoothness)
		if tooLarge, err := b.try(ctx, chosen); tooLarge || err != nil {
			return err
		}
		cost = b.cost(chosen)
	}
	return nil
}

func (k *market) cost(chosen map[*stage]offer) (cost float64) {
	for _, n := range k.stages {
		cost += chosen[n].cost
	}
	return cost
}

// nextStep returns the first step from a given one whose choice costs at least so
// much, or else the last.
func (k *market) nextStep(from int, smoothness, cost float64) int {
	return from + sort.Search(highestPrice-from, func(ahead int) bool {
		chosen, _ := k.choose(priceAt(from+ahead), smoothness)
		return k.cost(chosen) >= cost
	})
}

// try builds a choice with ever more slabs, which trade width for depth.
func (b *budgetSearch) try(ctx context.Context, chosen map[*stage]offer) (tooLarge bool, err error) {
	for _, r := range b.tried {
		if maps.Equal(r.chosen, chosen) {
			return r.tooLarge, nil
		}
	}
	defer func() { b.tried = append(b.tried, rung{chosen, tooLarge}) }()
	p, err := b.planChoice(ctx, chosen)
	if refusal.Is(err) {
		b.failure = err
		return !errors.Is(err, errEnlarged), nil
	} else if err != nil {
		return false, err
	}
	for before := (network.Size{}); ; p.slabs *= 2 {
		if p.net, err = p.join(ctx); err != nil {
			return false, err
		}
		size := p.net.Size()
		if b.smallest.Inputs == 0 {
			b.smallest = size
		}
		switch {
		case size.Depth > b.Depth || size == before:
			return true, nil
		case size.Width <= b.Width:
			if b.best == nil || p.upper() < b.best.upper() {
				b.best = p
			}
			return false, nil
		}
		before = size
	}
}

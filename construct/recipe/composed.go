package recipe

import (
	"context"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Composed is Nagler and Langer's Theorem 4.4, with a component for each let.
const Composed Method = "composed"

func (r Recipe) composed(ctx context.Context, p problem.Problem) (*construct.Result, error) {
	if r.HolderConstant > 0 {
		return nil, refusal.Errorf("the composed method proves its own Lipschitz bounds, and has no use for a Hölder constant; leave it out")
	}
	return construct.Composed(ctx, p, construct.ComposedOptions{
		N: r.N, L: r.L, Smoothness: r.Smoothness,
		Smoothing: r.Smoothing, Ramp: r.Ramp, WordBits: r.WordBits, MaxWeight: r.MaxWeight, Seed: r.Seed,
	})
}

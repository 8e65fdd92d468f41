package sup

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

const (
	kinkRounds, linesPerRound = 8, 16
	// workPerRay is about how many weights a walk may read.
	workPerRay = 1 << 19
	// A walk takes fewestSteps in any case. Where that is far more work, there are fewer rounds.
	fewestSteps = 4
)

// followKinks walks along lines through the worst points and through random ones,
// and adds what it finds to worst. It needs no knowledge of how the network was made.
func (m *measurement) followKinks(ctx context.Context, p *engine.Program, worst []candidate) ([]candidate, error) {
	space := searchSpaceOf(m.Set)
	if space == nil || m.report.Sup.Upper != nil && m.Prove != ProveAlways { // a construction says where to look
		return worst, nil
	}
	work := m.net.Inputs + 64
	for _, layer := range m.net.Layers {
		work += len(layer.Columns) + layer.Outputs()
	}
	r := rand.New(rand.NewPCG(m.Seed, 1))
	steps := max(workPerRay/work, fewestSteps)
	for range min(max(2*kinkRounds*workPerRay/(steps*work), 1), kinkRounds) {
		found, err := m.walkAll(ctx, space, space.rays(worst, r), steps)
		if err != nil {
			return nil, err
		}
		if err := m.evaluatorOf(ctx, p)(found); err != nil {
			return nil, err
		}
		keep := max(len(worst), keptPerStratum)
		worst = slices.Concat(worst, found)
		slices.SortStableFunc(worst, worstFirst)
		worst = slices.CompactFunc(worst, func(a, b candidate) bool { return slices.Equal(a.x, b.x) })
		worst = worst[:min(len(worst), keep)]
	}
	return worst, nil
}

func (m *measurement) walkAll(ctx context.Context, space *searchSpace, rays []ray, steps int) ([]candidate, error) {
	found := make([]candidate, len(rays))
	err := parallel.For(ctx, m.Engine.Threads, len(rays), func(_, i int) (err error) {
		own := *space
		own.registers = slices.Clone(space.registers)
		found[i], err = m.walk(ctx, &tracer{net: m.net}, &own, rays[i], steps)
		return err
	})
	return slices.DeleteFunc(found, func(c candidate) bool { return c.x == nil }), err
}

// rays returns both halves of a round's lines, of which most are parallel to an axis.
// A walk may end long before its line does, so the lines start at the worst points,
// at all distances from them, and anywhere.
func (t *searchSpace) rays(worst []candidate, r *rand.Rand) (rays []ray) {
	dim := len(t.box)
	worst = slices.DeleteFunc(slices.Clone(worst), func(c candidate) bool { return t.position(c) == nil })
	for line := range linesPerRound {
		from, forth, back := make([]float64, dim), make([]float64, dim), make([]float64, dim)
		axis, slanted := r.IntN(dim), dim > 1 && r.IntN(4) == 0
		for a, side := range t.box {
			from[a] = min(side.Lo+r.Float64()*side.Width(), side.Hi)
			if slanted {
				forth[a] = side.Width() * (2*r.Float64() - 1)
			} else if a == axis {
				forth[a] = side.Width()
			}
			back[a] = -forth[a]
		}
		if line%4 > 0 && len(worst) > 0 {
			anchor, shift := t.position(worst[r.IntN(1+r.IntN(len(worst)))]), 0.0
			if line%4 > 1 {
				shift = math.Exp2(-1 - 6*r.Float64())
			}
			for a, side := range t.box {
				from[a] = max(side.Lo, min(side.Hi, anchor[a]+shift*forth[a]*r.NormFloat64()))
			}
		}
		rays = append(rays, ray{from, forth}, ray{from, back})
	}
	return rays
}

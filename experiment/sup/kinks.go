package sup

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

const (
	kinkRounds, linesPerRound = 8, 16
	bundles                   = 2 * linesPerRound / bundleRays
	// workPerRay is about how many weights a walk may read.
	workPerRay = 1 << 19
	// weightsPerOperation take about as long as one of a formula's operations.
	weightsPerOperation = 8
	// A walk takes fewestSteps in any case. Where that is far more work, there are fewer rounds.
	fewestSteps = 4
)

// followKinks walks along lines through the worst points and through random ones, and adds
// what it finds to each output's worst. It needs no knowledge of how the network was made.
func (m *measurement) followKinks(ctx context.Context, p *engine.Program, worst [][]candidate) error {
	space := searchSpaceOf(m.Set)
	if space == nil || m.report.Sup.Upper != nil && m.Prove != ProveAlways { // a construction says where to look
		return nil
	}
	work := m.net.Inputs + 64
	for _, layer := range m.net.Layers {
		work += len(layer.Columns) + layer.Outputs()
	}
	if space.chart != nil { // a step runs it twice
		work += 2 * weightsPerOperation * len(space.chart.Steps)
	}
	r := rand.New(rand.NewPCG(m.Seed, 1))
	t, paths := newTracer(m.net, bundles), make([]path, bundles*bundleRays)
	steps := max(workPerRay/work, fewestSteps)
	for round := range min(max(2*kinkRounds*workPerRay/(steps*work), 1), kinkRounds) {
		if m.Below > 0 && slices.ContainsFunc(worst, func(w []candidate) bool { return w[0].err > m.Below }) {
			break
		}
		if err := m.walkAll(ctx, t, space, space.rays(worst[round%len(worst)], r), steps, paths); err != nil {
			return err
		}
		for k, o := range m.outputs {
			found, err := o.worstOfEach(ctx, paths)
			if err == nil {
				err = o.evaluatorOf(ctx, p)(found)
			}
			if err != nil {
				return err
			}
			found = slices.Concat(worst[k], found)
			slices.SortStableFunc(found, worstFirst)
			found = slices.CompactFunc(found, func(a, b candidate) bool { return slices.Equal(a.x, b.x) })
			worst[k] = found[:min(len(found), max(len(worst[k]), keptPerStratum))]
		}
	}
	return nil
}

// walkAll sets a path for each ray, in the memory of the last.
func (m *measurement) walkAll(ctx context.Context, t *tracer, space *searchSpace, rays []ray, steps int, paths []path) error {
	return parallel.For(ctx, m.Engine.Threads, bundles, func(_, i int) error {
		own := *space
		own.registers = slices.Clone(space.registers)
		t.bundle(i).walk(&own, rays[i*bundleRays:][:bundleRays], steps, paths[i*bundleRays:])
		return nil
	})
}

// worstOfEach returns the point of each path that has the largest error, if that is not 0.
func (o *output) worstOfEach(ctx context.Context, paths []path) ([]candidate, error) {
	found := make([]candidate, len(paths))
	err := parallel.For(ctx, o.Engine.Threads, len(paths), func(_, i int) error {
		values := make([]float64, len(paths[i].points))
		err := formula.Values(ctx, o.Target, coordinatesOf(paths[i].points), values)
		for j, c := range paths[i].points {
			c.err = math.Abs(paths[i].outputs[j*len(o.outputs)+o.index] - values[j])
			if c.err > found[i].err {
				found[i] = c
			}
		}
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

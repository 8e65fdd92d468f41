package continuous

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// stateTheorem records what the paper promises, and notes where the network differs.
func stateTheorem(ctx context.Context, g *guarantee.Record, p problem.Problem, o method.Options, axes []int) error {
	dim, n, l := len(axes), float64(g.N), float64(g.L)
	name, factor := "Shen–Yang–Zhang, Theorem 1.1", 131.0
	allowed := theoremShape(dim, g.N, g.L, o.Smoothing)
	width, depth := allowed.Width, allowed.Depth
	radius := math.Pow(n*n*l*l*math.Log(n+2)/math.Log(3), -1/float64(dim))
	omega, err := modulusAt(ctx, g, p, axes, o.Modulus, radius)
	if err != nil {
		return err
	}
	var norm string
	if o.Smoothing == guarantee.NoSmoothing {
		ramps := float64(dim) * g.Grid.Ramp * (1 - 1/float64(g.Grid.K))
		inLp, err := rampsSuitLp(ctx, g, p, o, axes, ramps, omega)
		if err != nil {
			return err
		}
		if inLp {
			norm = fmt.Sprintf("L%g", o.P)
			name, width = name+" in "+norm, whole.Mul(16, max(dim*whole.Root(g.N, dim), g.N+2))
			method.Note(g, "Without smoothing the theorem's error bounds the L%g error, and not the sup error. The ramps are %.2g of the box.", o.P, ramps)
		} else {
			name, factor = "Shen–Yang–Zhang, Theorem 2.1", 130
			method.Note(g, "Without smoothing the theorem's error holds only off the ramps, which are %.2g of the box.", ramps)
		}
	}
	if !isSolidBox(p.Set) {
		name, factor = "Shen–Yang–Zhang, Theorem 2.5", 131
	}
	g.Theorem = guarantee.Theorem{Name: name, Norm: norm, Depth: &depth, Estimated: o.Modulus == nil}
	if width < whole.Huge {
		g.Theorem.Width = &width
	}
	if promised := factor * math.Sqrt(float64(dim)) * omega; !math.IsInf(promised, 0) {
		g.Theorem.Error = &promised
	}
	if g.Grid.K == 1 {
		method.Note(g, "In %d dimensions this size gives one cell, so the network is constant.", dim)
	}
	return nil
}

// rampsSuitLp reports whether ramps that are this share of the box are narrow enough for Theorem 1.1
// with p = o.P. Its proof adds their error, at most 2ω(√d), to Theorem 2.1's 130√d·omega elsewhere.
func rampsSuitLp(ctx context.Context, g *guarantee.Record, p problem.Problem, o method.Options, axes []int, ramps, omega float64) (bool, error) {
	if o.P == 0 || !isSolidBox(p.Set) {
		return false, nil
	}
	diagonal := math.Sqrt(float64(len(axes)))
	span, err := modulusAt(ctx, g, p, axes, o.Modulus, diagonal)
	if err != nil {
		return false, err
	}
	return span == 0 || ramps*math.Pow(2*span/(131*diagonal*omega), o.P)+math.Pow(130.0/131, o.P) <= 1, nil
}

// modulusAt returns the modulus of the target, carried onto the unit cube.
func modulusAt(ctx context.Context, g *guarantee.Record, p problem.Problem, axes []int, stated func(float64) float64, radius float64) (float64, error) {
	if stated == nil && !isSolidBox(p.Set) {
		return estimateModulusOnSet(ctx, p, radius)
	} else if stated == nil {
		return estimateModulus(ctx, p, axes, radius, g.Suspects)
	}
	radius *= float64(g.Grid.K) / slices.Min(along(g.Grid.Scale, axes)) // the longest side
	omega := stated(radius)
	if !(omega >= 0) || math.IsInf(omega, 1) {
		return 0, refusal.Errorf("a modulus of continuity is finite and not negative, but the one given is %g at %g", omega, radius)
	}
	return omega, nil
}

// estimateModulus returns the largest difference among seeded pairs of points at
// most radius apart in the unit cube. Some pairs start at the suspects.
func estimateModulus(ctx context.Context, p problem.Problem, axes []int, radius float64, suspects [][]float64) (float64, error) {
	const pairs, fromSuspects = 1 << 14, 1 << 10
	box, random := p.Set.Bounds(), rand.New(rand.NewPCG(1, 1))
	x, y, direction := box.Centre(), make([]float64, len(box)), make([]float64, len(box))
	var ends []float64
	for pair := range pairs {
		for _, i := range axes {
			side := box[i]
			x[i], direction[i] = method.Clamp(side.Lo+random.Float64()*(side.Hi-side.Lo), side), random.NormFloat64()
		}
		if pair < fromSuspects && len(suspects) > 0 {
			copy(x, suspects[pair%len(suspects)])
		}
		floats.Scale(radius/floats.Norm(direction, 2), direction)
		for i, side := range box {
			y[i] = method.Clamp(x[i]+direction[i]*(side.Hi-side.Lo), side)
		}
		ends = append(append(ends, x...), y...)
	}
	return largestDifference(ctx, p, ends)
}

// largestDifference compares the target at each two consecutive points.
func largestDifference(ctx context.Context, p problem.Problem, ends []float64) (largest float64, err error) {
	values, err := method.ValuesAt(ctx, p, ends)
	for pair := range slices.Chunk(values, 2) {
		largest = max(largest, math.Abs(pair[0]-pair[1]))
	}
	return largest, err
}

package sup

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/climb"
)

// A searchSpace is a box of coordinates in which a point can move without leaving the set.
type searchSpace struct {
	box domain.Box
	// chart maps the coordinates to the set. It is nil if the set is the box.
	chart     *formula.Code
	registers []float64
	// region, if set, is the part of the box that is in the set.
	region domain.Constrained
}

// searchSpaceOf returns nil for a set in which nothing can move.
func searchSpaceOf(set domain.Set) *searchSpace {
	if domain.IsBox(set) {
		return &searchSpace{box: set.Bounds()}
	}
	switch set := set.(type) {
	case domain.Constrained:
		return &searchSpace{box: set.Bounds(), region: set}
	case domain.Charted:
		if chart := formula.Compile(set.Chart()...); chart.Inputs > 0 {
			return &searchSpace{box: domain.Cube(chart.Inputs, 0, math.Nextafter(1, 0)), chart: chart, registers: make([]float64, chart.Registers)}
		}
	}
	return nil
}

func (t *searchSpace) position(c candidate) []float64 {
	if t.chart == nil {
		return c.x
	}
	return c.u
}

// step returns a point near c. The error is rough at every scale down to the ramps',
// so the length of a step is drawn from all scales alike.
func (t *searchSpace) step(c candidate, r *rand.Rand) candidate {
	const scales = 36
	to := slices.Clone(t.position(c))
	length, only := math.Exp2(-2-scales*r.Float64()), r.IntN(len(to)+1)
	for a, side := range t.box {
		if only == a || only == len(to) {
			to[a] = max(side.Lo, min(side.Hi, to[a]+length*(side.Hi-side.Lo)*r.NormFloat64()))
		}
	}
	if t.region != nil {
		// The way back starts near c and not at it, or a point on the boundary could not move along it.
		to = t.region.Towards(t.inward(c.x, to, r), to)
	}
	return t.place(to)
}

// inward returns a point of the region about as near to x as the aim is, or else x.
func (t *searchSpace) inward(x, aim []float64, r *rand.Rand) []float64 {
	reach := floats.Distance(x, aim, math.Inf(1))
	for range 4 {
		near := slices.Clone(x)
		for a := range near {
			near[a] += reach * r.NormFloat64()
		}
		if t.region.Contains(near) {
			return near
		}
	}
	return x
}

// place returns the point of the set that has the given coordinates.
func (t *searchSpace) place(u []float64) candidate {
	if t.chart == nil {
		return candidate{x: u}
	}
	copy(t.registers, u)
	t.chart.Run(t.registers, 1, 1)
	next := candidate{u: u, x: make([]float64, len(t.chart.Outputs))}
	for a, register := range t.chart.Outputs {
		next.x[a] = t.registers[register]
	}
	return next
}

// An evaluator sets the errors of candidates.
type evaluator func([]candidate) error

func (o *output) evaluatorOf(ctx context.Context, p *engine.Program) evaluator {
	return func(candidates []candidate) error {
		errs, err := o.errorsAt(ctx, p, coordinatesOf(candidates))
		for i, e := range errs {
			candidates[i].err = e
		}
		return err
	}
}

func coordinatesOf(candidates []candidate) (x []float64) {
	for _, c := range candidates {
		if x == nil {
			x = make([]float64, 0, len(candidates)*len(c.x))
		}
		x = append(x, c.x...)
	}
	return x
}

// An effort is how many points climb, with how many tries in each of how many rounds.
type effort struct{ climbers, tries, rounds int }

// climb moves the worst points to worse ones by stochastic hill climbing, all in the same batches.
func (m *measurement) climb(worst []candidate, evaluate evaluator, e effort) ([]candidate, error) {
	space := searchSpaceOf(m.Set)
	if space == nil {
		return nil, nil
	}
	climbers := slices.DeleteFunc(slices.Clone(worst), func(c candidate) bool { return space.position(c) == nil })
	climbers = climbers[:min(len(climbers), e.climbers)]
	r := rand.New(rand.NewPCG(m.Seed, 0))
	hill := climb.Hill[candidate]{
		Step:   func(c candidate) candidate { return space.step(c, r) },
		Height: func(c candidate) float64 { return c.err },
	}
	return climbers, hill.Together(climbers, e.rounds, e.tries, evaluate)
}

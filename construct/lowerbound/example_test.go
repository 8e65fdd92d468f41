package lowerbound_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/lowerbound"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
)

// Networks of one size take every pattern of signs at the centres of a grid. So the
// architecture that holds them has a VC dimension of at least that many points.
func Example_shattering() {
	ctx := context.Background()
	grid, err := lowerbound.NewGrid(2, 2)
	check(err)
	var centres []float64
	for cube := range grid.Len() {
		centres = append(centres, grid.Centre(cube)...)
	}
	seen, width, depth := map[string]bool{}, 0, 0
	for pattern := range 1 << grid.Len() {
		up := make([]bool, grid.Len())
		for cube := range up {
			up[cube] = pattern>>cube&1 == 1
		}
		tents, _, err := grid.Tents(1, up)
		check(err)
		r, err := construct.Continuous(ctx, problem.Problem{Target: tents, Set: domain.Cube(2, 0, 1)}, construct.ContinuousOptions{N: 4, L: 2})
		check(err)
		width, depth = *r.Guarantee.Theorem.Width, *r.Guarantee.Theorem.Depth

		program, err := engine.Load(ctx, r.Network, nil, engine.Options{Device: "cpu"})
		check(err)
		outputs := make([]float64, grid.Len())
		check(program.Predict(ctx, centres, outputs))
		check(program.Close())
		signs := ""
		for _, y := range outputs {
			signs += fmt.Sprintf("%+g", y)[:1]
		}
		seen[signs] = true
	}
	fmt.Printf("networks within width %d and depth %d take %d patterns on %d points\n", width, depth, len(seen), grid.Len())
	// Output: networks within width 1458 and depth 44 take 16 patterns on 4 points
}

func ExampleOf() {
	p, err := problem.Spec{Target: "sin(2*pi*x)"}.Resolve()
	check(err)
	r, err := construct.Continuous(context.Background(), p, construct.ContinuousOptions{N: 16, L: 8})
	check(err)
	b := lowerbound.Of(r.Network, r.Guarantee)
	fmt.Printf("the error %.1e needs a VC dimension of %.2g\n", b.Error, b.VC.Needed)
	// Output: the error 8.5e-05 needs a VC dimension of 1.3e+03
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

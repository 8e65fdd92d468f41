package construct_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func ExampleContinuous() {
	p, err := problem.Spec{Target: "sin(2*pi*x)"}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	r, err := construct.Continuous(context.Background(), p, construct.ContinuousOptions{N: 4, L: 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d cells, error at most %.3f\n", r.Guarantee.Cells, *r.Guarantee.Upper)
	// Output: 576 cells, error at most 0.011
}

func ExampleSmooth() {
	p, err := problem.Spec{Target: "exp(x*y)*sin(3*x+2*y)", On: "sierpinski"}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	r, err := construct.Smooth(context.Background(), p, construct.SmoothOptions{N: 10, L: 2, Smoothness: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Guarantee.Cells <= 400, *r.Guarantee.Upper < 1e-4)
	// Output: true true
}

func ExampleMemorize() {
	table := &domain.Table{
		Points: &domain.List{Dims: 2, Coordinates: []float64{0.1, 500, 0.2, 500, 0.1, 800}},
		Labels: []float64{3, -1.5, 12},
	}
	r, err := construct.Memorize(context.Background(), table, construct.MemorizeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Guarantee.Cells, "points, off by", *r.Guarantee.Upper)
	// Output: 3 points, off by 0
}

package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
)

func Example() {
	ctx := context.Background()
	p, err := problem.Spec{Target: "x^2"}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	built, err := construct.Continuous(ctx, p, construct.ContinuousOptions{N: 8, L: 4})
	if err != nil {
		log.Fatal(err)
	}
	program, err := engine.Load(ctx, built.Network, nil, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()
	x, y := []float64{0.1, 0.5, 0.9}, make([]float64, 3)
	if err := program.Predict(ctx, x, y); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f in %s\n", y, program.Precision())
	// Output: [0.01 0.25 0.81] in float64
}

package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/train"
)

func ExampleRun() {
	p, err := problem.Spec{Target: "sin(2*pi*x)"}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	result, err := train.Run(context.Background(), train.Job{
		Problem: p,
		Options: train.Options{Hidden: []int{32, 32}, Steps: 500, Points: 200},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outcome, "on", result.ValuesSeen, "values, within 0.1:", result.Fit.Max < 0.1)
	// Output: trained on 200 values, within 0.1: true
}

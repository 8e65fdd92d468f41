package construct_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/construct"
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

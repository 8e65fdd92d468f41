package construct_test

import (
	"context"
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func ExampleComposed() {
	p, err := problem.Spec{Target: "let u = sin(x1+2*x2); let v = x3*x4; let w = exp(x5-x6); cos(u+v)*w"}.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	r, err := construct.Composed(context.Background(), p, construct.ComposedOptions{
		Error: 1e-3, Smoothness: 3, SmoothnessOf: map[string]float64{"u": 2},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range r.Guarantee.Components {
		fmt.Println(c.Name, c.Variables, "level", c.Level, "smoothness", c.Smoothness, "dimension", c.Dimension)
	}
	fmt.Println(*r.Guarantee.Upper <= 1e-3)
	// Output:
	// u [x1+2*x2] level 1 smoothness 2 dimension 1
	// v [x3 x4] level 1 smoothness 3 dimension 2
	// w [x5-x6] level 1 smoothness 3 dimension 1
	// result [u+v w] level 2 smoothness 3 dimension 2
	// true
}

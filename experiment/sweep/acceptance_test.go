//go:build acceptance

package sweep_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sweep"
)

// A cusp at a corner lies alike in every grid, and one inside does not.
func TestContinuousRates(t *testing.T) {
	for _, squares := range [][]string{{"x^2", "y^2", "z^2"}, {"(x-0.3)^2", "(y-0.4)^2", "(z-0.7)^2"}} {
		for d := 1; d <= 3; d++ {
			for _, alpha := range []float64{0.25, 0.5, 1} {
				target := fmt.Sprintf("(%s)^%g", strings.Join(squares[:d], "+"), alpha/2)
				t.Run(target, func(t *testing.T) {
					holds(t, run(t, problem.Spec{Target: target}, &sweep.Sweep{N: []int{2, 4, 8, 16, 32}, L: []int{2, 4, 8}}).Rate, -2*alpha/float64(d))
				})
			}
		}
	}
}

func TestSmoothRates(t *testing.T) {
	const wave = "exp(x1*x2)*sin(3*x1+2*x2)"
	for _, c := range []struct {
		spec problem.Spec
		s, d float64
	}{
		{problem.Spec{Target: "abs(x-0.3)^2.5"}, 2.5, 1},
		{problem.Spec{Target: "abs(x-0.3)^1.5"}, 1.5, 1},
		{problem.Spec{Target: wave}, 1, 2},
		{problem.Spec{Target: wave}, 2, 2},
		{problem.Spec{Target: wave}, 3, 2},
		{problem.Spec{Target: wave, On: "sierpinski"}, 2, math.Log2(3)},
		{problem.Spec{Target: "sin(3*x)", On: "cantor"}, 1, 1 / math.Log2(3)},
		{problem.Spec{Target: "sin(3*x1)*x2+x3", On: "helix"}, 2, 1},
		{problem.Spec{Target: "sin(3*x1)*x2+x3", On: "helix", Embed: 10}, 2, 1},
	} {
		t.Run(fmt.Sprintf("%s,%s,D=%d,s=%g", c.spec.Target, c.spec.On, c.spec.Embed, c.s), func(t *testing.T) {
			holds(t, run(t, c.spec, &sweep.Sweep{N: []int{4, 8, 16}, L: []int{2, 4}, Smoothness: []float64{c.s}}).Rate, -2*c.s/c.d)
		})
	}
}

//go:build acceptance

package construct_test

import (
	"testing"

	"github.com/evalgpu/evalgpu/construct/internal/nettest"
)

func TestComposedBoundHoldsForManyModels(t *testing.T) { checkRandomModels(t, 100) }

func TestComposedMeetsHarderErrors(t *testing.T) {
	checkErrorIsMet(t, pairwise(16), composing{Error: 1e-3, Smoothness: 3})
	checkErrorIsMet(t, pairwise(16), composing{Error: 1e-6})
	checkErrorIsMet(t, threeFeatures, composing{Error: 1e-5})
	checkErrorIsMet(t, "franke", composing{Error: 1e-5})
	checkErrorIsMet(t, "let u = sin(3*x1); let v = x1*x2; max(abs(u-0.5), v)", composing{Error: 3e-2})
	checkErrorIsMet(t, "let u = sin(200*x); u^2", composing{Error: 2e-2, Smoothness: 1})
	// The last is what the refusal of a smaller error offers.
	for _, e := range []float64{1e-2, 1e-4, 1e-6, 1e-9, 4e-12} {
		checkErrorIsMet(t, "sin(2*pi*x)", composing{Error: e})
		checkErrorIsMet(t, sixVariables, composing{Error: e})
	}
}

func TestComposedGainsFromEveryBudget(t *testing.T) {
	p, bounds := pose(t, sixVariables, ""), map[[2]int]float64{}
	for i, width := range []int{64, 128} {
		for j, depth := range []int{80, 110} {
			r, _ := composed(t, p, composing{Width: width, Depth: depth})
			nettest.Within(t, r.Network, width, depth)
			bounds[[2]int{i, j}] = *r.Guarantee.Upper
			for _, smaller := range [][2]int{{i - 1, j}, {i, j - 1}} {
				if before, ok := bounds[smaller]; ok && !(*r.Guarantee.Upper <= before) {
					t.Errorf("at %d × %d the bound rose from %g to %g", width, depth, before, *r.Guarantee.Upper)
				}
			}
		}
	}
}

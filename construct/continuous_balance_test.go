package construct_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/reference"
)

// unbalanced has the values at the centres, since a Go function has no enclosures.
func unbalanced(t *testing.T, p problem.Problem, o sized) *construct.Result {
	return continuous(t, problem.Problem{Set: p.Set, Target: formula.Func(p.Target.At)}, o)
}

func TestACuspsCellIsBalanced(t *testing.T) {
	p, o := pose(t, "abs(x-0.3)^0.25", ""), sized{N: 4, L: 4}
	r, plain := continuous(t, p, o), unbalanced(t, p, o)
	if before := reference.Float64(plain.Network, []float64{0.3})[0]; !(*r.Guarantee.Upper < 0.75*before) {
		t.Errorf("the error went from %v to %v", before, *r.Guarantee.Upper)
	}
	checkBoxBound(t, r, p, 200)
	changed, k := 0, r.Guarantee.Grid.K
	for cell := range k {
		x := []float64{(float64(cell) + 0.5) / float64(k)}
		if !(math.Abs(reference.Float64(r.Network, x)[0]-reference.Float64(plain.Network, x)[0]) < 1e-12) {
			changed++
		}
	}
	if changed > 3 {
		t.Errorf("%d of %d cells changed", changed, k)
	}
}

func TestARidgeIsBalanced(t *testing.T) {
	p, o := pose(t, "abs(x-0.3)^0.25", "[0,1]^3"), sized{N: 4, L: 4}
	r, before := continuous(t, p, o), reference.Float64(unbalanced(t, p, o).Network, []float64{0.3, 0.5, 0.5})[0]
	if !(*r.Guarantee.Upper < 0.9*before) {
		t.Errorf("the error went from %v to %v", before, *r.Guarantee.Upper)
	}
	checkBoxBound(t, r, p, 200)
}

func TestBalancingNeverRaisesTheError(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		at, power := rapid.Float64Range(0.01, 0.99).Draw(rt, "cusp"), rapid.Float64Range(0.05, 1).Draw(rt, "power")
		p := pose(t, fmt.Sprintf("abs(x-%v)^%v + %d*x", at, power, rapid.IntRange(0, 9).Draw(rt, "slope")), "")
		o := sized{N: rapid.IntRange(1, 3).Draw(rt, "N"), L: rapid.IntRange(1, 3).Draw(rt, "L")}
		r, plain := continuous(t, p, o), unbalanced(t, p, o)
		points, k := []float64{at}, float64(r.Guarantee.Grid.K)
		for cell := 0.0; cell < k; cell++ {
			points = append(points, (cell+1e-4)/k, (cell+1-1e-4)/k)
		}
		var before, after float64
		for _, x := range points {
			x := []float64{x}
			before = max(before, math.Abs(reference.Float64(plain.Network, x)[0]-p.Target.At(x)))
			after = max(after, math.Abs(reference.Float64(r.Network, x)[0]-p.Target.At(x)))
		}
		if !(after <= before && after <= *r.Guarantee.Upper) {
			rt.Errorf("the error went from %v to %v, under a bound of %v", before, after, *r.Guarantee.Upper)
		}
	})
}

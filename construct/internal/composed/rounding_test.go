package composed

import (
	"math"
	"math/big"
	"testing"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/internal/reference"
)

func TestACompositionsArithmeticRoundsUp(t *testing.T) {
	nettest.CheckAtMost(t, "a sum", nettest.Affine(nettest.Rat(0x1p-60), nettest.Rat(1), nettest.Rat(1)), addProduct(1, 0x1p-60, 1))
	for _, r := range []*big.Rat{big.NewRat(1, 3), nettest.Affine(big.NewRat(1, 3), nettest.Rat(5e-324), nettest.Rat(0))} {
		f, off := method.Nearest(r)
		nettest.CheckAtMost(t, "a weight's rounding", r.Sub(r, nettest.Rat(f)), off)
	}
}

// Each target is a·x + b, and its only error is that float64 does not hold a or b.
func TestAnAffineCompositionIsWithinItsBound(t *testing.T) {
	for target, c := range map[string][2]*big.Rat{
		"x/3":              {big.NewRat(1, 3), nettest.Rat(0)},
		"(3*x + 1)/3":      {nettest.Rat(1), big.NewRat(1, 3)},
		"(x + 1)/49":       {big.NewRat(1, 49), big.NewRat(1, 49)},
		"(x/3 + 1e-200)/7": {big.NewRat(1, 21), nettest.Affine(big.NewRat(1, 7), nettest.Rat(1e-200), nettest.Rat(0))},
	} {
		built, err := Build(t.Context(), nettest.Problem(t, "let u = "+target+"; u", "[1,2]"), method.Options{N: 2, L: 2})
		nettest.Must(t, err)
		g := built.Guarantee
		for _, x := range append(reference.Uniform(1, 200), 0, 1) {
			x++
			want := nettest.Affine(c[0], nettest.Rat(x), c[1])
			nettest.CheckAtMost(t, target+": the error", nettest.OffBy(built.Network, want, x), math.Min(*g.Upper, g.Components[0].Error))
			nettest.CheckAtMost(t, target+": the error in float64", want.Sub(want, nettest.Rat(reference.Float64(built.Network, []float64{x})[0])), *g.Upper)
		}
		nettest.CheckAtMost(t, target+": the slope", c[0], *g.Components[0].Lipschitz)
	}
}

// The weight of u is dropped, since it would underflow in the network.
func TestADroppedWeightCountsAsError(t *testing.T) {
	built, err := Build(t.Context(), nettest.Problem(t, "let u = x*x; 1e-280*u", ""), method.Options{N: 2, L: 2})
	nettest.Must(t, err)
	nettest.CheckAtMost(t, "the error", nettest.OffBy(built.Network, nettest.Rat(1e-280), 1), *built.Guarantee.Upper)
}

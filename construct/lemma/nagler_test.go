package lemma_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/construct/lemma"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/reference"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func TestNarrowStepFunction(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, _ int, random *rand.Rand) {
		for r := 1; r <= 3; r++ {
			net, err := lemma.NarrowStepFunction(n, l, r)
			nettest.Must(t, err)
			nettest.Within(t, net, whole.Root(n, 2)+2, 6*whole.CeilLog(l, 2)+13)
			bounded, err := circuit.BoundWeights(net, float64(n+1))
			nettest.Must(t, err)
			steps := float64(n * n * l * l)
			for _, k := range some(random, n*n*l*l)[:8] {
				for _, x := range []float64{math.Nextafter(float64(k)/steps, 1), float64(k+1)/steps - 0.2501/math.Pow(steps, float64(r))} {
					nettest.Gives(t, net, []float64{x}, float64(k))
					if x > 1e-300 {
						nettest.Gives(t, bounded, []float64{x}, float64(k))
					}
				}
			}
			nettest.Gives(t, net, []float64{1}, steps-1)
		}
	})
}

func TestDecodeDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, length := rapid.IntRange(1, 5).Draw(t, "n"), rapid.IntRange(1, 53).Draw(t, "length")
		count, digits := rapid.IntRange(1, length).Draw(t, "count"), rapid.IntRange(0, 1<<length-1).Draw(t, "digits")
		net, err := lemma.DecodeDigits(n, count, length)
		nettest.Must(t, err)
		nettest.Within(t, net, 1<<n+1, 3*whole.CeilDiv(count, n))
		rest := length - count
		nettest.Gives(t, net, []float64{math.Ldexp(float64(digits), -length)},
			math.Ldexp(float64(digits>>rest), -count), math.Ldexp(float64(digits%(1<<rest)), -rest))
	})
}

func TestMonomial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alpha := rapid.SliceOfN(rapid.IntRange(0, 2), 1, 3).Draw(t, "α")
		n, l := rapid.SampledFrom([]int{1, 3, 4, 16}).Draw(t, "N"), rapid.IntRange(1, 2).Draw(t, "L")
		net, err := lemma.Monomial(alpha, n, l)
		nettest.Must(t, err)
		x, want, k := make([]float64, len(alpha)), dyadic.Int(1), 0
		for i, power := range alpha {
			x[i], k = float64(rapid.IntRange(0, 999).Draw(t, "x"))/999, k+power
			for range power {
				want = want.Mul(dyadic.Float(x[i]))
			}
		}
		k = max(k, 1)
		nettest.Within(t, net, 9*(n+1)+k-1, 7*k*k*l)
		miss := math.Abs(reference.Exact(net, x)[0].Sub(want).Float64())
		if allowed := 9 * float64(k) * math.Pow(float64(n+1), float64(-7*k*l)); !(miss <= allowed) || net.Size().MaxWeight > 2 {
			t.Fatalf("the error is %v, want at most %v, with weights up to %v", miss, allowed, net.Size().MaxWeight)
		}
		nettest.Near(t, net, x, want.Float64(), miss+1e-13)
	})
}

func TestNaglerRefusals(t *testing.T) {
	_, err := lemma.NarrowStepFunction(1000, 1000, 1000)
	nettest.Refused(t, err, "bits")
	_, err = lemma.DecodeDigits(2, 10, 60)
	nettest.Refused(t, err, "at most 53")
	_, err = lemma.Monomial([]int{1, -1}, 1, 1)
	nettest.Refused(t, err, "exponent")
	_, err = lemma.Monomial([]int{1, 1}, 1, 1000)
	nettest.Refused(t, err, "smaller")
}

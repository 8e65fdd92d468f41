package chebyshev

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

// drawTerms returns a series in two variables, and its values by T_k(cos θ) = cos kθ.
func drawTerms(t *rapid.T, c chart) ([]term, func(x []float64) float64) {
	var terms []term
	for _, k := range rapid.SliceOfNDistinct(rapid.IntRange(1, 24*8-1), 1, 12, rapid.ID).Draw(t, "degrees") {
		terms = append(terms, term{[]int{k % 24, k / 24}, float64(rapid.IntRange(1, 64).Draw(t, "size")*(1-k%3*2)) / 640})
	}
	return terms, func(x []float64) (sum float64) {
		for _, term := range terms {
			sum += term.coefficient * math.Cos(float64(term.degrees[0])*math.Acos(c.at(0, x[0]))) * math.Cos(float64(term.degrees[1])*math.Acos(c.at(1, x[1])))
		}
		return sum
	}
}

var oblong = newChart(domain.Box{{Lo: -0.3, Hi: 0.9}, {Lo: 1, Hi: 3}})

// A coarse goal leaves large remainders, so that a bound without them would fail.
func TestTheBoundHoldsOnAnyBox(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		terms, series := drawTerms(t, oblong)
		target, err := formula.Parse(rapid.SampledFrom([]string{"0", "sin(40*x)*y", "abs(x-0.1)*y", "1/(0.01+x^2)"}).Draw(t, "target"))
		nettest.Must(t, err)
		prover, err := newProof(oblong, 0.25, terms, rapid.SampledFrom([]float64{1e-6, 1, 300}).Draw(t, "goal")).prover(t.Context(), target)
		nettest.Must(t, err)
		piece := oblong.box.Pieces()[0]
		for _, half := range rapid.SliceOfN(rapid.IntRange(0, 1), 0, 12).Draw(t, "halves") {
			piece = piece.Split()[half]
		}
		upper, _ := prover.Upper(piece.Box())
		points := piece.Box().Sample(256, 1)
		for i := range points.Len() {
			if x := domain.PointAt(points, i); !(math.Abs(target.At(x)-0.25-series(x)) <= upper) {
				t.Fatalf("at %v the error is %v, above %v", x, target.At(x)-0.25-series(x), upper)
			}
		}
	})
}

func TestTheNetworkFollowsItsSeries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		terms, series := drawTerms(t, oblong)
		p, budget := newProgram(oblong), rapid.SampledFrom([]float64{10, 1e-2, 1e-7}).Draw(t, "budget")
		p.sum(-3, terms)
		drift := p.allocate(budget/8, budget)
		net, _, err := p.network(t.Context(), method.Shape{Width: 1 << 20, Depth: rapid.IntRange(1, 100).Draw(t, "depth")})
		nettest.Must(t, err)
		if !(drift <= budget) || !net.FitsFloat64() {
			t.Fatalf("the drift is %v, with %+v", drift, net.Size())
		}
		points := oblong.box.Sample(4, 2)
		for _, x := range [][]float64{{-0.3, 1}, {0.9, 3}, domain.PointAt(points, 0), domain.PointAt(points, 3)} {
			nettest.Near(t, net, x, series(x)-3, drift+1e-12)
		}
	})
}

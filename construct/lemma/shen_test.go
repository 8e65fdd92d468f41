package lemma_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/construct/lemma"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

func ExampleFitPoints() {
	net, _ := lemma.FitPoints([]float64{2, 2.5, 3, 2.5}, 0.5, 2, 1)
	for j := range 4 {
		fmt.Print(reference.Float64(net, []float64{float64(j)}))
	}
	// Output: [2][2.5][3][2.5]
}

// sizes are values of N and L, among them each N at which ⌊log₃(N+2)⌋ grows.
var sizes = [][2]int{{1, 1}, {1, 2}, {1, 14}, {2, 1}, {2, 3}, {3, 5}, {6, 1}, {7, 1}, {7, 2}, {25, 1}, {25, 2}, {1, 60}}

func forSizes(t *testing.T, test func(t *testing.T, n, l, group int, random *rand.Rand)) {
	for _, size := range sizes {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			test(t, size[0], size[1], whole.Log(size[0]+2, 3), rand.New(rand.NewPCG(1, 2)))
		})
	}
}

// walk returns samples ≥ 0 in which neighbours differ by less than 0.1.
func walk(random *rand.Rand, n int) []float64 {
	y := []float64{random.Float64()}
	for len(y) < n {
		y = append(y, math.Abs(y[len(y)-1]+0.199*(random.Float64()-0.5)))
	}
	return y
}

// some returns the ends of [0, n) and a few numbers between.
func some(random *rand.Rand, n int) []int {
	picks := []int{0, n - 1}
	for range 20 {
		picks = append(picks, random.IntN(n))
	}
	return picks
}

func TestStepFunction(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, _ int, random *rand.Rand) {
		for d := 1; d <= 3; d++ {
			delta := 1 / (3 * float64(whole.CellsPerAxis(n, l, d)))
			net, steps, err := lemma.StepFunction(n, l, d, delta)
			nettest.Must(t, err)
			nettest.Within(t, net, 8*whole.Root(n, d)+3, 2*whole.Root(l, d)+5)
			for _, k := range some(random, steps) {
				nettest.Gives(t, net, []float64{math.Nextafter(float64(k)/float64(steps), 1)}, float64(k))
				nettest.Gives(t, net, []float64{float64(k+1)/float64(steps) - delta}, float64(k))
			}
			nettest.Gives(t, net, []float64{1}, float64(steps-1))
		}
	})
	if _, steps, _ := lemma.StepFunction(27, 8, 3, 1e-3); steps != 9*4*1 {
		t.Errorf("%d steps, want 36", steps)
	}
}

func TestSumBits(t *testing.T) {
	for n := 1; n <= 5; n++ {
		net, err := lemma.SumBits(n)
		nettest.Must(t, err)
		nettest.Within(t, net, (n+1)<<(n+1), 3)
		for word := range uint(1) << n {
			for i := range n + 1 {
				nettest.Gives(t, net, []float64{math.Ldexp(float64(word), -n), float64(i)}, float64(bits.OnesCount(word>>(n-i))))
			}
		}
	}
}

func TestSumBitGroups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, l := rapid.IntRange(1, 4).Draw(t, "n"), rapid.IntRange(1, 13).Draw(t, "L")
		word, k := rapid.UintRange(0, 1<<(n*l)-1).Draw(t, "word"), rapid.IntRange(1, n*l).Draw(t, "k")
		net, err := lemma.SumBitGroups(n, l)
		nettest.Must(t, err)
		nettest.Within(t, net, (n+3)<<(n+1)+4, 2*l+1)
		nettest.Gives(t, net, []float64{math.Ldexp(float64(word), -n*l), float64(k)}, float64(bits.OnesCount(word>>(n*l-k))))
	})
}

func TestSumTableBits(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, group int, random *rand.Rand) {
		theta := make([][]bool, n*n*l)
		for m := range theta {
			for range l * group {
				theta[m] = append(theta[m], random.IntN(2) == 1)
			}
		}
		net, err := lemma.SumTableBits(theta, n, l)
		nettest.Must(t, err)
		nettest.Within(t, net, 6*n+14, 5*l+4)
		for _, j := range some(random, len(theta)*l*group) {
			m, k, ones := j/(l*group), j%(l*group), 0.0
			for _, set := range theta[m][:k+1] {
				if set {
					ones++
				}
			}
			nettest.Gives(t, net, []float64{float64(m), float64(k)}, ones)
		}
	})
}

func checkRange(t *testing.T, net *network.Network, top float64, random *rand.Rand) {
	t.Helper()
	for range 20 {
		x := []float64{math.Exp(4*random.NormFloat64()) - 1, 3 * random.NormFloat64()}[:net.Inputs]
		nettest.Near(t, net, x, top/2, top/2)
	}
}

func TestFitTable(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, group int, random *rand.Rand) {
		y := make([][]float64, n*n*l)
		for m := range y {
			y[m] = walk(random, l*group)
		}
		net, err := lemma.FitTable(y, 0.1, n, l)
		nettest.Must(t, err)
		nettest.Within(t, net, 16*n+30, 5*l+7)
		for _, j := range some(random, len(y)*l*group) {
			m, k := j/(l*group), j%(l*group)
			nettest.Near(t, net, []float64{float64(m), float64(k)}, y[m][k], 0.1)
		}
		checkRange(t, net, slices.Max(slices.Concat(y...)), random)
	})
}

func TestFitPoints(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, group int, random *rand.Rand) {
		for _, count := range []int{n * n * l * l * group, 1 + random.IntN(n*n*l*l*group)} {
			y := walk(random, count)
			net, err := lemma.FitPoints(y, 0.1, n, l)
			nettest.Must(t, err)
			nettest.Within(t, net, 16*n+30, 6*l+10)
			for _, j := range some(random, len(y)) {
				nettest.Near(t, net, []float64{float64(j)}, y[j], 0.1)
			}
			checkRange(t, net, slices.Max(y), random)
		}
	})
}

func nodes(random *rand.Rand, n int) (x, y []float64) {
	for i := range n {
		x, y = append(x, float64(i-3)+0.9*random.Float64()), append(y, random.NormFloat64())
	}
	return x, y
}

func checkBlocks(t *testing.T, net *network.Network, x, y []float64, block int, random *rand.Rand) {
	t.Helper()
	for _, i := range some(random, len(x)) {
		nettest.Near(t, net, x[i:i+1], y[i], 1e-6)
		if i%block != 0 {
			nettest.Near(t, net, []float64{0.75*x[i] + 0.25*x[i-1]}, 0.75*y[i]+0.25*y[i-1], 1e-6)
		}
	}
}

func TestPiecewiseLinear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, inner := range []int{1, 2, 30} {
		x, y := nodes(random, inner+2)
		net, err := lemma.PiecewiseLinear(x, y)
		nettest.Must(t, err)
		nettest.Within(t, net, inner+1, 1)
		checkBlocks(t, net, x, y, len(x), random)
		nettest.Near(t, net, []float64{2*x[0] - x[1]}, 2*y[0]-y[1], 1e-9)
		nettest.Near(t, net, []float64{2*x[inner+1] - x[inner]}, 2*y[inner+1]-y[inner], 1e-9)
	}
	line, err := lemma.PiecewiseLinear([]float64{0, 1}, []float64{1, 3})
	nettest.Must(t, err)
	nettest.Gives(t, line, []float64{-2}, -3)
}

func TestFitBlocksAndInterpolate(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, _ int, random *rand.Rand) {
		x, y := nodes(random, n*(l+1)+1)
		net, err := lemma.FitBlocks(x, y, n, l)
		nettest.Must(t, err)
		if len(net.Layers) != 3 || net.Layers[0].Outputs() > 2*n || net.Layers[1].Outputs() > 2*l {
			t.Fatalf("the size is %+v", net.Size())
		}
		checkBlocks(t, net, x, y, l+1, random)

		for _, count := range []int{n*(n*l+1) + 1, 2 + random.IntN(n*n*l)} {
			x, y = nodes(random, count)
			net, err = lemma.Interpolate(x, y, n, l)
			nettest.Must(t, err)
			nettest.Within(t, net, 4*n+2, l+1)
			checkBlocks(t, net, x, y, n*l+1, random)
		}
	})
}

func TestDeepen(t *testing.T) {
	forSizes(t, func(t *testing.T, n, l, _ int, random *rand.Rand) {
		wide := &network.Network{Inputs: 3}
		for _, shape := range [][2]int{{n, 3}, {n * l, n}, {1, n * l}} {
			layer := network.Layer{Start: []int32{0}, Weights: network.Floats(), Bias: network.Floats()}
			for range shape[0] {
				for column := range int32(shape[1]) {
					layer.Columns = append(layer.Columns, column)
					layer.Weights.Values = append(layer.Weights.Values, float64(random.IntN(9)-4))
				}
				layer.Start = append(layer.Start, int32(len(layer.Columns)))
				layer.Bias.Values = append(layer.Bias.Values, float64(random.IntN(9)-3))
			}
			wide.Layers = append(wide.Layers, layer)
		}
		deep, err := lemma.Deepen(wide, l)
		nettest.Must(t, err)
		nettest.Within(t, deep, 2*n+2, l+1)
		for range 10 {
			x := []float64{float64(random.IntN(9) - 4), float64(random.IntN(9) - 4), 0.5}
			nettest.Gives(t, deep, x, nettest.Exact(wide, x...)...)
		}
	})
}

// The network under test is (⌊4x⌋ + ⌊4y⌋)/4 off the ramps, and has a spike on each.
func TestMedianSmooth(t *testing.T) {
	const delta = 1.0 / 64
	c, x := circuit.New(2)
	var parts []circuit.Signal
	for i, coordinate := range x {
		for k := 1; k < 4; k++ {
			wall := circuit.Float(float64(k) / 4)
			spike := circuit.ReLU(circuit.Float(delta / 2).Sub(gadget.Distance(coordinate, wall.Sub(circuit.Float(delta/2)))))
			parts = append(parts, gadget.Step(coordinate, wall, -6).Shift(-2), spike.Mul(dyadic.Int(1000-3000*i)))
		}
	}
	rough, err := c.Finish(circuit.Sum(parts...))
	nettest.Must(t, err)
	net, err := lemma.MedianSmooth(rough, delta)
	nettest.Must(t, err)
	nettest.Within(t, net, 9*(rough.Size().Width+4), rough.Size().Depth+4)
	if spike := nettest.Exact(rough, 0.5-delta/2, 0)[0]; spike < 5 {
		t.Fatalf("the rough network has no spike: %v", spike)
	}
	places := []float64{0, 0.1, 0.5 - 1.5*delta, 0.5 - delta, 0.5 - delta/2, 0.5, 0.5 + delta/2, 0.75 - delta/3, 1}
	for _, u := range places {
		for _, v := range places {
			nettest.Near(t, net, []float64{u, v}, u+v, 0.5+2*delta)
		}
	}
}

func TestShenRefusals(t *testing.T) {
	refused := func(phrase string) func(*network.Network, error) {
		return func(_ *network.Network, err error) { t.Helper(); nettest.Refused(t, err, phrase) }
	}
	refused("from 1")(lemma.SumBits(0))
	refused("weights")(lemma.SumBits(40))
	refused("bits")(lemma.SumBitGroups(2, 1000))
	refused("1 to 4 samples")(lemma.FitPoints(make([]float64, 5), 1, 2, 1))
	refused("differ by more")(lemma.FitPoints([]float64{0, 3}, 1, 1, 2))
	refused("NaN")(lemma.FitPoints([]float64{math.NaN()}, 1, 1, 2))
	refused("ε")(lemma.FitTable([][]float64{{1}}, 0, 1, 1))
	refused("rows")(lemma.SumTableBits(make([][]bool, 2), 1, 1))
	refused("ascend")(lemma.PiecewiseLinear([]float64{0, 0}, []float64{0, 1}))
	refused("steep")(lemma.PiecewiseLinear([]float64{-1, 0, 1e-14, 1}, []float64{0, 0, 1, 0}))
	refused("hold 3 nodes")(lemma.FitBlocks([]float64{0, 1, 2, 3}, []float64{0, 1, 0, 1}, 1, 1))
	_, _, err := lemma.StepFunction(2, 2, 1, 0.5)
	nettest.Refused(t, err, "δ")
}

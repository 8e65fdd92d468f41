package steps

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func sum(bias float64, weights ...float64) Step {
	n := Neuron{Weights: weights, Bias: bias}
	for j := range weights {
		n.Columns = append(n.Columns, int32(j))
	}
	return Step{Neurons: []Neuron{n}, Float32: true}
}

func quotient(kind Kind, divisor, constant float64) Step {
	step := sum(0, 1)
	step.Kind, step.Constant, step.Neurons[0].Divisor = kind, constant, divisor
	return step
}

// A Chain is the steps of a layer, each of which reads the one before.
type Chain []Step

// model returns a chain for each layer, on one input.
func model(chains ...Chain) (l Layers) {
	next := int32(0)
	numbered := func(count int) (values []int32) {
		for range count {
			values, next = append(values, next), next+1
		}
		return values
	}
	values := numbered(1)
	for _, chain := range chains {
		var layer Layer
		for i, step := range chain {
			step.Operands, step.First, step.Folded = values, next, i > 0 || step.Kind != Sum
			layer.Steps, values = append(layer.Steps, &step), numbered(len(step.Neurons))
		}
		sums := values
		values = numbered(len(sums))
		for i, sum := range sums {
			layer.Units = append(layer.Units, Unit{Value: values[i], Sum: sum})
		}
		l = append(l, layer)
	}
	return l
}

// driftAt is that of the chain as a hidden layer's successor, whose inputs are float32 already.
func driftAt(c Chain, x ...float64) float64 {
	first := Step{Neurons: make([]Neuron, len(x))}
	drifts, ok := model(Chain{first}, c).Drifts(1, true)[1].Bound(slices.Clone(x))
	if !ok {
		return math.Inf(1)
	}
	return drifts[0]
}

func TestFMA32RoundsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		// The product is just off half a last place of c, or a subnormal's.
		scale := []float64{1, 0x1p-128}[r.IntN(2)]
		a, b := 1+float64(r.IntN(9)-4)*0x1p-23, (1+float64(r.IntN(9)-4)*0x1p-23)*0x1p-24
		c := toFloat32((1 + r.Float64()) * scale * float64(1-2*r.IntN(2)))
		if scale < 1 {
			a *= 0x1p-126
			a = toFloat32(a)
		}
		exact := new(big.Float).SetPrec(400).Mul(big.NewFloat(a), big.NewFloat(b))
		if want, _ := exact.Add(exact, big.NewFloat(c)).Float32(); fma32(a, b, c) != float64(want) {
			t.Fatalf("%x·%x + %x is %x, want %x", a, b, c, fma32(a, b, c), want)
		}
	}
}

// Each case loses nearly all that its drift allows, so that no part of the drift can be left out.
func TestDriftCoversTheWorstRuns(t *testing.T) {
	const u, tiny = 0x1p-24, 0x1p-127
	const w = 1 + 0x1p-12 // whose square is a tie
	for name, c := range map[string]struct {
		chain       Chain
		x           []float64
		lost, share float64
	}{
		"a long sum":          {Chain{sum(0, slices.Repeat([]float64{1}, 101)...)}, append([]float64{1}, slices.Repeat([]float64{u}, 100)...), 100 * u, 0.99},
		"zeros":               {Chain{sum(0, w, 1, 1)}, []float64{w, 0, 0}, u, 0.99},
		"a product, a bias":   {Chain{sum(u, w)}, []float64{w}, 2 * u, 0.99},
		"a large bias":        {Chain{sum(1, u)}, []float64{1}, u, 0.49},
		"a flushed result":    {Chain{sum(0, 0x1p-64)}, []float64{0x1p-63}, tiny, 0.1},
		"a flushed weight":    {Chain{sum(0, tiny)}, []float64{0x1p60}, tiny * 0x1p60, 0.1},
		"a flushed input":     {Chain{sum(0, 0x1p60)}, []float64{tiny}, tiny * 0x1p60, 0.1},
		"a weight, mid-chain": {Chain{sum(0, 0x1p60), sum(0, tiny)}, []float64{1}, tiny * 0x1p60, 0.01},
		"a small divisor":     {Chain{quotient(Quotient, 3*0x1p-20, 0)}, []float64{1}, 0x1p20 / 3 * u / 2, 0.05},
	} {
		if drift := driftAt(c.chain, c.x...); !(c.share*drift <= c.lost && c.lost <= drift) {
			t.Errorf("%s: a run can lose %v, and the drift is %v", name, c.lost, drift)
		}
	}
	for name, c := range map[string]Chain{
		"a result": {sum(0, 0x1p100)}, "a value on the way": {sum(0, 0x1p100), sum(0, 0x1p-100)},
		"a product of weights": {sum(0, 0x1p-110), sum(0, 0x1p70), sum(0, 0x1p70)},
	} {
		if drift := driftAt(c, 0x1p30); !math.IsInf(drift, 1) {
			t.Errorf("%s overflows, and the drift is %v", name, drift)
		}
	}
}

// A runtime that folds a shift into the matrix after it sums twice over the inputs: once for the new bias, and once as it runs.
func TestDriftCoversARuntimeThatFolds(t *testing.T) {
	const n, u = 100, 0x1p-24
	shift := Step{Float32: true}
	for j := range int32(n) {
		shift.Neurons = append(shift.Neurons, Neuron{Columns: []int32{j}, Weights: []float64{1}, Bias: u})
	}
	shift.Neurons[0].Bias = 1
	if drift := driftAt(Chain{shift, sum(0, slices.Repeat([]float64{1}, n)...)}, slices.Repeat([]float64{u}, n)...); !((2*n-1)*u <= drift && drift < 2.1*n*u) {
		t.Errorf("a run can lose %v, and the drift is %v", (2*n-1)*u, drift)
	}
}

// The import multiplies the two weights, which underflows to 0.
func TestDriftCoversTheFoldsUnderflow(t *testing.T) {
	drifts, ok := model(Chain{sum(0, 0x1p-600), sum(0, 0x1p-600)}).Drifts(1, false)[0].Bound([]float64{0x1p1000})
	if !ok || !(drifts[0] >= 0x1p-200) {
		t.Errorf("the fold loses 2^-200, and the drift is %v", drifts)
	}
}

// Each product may round up by nearly u, and so k of them by more than k·u.
func TestDriftCompounds(t *testing.T) {
	const k, u = 1 << 12, 0x1p-24
	if drift, want := driftAt(Chain{sum(0, slices.Repeat([]float64{1.0 / k}, k)...)}, slices.Repeat([]float64{1}, k)...), math.Pow(1+u, k)-1; !(drift >= want) {
		t.Errorf("the drift is %v, below %v", drift, want)
	}
}

// Numbers just above 1 round by the largest share, so that some of these runs come near their bounds.
func TestDriftCoversShortChains(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	number := func() float64 { return toFloat32(1 + r.Float64()/64) }
	for range 5000 {
		scaled := sum(number(), 0x1p-30)
		scaled.Kind, scaled.Constant = ScaledBias, number()
		product := func() Step { return sum(0, number()) }
		for _, c := range []Chain{{product()}, {product(), product(), product()}, {scaled}, {quotient(RootQuotient, number(), number()*0x1p-20)}} {
			x, model := 1+r.Float64()/64, model(c)
			drifts, _ := model.Drifts(1, true)[0].Bound([]float64{x})
			if lost := math.Abs(model.Run([]float64{x}, false)[0] - model.Enclose([]float64{x})[0].Mid()); !(lost <= drifts[0]) {
				t.Fatalf("%+v loses %v at %v, and the drift is %v", c, lost, x, drifts[0])
			}
		}
	}
}

// A runtime normalizes by the reciprocal of the root.
func TestDriftCoversAReciprocalRoot(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		x, variance, epsilon := 1.02+r.Float64()/64, toFloat32(1+r.Float64()/64), toFloat32(r.Float64()*1e-5)
		drifts, _ := model(Chain{quotient(RootQuotient, variance, epsilon)}).Drifts(1, true)[0].Bound([]float64{x})
		run := toFloat32(toFloat32(x) * toFloat32(1/toFloat32(math.Sqrt(toFloat32(variance+epsilon)))))
		if lost := math.Abs(run - x/math.Sqrt(variance+epsilon)); !(lost <= drifts[0]) {
			t.Fatalf("%v/√(%v + %v) loses %v, and the drift is %v", x, variance, epsilon, lost, drifts[0])
		}
	}
}

// The output is 0, and the third that is taken away again has no end in binary.
func TestEncloseAllowsForItsOwnRounding(t *testing.T) {
	third := quotient(Quotient, 3, 0)
	third.Neurons = append(third.Neurons, Neuron{Columns: []int32{0}, Weights: []float64{1}, Divisor: 15})
	for x := 1.0; x < 20; x++ {
		if y := model(Chain{third, sum(0, 0x1p900, -5*0x1p900)}).Enclose([]float64{x})[0]; !y.Contains(0) || !(y.Width() < 1e-20) {
			t.Errorf("at %v the output is enclosed by %v", x, y)
		}
	}
}

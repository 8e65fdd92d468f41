package share

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
	"github.com/evalgpu/evalgpu/internal/ir"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

// counting is plain float64 arithmetic, which counts its operations.
type counting struct{ operations int }

func (*counting) Read(to *Column[float64], x []float64, stride int, points []int32) {
	values, _ := to.Digit(0, len(points))
	for i, point := range points {
		values[i] = x[int(point)*stride]
	}
}

func (*counting) Write(y []float64, stride int, points []int32, from *Column[float64]) {
	for i, point := range points {
		y[int(point)*stride] = from.Digits[0].Values[i]
	}
}

func (c *counting) Load(p *program.Program) (func() Runner[float64], error) {
	run := func(ctx context.Context, inputs, outputs []*Column[float64], n int) error {
		c.operations += n * p.Cost()
		values := make([]float64, len(p.Neurons))
		for i := range n {
			for id, neuron := range p.Neurons {
				values[id] = neuron.Bias
				if id < p.Inputs {
					inputs[id].Gather(values[id:id+1], 0, i)
				}
				for _, t := range neuron.Terms {
					values[id] = math.FMA(t.Weight, values[t.Source], values[id])
				}
				if neuron.ReLU {
					values[id] = max(values[id], 0)
				}
			}
			for o, id := range p.Outputs {
				column, _ := outputs[o].Digit(0, n)
				column[i] = values[id]
			}
		}
		return ctx.Err()
	}
	return func() Runner[float64] { return run }, nil
}

// A trial runs batches of a network, and checks some of their outputs.
type trial struct {
	counting
	*Worker[float64]
	net *network.Network
}

func newTrial(t *testing.T, net *network.Network) *trial {
	t.Helper()
	chain := &ir.Chain{Inputs: net.Inputs}
	for i, layer := range net.Layers {
		chain.Links = append(chain.Links, ir.Link{Layer: layer, ReLU: i < len(net.Layers)-1})
	}
	p, err := program.Compile(chain, program.Float64)
	if err != nil {
		t.Fatal(err)
	}
	r := &trial{net: net}
	plan, err := NewPlan(p, &r.counting, minSharing, false)
	if err != nil {
		t.Fatal(err)
	}
	r.Worker = plan.NewWorker()
	return r
}

// work returns the share of the whole program's operations that the points took.
func (r *trial) work(t *testing.T, x []float64) float64 {
	t.Helper()
	inputs, outputs := r.net.Inputs, r.net.Outputs()
	n := len(x) / inputs
	y := make([]float64, n*outputs)
	r.operations = 0
	if err := r.Run(t.Context(), backend.Batch{X: x, N: n, PointStride: inputs, AxisStride: 1, Shuffled: true}, y); err != nil {
		t.Fatal(err)
	}
	for i := n - 1; i >= 0; i -= 37 {
		if got, want := y[i*outputs:][:outputs], reference.Float64(r.net, x[i*inputs:][:inputs]); !slices.Equal(got, want) {
			t.Fatalf("point %d gives %v, not %v", i, got, want)
		}
	}
	return float64(r.operations) / float64(n*r.plan.program.Cost())
}

func TestPointsOfOneCellShareItsWork(t *testing.T) {
	const networks = 8
	halved, sorted := 0, 0
	for seed := range uint64(networks) {
		r := newTrial(t, reference.Cellular(seed))
		if r.work(t, reference.Uniform(seed, 2000*r.net.Inputs)) < 0.5 {
			halved++
		}
		r.work(t, reference.Clustered(seed, 1500, r.net.Inputs))
		if r.split != nil && slices.ContainsFunc(r.split.stages, func(s stage[float64]) bool { return s.classes.spare != nil }) {
			sorted++
		}
	}
	if halved < networks || sorted == 0 {
		t.Errorf("of %d networks, %d took under half the work, and %d sorted a block's points", networks, halved, sorted)
	}
}

func TestARepeatedBlockRunsOnlyWhereItsKeysDiffer(t *testing.T) {
	inside, between := reference.TwoCopiesPoints(1000)
	for _, c := range []struct {
		name       string
		seeds      [2]uint64
		x          []float64
		secondRuns bool
	}{
		{"one table, clear of the walls", [2]uint64{1, 1}, inside, false},
		{"one table, between the walls", [2]uint64{1, 1}, between, true},
		{"two tables", [2]uint64{1, 2}, inside, true},
	} {
		r := newTrial(t, reference.TwoCopies(c.seeds))
		r.work(t, c.x)
		if r.split == nil || len(r.split.stages) != 4 {
			t.Fatalf("%s: there are not two blocks", c.name)
		}
		if ran := len(r.split.stages[2].classes.first) > 0; ran != c.secondRuns {
			t.Errorf("%s: that the second block ran is %v", c.name, ran)
		}
	}
}

func TestADenseNetworkRunsWhole(t *testing.T) {
	r := newTrial(t, reference.Dense(1, 2, 32, 32, 32, 1))
	if work := r.work(t, reference.Uniform(1, 2000)); work != 1 || r.split != nil {
		t.Errorf("it took %v of its work, and the split is %v", work, r.split)
	}
}

// clamped is constant for x ≤ 0, and dense elsewhere.
func clamped() *network.Network {
	net, clamp := reference.Dense(1, 1, 2, 90, 90, 90, 1), reference.NewLayer()
	reference.AddRow(&clamp, 0, 1)
	net.Layers = slices.Insert(net.Layers, 0, clamp)
	return net
}

func TestAWrongGuessCostsOneSpan(t *testing.T) {
	r := newTrial(t, clamped())
	x := reference.Uniform(1, splitSpan+wholeSpan)
	negative := make([]float64, 1000)
	for i := range negative {
		negative[i] = -x[i]
	}
	if work := r.work(t, negative); !(work < 0.1) {
		t.Fatalf("points with one key took %v of the work", work)
	}
	r.work(t, x)
	if want := pausePoints - wholeSpan; r.pause != want {
		t.Errorf("the split is left aside for %d more points, not %d", r.pause, want)
	}
}

func TestClassesJoinOnlyEqualKeys(t *testing.T) {
	nan := math.NaN()
	keys := []*Column[float64]{
		{Digits: []Digit[float64]{{Values: []float64{1, 1, 2, 1, 2, nan, nan, 1}}}},
		{Digits: []Digit[float64]{{Values: []float64{2, 2, 1, 3, 1, 0, 0, 2}}}},
	}
	var c classes[float64]
	c.find(keys, 8)
	if !slices.Equal(c.of, []int32{0, 0, 1, 2, 1, 3, 4, 0}) || !slices.Equal(c.first, []int32{0, 2, 3, 5, 6}) {
		t.Errorf("the classes are %v, and begin at %v", c.of, c.first)
	}
}

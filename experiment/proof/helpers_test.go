package proof

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

// patient lets a proof end by its gap on any machine.
var patient = Options{Time: 5 * time.Minute}

func parse(text string) *formula.Formula {
	f, err := formula.Parse(text)
	if err != nil {
		panic(err)
	}
	return f
}

func bounderOf(net *network.Network, f *formula.Formula, set domain.Set) *bounder {
	return newBounders(model.Of(net), []*formula.Formula{f}, set, Options{Threads: 1})[0]
}

// errorAtLeast is the error at x in exact arithmetic, less the width of the target's enclosure.
func errorAtLeast(net *network.Network, f *formula.Formula, x []float64) *big.Float {
	return distanceAtLeast(reference.Exact(net, x)[0], f, x)
}

func distanceAtLeast(y dyadic.Number, f *formula.Formula, x []float64) *big.Float {
	value := f.Enclose(domain.PointBox(x))
	if !value.IsFinite() {
		return big.NewFloat(0)
	}
	errs := []dyadic.Number{{}, y.Sub(dyadic.Float(value.Hi)), dyadic.Float(value.Lo).Sub(y)}
	return slices.MaxFunc(errs, dyadic.Number.Cmp).Big()
}

// closes proves a bound that must come within the gap of its own best witness.
func closes(t *testing.T, net *network.Network, f *formula.Formula, set domain.Set, maxRegions int64) *Result {
	t.Helper()
	r, err := Prove(t.Context(), net, f, set, patient)
	if err != nil {
		t.Fatal(err)
	}
	if r.Stop != Closed || r.Regions > maxRegions {
		t.Fatalf("stopped for %s at %v after %d regions, want the gap within %d", r.Stop, r.Upper, r.Regions, maxRegions)
	}
	w := r.Witnesses[0]
	if exact, _ := errorAtLeast(net, f, w.Point).Float64(); !(w.Error <= exact && exact <= r.Upper && r.Upper <= 1.01*exact) {
		t.Fatalf("the bracket is [%v, %v], and the error at its witness %v is %v", w.Error, r.Upper, w.Point, exact)
	}
	t.Logf("[%v, %v] after %d regions", w.Error, r.Upper, r.Regions)
	return r
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*want }

// layers builds a network from rows, each a bias and then the weights.
func layers(inputs int, rows ...[][]float64) *network.Network {
	net := &network.Network{Inputs: inputs}
	for _, neurons := range rows {
		layer := reference.NewLayer()
		for _, n := range neurons {
			reference.AddRow(&layer, n[0], n[1:]...)
		}
		net.Layers = append(net.Layers, layer)
	}
	return net
}

// mirrored is a deep network as training leaves it: pairs of nearly opposite neurons,
// joined by matrices that keep lengths on average. Its weights' sizes multiply up, and its slopes do not.
func mirrored(seed uint64, inputs, pairs, depth int) *network.Network {
	r := rand.New(rand.NewPCG(seed, 2))
	var all [][][]float64
	for i := range depth + 1 {
		var neurons [][]float64
		for range pairs {
			row := []float64{r.NormFloat64() / 4}
			for j := 0; i == 0 && j < inputs; j++ {
				row = append(row, r.NormFloat64())
			}
			for j := 0; i > 0 && j < pairs; j++ {
				w := r.NormFloat64() / math.Sqrt(float64(pairs))
				row = append(row, w, -w)
			}
			opposite := make([]float64, len(row))
			for j := range row {
				opposite[j], row[j] = r.NormFloat64()/100-row[j], row[j]+r.NormFloat64()/100
			}
			neurons = append(neurons, row, opposite)
		}
		all = append(all, neurons)
	}
	all[depth] = all[depth][:1]
	return layers(inputs, all...)
}

// plus returns the network a + b. The shallower one must not be negative, since it is carried.
func plus(a, b *network.Network) *network.Network {
	b = &network.Network{Inputs: b.Inputs, Layers: slices.Clone(b.Layers)}
	for len(b.Layers) < len(a.Layers) {
		b.Layers = append(b.Layers, layers(1, [][]float64{{0, 1}}).Layers[0])
	}
	sum := &network.Network{Inputs: a.Inputs}
	shift := int32(0)
	for i, left := range a.Layers {
		right, layer := b.Layers[i], reference.NewLayer()
		layer.Start, layer.Columns = slices.Clone(left.Start), slices.Clone(left.Columns)
		for _, start := range right.Start[1:] {
			layer.Start = append(layer.Start, start+int32(len(left.Columns)))
		}
		for _, column := range right.Columns {
			layer.Columns = append(layer.Columns, column+shift)
		}
		layer.Weights.Values = slices.Concat(left.Weights.Values, right.Weights.Values)
		layer.Bias.Values = slices.Concat(left.Bias.Values, right.Bias.Values)
		if i == len(a.Layers)-1 {
			layer.Start, layer.Bias.Values = []int32{0, int32(len(layer.Columns))}, []float64{left.Bias.Values[0] + right.Bias.Values[0]}
		}
		sum.Layers, shift = append(sum.Layers, layer), int32(left.Outputs())
	}
	return sum
}

package proof

import (
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

// These tests concern neurons that the proof takes as related: pairs, twins, and those of several outputs.

// A reading is a value as the weights on a layer's neurons, after the bias.
type reading map[int]float64

// branching returns the rows of a network with every way to write a skip connection, a leaky ReLU or |z|.
func branching(r *rand.Rand, inputs, outputs int) (all [][][]float64) {
	var values []reading
	for a := range inputs {
		values = append(values, reading{a + 1: 1})
	}
	width, wide := inputs, r.IntN(3) == 0
	sum := func(weight func() float64) []float64 {
		row := append([]float64{weight() / 4}, make([]float64, width)...)
		for _, v := range values {
			if w := weight(); wide || r.IntN(4) > 0 {
				for column, factor := range v {
					row[column] += w * factor / math.Sqrt(float64(len(values)))
				}
			}
		}
		return row
	}
	for depth := range r.IntN(5) {
		var rows [][]float64
		var next []reading
		add := func(row []float64) int {
			rows = append(rows, row)
			return len(rows)
		}
		for count := 1 + r.IntN(4); count > 0 || wide && len(next) < 2*minDense; count-- {
			switch kind, z := r.IntN(8), sum(r.NormFloat64); {
			case kind < 4:
				p, m := add(z), add(scaled(z, -1))
				next = append(next, reading{p: 1, m: []float64{-1, -1, -0.1, 1}[kind]})
				if kind == 1 {
					next = append(next, reading{p: 1})
				}
			case kind == 4 && depth > 0: // each neuron is carried by itself
				old, copied := values[r.IntN(len(values))], reading{}
				for _, column := range slices.Sorted(maps.Keys(old)) {
					row := make([]float64, width+1)
					row[column] = 1
					copied[add(row)] = old[column]
				}
				next = append(next, copied)
			case kind == 5:
				next = append(next, reading{add(sum(r.Float64)): 1})
			default:
				next = append(next, reading{add(z): 1})
			}
		}
		all, values, width = append(all, rows), next, len(rows)
	}
	var last [][]float64
	for range outputs {
		last = append(last, sum(r.NormFloat64))
	}
	return append(all, last)
}

func scaled(row []float64, factor float64) []float64 {
	return floats.ScaleTo(make([]float64, len(row)), factor, row)
}

// altered returns a copy with nothing changed, or one weight, or many, or the order of the neurons.
func altered(r *rand.Rand, all [][][]float64) (copied [][][]float64) {
	kind, size := r.IntN(6), []float64{1, 1e-2, 1e-6, 1e-15}[r.IntN(4)]
	for _, rows := range all {
		rows = slices.Clone(rows)
		for j, row := range rows {
			rows[j] = slices.Clone(row)
			for c, w := range row {
				if kind == 0 { // odd, so that pairs stay pairs
					rows[j][c] += size * w * math.Cos(1e3*w)
				} else if kind == 1 && math.Abs(w) < size/4 {
					rows[j][c] = 0
				}
			}
		}
		copied = append(copied, rows)
	}
	i := r.IntN(len(all))
	row := copied[i][r.IntN(len(all[i]))]
	if kind == 2 || kind == 3 {
		row[r.IntN(len(row))] += size
	}
	if kind >= 3 && kind < 5 && i+1 < len(all) {
		slices.Reverse(copied[i])
		for _, reader := range copied[i+1] {
			slices.Reverse(reader[1:])
		}
	}
	return copied
}

// randomModel returns a network with some outputs, or the difference of two.
func randomModel(t *rapid.T, r *rand.Rand) *model.Model {
	inputs, outputs := 1+r.IntN(3), 1+r.IntN(2)
	rows := branching(r, inputs, outputs)
	a, b := layers(inputs, rows...), layers(inputs, altered(r, rows)...)
	switch r.IntN(10) {
	case 0, 1, 2:
		return model.Of(a)
	case 3:
		b = layers(inputs, branching(r, inputs, outputs)...)
	case 4: // with long weights, and weights of all sizes
		a = randomNetwork(t)
		b = &network.Network{Inputs: a.Inputs, Layers: slices.Clone(a.Layers)}
		bias := &b.Layers[r.IntN(len(b.Layers))].Bias
		bias.Values = slices.Clone(bias.Values)
		bias.Values[0] += randomNumber(t)
	case 5: // only one has a pair
		a = layers(1, [][]float64{{0, 1}, {0, -1}}, [][]float64{{0, 1, -1}})
		b = layers(1, [][]float64{{0.4, 1}, {0, -1}}, [][]float64{{0, 1, -1}})
	case 6: // only one has a sum that is never negative
		a = layers(1, [][]float64{{0, 1}}, [][]float64{{-0.4, 1}}, [][]float64{{0, 1}})
		b = layers(1, [][]float64{{0, 1}}, [][]float64{{0, 1}}, [][]float64{{0, 1}})
	}
	m, err := model.Difference(a, b)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// drifted runs a network exactly, with an offset added to each sum. It returns each layer's inputs, and then the outputs.
func drifted(net *network.Network, x []float64, offsets [][]float64) (values [][]dyadic.Number) {
	values = [][]dyadic.Number{nil}
	for _, v := range x {
		values[0] = append(values[0], dyadic.Float(v))
	}
	for i, l := range net.Layers {
		next := make([]dyadic.Number, l.Outputs())
		for j := range next {
			sum := dyadic.Sum(l.Bias.At(j)).Add(dyadic.Float(offsets[i][j]))
			for k := int(l.Start[j]); k < int(l.Start[j+1]); k++ {
				sum = sum.Add(dyadic.Sum(l.Weights.At(k)).Mul(values[i][l.Columns[k]]))
			}
			if sum.Sign() > 0 || i == len(net.Layers)-1 {
				next[j] = sum
			}
		}
		values = append(values, next)
	}
	return values
}

// withDrifts lets each sum of a network be off by up to size, far more than rounding would. It returns
// the outputs at x when each is off by all of its drift, and bounds that check the sizes that they are given.
func withDrifts(t *rapid.T, r *rand.Rand, net *network.Network, x []float64, size float64) (y []dyadic.Number, bounds []driftBound) {
	offsets := make([][]float64, len(net.Layers))
	for i, l := range net.Layers {
		for range l.Outputs() {
			offsets[i] = append(offsets[i], size*float64(r.IntN(5)-2))
		}
	}
	values := drifted(net, x, offsets)
	for i := range net.Layers {
		bounds = append(bounds, func(sizes []float64) (drifts []float64, ok bool) {
			for j, v := range values[i] {
				if len(sizes) != len(values[i]) || !holds(interval.Interval{Lo: -sizes[j], Hi: sizes[j]}, v) {
					t.Fatalf("layer %d reads %v at place %d, and the sizes are %v", i, v.Big(), j, sizes)
				}
			}
			for _, offset := range offsets[i] {
				drifts = append(drifts, math.Abs(offset))
			}
			return drifts, true
		})
	}
	return values[len(net.Layers)], bounds
}

// formHolds reports whether an output's form has the value y at the point x of a plain box.
func formHolds(b *bounder, f form, x []float64, y dyadic.Number) bool {
	const bits = 4096
	rest := y.Sub(dyadic.Sum([]float64{f.centre, f.tail})).Big().SetPrec(bits)
	linear, _ := f.split(b.dim)
	for a, term := range linear {
		if in := b.inputs[a]; in.spread > 0 {
			share := dyadic.Sum([]float64{x[a], -in.centre}).Mul(dyadic.Float(term)).Big().SetPrec(bits)
			rest.Sub(rest, share.Quo(share, big.NewFloat(in.spread)))
		}
	}
	return rest.Abs(rest).Cmp(exactSize(append(slices.Clone(f.terms[len(linear):]), f.slack)).Big()) <= 0
}

func TestEveryRegionBoundsRelatedNeurons(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		m := randomModel(t, r)
		box, targets := randomBox(t, m.Net.Inputs), make([]*formula.Formula, m.Net.Outputs())
		for k := range targets {
			targets[k] = parse(randomText(t, m.Net.Inputs, r.IntN(2)))
		}
		x, size := randomPoint(t, box), []float64{0, 0, 0, 1e-9, 1e-3, 0.1}[r.IntN(6)]
		b := newBounders(m, targets, box, Options{Threads: 1, Float32: size > 0})[0]
		y := make([]dyadic.Number, len(targets))
		for i, part := range m.Parts {
			outputs, bounds := withDrifts(t, r, part.Net, x, size)
			for k := range y {
				y[k] = y[k].Add(outputs[k].Mul(dyadic.Int(1 - 2*i)))
			}
			if size > 0 {
				copy(b.drifter.parts[i], bounds)
			}
		}
		if r.IntN(4) == 0 { // too few for all errors
			b.maxSymbols = b.dim + r.IntN(4)
		}
		descend(t, box, x, 24, func(r *region) {
			for k, f := range b.outputs(r) {
				if f.span.IsFinite() && (!holds(f.span, y[k]) || r.slab == nil && r.frame == nil && !formHolds(b, f, x, y[k])) {
					t.Fatalf("at %v output %d is %v, outside %+v", x, k, y[k].Big(), f)
				}
			}
			r.uppers = slices.Repeat([]float64{inf}, len(y))
			b.bound(r, slices.Repeat([]float64{-1}, len(y)))
			for k, f := range targets {
				if e := distanceAtLeast(y[k], f, x); e.Cmp(big.NewFloat(r.uppers[k])) > 0 {
					t.Fatalf("at %v the error of output %d is %v, above the bound %v", x, k, e, r.uppers[k])
				}
			}
		})
	})
}

// At 0, each neuron of |x| is positive by its own error.
func TestAPairsErrorsMayAddUp(t *testing.T) {
	const drift = 0.25
	abs := layers(1, [][]float64{{0, 1}, {0, -1}}, [][]float64{{0, 1, 1}})
	for _, reach := range []float64{0, 1e-3, 1} {
		box := domain.Cube(1, -reach, reach)
		b := newBounders(model.Of(abs), []*formula.Formula{parse("0")}, box, Options{Threads: 1, Float32: true})[0]
		b.drifter.parts[0][0] = func([]float64) ([]float64, bool) { return []float64{drift, drift}, true }
		if y := b.outputs(&region{box: box})[0]; !y.span.Contains(2*drift) || !formHolds(b, y, []float64{0}, dyadic.Float(2*drift)) {
			t.Errorf("within %v of 0 the output is %+v", reach, y)
		}
	}
}

func TestEachOutputsBracketIsTrueWheneverItStops(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		m := randomModel(rt, r)
		box, targets := randomBox(rt, m.Net.Inputs), make([]*formula.Formula, m.Net.Outputs())
		o := Options{Time: []time.Duration{1, 100 * time.Microsecond, 2 * time.Millisecond}[r.IntN(3)], Below: []float64{0, 0, 0.01, 1, 3}[r.IntN(5)]}
		for k := range targets {
			targets[k], o.Lowers = parse(randomText(rt, m.Net.Inputs, 1)), append(o.Lowers, []float64{0, 0, 1e-300, 1}[r.IntN(4)])
		}
		results, err := prove(t.Context(), m, targets, box, o)
		if err != nil {
			rt.Fatal(err)
		}
		errorAt := func(x []float64, k int) *big.Float {
			y := reference.Exact(m.Parts[0].Net, x)[k]
			for _, other := range m.Parts[1:] {
				y = y.Sub(reference.Exact(other.Net, x)[k])
			}
			if y.Cmp(reference.Exact(m.Net, x)[k]) != 0 {
				rt.Fatalf("at %v the network of the difference is not %v", x, y.Big())
			}
			return distanceAtLeast(y, targets[k], x)
		}
		for k, result := range results {
			points := [][]float64{randomPoint(rt, box), randomPoint(rt, box)}
			for _, w := range result.Witnesses[:min(len(result.Witnesses), 1)] {
				points = append(points, w.Point)
				if e := errorAt(w.Point, k); !box.Contains(w.Point) || e.Cmp(big.NewFloat(w.Error)) < 0 {
					rt.Fatalf("the witness %v of output %d has the error %v", w, k, e)
				}
			}
			for _, x := range points {
				if e := errorAt(x, k); e.Cmp(big.NewFloat(result.Upper)) > 0 {
					rt.Fatalf("at %v the error of output %d is %v, above the bound %v", x, k, e, result.Upper)
				}
			}
		}
	})
}

// carried writes a network's function with each hidden value v carried past two more layers: as the
// import does, or neuron by neuron.
func carried(net *network.Network, asPairs bool) *network.Network {
	long := &network.Network{Inputs: net.Inputs}
	for i, l := range net.Layers {
		var rows [][]float64
		for _, r := range rowsOf(l) {
			row := make([]float64, 1+2*128)
			for _, in := range r {
				row[in.from] = in.weight
			}
			rows = append(rows, row)
		}
		if i == len(net.Layers)-1 {
			long.Layers = append(long.Layers, l)
			break
		}
		n := len(rows)
		var copies, readers [][]float64
		for j := range n {
			rows, readers = append(rows, scaled(rows[j], -1)), append(readers, make([]float64, 1+2*n))
			readers[j][1+j], readers[j][1+n+j] = 1, -1
		}
		for j := range 2 * n {
			copies = append(copies, make([]float64, 1+2*n))
			copies[j][1+j] = 1
			if asPairs {
				copies[j][1+(j+n)%(2*n)] = -1
			}
		}
		long.Layers = append(long.Layers, layers(0, rows, copies, readers).Layers...)
	}
	return long
}

func TestACarriedValueCostsNoRegions(t *testing.T) {
	f, square := parse("sin(2*pi*x1)*cos(pi*x2)"), domain.Cube(2, -1, 1)
	net := mirrored(3, 2, 16, 4)
	plain := closes(t, net, f, square, 5000)
	for _, asPairs := range []bool{true, false} {
		closes(t, carried(net, asPairs), f, square, plain.Regions*11/10)
	}
}

func TestDistances(t *testing.T) {
	net, cube := reference.Dense(5, 3, 24, 24, 24, 1), domain.Cube(3, -1, 1)
	distance := func(a, b *network.Network) *Result {
		results, err := ProveDistance(t.Context(), a, b, cube, patient)
		if err != nil {
			t.Fatal(err)
		}
		return results[0]
	}
	for _, same := range []*network.Network{net, mirrored(1, 3, 24, 48), carried(net, false)} {
		if r := distance(same, same); r.Upper != 0 || r.Regions != 1 || r.Stop != Closed {
			t.Errorf("a network against itself: %+v", r)
		}
	}
	for layer := range net.Layers {
		for _, change := range []float64{0.1, 1e-9} {
			other := &network.Network{Inputs: net.Inputs, Layers: slices.Clone(net.Layers)}
			weights := &other.Layers[layer].Weights
			weights.Values = slices.Clone(weights.Values)
			weights.Values[7] += change
			r := distance(net, other)
			if r.Stop != Closed || r.Regions > 5000 || len(r.Witnesses) == 0 {
				t.Fatalf("a weight of layer %d changed by %v: %+v", layer, change, r)
			}
			x := r.Witnesses[0].Point
			if exact := math.Abs(reference.Exact(net, x)[0].Sub(reference.Exact(other, x)[0]).Float64()); !(exact <= r.Upper && r.Upper <= 1.01*exact) {
				t.Errorf("a weight of layer %d changed by %v: the bound is %v, and the distance at its witness %v", layer, change, r.Upper, exact)
			}
			t.Logf("layer %d, change %v: %d regions", layer, change, r.Regions)
		}
	}
}

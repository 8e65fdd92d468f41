package onnx

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	pb "github.com/advancedclimatesystems/gonnx/onnx"
	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/reference"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
	"github.com/evalgpu/evalgpu/internal/steps"
)

// A tangle is a random piecewise linear graph on rows of one width. It is written as ONNX, and
// run by ONNX's definitions in rational numbers, without any of the import's code.
type tangle struct {
	model
	*rand.Rand
	width  int
	single bool
	number func() float64
	// Each row is a name in the model, and a rule that gives it from the earlier rows.
	names []string
	rules []func(m machine, rows [][]*big.Rat) []*big.Rat
}

// A machine computes exactly or, if it has a generator, in float32 with its sums in a random order.
type machine struct{ *rand.Rand }

func rational(v float64) *big.Rat { return new(big.Rat).SetFloat64(v) }

func (m machine) round(v *big.Rat) *big.Rat {
	if m.Rand == nil {
		return v
	}
	short, _ := v.Float32()
	return rational(float64(short))
}

func (m machine) times(v *big.Rat, w float64) *big.Rat {
	return m.round(new(big.Rat).Mul(v, rational(w)))
}

func (m machine) over(v *big.Rat, w float64) *big.Rat {
	return m.round(new(big.Rat).Quo(v, rational(w)))
}

func (m machine) sum(terms ...*big.Rat) *big.Rat {
	terms, sum := slices.Clone(terms), new(big.Rat)
	if m.Rand != nil {
		m.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
	}
	for _, term := range terms {
		sum = m.round(sum.Add(sum, term))
	}
	return sum
}

func largest(all ...*big.Rat) *big.Rat  { return slices.MaxFunc(all, (*big.Rat).Cmp) }
func smallest(all ...*big.Rat) *big.Rat { return slices.MinFunc(all, (*big.Rat).Cmp) }

// constant stores random numbers, and returns their name.
func (g *tangle) constant(dims ...int) (string, []float64) {
	count := 1
	for _, dim := range dims {
		count *= dim
	}
	name, values := fmt.Sprint("c", len(g.Initializer)), make([]float64, count)
	for i := range values {
		values[i] = g.number()
	}
	if g.single {
		g.floats(name, converted[float32](values), dims...)
	} else {
		g.doubles(name, values, dims...)
	}
	return name, values
}

// An entry gives element i of a row, from the three rows that it may read.
type entry func(m machine, i int, a, b, c []*big.Rat) *big.Rat

// A recipe is nodes that give the row Y from the rows A, B and C. The last node has the attributes.
type recipe struct {
	nodes      string
	entry      entry
	attributes []*pb.AttributeProto
}

func (g *tangle) dense() recipe {
	w, weights := g.constant(2*g.width, g.width)
	k, bias := g.constant(g.width)
	g.step(g.next()+"j Concat "+g.names[len(g.names)-1]+" "+g.names[0], whole("axis", 1))
	return recipe{nodes: "Yp MatMul Yj " + w + "; Y Add Yp " + k, entry: func(m machine, i int, a, _, c []*big.Rat) *big.Rat {
		terms := []*big.Rat{rational(bias[i])}
		for j, v := range slices.Concat(a, c) {
			terms = append(terms, m.times(v, weights[j*g.width+i]))
		}
		return m.sum(terms...)
	}}
}

func (g *tangle) next() string { return fmt.Sprint("r", len(g.names)) }

func (g *tangle) recipe() recipe {
	if g.IntN(4) == 0 {
		return g.dense()
	}
	type row = []*big.Rat
	k, each := g.constant(g.width)
	l, lo := g.constant()
	h, hi := g.constant()
	alpha, zero := float32(g.number()), new(big.Rat)
	leaky := func(m machine, v *big.Rat, slope float64) *big.Rat {
		return m.sum(largest(v, zero), m.times(smallest(v, zero), slope))
	}
	minus := func(m machine, v, w *big.Rat) *big.Rat { return m.sum(v, new(big.Rat).Neg(w)) }
	columns := []*pb.AttributeProto{whole("axis", 1)}
	recipes := []recipe{
		{"Y Relu A", func(_ machine, i int, a, _, _ row) *big.Rat { return largest(a[i], zero) }, nil},
		{"Y Relu B", func(_ machine, i int, _, b, _ row) *big.Rat { return largest(b[i], zero) }, nil},
		{"Y Abs A", func(_ machine, i int, a, _, _ row) *big.Rat { return new(big.Rat).Abs(a[i]) }, nil},
		{"Y LeakyRelu A", func(m machine, i int, a, _, _ row) *big.Rat { return leaky(m, a[i], float64(alpha)) }, []*pb.AttributeProto{fraction("alpha", alpha)}},
		{"Y PRelu A " + k, func(m machine, i int, a, _, _ row) *big.Rat { return leaky(m, a[i], each[i]) }, nil},
		{"Y Clip A " + l + " " + h, func(_ machine, i int, a, _, _ row) *big.Rat {
			return smallest(largest(a[i], rational(lo[0])), rational(hi[0]))
		}, nil},
		{"Y Max A B C", func(_ machine, i int, a, b, c row) *big.Rat { return largest(a[i], b[i], c[i]) }, nil},
		{"Y Min " + k + " A", func(_ machine, i int, a, _, _ row) *big.Rat { return smallest(a[i], rational(each[i])) }, nil},
		{"Y Min A B", func(_ machine, i int, a, b, _ row) *big.Rat { return smallest(a[i], b[i]) }, nil},
		{"Y Add A B", func(m machine, i int, a, b, _ row) *big.Rat { return m.sum(a[i], b[i]) }, nil},
		{"Y Add A " + k, func(m machine, i int, a, _, _ row) *big.Rat { return m.sum(a[i], rational(each[i])) }, nil},
		{"Y Sub B A", func(m machine, i int, a, b, _ row) *big.Rat { return minus(m, b[i], a[i]) }, nil},
		{"Y Sub " + k + " A", func(m machine, i int, a, _, _ row) *big.Rat { return minus(m, rational(each[i]), a[i]) }, nil},
		{"Y Mul A " + k, func(m machine, i int, a, _, _ row) *big.Rat { return m.times(a[i], each[i]) }, nil},
		{"Y Sum A B C " + k, func(m machine, i int, a, b, c row) *big.Rat { return m.sum(a[i], b[i], c[i], rational(each[i])) }, nil},
		{"Y Mean A B", func(m machine, i int, a, b, _ row) *big.Rat { return m.over(m.sum(a[i], b[i]), 2) }, nil},
		{"Ys ReduceMean A one; Y Sub B Ys", func(m machine, i int, a, b, _ row) *big.Rat {
			return minus(m, b[i], m.over(m.sum(a...), float64(g.width)))
		}, nil},
		{"Ys ReduceMax A one; Y Sub Ys B", func(m machine, i int, a, b, _ row) *big.Rat { return minus(m, largest(a...), b[i]) }, nil},
		{"Ys ReduceSum A one; Y Max B Ys", func(m machine, i int, a, b, _ row) *big.Rat { return largest(m.sum(a...), b[i]) }, nil},
		{"Y Gather A halves", func(_ machine, i int, a, _, _ row) *big.Rat { return a[i/2] }, columns},
		{"Y Slice A last past one last", func(_ machine, i int, a, _, _ row) *big.Rat { return a[g.width-1-i] }, nil},
	}
	return recipes[g.IntN(len(recipes))]
}

// newTangle returns one with the inputs x and z, and the output y.
func newTangle(r *rand.Rand, width int, single bool, number func() float64) *tangle {
	g := &tangle{model: input(0, int64(width)).also("z", 0, int64(width)), Rand: r, width: width, single: single, number: number, names: []string{"x", "z"}}
	halves := make([]int64, width)
	for i := range halves {
		halves[i] = int64(i / 2)
	}
	g.ints("one", 1).ints("last", -1).ints("past", math.MinInt64).ints("halves", halves...)
	for left := 1 + r.IntN(10); left >= 0; left-- {
		a, b, recipe := len(g.names)-1, r.IntN(len(g.names)), g.dense
		if len(g.names) > 2 && left > 0 {
			recipe = g.recipe
		}
		chosen := recipe()
		names := strings.NewReplacer(" A", " "+g.names[a], " B", " "+g.names[b], " C", " "+g.names[0], "Y", g.next())
		for text := range strings.SplitSeq(chosen.nodes, "; ") {
			words := strings.SplitN(text, " ", 3)
			g.step(names.Replace(words[0]) + " " + words[1] + names.Replace(" "+words[2]))
		}
		g.Node[len(g.Node)-1].Attribute = chosen.attributes
		g.names, g.rules = append(g.names, g.next()), append(g.rules, func(m machine, rows [][]*big.Rat) (row []*big.Rat) {
			for i := range width {
				row = append(row, chosen.entry(m, i, rows[a], rows[b], rows[0]))
			}
			return row
		})
	}
	g.step("y Add " + g.names[len(g.names)-1] + " z")
	if single {
		g.model = g.inFloat32()
	}
	return g
}

func (g *tangle) run(m machine, x []float64) (outputs []*big.Rat) {
	rows := make([][]*big.Rat, 2)
	for i, v := range x {
		rows[i/g.width] = append(rows[i/g.width], m.round(rational(v)))
	}
	for _, rule := range g.rules {
		rows = append(rows, rule(m, rows))
	}
	for i, v := range rows[len(rows)-1] {
		outputs = append(outputs, m.sum(v, rows[1][i]))
	}
	return outputs
}

// With short numbers folding does not round, so the network is the graph to the last bit.
func TestRandomGraphsAreRewrittenExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		g := newTangle(r, 1<<r.IntN(3), false, func() float64 { return float64(r.IntN(9)-4) / 2 })
		net, err := Decode(g.bytes())
		if err != nil {
			t.Fatal(err)
		}
		for range 5 {
			x, _ := randomPoint(r, net.Inputs, []float64{1, 1, 1e-9, 100})
			want := g.run(machine{}, x)
			for i, y := range reference.Exact(net, x) {
				if got, _ := y.Big().Rat(nil); got.Cmp(want[i]) != 0 || net.Outputs() != len(want) {
					t.Fatalf("output %d at %v is %v, want %v", i, x, got, want[i])
				}
			}
		}
	})
}

func TestBracketsOfRandomGraphsAreTrue(t *testing.T) {
	var closest [2]float64 // in real numbers, and in float32
	for seed := range uint64(600) {
		r, single := rand.New(rand.NewPCG(seed, 3)), seed%2 == 0
		scales := [][]float64{{1}, {1, 1, 1e-9, 30}, {1, 1, 1e-3, 1e-15}}[seed%3]
		if !single && seed%5 == 0 {
			scales = []float64{1, 1, 1e12, 1e-12}
		}
		g := newTangle(r, 1+r.IntN(5), single, func() float64 {
			v := r.NormFloat64() * scales[r.IntN(len(scales))]
			return map[bool]float64{false: v, true: float64(float32(v))}[single]
		})
		output := r.IntN(g.width)
		net, err := decoded(t, g.model).Output(output + 1)
		must(t, err)
		x, box := randomPoint(r, net.Inputs, scales)
		exact := g.run(machine{}, x)[output]
		y, _ := exact.Float64()
		within := func(got *big.Rat, bound float64, closest *float64) {
			off, _ := new(big.Rat).Sub(got, rational(y)).Float64()
			if !(math.Abs(off) <= bound) || math.IsInf(bound, 1) {
				t.Errorf("seed %d: the model is %v from %v, and the bound is %v", seed, off, y, bound)
			}
			*closest = max(*closest, math.Abs(off)/bound)
		}
		within(exact, distanceBound(t, net, y, box, false), &closest[0])
		written := steps.Of(net).Output(0)
		if got := written.Enclose(x)[0]; !(got.Lo < y && y < got.Hi && got.Width() <= 0x1p-50*math.Abs(y)+1e-100) {
			t.Errorf("seed %d: the output %v is enclosed by %v", seed, y, got)
		}
		if single {
			bound := distanceBound(t, net, y, box, true)
			within(rational(written.Run(x, false)[0]), bound, &closest[1])
			for range 4 {
				within(g.run(machine{r}, x)[output], bound, &closest[1])
			}
		}
	}
	if !(closest[0] > 0.01 && closest[1] > 0.1) {
		t.Errorf("no error came nearer than %v of its bound", closest)
	}
}

// On a whole box the proof meets the rewriting's pairs of neurons where they change sign.
func TestBoundsOfRandomGraphsHoldOnABox(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 6))
		g := newTangle(r, 1+r.IntN(2), true, func() float64 { return float64(float32(r.NormFloat64())) })
		net := mustOutput(t, decoded(t, g.model))
		centre, _ := randomPoint(r, net.Inputs, []float64{1})
		radius, asRun := []float64{1e-3, 0.1, 2}[seed%3], seed%2 == 0
		y, _ := g.run(machine{}, centre)[0].Float64()
		bound := distanceBound(t, net, y, domain.PointBox(centre).Inflated(radius), asRun)
		for range 8 {
			x := slices.Clone(centre)
			for a := range x {
				x[a] += min(max(r.NormFloat64(), -1), 1) * radius * (1 - 1e-9)
			}
			if got, _ := g.run(map[bool]machine{true: {r}}[asRun], x)[0].Float64(); !(math.Abs(got-y) <= bound*(1+1e-12)) {
				t.Errorf("seed %d: at %v the model is %v from %v, and the bound is %v", seed, x, got-y, y, bound)
			}
		}
	}
}

package graph_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/steps"
	"github.com/evalgpu/evalgpu/network"
)

// A user builds a graph of stock ops, with random weights.
type user struct {
	*G.ExprGraph
	*rand.Rand
	kind tensor.Dtype
}

func newUser(seed uint64, kind tensor.Dtype) user {
	return user{G.NewGraph(), rand.New(rand.NewPCG(seed, 0)), kind}
}

func (u user) input(shape ...int) *G.Node {
	return G.NewTensor(u.ExprGraph, u.kind, len(shape), G.WithShape(shape...), G.WithName(fmt.Sprint("v", len(u.AllNodes()))))
}

// fill gives a node eighths, which both types hold, and returns them.
func (u user) fill(node *G.Node) []float64 {
	values, short := make([]float64, node.Shape().TotalSize()), []float32{}
	for i := range values {
		values[i] = float64(u.IntN(17)-8) / 8
		short = append(short, float32(values[i]))
	}
	backing := map[tensor.Dtype]any{tensor.Float64: slices.Clone(values), tensor.Float32: short}[u.kind]
	if err := G.Let(node, tensor.New(tensor.WithShape(node.Shape()...), tensor.WithBacking(backing))); err != nil {
		panic(err)
	}
	return values
}

func (u user) weights(shape ...int) *G.Node {
	node := u.input(shape...)
	u.fill(node)
	return node
}

func (u user) linear(x *G.Node, outputs int) *G.Node {
	return G.Must(G.BroadcastAdd(G.Must(G.Mul(x, u.weights(x.Shape()[1], outputs))), u.weights(1, outputs), nil, []byte{0}))
}

func (u user) number(v float64) *G.Node {
	return G.NewConstant(map[tensor.Dtype]any{tensor.Float64: v, tensor.Float32: float32(v)}[u.kind])
}

// step returns a random op of two matrices of the same shape, which the result has too.
func (u user) step(a, b *G.Node) *G.Node {
	batch, width := a.Shape()[0], a.Shape()[1]
	spread := func(column *G.Node, err error) (*G.Node, error) {
		return G.BroadcastSub(b, G.Must(column, err), nil, []byte{1})
	}
	ops := []func() (*G.Node, error){
		func() (*G.Node, error) { return G.Rectify(u.linear(a, width)) },
		func() (*G.Node, error) { return G.LeakyRelu(a, 0.25) },
		func() (*G.Node, error) { return G.Abs(a) },
		func() (*G.Node, error) { return G.Neg(a) },
		func() (*G.Node, error) { return G.Add(a, b) },
		func() (*G.Node, error) { return G.Sub(a, b) },
		func() (*G.Node, error) { return G.MaxBetween(a, b) },
		func() (*G.Node, error) { return G.MinBetween(a, b) },
		func() (*G.Node, error) { return G.Sub(u.number(3), G.Must(G.Div(a, u.number(4)))) },
		func() (*G.Node, error) { return G.BroadcastHadamardProd(a, u.weights(width), nil, []byte{0}) },
		func() (*G.Node, error) { return G.Mul(a, G.Must(G.Transpose(u.weights(width, width)))) },
		func() (*G.Node, error) { return G.Slice(G.Must(G.Concat(1, a, b)), nil, G.S(1, width+1)) },
		func() (*G.Node, error) { return G.Slice(G.Must(G.Concat(1, a, b)), nil, G.S(0, 2*width, 2)) },
		func() (*G.Node, error) { return spread(G.Mean(a, 1)) },
		func() (*G.Node, error) { return spread(G.Max(a, 1)) },
		func() (*G.Node, error) { return spread(G.Mul(a, u.weights(width))) },
		func() (*G.Node, error) { return spread(G.Slice(a, nil, G.S(1))) },
		func() (*G.Node, error) {
			return G.Sum(G.Must(G.Reshape(G.Must(G.Concat(1, a, b)), tensor.Shape{batch, 2, width})), 1)
		},
		func() (*G.Node, error) {
			if u.kind == tensor.Float32 {
				return a, nil
			}
			return graph.Apply(reference.Dense(1, width, 3, width), a)
		},
	}
	return G.Must(ops[u.IntN(len(ops))]())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// agrees compares a program with Gorgonia's tape machine.
func agrees(t rapid.TB, program *engine.Program, x []float64, y *G.Node, tolerance float64) {
	t.Helper()
	defer program.Close()
	machine := G.NewTapeMachine(y.Graph())
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		t.Fatal(err)
	}
	var want []float64
	switch data := y.Value().Data().(type) {
	case float64:
		want = []float64{data}
	case []float64:
		want = data
	case []float32:
		for _, v := range data {
			want = append(want, float64(v))
		}
	}
	got := make([]float64, len(want))
	if err := program.Predict(context.Background(), x, got); err != nil || len(want) == 0 || floats.HasNaN(got) || !(floats.Distance(got, want, math.Inf(1)) <= tolerance) {
		t.Fatalf("got %v and %v, want %v", got, err, want)
	}
}

func TestTheEngineRunsStockGraphs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		single := rapid.Bool().Draw(t, "float32")
		u := newUser(rapid.Uint64().Draw(t, "seed"), map[bool]tensor.Dtype{false: tensor.Float64, true: tensor.Float32}[single])
		x := u.input(2+u.IntN(3), 2+u.IntN(3))
		nodes := []*G.Node{u.linear(x, x.Shape()[1]), x}
		for range 1 + u.IntN(8) {
			nodes = slices.Insert(nodes, 0, u.step(nodes[0], nodes[1+u.IntN(len(nodes)-1)]))
		}
		program, err := engine.Compile(t.Context(), nodes[0], engine.Options{Threads: 1})
		if err != nil {
			t.Fatal(err)
		}
		if net := must(graph.Network(nodes[0])); steps.Of(net).Output(0).Float32() != single {
			t.Fatalf("the network does not remember that its graph is %v", u.kind)
		}
		agrees(t, program, u.fill(x), nodes[0], map[bool]float64{false: 1e-11, true: 1e-3}[single])
	})
}

func TestOnePointWithoutABatch(t *testing.T) {
	for _, shape := range [][]int{{3}, {3, 1}} {
		u := newUser(1, tensor.Float64)
		x := u.input(shape...)
		sums := G.Must(G.Mul(u.weights(4, 3), x))
		y := G.Must(G.Mul(u.weights(2, 4), G.Must(G.Rectify(G.Must(G.Add(sums, u.weights(sums.Shape()...)))))))
		agrees(t, must(engine.Compile(t.Context(), y, engine.Options{})), u.fill(x), y, 0)
	}
	u := newUser(2, tensor.Float64)
	x := u.input(3)
	y := G.Must(G.Mul(G.Must(G.Rectify(G.Must(G.Mul(x, u.weights(3, 5))))), u.weights(5)))
	agrees(t, must(engine.Compile(t.Context(), y, engine.Options{})), u.fill(x), y, 0)
}

func TestWhichVariablesAreInputs(t *testing.T) {
	u := newUser(1, tensor.Float64)
	a, b, w := u.input(5, 1), u.input(5, 2), u.weights(2, 1)
	y := G.Must(G.Add(G.Must(G.Mul(b, w)), a))
	weights := w.Value().Data().([]float64)
	first := func(inputs ...*G.Node) []float64 { return must(graph.Network(y, inputs...)).Layers[0].Weights.Values }
	if got := first(); !slices.Equal(got, []float64{1, weights[0], weights[1]}) {
		t.Errorf("in order of creation the weights are %v", got)
	}
	u.fill(a)
	u.fill(b)
	if got := first(b, a); !slices.Equal(got, []float64{weights[0], weights[1], 1}) {
		t.Errorf("in the order given the weights are %v", got)
	}
	if _, err := graph.Network(y); !refusal.Is(err) || !strings.Contains(err.Error(), "which of the graph's variables") {
		t.Errorf("with a value in each variable: %v", err)
	}
}

func TestTheErrorOfAStockGraph(t *testing.T) {
	u := newUser(1, tensor.Float64)
	x := u.weights(4, 2)
	y := u.linear(G.Must(G.Add(x, G.Must(G.Rectify(u.linear(x, 2))))), 1)
	program := must(engine.Compile(t.Context(), G.Must(graph.Error(y, x, formula.Func(func(x []float64) float64 { return x[1] }))), engine.Options{}))
	agrees(t, program, x.Value().Data().([]float64), y, 0)
}

func TestStockGraphsThatAreRefused(t *testing.T) {
	u := newUser(1, tensor.Float64)
	x := u.input(3, 3)
	for phrase, nodes := range map[string][]*G.Node{
		"only piecewise linear": {
			G.Must(G.Tanh(x)), G.Must(G.Sigmoid(x)), G.Must(G.Square(x)), G.Must(G.HadamardProd(x, G.Must(G.Neg(x)))), G.Must(G.Mul(x, x)),
			G.Must(G.Div(u.number(1), x)), G.Must(G.Dropout(x, 0.5)), G.Must(G.HadamardProd(x, G.Must(G.Gte(x, u.number(1), true)))),
		},
		"rows of the batch": {
			G.Must(G.Sum(x, 0)), G.Must(G.Mean(x)), G.Must(G.Transpose(x)), G.Must(G.Mul(u.weights(3, 3), x)), G.Must(G.Add(x, u.weights(3, 3))),
			G.Must(G.Slice(x, G.S(1))), G.Must(G.Concat(0, x, x)), G.Must(G.Reshape(x, tensor.Shape{9})),
		},
		"has no value":   {G.Must(G.Mul(x, u.input(3, 2)))},
		"has no output":  {G.Must(G.Neg(u.weights(3, 2)))},
		"must be finite": {G.Must(G.Add(x, u.number(math.Inf(1))))},
	} {
		for _, node := range nodes {
			if _, err := graph.Network(node, x); !refusal.Is(err) || !strings.Contains(err.Error(), phrase) {
				t.Errorf("%v gives %v, want a refusal with %q", node.Name(), err, phrase)
			}
		}
	}
	if _, err := graph.Network(x, nil); !refusal.Is(err) {
		t.Errorf("a nil input gives %v", err)
	}
}

func TestDenseOpsAndBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		widths := rapid.SliceOfN(rapid.IntRange(1, 3), 2, 4).Draw(t, "widths")
		net, batch := reference.Dense(rapid.Uint64().Draw(t, "seed"), widths...), rapid.IntRange(1, 3).Draw(t, "batch")
		points := graph.Points(G.NewGraph(), batch, net.Inputs)
		y, learnables, err := graph.Dense(net, points)
		if err != nil || len(learnables) != 2*len(net.Layers) {
			t.Fatalf("%d learnables, and %v", len(learnables), err)
		}
		x := reference.Uniform(1, batch*net.Inputs)
		var want []float64
		for point := range slices.Chunk(x, net.Inputs) {
			want = append(want, reference.Float64(net, point)...)
		}
		if got := onTapeMachine(t, points, y, x); !floats.EqualApprox(got, want, 1e-13) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if back := must(graph.Network(y)); back.Hash() != net.Hash() {
			t.Fatalf("%+v came back as %+v", net.Layers, back.Layers)
		}
	})
}

func TestNetworksThatCannotBeDense(t *testing.T) {
	long := reference.Dense(1, 1, 1)
	long.WordBits = 54
	const width = 1 << 20
	empty := network.Layer{Start: make([]int32, width+1), Weights: network.Floats(), Bias: network.Floats(make([]float64, width)...)}
	for phrase, net := range map[string]*network.Network{"54": long, "memory": {Inputs: 1, Layers: []network.Layer{empty, empty}}, "nil": nil} {
		if _, _, err := graph.Dense(net, graph.Points(G.NewGraph(), 1, 1)); !refusal.Is(err) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want a refusal with %q", err, phrase)
		}
	}
}

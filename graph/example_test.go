package graph_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/graph"
	"github.com/evalgpu/evalgpu/network"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// fit trains y = f(x) on a grid of [0, 1], with nothing but Gorgonia.
func fit(x, y *gorgonia.Node, learnables gorgonia.Nodes, f func(float64) float64) {
	batch := x.Shape()[0]
	points, values := make([]float64, batch), make([]float64, batch)
	for i := range batch {
		points[i] = float64(i) / float64(batch-1)
		values[i] = f(points[i])
	}
	check(gorgonia.Let(x, tensor.New(tensor.WithShape(batch, 1), tensor.WithBacking(points))))
	labels := gorgonia.NodeFromAny(x.Graph(), tensor.New(tensor.WithShape(batch, 1), tensor.WithBacking(values)), gorgonia.WithName("labels"))
	loss := gorgonia.Must(gorgonia.Mean(gorgonia.Must(gorgonia.Square(gorgonia.Must(gorgonia.Sub(y, labels))))))
	_, err := gorgonia.Grad(loss, learnables...)
	check(err)
	machine := gorgonia.NewTapeMachine(x.Graph(), gorgonia.BindDualValues(learnables...))
	defer machine.Close()
	solver := gorgonia.NewAdamSolver(gorgonia.WithLearnRate(0.01))
	for range 3000 {
		check(machine.RunAll())
		check(solver.Step(gorgonia.NodesToValueGrads(learnables)))
		machine.Reset()
	}
}

// A model with a skip connection is built and trained by Gorgonia, and then run and bracketed here.
func ExampleNetwork() {
	g, random := gorgonia.NewGraph(), rand.New(rand.NewPCG(1, 1))
	var learnables gorgonia.Nodes
	parameter := func(rows, columns int) *gorgonia.Node {
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = random.NormFloat64() / 2
		}
		value := tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(values))
		learnables = append(learnables, gorgonia.NodeFromAny(g, value, gorgonia.WithName(fmt.Sprint("w", len(learnables)))))
		return learnables[len(learnables)-1]
	}
	linear := func(x *gorgonia.Node, outputs int) *gorgonia.Node {
		product := gorgonia.Must(gorgonia.Mul(x, parameter(x.Shape()[1], outputs)))
		return gorgonia.Must(gorgonia.BroadcastAdd(product, parameter(1, outputs), nil, []byte{0}))
	}
	x := gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithShape(64, 1), gorgonia.WithName("x"))
	h := gorgonia.Must(gorgonia.Rectify(linear(x, 16)))
	h = gorgonia.Must(gorgonia.Add(h, gorgonia.Must(gorgonia.Rectify(linear(h, 16)))))
	y := linear(h, 1)
	fit(x, y, learnables, func(x float64) float64 { return math.Sin(3 * x) })

	ctx := context.Background()
	program, err := engine.Compile(ctx, y, engine.Options{})
	check(err)
	defer program.Close()
	at := make([]float64, 2)
	check(program.Predict(ctx, []float64{0.1, 0.9}, at))
	fmt.Printf("%.1f\n", at)

	net, err := graph.Network(y, x)
	check(err)
	fmt.Printf("%+v has a ReLU form of width %d\n", *net.ModelSize(), net.Size().Width)
	p, err := problem.Spec{Target: "sin(3*x)"}.Resolve()
	check(err)
	report, err := sup.Measure(ctx, net, p, sup.Options{Samples: 10_000})
	check(err)
	fmt.Println("proved below 0.1:", *report.Sup.Upper < 0.1)
	// Output:
	// [0.3 0.4]
	// {Width:16 Depth:2 Parameters:321} has a ReLU form of width 32
	// proved below 0.1: true
}

// Gorgonia's own solver moves the kink of |x − 0.4| to 0.6.
func ExampleDense() {
	net, err := network.Dense(
		network.DenseLayer{Weights: [][]float64{{1}, {-1}}, Bias: []float64{-0.4, 0.4}},
		network.DenseLayer{Weights: [][]float64{{1, 1}}, Bias: []float64{0}},
	)
	check(err)
	x := graph.Points(gorgonia.NewGraph(), 64, 1)
	y, learnables, err := graph.Dense(net, x)
	check(err)
	fit(x, y, learnables, func(x float64) float64 { return math.Abs(x - 0.6) })
	trained, err := graph.Network(y)
	check(err)
	first := trained.Layers[0]
	fmt.Printf("%.1f\n", -first.Bias.Float64(0)/first.Weights.Float64(0))
	// Output: 0.6
}

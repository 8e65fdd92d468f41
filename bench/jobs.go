package main

import (
	"context"
	"math"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
)

// A job is something that users wait for. It runs in an empty folder, where an argument such
// as torus-1000.csv is a file of so many points of that set, in random order.
type job struct {
	name string
	// command has the arguments of evalgpu, and before those of a run that makes its input and is not timed.
	// In both, {n} stands for each of the sizes in turn.
	command, before string
	sizes           []float64
	// library and python do the same through the other two interfaces. The second is an expression.
	library func(ctx context.Context, n int64) (any, error)
	python  string

	// same has the keys of the JSON on which both builds must agree, or the file out.npy. The ratio of
	// their values may be off 1 by tolerance, or else by rounding. Brackets of the sup error must always meet.
	same      string
	tolerance float64
	// rate is the key of a speed to compare in place of the time.
	rate string
	// baseSize, if set, is all that the earlier build can do in a minute. alone leaves that build out.
	baseSize float64
	alone    bool
	target   target
}

// A target has the least ratio to the first release, and the most of the others. Those that are 0 are not asked for.
type target struct{ ratio, seconds, cpuSeconds, regions, gap float64 }

const (
	mainJob   = "eval --target 'sin(2*pi*x1)*cos(pi*x2)' "
	longWords = "eval --target 'exp(x*y)*sin(3*x+2*y)' --smoothness 2 -N 8 -L 16 "
	onTorus   = "construct --target 'x*y+z' --on torus -N 4 -L 2 -o net.safetensors"
	smallRuns = "sweep --target 'sqrt(abs(x-0.3))' -N 1,2,4,8 -L 2 --samples {n} -o runs"
	measured  = "network.nonzeros run.max_error l2"
	counted   = "scales.0.cells scales.4.cells dimension"
	evalRate  = "run.points_per_second"
	benchRate = "rows.0.points_per_second"
)

var jobs = []job{
	{name: "target/long-words", command: longWords + "--word-bits 0 --samples {n}", sizes: []float64{1e6}, baseSize: 1e4, same: measured, rate: evalRate, target: target{ratio: 30}},
	{name: "target/deep-words", command: "eval --target 'sin(2*pi*x)' -N 2 -L 48 --word-bits 0 --samples {n}", sizes: []float64{1e6}, same: measured, target: target{ratio: 10}},
	{name: "target/strict", command: longWords + "--strict", alone: true, target: target{seconds: 20}},
	{name: "target/main", command: mainJob + "-N 16 -L 8 --samples {n}", sizes: []float64{1e8}, same: measured, target: target{ratio: 3}},
	{name: "target/wide", command: mainJob + "-N 64 -L 16 --samples {n}", sizes: []float64{1e6}, same: measured, target: target{ratio: 2}},
	{name: "target/franke", command: "eval --target franke -N 2 -L 2 --samples {n}", sizes: []float64{1e8}, same: measured, target: target{ratio: 2}},
	{name: "target/dense-2-64x8", command: "bench dense-2-64x8", rate: benchRate, target: target{ratio: 0.95}}, // level, but for noise
	{name: "target/dense-2-256x8", command: "bench dense-2-256x8 --samples 1e5", rate: benchRate, target: target{ratio: 0.95}},
	{name: "target/dense-64-256x8", command: "bench dense-64-256x8 --samples 1e5", rate: benchRate, target: target{ratio: 0.95}},
	{name: "target/proof-five", command: "eval shared/proofs/five.safetensors --prove", same: "l2", target: target{cpuSeconds: 10, gap: 0.01}},
	{name: "target/proof-deep", command: "eval shared/proofs/deep.safetensors --prove --time 20s", same: "l2", target: target{cpuSeconds: 12, gap: 0.01}},
	{
		name: "target/proof-governor", same: "l2", target: target{regions: 6000, gap: 0.01},
		command: "eval shared/proofs/governor.safetensors --output 2 --target 'x3^2*0.5*sin(2*x1)-sin(x1)-3*x2' --on '[-1,1]^3'",
	},
	{name: "target/menger", command: "cover menger", same: counted, target: target{ratio: 3}},
	{name: "target/cloud", command: "cover swiss-roll-{n}.npy", sizes: []float64{5e6}, same: counted, target: target{ratio: 3}},
	{
		name: "target/sierpinski", same: measured, target: target{ratio: 3},
		command: "eval --target 'sin(3*x1)*cos(2*x2)' --on sierpinski --embed 100 --smoothness 2 -N 16 -L 4",
	},
	{
		name: "target/perturb", same: "rows.0.perturbation.sup_survives.median rows.0.perturbation.l2.3.median", target: target{ratio: 3},
		command: "compare --target 'sin(2*pi*x)' -N 2 -L 2 --rows constructed,trained,trained-same-parameters --seeds 3 --perturb",
	},

	{
		name: "eval/box", command: "eval --target 'tanh(4*x-2*y)*log(2+x*z)' -N 6 -L 3 --samples {n}", sizes: []float64{1e3, 1e7}, same: measured,
		python: "evalgpu.eval(target='tanh(4*x-2*y)*log(2+x*z)', N=6, L=3, samples={n})",
		library: func(ctx context.Context, n int64) (any, error) {
			return evalgpu.Eval(ctx, evalgpu.EvalOptions{
				Problem: problem.Spec{Target: "tanh(4*x-2*y)*log(2+x*z)"}, Recipe: recipe.Recipe{N: 6, L: 3}, Measure: sup.Options{Samples: n},
			})
		},
	},
	{name: "eval/lp", command: "eval --target 'abs(x-0.3)^0.7' -N 4 -L 4 --p 3.5 --samples {n}", sizes: []float64{1e3, 1e7}, same: measured + " lp.error"},
	{name: "eval/disc", command: "eval --target 'sqrt(1-x^2-y^2)' --on '[-1,1]^2' --where 'x^2+y^2<=1' -N 4 -L 3 --samples {n}", sizes: []float64{1e3, 1e7}, same: "network.nonzeros"},
	{name: "eval/torus", before: onTorus, command: "eval net.safetensors --samples {n}", sizes: []float64{1e3, 1e7}, same: measured},
	{name: "eval/koch", command: "eval --target 'cos(5*x)+y' --on koch -N 6 -L 2 --samples {n}", sizes: []float64{1e3, 1e7}, same: measured},
	{name: "eval/cloud", command: "eval --target 'x*y+z' --on sphere-{n}.npy -N 8 -L 2", sizes: []float64{1e3, 1e6}, same: measured},
	{
		name: "construct", command: "construct --target franke -N {n} -L 4 -o out.safetensors", sizes: []float64{2, 128}, same: "network.nonzeros sup.upper",
		python: "evalgpu.construct(target='franke', N={n}, L=4)",
		library: func(ctx context.Context, n int64) (any, error) {
			return evalgpu.Construct(ctx, problem.Spec{Target: "franke"}, recipe.Recipe{N: int(n), L: 4}, "out.safetensors")
		},
	},
	{name: "memorize", command: "memorize torus-{n}.csv --resolution 0.001 -o out.safetensors", sizes: []float64{100, 1e5}, same: "network.width network.depth"},
	{
		name: "predict/npy", before: onTorus, command: "predict net.safetensors torus-{n}.npy -o out.npy", sizes: []float64{100, 2e6}, same: "out.npy",
		python: "evalgpu.Model('net.safetensors')(numpy.load('torus-{n}.npy'))",
		library: func(ctx context.Context, n int64) (any, error) {
			return evalgpu.Predict(ctx, "net.safetensors", sized("torus-{n}.npy", n), evalgpu.PredictOptions{Out: "out.npy"})
		},
	},
	{name: "predict/csv", before: onTorus, command: "predict net.safetensors torus-{n}.csv -o out.npy", sizes: []float64{100, 1e6}, same: "out.npy"},
	{
		name: "convert", before: "construct --target franke -N {n} -L 2 -o net.safetensors", command: "convert net.safetensors out.onnx",
		sizes: []float64{2, 48}, same: "network.nonzeros",
	},
	{
		name: "cover/csv", command: "cover koch-{n}.csv", sizes: []float64{1e3, 1e6}, same: "scales.4.cells points",
		python: "evalgpu.cover('koch-{n}.csv')",
		library: func(ctx context.Context, n int64) (any, error) {
			_, m, err := evalgpu.Cover(ctx, problem.Spec{On: sized("koch-{n}.csv", n)}, cover.Options{}, "", report.Plot{})
			return m, err
		},
	},
	{name: "cover/torus", command: "cover torus --max-cells {n}", sizes: []float64{1e4, 3e5}, same: "scales.3.cells"},
	{name: "cover/helix", command: "cover helix --embed {n}", sizes: []float64{4, 30}, same: "scales.4.cells"},
	{
		// The builds round their batches differently, so training reaches only a like error.
		name: "train", command: "train --target franke --hidden 48x3 --steps {n} --prove=false -o out.safetensors", sizes: []float64{100, 1e4}, same: "l2", tolerance: 1,
		python: "evalgpu.train(target='franke', hidden='48x3', steps={n}, prove=False)",
		library: func(ctx context.Context, n int64) (any, error) {
			return evalgpu.Train(ctx, evalgpu.TrainOptions{
				Problem: problem.Spec{Target: "franke"}, Options: train.Options{Hidden: []int{48, 48, 48}, Steps: int(n)},
				Measure: sup.Options{Prove: sup.ProveNever}, Out: "out.safetensors",
			})
		},
	},
	{
		name: "compare/rows", command: "compare --target 'x*exp(-y)' -N 1 -L 1 --rows constructed,trained-same-parameters,interpolation --seeds 2 --steps {n}",
		sizes: []float64{100, 5000}, same: "rows.0.l2.median rows.2.l2.median",
	},
	{
		name: "compare/perturb", same: "rows.0.perturbation.sup_survives.median",
		command: "compare --target 'abs(x-0.4)^1.5' -N 4 -L 1 --rows constructed,trained-same-parameters --seeds 1 --perturb",
	},
	{name: "sweep", command: smallRuns, sizes: []float64{1e3, 1e7}, same: "rate.fitted rows.3.l2"},
	{name: "work", before: smallRuns + " --shard 1/4", command: "work runs", sizes: []float64{1e3, 1e7}},
	{name: "report", before: smallRuns, command: "report runs", sizes: []float64{1e3}, same: "rate.fitted"},
	{
		name: "regress", command: "regress --target franke --smoothness 2 --noise 0.1 --estimators least-squares --sizes 100,300,{n}",
		sizes: []float64{1e3, 3e5}, same: "rows.2.estimates.least-squares.risk.median", tolerance: 1e-6,
	},
	{name: "bench", command: "bench square --time 300ms --batch {n}", sizes: []float64{16, 1e6}, rate: benchRate},
	{name: "inspect", before: "construct --target franke -N {n} -L 4 -o net.safetensors", command: "inspect net.safetensors --at 0.3,0.7", sizes: []float64{2, 64}, alone: true},
	{name: "devices", command: "devices"},
}

// scaled returns the sizes that a scale leaves. None falls below the least of several.
func (j job) scaled(scale float64) []int64 {
	if j.sizes == nil {
		return []int64{0}
	}
	var sizes []int64
	for _, n := range j.sizes {
		if len(j.sizes) == 1 || n > j.sizes[0] {
			n = math.Ceil(n * scale)
		}
		if len(sizes) == 0 || int64(n) > sizes[0] {
			sizes = append(sizes, int64(n))
		}
	}
	return sizes
}

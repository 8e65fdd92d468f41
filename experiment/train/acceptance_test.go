//go:build acceptance

package train

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
)

func TestDefaultsLearnTheWave(t *testing.T) {
	p := posed(wave, "")
	for name, c := range map[string]struct {
		job   Job
		limit float64
	}{
		"64x4":      {Job{Problem: p, Options: Options{Hidden: []int{64, 64, 64, 64}}}, 0.005},
		"-N 4 -L 4": {Job{Problem: p, Like: constructed(t, 4, 4)}, 0.01},
	} {
		var errors []float64
		for c.job.Seed = range uint64(10) {
			r := must(Run(t.Context(), c.job))
			if r.Outcome != Trained {
				t.Fatalf("%s with the seed %d: %s", name, c.job.Seed, r.Outcome)
			}
			errors = append(errors, *must(sup.Measure(t.Context(), r.Network, p, sup.Options{Samples: 1e5, Prove: sup.ProveNever})).Sup.Lower)
		}
		slices.Sort(errors)
		median := (errors[4] + errors[5]) / 2
		t.Logf("%s: sup errors from %.2g to %.2g, with the median %.2g", name, errors[0], errors[9], median)
		if !(median < c.limit) {
			t.Errorf("that is not below %v", c.limit)
		}
	}
}

// bracketOf trains on one thread, and returns both ends of the sup error. The upper one is +Inf without a proof.
func bracketOf(t *testing.T, spec problem.Spec, hidden string, o Options, prove sup.Proving) (lower, upper float64) {
	t.Helper()
	o.Hidden = must(ParseHidden(hidden))
	p := must(spec.Resolve())
	r := must(Run(t.Context(), Job{Problem: p, Options: o, Engine: engine.Options{Device: "cpu", Threads: 1}}))
	if r.Outcome != Trained {
		t.Fatalf("%s at %s with %+v: %s", spec.Target, hidden, o, r.Outcome)
	}
	bracket := must(sup.Measure(t.Context(), r.Network, p, sup.Options{Samples: 2e5, Prove: prove})).Sup
	return *bracket.Lower, *cmp.Or(bracket.Upper, new(math.Inf(1)))
}

const cusp = "sqrt(abs(x-0.3))"

// tuned are the problems that Auto was tuned on, with the limit for the median of its proved errors.
var tuned = []struct {
	target, hidden string
	limit          float64
}{
	{wave, "64x4", 2e-4}, {wave, "34x2", 1.2e-3}, {cusp, "64x4", 4e-3}, {"sin(2*pi*x)*cos(pi*y)", "64x4", 3e-3}, {wave, "62x32", 2e-4},
}

// medianBracket is that of five seeds.
func medianBracket(t *testing.T, target, hidden string, optimizer Optimizer) (lower, upper float64) {
	t.Helper()
	var lowers, uppers [5]float64
	for seed := range lowers {
		lowers[seed], uppers[seed] = bracketOf(t, problem.Spec{Target: target}, hidden, Options{Optimizer: optimizer, Seed: uint64(seed)}, sup.ProveAlways)
	}
	slices.Sort(lowers[:])
	slices.Sort(uppers[:])
	t.Logf("%s on %s at %s: proved %.2g", optimizer, target, hidden, uppers)
	return lowers[2], uppers[2]
}

func TestAutoReachesItsErrors(t *testing.T) {
	for _, c := range tuned {
		if _, upper := medianBracket(t, c.target, c.hidden, Auto); !(upper <= c.limit) {
			t.Errorf("that is not within %v", c.limit)
		}
	}
}

func TestAutosErrorFallsWithSize(t *testing.T) {
	small, _ := medianBracket(t, cusp, "8x2", Auto)
	if _, large := medianBracket(t, cusp, "64x4", Auto); !(5*large <= small) {
		t.Errorf("it falls only %.1f times", small/large)
	}
}

// None of these had a part in the tuning, and they should not get one.
func TestAutoGainsOnOtherProblems(t *testing.T) {
	cases := []struct {
		spec   problem.Spec
		hidden string
	}{
		{problem.Spec{Target: "exp(-10*x^2)*cos(12*x)", On: "[-1,1]"}, "48x3"},
		{problem.Spec{Target: "tanh(60*(x-0.6))"}, "16x2"},
		{problem.Spec{Target: "log(x+1e-3)"}, "12x12"},
		{problem.Spec{Target: "exp(x)", On: "[-2,3]"}, "10x1"},
		{problem.Spec{Target: "1/(1+25*(x^2+y^2))", On: "[-1,1]^2"}, "64x3"},
		{problem.Spec{Target: "abs(x-y^2)+x*y"}, "24x2"},
		{problem.Spec{Target: "sin(4*x+y^2)"}, "200x2"},
		{problem.Spec{Target: "log(x^2+y^2)*x", On: "[-1,1]^2", Where: "abs(x^2+y^2-0.6) <= 0.4"}, "32x4"},
		{problem.Spec{Target: "cos(5*x)*exp(y)", On: "sierpinski"}, "32x3"},
		{problem.Spec{Target: "x1*x2*x3+exp(x3)", On: "sphere"}, "48x3"},
		{problem.Spec{Target: "exp(x1)*sin(4*x2)", On: "(cos(2*pi*t), sin(4*pi*t))", Embed: 10}, "32x3"},
		{problem.Spec{Target: "sqrt(1+x1^2+x2*x3)", On: "[0,2]^3"}, "40x4"},
		{problem.Spec{Target: "sin(pi*x1*x2)+2*(x3-0.5)^2+x4*x5"}, "64x3"},
	}
	mean := 0.0
	for _, c := range cases {
		adam, _ := bracketOf(t, c.spec, c.hidden, Options{}, sup.ProveNever)
		auto, _ := bracketOf(t, c.spec, c.hidden, Options{Optimizer: Auto}, sup.ProveNever)
		t.Logf("%s at %s: Adam %.2g, and auto %.2g: %.1f times", c.spec.Target, c.hidden, adam, auto, adam/auto)
		if !(auto < adam) {
			t.Error("auto loses")
		}
		mean += math.Log(adam/auto) / float64(len(cases))
	}
	t.Logf("the geometric mean is %.1f", math.Exp(mean))
	if !(math.Exp(mean) >= 3) {
		t.Error("that is below 3")
	}
}

func BenchmarkTargetAutoBesideAdam(b *testing.B) {
	for _, c := range tuned {
		job := Job{Problem: posed(c.target, ""), Options: Options{Hidden: must(ParseHidden(c.hidden))}, Engine: engine.Options{Device: "cpu", Threads: 1}}
		adam := must(Run(b.Context(), job)).Seconds
		job.Optimizer = Auto
		auto := must(Run(b.Context(), job)).Seconds
		b.Logf("%s at %s: Adam takes %.2g s, and auto %.2g s: %.1f times", c.target, c.hidden, adam, auto, auto/adam)
		if !(auto <= 10*adam) {
			b.Error("that is too slow")
		}
	}
}

// Our time includes the start, the compiler and fresh points; PyTorch's is its steps alone, on one batch.
func BenchmarkTargetStepsBesidePyTorch(b *testing.B) {
	for _, hidden := range []string{"64x4", "64x36", "256x8"} {
		for _, precision := range []engine.Precision{engine.Float32, engine.Float64} {
			job := Job{Problem: posed(wave, ""), Options: Options{Hidden: must(ParseHidden(hidden))}, Engine: engine.Options{Device: "cpu", Precision: precision}}
			peer := askPyTorch(b, map[string]any{"widths": must(job.resolved()).widths(), "precision": precision, "batch": 256, "threads": runtime.GOMAXPROCS(0), "seconds": 1}).StepsPerSecond
			job.Steps = int(4 * peer)
			r := must(Run(b.Context(), job))
			ours := float64(r.Step) / r.Seconds
			b.Logf("%s in %s on %s: %.0f steps a second, and PyTorch %.0f: %.1f times", hidden, precision, r.Device, ours, peer, ours/peer)
			b.ReportMetric(ours/peer, hidden+"-"+string(precision))
			if r.Outcome != Trained || !(ours >= peer) {
				b.Errorf("that is too slow, or the run is %s", r.Outcome)
			}
		}
	}
}

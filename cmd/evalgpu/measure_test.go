package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// linearFile saves the network x ↦ weights·x.
func linearFile(t *testing.T, name string, weights ...[]float64) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	net, err := network.Dense(network.DenseLayer{Weights: weights, Bias: make([]float64, len(weights))})
	if err == nil {
		err = netfile.Save(path, net)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func brackets(b sup.Bracket, want float64) bool {
	return b.Upper != nil && *b.Lower <= want && want <= *b.Upper && *b.Upper <= 1.01**b.Lower
}

func TestEvalOfATuple(t *testing.T) {
	args := []string{"eval", linearFile(t, "swap.onnx", []float64{0, 1}, []float64{-1, 0}), "--target", "(x2/2, -sin(x1))", "--on", "[-1,1]^2", "--samples", "1e3"}
	r := decoded[sup.Report](t, args...)
	if !brackets(r.Sup, 0.5) || len(r.Outputs) != 2 || !brackets(r.Outputs[0].Sup, 0.5) || !brackets(r.Outputs[1].Sup, 1-math.Sin(1)) {
		t.Errorf("got %+v", r)
	}
	if r := decoded[sup.Report](t, append(args, "--output", "2", "-o", t.TempDir(), "--parts", "2")...); r.Target != "-sin(x1)" || r.Outputs != nil || !brackets(r.Sup, 1-math.Sin(1)) {
		t.Errorf("its second output gives %+v", r)
	}
	if screen := succeeds(t, append(args, "--plot", filepath.Join(t.TempDir(), "error.png"))...); !strings.Contains(screen, "0.15852") || !strings.Contains(screen, "in output 1") {
		t.Errorf("the screen is\n%s", screen)
	}
	refuses(t, "has 2 outputs, and the target has 3", "eval", args[1], "--target", "(x, y, 0)")
	refuses(t, "has 2 outputs, and the target has 3", "eval", args[1], "--target", "(x, y, 0)", "--output", "1")
	refuses(t, "pick one with --output", "eval", args[1], "--target", "x")
	refuses(t, "takes one output", append(args, "-o", t.TempDir())...)
}

func TestEvalOfADistance(t *testing.T) {
	a, b := linearFile(t, "a.onnx", []float64{0, 1}, []float64{-1, 0}), linearFile(t, "b.safetensors", []float64{0.25, 1}, []float64{-1, 0.5})
	args := []string{"eval", a, "--target", b, "--samples", "1e3"}
	if r := decoded[sup.Report](t, append(args, "--on", "[0,2]^2", "--plot", filepath.Join(t.TempDir(), "error.png"))...); r.Target != b || !brackets(r.Sup, 1) || !brackets(r.Outputs[0].Sup, 0.5) {
		t.Errorf("got %+v", r)
	}
	if r := decoded[sup.Report](t, append(args, "--output", "1")...); r.Set != "[0,1]^2" || !brackets(r.Sup, 0.25) {
		t.Errorf("its first output gives %+v", r)
	}
	refuses(t, "the same inputs and outputs", "eval", a, "--target", linearFile(t, "c.onnx", []float64{1, 1}))
	refuses(t, "in parts takes neither", append(args, "-o", t.TempDir())...)
}

func TestOnlyEvalTakesANetworkAsItsTarget(t *testing.T) {
	for target, says := range map[string]string{"(x, y)": "tuple of 2 formulas", "net.onnx": "is a network"} {
		for _, command := range []string{"eval -N 2 -L 2", "construct -N 2 -L 2 -o " + t.TempDir() + "/n.onnx", "sweep -N 2,4 -L 2", "compare -N 2 -L 2", "regress --noise 0.1"} {
			refuses(t, says, append(strings.Fields(command), "--target", target)...)
		}
	}
}

func TestEvalOfATable(t *testing.T) {
	sum, table := linearFile(t, "sum.onnx", []float64{1, 1}), writeFile(t, "test.csv", "a,b,y\n1,2,3\n\n2,2,7\n0,1,0\n")
	d := decoded[sup.Report](t, "eval", sum, "--data", table).Data
	if d.Max != 3 || !(math.Abs(d.Mean-4.0/3) < 1e-15) || d.WorstRow != 2 || d.WorstPlace != "row 2 (line 4)" {
		t.Errorf("got %+v", d)
	}
	if screen := succeeds(t, "eval", sum, "--data", table, "--columns", "y,b,a"); !strings.Contains(screen, "7, at row 2") {
		t.Errorf("the screen is\n%s", screen)
	}
	refuses(t, "leave out the other target", "eval", sum, "--data", table, "--target", "x")
	refuses(t, "name the network's file", "eval", "--data", table)
}

func TestTheVerdictIsTheExitStatus(t *testing.T) {
	args := []string{"eval", linearFile(t, "sum.onnx", []float64{1, 1, 1, 1, 1}), "--target", "x1*x5", "--json", "--samples", "1e3"}
	for flags, want := range map[string]string{"--below 4.1": "0 proved", "--below 3.9": "3 refuted", "--below 4.1 --prove=false": "4 unknown"} {
		status, stdout, stderr := execute(t, append(args, strings.Fields(flags)...)...)
		var r struct{ Verdict string }
		if err := json.Unmarshal([]byte(stdout), &r); err != nil || fmt.Sprint(status, " ", r.Verdict) != want || stderr != "" {
			t.Errorf("%s: status %d, %+v, %v, %q; want %s", flags, status, r, err, stderr, want)
		}
	}
	refuses(t, "positive number", append(args, "--below", "0")...)
}

func TestALooseBoundTakesFewRegions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.safetensors")
	succeeds(t, "train", "--target", "sin(2*pi*x1)*cos(pi*x2)", "--hidden", "32x3", "--steps", "1000", "--samples", "1e3", "--prove=false", "-o", path)
	whole := decoded[sup.Report](t, "eval", path, "--samples", "1e4", "--time", "5m").Sup
	loose := decoded[sup.Report](t, "eval", path, "--samples", "1e4", "--time", "5m", "--below", fmt.Sprint(10**whole.Lower)).Sup
	if 5*loose.Weights.Regions > whole.Weights.Regions {
		t.Errorf("ten times the error takes %d regions, and the bracket %d", loose.Weights.Regions, whole.Weights.Regions)
	}
}

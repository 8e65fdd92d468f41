package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network/netfile"
)

func inspected(t *testing.T, target string, size ...string) map[string]evalgpu.InspectedStage {
	t.Helper()
	path := filepath.Join(t.TempDir(), "net.safetensors")
	succeeds(t, append([]string{"construct", "--target", target, "-o", path}, size...)...)
	r := decoded[evalgpu.Inspection](t, "inspect", path, "--at", "(0.3, 0.7)")
	stages, nonzeros := map[string]evalgpu.InspectedStage{}, 0
	for _, s := range r.Stages {
		stages[s.Name], nonzeros = s, nonzeros+s.Nonzeros
		if s.First < 1 || s.Last < s.First || s.Last > r.Network.Depth || s.Width > r.Network.Width {
			t.Errorf("%v: the stage %+v is outside %+v", size, s.Stage, r.Network)
		}
	}
	if nonzeros > r.Network.Nonzeros || 3*nonzeros < r.Network.Nonzeros {
		t.Errorf("%v: the stages have %d of %d nonzeros", size, nonzeros, r.Network.Nonzeros)
	}
	return stages
}

func TestInspectShowsWhatEachStageComputes(t *testing.T) {
	const target = "exp(x*y)*sin(3*x+2*y)"
	value := math.Exp(0.21) * math.Sin(2.3)
	for _, c := range []struct {
		size      string
		stage     string
		want      []float64
		tolerance float64
	}{
		{"-N 4 -L 4", "staircase", []float64{7, 16}, 0}, // of 24 cells a side
		{"-N 4 -L 4", "gate", []float64{0}, 0},
		{"-N 4 -L 4 --max-weight 2", "staircase", []float64{7, 16}, 0},
		{"-N 4 -L 4 --smoothness 2", "staircase", []float64{4, 11, 0.3, -0.3}, 1e-9}, // of 16
		{"-N 4 -L 4 --smoothness 2", "polynomial", []float64{value}, 1e-2},
		{"-N 4 -L 4 --smoothness 2 --max-weight 2", "join", []float64{value}, 1e-2},
		{"-N 2 -L 8 --smoothness 2 --strict", "polynomial", []float64{value}, 1e-2},
		{"--error 1e-4 --method composed", "sin1", []float64{math.Sin(2.3)}, 1e-4},
		{"--error 1e-4 --method chebyshev", "Chebyshev polynomials", []float64{-0.4, -0.68, 0.944}, 1e-4},
		{"--error 1e-1 --method interpolation", "hat functions", []float64{value}, 1e-1},
		{"--error 1e-1 --method yarotsky --smoothness 2", "polynomials and products", []float64{value}, 1e-1},
	} {
		stage := inspected(t, target, strings.Fields(c.size)...)[c.stage]
		near := func(got *float64, want float64) bool { return got != nil && math.Abs(*got-want) <= c.tolerance }
		if len(stage.Values) == 0 || len(stage.Values[0]) < len(c.want) || !slices.EqualFunc(stage.Values[0][:len(c.want)], c.want, near) {
			t.Errorf("%s: the %s does not give %v", c.size, c.stage, c.want)
		}
	}
	stages := inspected(t, target, "-N", "4", "-L", "4")
	if lookup, bits := stages["lookup"], stages["bit extraction"]; lookup.First <= stages["staircase"].First || bits.Last <= lookup.Last {
		t.Errorf("the lookup is %+v and the bit extraction %+v", lookup.Stage, bits.Stage)
	}
}

func TestInspectTakesAnyNetwork(t *testing.T) {
	dir, net := t.TempDir(), reference.Dense(1, 2, 5, 4, 1)
	path, figure := filepath.Join(dir, "net.onnx"), filepath.Join(dir, "layers.svg")
	if err := netfile.Save(path, net); err != nil {
		t.Fatal(err)
	}
	r := decoded[evalgpu.Inspection](t, "inspect", path, "--at", "0.25,-1", "--plot", figure)
	if want := reference.Float64(net, []float64{0.25, -1})[0]; len(r.Stages) != 0 || len(r.Layers) != 3 || r.Layers[1].Nonzeros != 20 || !(math.Abs(*r.Outputs[0]-want) < 1e-12) {
		t.Errorf("got %+v, and the output is %v", r, want)
	}
	if _, err := os.Stat(figure); err != nil {
		t.Error(err)
	}
	refuses(t, "has 2 inputs", "inspect", path, "--at", "0.5")
	refuses(t, "finite", "inspect", path, "--at", "0.5,NaN")
}

func TestChangedWeightsHaveNoStages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.safetensors")
	succeeds(t, "construct", "--target", "x*x", "-N", "2", "-L", "2", "-o", path)
	net, err := netfile.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	net.Layers[1].Weights.Values[0] *= 2
	if err := netfile.Save(path, net); err != nil {
		t.Fatal(err)
	}
	if text := succeeds(t, "inspect", path); strings.Contains(text, "staircase") || !strings.Contains(text, "output") {
		t.Errorf("got\n%s", text)
	}
}

package onnx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/reference"
)

func peer[T any](t *testing.T, input any, args ...string) (output T) {
	t.Helper()
	python := os.Getenv("PEERS_PYTHON")
	if python == "" {
		t.Skip("PEERS_PYTHON names no Python with ONNX Runtime and PyTorch")
	}
	data, err := json.Marshal(input)
	must(t, err)
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python, append([]string{"testdata/peer.py"}, args...)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(data), &messages
	if data, err = cmd.Output(); err != nil {
		t.Fatalf("%v: %s", err, &messages)
	}
	must(t, json.Unmarshal(data, &output))
	return output
}

func TestONNXRuntimeAgrees(t *testing.T) {
	for name, net := range exportable(t) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "net.onnx")
			must(t, Save(path, net))
			x := reference.Uniform(1, 2000*net.Inputs)
			got := peer[[][]float64](t, slices.Collect(slices.Chunk(x, net.Inputs)), "run", path)
			program, err := engine.Load(t.Context(), net, nil, engine.Options{})
			must(t, err)
			defer program.Close()
			want := make([]float64, 2000*net.Outputs())
			must(t, program.Predict(t.Context(), x, want))
			t.Log("largest difference:", agree(t, slices.Concat(got...), want, 1e-6))
		})
	}
}

func TestONNXRuntimeStaysInTheFloat32Bracket(t *testing.T) {
	folder, plans, points := t.TempDir(), map[string]plan{}, map[string][][]float64{}
	for seed := range uint64(100) {
		r, name := rand.New(rand.NewPCG(seed, 2)), fmt.Sprint(seed, ".onnx")
		plans[name] = randomPlan(r, true, 1, 1, []float64{1, 1e3, 1e-3}[seed%3])
		must(t, os.WriteFile(filepath.Join(folder, name), plans[name].model().bytes(), 0o600))
		points[name] = slices.Collect(slices.Chunk(reference.Uniform(seed, 10*plans[name].inputs), plans[name].inputs))
	}
	b := measured(t, decoded(t, squaring(10)), "x^2", "").Sup.Float32
	must(t, os.WriteFile(filepath.Join(folder, "square.onnx"), squaring(10).bytes(), 0o600))
	points["square.onnx"] = slices.Collect(slices.Chunk(append(b.At, reference.Uniform(1, 20_000)...), 1))

	runs := peer[map[string][2][]float64](t, points, "float32", folder)
	for name, p := range plans {
		net := decoded(t, p.model())
		for i, x := range points[name] {
			y, _ := p.exact(x).Float64()
			agree(t, []float64{runs[name][0][i], runs[name][1][i]}, []float64{y, y}, distanceBound(t, net, y, domain.PointBox(x), true))
		}
	}
	for i, x := range points["square.onnx"] {
		if e := math.Abs(runs["square.onnx"][1][i] - x[0]*x[0]); !(e <= *b.Upper) || i == 0 && !(e >= *b.Lower) {
			t.Fatalf("at %v the error is %v, and the bracket [%v, %v] at %v", x, e, *b.Lower, *b.Upper, b.At)
		}
	}
}

// ONNX Runtime must agree with the network, and stay within what is proved of a run in float32.
func TestPyTorchModels(t *testing.T) {
	cases := peer[map[string]struct{ X, Y [][]float64 }](t, nil, "export", t.TempDir())
	if len(cases) < 38 {
		t.Errorf("%d models, want 38, and more with the newer exporter", len(cases))
	}
	for path, c := range cases {
		t.Run(filepath.Base(path), func(t *testing.T) {
			net, err := Load(path)
			must(t, err)
			for i, x := range c.X {
				agree(t, reference.Float64(net, x), c.Y[i], 1e-5)
				for k, y := range c.Y[i] {
					one, err := net.Output(k + 1)
					must(t, err)
					exact := reference.Float64(one, x)
					agree(t, []float64{y}, exact, distanceBound(t, one, exact[0], domain.PointBox(x), true))
				}
			}
		})
	}
}

// Refusals is for a test outside the package, which can import netfile.
var Refusals = peer[map[string][]string]

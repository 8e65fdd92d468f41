package onnx

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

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

func TestPyTorchModels(t *testing.T) {
	cases := peer[map[string]struct{ X, Y [][]float64 }](t, nil, "export", t.TempDir())
	if len(cases) != 6 {
		t.Errorf("%d models, want 6", len(cases))
	}
	for path, c := range cases {
		t.Run(filepath.Base(path), func(t *testing.T) {
			net, err := Load(path)
			must(t, err)
			for i, x := range c.X {
				agree(t, reference.Float64(net, x), c.Y[i], 1e-5)
			}
		})
	}
}

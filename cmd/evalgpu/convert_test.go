package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network/netfile"
)

func TestONNXKeepsTheGuarantee(t *testing.T) {
	exported, back := filepath.Join(t.TempDir(), "wave.ONNX"), filepath.Join(t.TempDir(), "wave.safetensors")
	built := decoded[sup.Report](t, "construct", "--target", "sin(2*pi*x)", "-N", "2", "-L", "2", "-o", exported)
	succeeds(t, "convert", exported, back)
	points := writeFile(t, "points.csv", "0.1\n0.7\n")
	if a, b := succeeds(t, "predict", exported, points), succeeds(t, "predict", back, points); a != b {
		t.Errorf("the two files predict %q and %q", a, b)
	}
	for _, path := range []string{exported, back} {
		if b := decoded[sup.Report](t, "eval", path, "--samples", "100").Sup; *b.Proof != sup.ByConstruction || *b.Upper != *built.Sup.Upper {
			t.Errorf("%s has the bound %v from the %s, want %v", path, *b.Upper, *b.Proof, *built.Sup.Upper)
		}
	}
}

func TestEvalOfAForeignModel(t *testing.T) {
	path, net := filepath.Join(t.TempDir(), "model.onnx"), reference.Dense(1, 2, 8, 8, 3)
	if err := netfile.Save(path, net); err != nil {
		t.Fatal(err)
	}
	args := []string{"eval", path, "--target", "0", "--samples", "100", "--time", "5m"}
	refuses(t, "--output", args...)
	refuses(t, "numbered 1 to 3", append(args, "--output", "0")...)
	refuses(t, "positive duration", append(args, "--time", "0s")...)
	b := decoded[sup.Report](t, append(args, "--output", "2")...).Sup
	if y := reference.Float64(net, b.At)[1]; *b.Proof != sup.ByWeights || !(max(y, -y) <= *b.Upper && *b.Upper <= 1.01*max(y, -y)) {
		t.Errorf("output 2 is %v at the witness, and the bound %v from the %s", y, *b.Upper, *b.Proof)
	}
	if b := decoded[sup.Report](t, append(args, "--output", "2", "--prove=false")...).Sup; b.Upper != nil {
		t.Errorf("--prove=false gave the bound %v", *b.Upper)
	}
}

func TestBadConversions(t *testing.T) {
	to := filepath.Join(t.TempDir(), "net.onnx")
	refuses(t, "which format", "convert", to, "net.pt")
	refuses(t, "not an ONNX model", "convert", writeFile(t, "text.onnx", "hello"), to)
	refuses(t, "float64", "construct", "--target", "sin(2*pi*x)", "-N", "1", "-L", "48", "--word-bits", "0", "-o", to)
	if _, err := os.Stat(to); err == nil {
		t.Error("a refused conversion left a file")
	}
}

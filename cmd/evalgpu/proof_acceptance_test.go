//go:build acceptance

package main

import (
	"path/filepath"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/sup"
)

func TestATrainedNetworkIsBracketedInTheDefaultTime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trained.onnx")
	succeeds(t, "train", "--target", "sin(2*pi*x1)*cos(pi*x2)", "--hidden", "64x4", "--steps", "20000", "-o", path)
	b := decoded[sup.Report](t, "eval", path).Sup
	t.Logf("from %v, after %d regions and %.2f s", *b.Lower, b.Weights.Regions, b.Weights.Seconds)
	if b.Upper == nil || !(*b.Upper <= 1.01**b.Lower) {
		t.Errorf("the proof stopped for %s", b.Weights.Stop)
	}
}

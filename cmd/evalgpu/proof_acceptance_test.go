//go:build acceptance

package main

import (
	"path/filepath"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/sup"
)

// A trained network gets its 1% bracket within the default time.
func BenchmarkTargetBracket(b *testing.B) {
	path := filepath.Join(b.TempDir(), "trained.onnx")
	succeeds(b, "train", "--target", "sin(2*pi*x1)*cos(pi*x2)", "--hidden", "64x4", "--steps", "20000", "-o", path)
	got := decoded[sup.Report](b, "eval", path).Sup
	b.Logf("from %v, after %d regions and %.2f s", *got.Lower, got.Weights.Regions, got.Weights.Seconds)
	if got.Upper == nil || !(*got.Upper <= 1.01**got.Lower) {
		b.Errorf("the proof stopped for %s", got.Weights.Stop)
	}
}

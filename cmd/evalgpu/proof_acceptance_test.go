//go:build acceptance

package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/reference"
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

// The slowest proofs known, on one core.
func BenchmarkTargetProofs(b *testing.B) {
	for name, c := range map[string]struct {
		flags   []string
		seconds float64
		regions int64
	}{
		"five":     {[]string{"--prove"}, 10, math.MaxInt64},
		"deep":     {nil, 12, math.MaxInt64},
		"governor": {[]string{"--output", "2", "--target", "x3^2*0.5*sin(2*x1)-sin(x1)-3*x2", "--on", "[-1,1]^3"}, 10, 6000},
	} {
		b.Run(name, func(b *testing.B) {
			args := []string{"eval", reference.Shared(b, "proofs/"+name+".safetensors"), "--threads", "1", "--time", "5m"}
			got := decoded[sup.Report](b, append(args, c.flags...)...).Sup.Weights
			b.Logf("%d regions in %.2f s", got.Regions, got.Seconds)
			if got.Stop != proof.Closed || !(got.Seconds <= c.seconds) || got.Regions > c.regions {
				b.Errorf("the proof stopped for %s, and may take %v s and %d regions", got.Stop, c.seconds, c.regions)
			}
		})
	}
}

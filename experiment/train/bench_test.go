package train

import (
	"testing"

	"github.com/evalgpu/evalgpu/engine"
)

func BenchmarkStep(b *testing.B) {
	for _, device := range engine.Devices() {
		for _, hidden := range []string{"64x4", "64x36", "256x8"} {
			if !device.Usable || device.Simulated || device.ID == "cpu:go" {
				continue
			}
			b.Run(device.ID+"/"+hidden, func(b *testing.B) {
				s := must(open(b.Context(), Job{Problem: posed(wave, ""), Options: Options{Hidden: must(ParseHidden(hidden))}, Engine: engine.Options{Device: device.ID}}))
				d := must(adam{}.load(b.Context(), s, s.phases[0]))
				defer d.Close()
				b.ResetTimer()
				must(d.take(b.Context(), 0, b.N, func(int) float64 { return s.Rate / 10 }))
			})
		}
	}
}

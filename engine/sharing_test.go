package engine_test

import (
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/enginetest"
	"github.com/evalgpu/evalgpu/internal/reference"
)

// A batch that is long enough is split at its blocks. It must give the bits of batches that are too short for that.
func TestSharedBlocksKeepTheBits(t *testing.T) {
	for seed := range uint64(24) {
		o := engine.Options{
			Device:    "cpu",
			Precision: []engine.Precision{engine.Float32, engine.Float64, engine.Exact}[seed%3],
			Threads:   1 + int(seed%2),
		}
		net, n := reference.Cellular(seed), 1<<16+11*int(seed)
		if o.Precision == engine.Exact {
			n = 1<<10 + 11*int(seed)
		}
		x := reference.Clustered(seed, n, net.Inputs)
		err := enginetest.With(t.Context(), net, nil, o, func(p *engine.Program) error {
			var want []float64
			for few := range slices.Chunk(x, 128*net.Inputs) {
				y := make([]float64, len(few)/net.Inputs*net.Outputs())
				if err := p.Predict(t.Context(), few, y); err != nil {
					return err
				}
				want = append(want, y...)
			}
			return enginetest.Predicts(t.Context(), p, x, want)
		})
		if err != nil {
			t.Errorf("network %d in %s: %v", seed, o.Precision, err)
		}
	}
}

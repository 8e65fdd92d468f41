package engine_test

import (
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/enginetest"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/network"
)

// A batch that is long enough is split at its blocks. It must give the bits of batches that are too short for that.
func splitKeepsTheBits(t *testing.T, net *network.Network, o engine.Options, x []float64) error {
	t.Helper()
	return enginetest.With(t.Context(), net, nil, o, func(p *engine.Program) error {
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
}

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
		err := splitKeepsTheBits(t, net, o, reference.Clustered(seed, n, net.Inputs))
		if err != nil {
			t.Errorf("network %d in %s: %v", seed, o.Precision, err)
		}
	}
}

func TestARepeatedBlockKeepsTheBits(t *testing.T) {
	for precision, n := range map[engine.Precision]int{engine.Float64: 1 << 16, engine.Exact: 1 << 10} {
		inside, between := reference.TwoCopiesPoints(n)
		for _, x := range [][]float64{inside, between} {
			if err := splitKeepsTheBits(t, reference.TwoCopies([2]uint64{1, 1}), engine.Options{Device: "cpu", Precision: precision}, x); err != nil {
				t.Errorf("in %s: %v", precision, err)
			}
		}
	}
}

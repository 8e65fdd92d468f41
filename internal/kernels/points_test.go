package kernels_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

func TestPointsFollowTheirDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		seed, first, stretch := r.Uint64(), r.Uint64()>>r.IntN(64), r.Uint64()>>r.IntN(64)
		share := kernels.AxisShare{Bits: r.Uint64N(65)}
		for round := range share.Shifts {
			share.Shifts[round], share.Masks[round] = r.Uint64N(65), r.Uint64()|r.Uint64()
		}
		for _, cpu := range kernels.CPUs() {
			positions, column := make([]float64, 27), make([]float64, 27)
			done := cpu.Positions(positions, seed, first, stretch)
			for i := range cpu.Coordinates(column, positions[:done], seed, first, &share) {
				random := splitmix.At(seed, first+uint64(i))
				jitter, _ := bits.Mul64(random, stretch)
				position := (first+uint64(i))*stretch + jitter
				picked := position << share.Shifts[0] & share.Masks[0]
				for round := 1; round < len(share.Shifts); round++ {
					picked = (picked + picked<<share.Shifts[round]) & share.Masks[round]
				}
				want := splitmix.Unit(picked | random>>share.Bits)
				if got := math.Float64bits(positions[i]); got != position || column[i] != want {
					t.Fatalf("%s has point %d at %x and %v, not %x and %v", cpu.Name, i, got, column[i], position, want)
				}
			}
		}
	}
}

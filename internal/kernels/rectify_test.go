package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

func TestRectifyHasItsTwinsBits(t *testing.T) {
	r, cpus := rand.New(rand.NewPCG(1, 2)), kernels.CPUs()
	for range 500 {
		rows := make([]float64, r.IntN(5)*2*kernels.Rays)
		for i := range rows {
			rows[i] = signed(r, []float64{0, r.Float64(), edges[r.IntN(len(edges))]}[r.IntN(3)])
		}
		rectified := func(c kernels.CPU) []float64 {
			all := slices.Concat(slices.Repeat([]float64{2}, kernels.Rays), rows)
			c.Rectify(all[kernels.Rays:], (*[kernels.Rays]float64)(all))
			return all
		}
		for _, c := range cpus {
			got, want := rectified(c), rectified(cpus[len(cpus)-1])
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
				t.Fatalf("%s makes %v of %v, not %v", c.Name, got, rows, want)
			}
		}
	}
}

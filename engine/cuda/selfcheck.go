//go:build gpu

package cuda

import (
	"context"
	"errors"
	"math"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/internal/splitmix"
)

const selfCheckPoints = 300

// selfCheck fails unless the device gives the CPU's bits.
func (r *resident) selfCheck(ctx context.Context, cpu backend.Worker) error {
	x := backend.Batch{X: make([]float64, selfCheckPoints*r.inputs), N: selfCheckPoints, PointStride: r.inputs, AxisStride: 1}
	for i := range x.X {
		// The engine does not know the network's domain: half of the points are
		// in the unit cube, and the others are about the origin at many scales.
		x.X[i] = splitmix.Unit(splitmix.At(0, uint64(i)))
		if point := i / r.inputs; point%2 == 1 {
			x.X[i] = math.Ldexp(x.X[i]-0.5, point/2%16-3)
		}
	}
	got, want := make([]float64, selfCheckPoints*len(r.Outputs)), make([]float64, selfCheckPoints*len(r.Outputs))
	if err := errors.Join(r.workers[0].Run(ctx, x, got), cpu.Run(ctx, x, want)); err != nil {
		return err
	}
	return r.Agrees("outputs", got, want)
}

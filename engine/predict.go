package engine

import (
	"context"
	"math"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Predict writes the network's outputs at the points x to y. Both are row-major:
// x has Inputs numbers for each point, and y has Outputs. After an error y holds
// nothing of use.
func (p *Program) Predict(ctx context.Context, x, y []float64) error {
	n := len(x) / p.inputs
	if len(x) != n*p.inputs || len(y) != n*p.outputs {
		return refusal.Errorf("the network maps %d inputs to %d outputs, which does not fit %d coordinates and room for %d outputs", p.inputs, p.outputs, len(x), len(y))
	}
	return spread(ctx, p, prediction{x, y, p.inputs, p.outputs}, n, p.batchSize(n, 1, math.MaxInt))
}

type prediction struct {
	x, y            []float64
	inputs, outputs int
}

func (j prediction) do(ctx context.Context, w *worker, first, n int) error {
	x := j.x[first*j.inputs:][:n*j.inputs]
	if i := firstNotFinite(x); i >= 0 {
		return refusal.Errorf("row %d of the points has the coordinate %v", first+i/j.inputs+1, x[i])
	}
	batch := backend.Batch{X: x, N: n, PointStride: j.inputs, AxisStride: 1, Shuffled: true}
	return w.Run(ctx, batch, j.y[first*j.outputs:][:n*j.outputs])
}

func firstNotFinite(values []float64) int {
	const exponent = 0x7ff << 52
	for i, v := range values {
		if math.Float64bits(v)&exponent == exponent {
			return i
		}
	}
	return -1
}

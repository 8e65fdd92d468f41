package formula

import (
	"context"
	"math"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Target is a function to approximate. At must be safe for concurrent use.
type Target interface {
	At(x []float64) float64
}

// A BatchTarget is a Target that is best asked for many values at once, and that can fail,
// such as another program. Its At is then NaN. Ask it through [Values].
type BatchTarget interface {
	Target
	// Values fills y with the values at the points x, which lie row after row.
	// It must be safe for concurrent use, and must neither change nor keep x.
	Values(ctx context.Context, x, y []float64) error
}

// Func makes any Go function a Target. It has no enclosures, so no error bound
// is proved for it.
type Func func(x []float64) float64

// At calls f.
func (f Func) At(x []float64) float64 { return f(x) }

// BatchFunc is [Func] for a function that takes many points at once.
type BatchFunc func(ctx context.Context, x, y []float64) error

// Values calls f.
func (f BatchFunc) Values(ctx context.Context, x, y []float64) error { return f(ctx, x, y) }

// At calls f for one point.
func (f BatchFunc) At(x []float64) float64 {
	var y [1]float64
	if f(context.Background(), x, y[:]) != nil {
		return math.NaN()
	}
	return y[0]
}

// Values fills y with the values of any target at the points x, which lie row after row.
func Values(ctx context.Context, t Target, x, y []float64) error {
	if len(y) == 0 {
		return nil
	}
	if t == nil || len(x) == 0 || len(x)%len(y) != 0 {
		return refusal.Errorf("%d values need a target, and as many points; there are %d coordinates", len(y), len(x))
	}
	if batch, ok := t.(BatchTarget); ok {
		return batch.Values(ctx, x, y)
	}
	dim := len(x) / len(y)
	for i := range y {
		if i%64 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		y[i] = t.At(x[i*dim:][:dim:dim])
	}
	return nil
}

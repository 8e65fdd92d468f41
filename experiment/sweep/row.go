package sweep

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/guarantee"
)

// A Row is the result of one task.
type Row struct {
	Setting
	*sup.Report
	// Size is the theorem's: N·L, times √log₃(N+2) for the continuous method.
	Size float64 `json:"size"`
	// Error is what the rate is fitted to, and Norm names it. It is the lower end of
	// the sup error, or without smoothing the Lᵖ error. Where the arithmetic saw a far
	// larger error, it is that, and nil if the arithmetic overflowed.
	Error *float64 `json:"error"`
	Norm  string   `json:"norm"`
	// Floor marks a row whose error is set by the arithmetic and not by its size. Such
	// a row stays out of the fits.
	Floor bool `json:"floor"`
	// Repeat marks a row whose network a smaller size of its series gave too. It also stays out of the fits.
	Repeat bool `json:"repeat"`
	// LpBound is the theorem's bound on Error, where that is an Lᵖ error and the theorem has one.
	LpBound    *float64   `json:"lp_bound,omitempty"`
	Prediction Prediction `json:"prediction"`
}

func newRow(at Setting, r *sup.Report, magnitude float64, g *guarantee.Record, prediction Prediction) *Row {
	row := &Row{Setting: at, Report: r, Size: g.Size(at.N, at.L), Error: r.Sup.Lower, Norm: "sup", Prediction: prediction}
	// Rounding dominates if it adds a quarter to the error, or if few bits of the error are left.
	seen, leastError := r.Run.MaxError, 0x1p-42
	if r.Run.Precision == engine.Float32 {
		leastError = 0x1p-21
	}
	roundingDominates := seen == nil || *seen > 1.25**r.Sup.Lower
	switch {
	case g.Grid.Smoothing == guarantee.NoSmoothing && r.Lp != nil:
		row.Error, row.Norm = r.Lp.Error, fmt.Sprintf("L%g", r.Lp.P)
	case g.Grid.Smoothing == guarantee.NoSmoothing:
		row.Error, row.Norm = r.L2, "L2"
	case roundingDominates:
		row.Error = seen
	}
	if g.Theorem.Norm == row.Norm {
		row.LpBound = g.Theorem.Error
	}
	row.Floor = roundingDominates || g.Saturated || row.Error == nil || *row.Error <= leastError*magnitude
	return row
}

// InFit reports whether the rates are fitted to this row.
func (r *Row) InFit() bool { return !r.Floor && !r.Repeat }

// WidthDepth returns the network's width times its depth.
func (r *Row) WidthDepth() float64 { return float64(r.Network.Width) * float64(r.Network.Depth) }

// WLogW returns W·ln W, where W counts the network's nonzeros.
func (r *Row) WLogW() float64 {
	w := float64(r.Network.Nonzeros)
	return w * math.Log(max(w, 1))
}

// Continuous reports whether the network is Shen, Yang and Zhang's, whose size has a logarithm if N > 1.
func (r *Row) Continuous() bool { return r.Size != float64(r.N)*float64(r.L) }

// magnitudeOf is about the largest value of the target.
func magnitudeOf(ctx context.Context, p problem.Problem) (float64, error) {
	const samples = 256
	points := p.Set.Sample(samples, 0)
	var x []float64
	for i := int64(0); i < points.Len(); i += max(1, points.Len()/samples) {
		x = append(x, domain.PointAt(points, i)...)
	}
	values, err := p.Values(ctx, x)
	return floats.Norm(values, math.Inf(1)), err
}

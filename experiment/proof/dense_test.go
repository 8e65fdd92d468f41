package proof

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/reference"
)

// Each input sits at an edge of its form, so a sum holds only if nothing was left out.
// The inputs fill more than one panel.
func TestProductsHoldTheExactSums(t *testing.T) {
	const inputs, neurons = panel + 9, minDense + 3
	r := rand.New(rand.NewPCG(1, 1))
	dense := layersOf(model.Of(reference.Dense(1, inputs, neurons)), false)[0].matrices[0]
	m := dense.lines
	var p multiplier
	checked := 0
	for range 60 {
		// Any part of the forms may be missing, so that no other part covers for its rounding.
		part := func(size float64) float64 { return size * float64(r.IntN(2)) }
		centre, tail, term, slack, symbols := part(1), part(1e-9), part(1), part(1e-9), r.IntN(40)
		forms, values := make([]form, len(m)), make([]dyadic.Number, len(m))
		for j := range forms {
			side := math.Copysign(1, m[j][0])
			f := form{centre: centre * r.NormFloat64(), tail: side * tail, slack: slack}
			values[j] = dyadic.Float(f.centre).Add(dyadic.Float(f.tail)).Add(dyadic.Float(side * slack))
			for range r.IntN(symbols + 1) {
				f.terms = append(f.terms, term*r.NormFloat64())
				values[j] = values[j].Add(dyadic.Float(f.terms[len(f.terms)-1]))
			}
			f.measureSpread()
			v, accuracy := values[j].Big().Float64()
			f.span = interval.Point(v)
			if accuracy != big.Exact {
				f.span = around(v, ulp*math.Abs(v))
			}
			forms[j] = f
		}
		if !p.multiply(dense, forms) {
			continue
		}
		checked++
		for i := range neurons {
			var exact dyadic.Number
			for j, v := range values {
				exact = exact.Add(v.Mul(dyadic.Float(m[j][i])))
			}
			var f form
			p.sum(i, &f)
			rest := exact.Sub(dyadic.Float(f.centre))
			for _, term := range f.terms {
				rest = rest.Sub(dyadic.Float(term))
			}
			if rest.Cmp(dyadic.Float(f.slack)) > 0 || rest.Cmp(dyadic.Float(-f.slack)) < 0 ||
				exact.Cmp(dyadic.Float(f.span.Hi)) > 0 || exact.Cmp(dyadic.Float(f.span.Lo)) < 0 {
				t.Fatalf("neuron %d is %v, which is %v off its form %+v", i, exact.Big(), rest.Big(), f)
			}
		}
	}
	if checked < 40 {
		t.Errorf("only %d of the 60 cases were multiplied", checked)
	}
}

package proof

import (
	"flag"
	"fmt"
	"math"
	"math/big"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/reference"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
	"github.com/evalgpu/evalgpu/network"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "400") // the command line overrides it
	os.Exit(m.Run())
}

// randomNumber mixes whole numbers, which float64 sums exactly, with ones that round, cancel or underflow.
func randomNumber(t *rapid.T) float64 {
	v := float64(rapid.IntRange(-3, 3).Draw(t, "whole"))
	if rapid.Bool().Draw(t, "rounds") {
		v = math.Sin(float64(rapid.IntRange(1, 1000).Draw(t, "phase")))
	}
	return math.Ldexp(v, rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 20, -20, 54, -54, -600}).Draw(t, "exponent"))
}

func randomNetwork(t *rapid.T) *network.Network {
	seed, inputs := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 3).Draw(t, "inputs")
	switch rapid.IntRange(0, 6).Draw(t, "kind") {
	case 0:
		return reference.Dense(seed, inputs, 40, 40, 6, 1) // more kinks than symbols
	case 1:
		net, _ := reference.Tangled(seed).Output(1)
		return net
	case 2:
		return mirrored(seed, inputs, minDense/2, rapid.IntRange(2, 32).Draw(t, "layers"))
	}
	net := &network.Network{Inputs: inputs}
	limbs := rapid.IntRange(1, 2).Draw(t, "limbs")
	for _, width := range append(rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 4, minDense + 1}), 0, 4).Draw(t, "widths"), 1) {
		layer := network.Layer{Start: []int32{0}, Weights: network.Numbers{Limbs: limbs}, Bias: network.Numbers{Limbs: limbs}}
		for range width {
			for column := range int32(inputs) {
				layer.Columns = append(layer.Columns, column)
			}
			layer.Start = append(layer.Start, int32(len(layer.Columns)))
			layer.Weights.Values = append(layer.Weights.Values, rapid.SliceOfN(rapid.Custom(randomNumber), inputs*limbs, inputs*limbs).Draw(t, "weights")...)
			layer.Bias.Values = append(layer.Bias.Values, rapid.SliceOfN(rapid.Custom(randomNumber), limbs, limbs).Draw(t, "bias")...)
		}
		net.Layers, inputs = append(net.Layers, layer), width
	}
	return net
}

func randomText(t *rapid.T, dim, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom([]string{"0", "0.7", "x1", fmt.Sprint("x", dim), fmt.Sprint("x", (dim+1)/2)}).Draw(t, "leaf")
	}
	shape := rapid.SampledFrom([]string{
		"(%s + %s)", "(%s - %s)", "(%s * %s)", "max(%s, %s)", "(sin(5*%s) * %s)", "(exp(%s) - %s)", "(abs(%s) + %s)",
		"(%s / (1 + %s^2))", "(sqrt(abs(%s)) + %s)", "(floor(2*%s) + %s)",
	}).Draw(t, "shape")
	return fmt.Sprintf(shape, randomText(t, dim, depth-1), randomText(t, dim, rapid.IntRange(0, depth-1).Draw(t, "depth")))
}

func randomBox(t *rapid.T, dim int) domain.Box {
	box := make(domain.Box, dim)
	for a := range box {
		lo := rapid.SampledFrom([]float64{0, -1, -0.3, 0.1}).Draw(t, "lo")
		box[a] = interval.Interval{Lo: lo, Hi: lo + rapid.SampledFrom([]float64{1, 2, 1.3, 0.01, 1e-9, 0}).Draw(t, "side")}
	}
	return box
}

func randomPoint(t *rapid.T, box domain.Box) []float64 {
	x := make([]float64, len(box))
	for a, side := range box {
		share := float64(min(max(rapid.IntRange(-200, 1200).Draw(t, "share"), 0), 997)) / 997
		x[a] = min(max(side.Lo*(1-share)+side.Hi*share, side.Lo), side.Hi)
	}
	return x
}

// holds reports, in exact arithmetic, whether x is in the region.
func (r *region) holds(x []float64) bool {
	if r.frame != nil {
		offsets := make([]float64, len(x))
		for a, side := range r.frame {
			offsets[a] = x[a] - side.Lo // exact for neighbours
		}
		return r.frame.Contains(x) && r.box.Contains(offsets)
	}
	if r.slab == nil || !r.box.Contains(x) {
		return r.box.Contains(x)
	}
	var s dyadic.Number
	for a, n := range r.slab.normal {
		s = s.Add(dyadic.Float(n).Mul(dyadic.Float(x[a])))
	}
	return s.Cmp(dyadic.Float(r.slab.side.Lo)) >= 0 && s.Cmp(dyadic.Float(r.slab.side.Hi)) <= 0
}

// Each region on the way down to a point must hold it and bound it. The deep ones
// are tight to the last bits, so that a missing rounding term shows.
func TestEveryRegionBoundsItsPoints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		net := randomNetwork(t)
		f, box := parse(randomText(t, net.Inputs, rapid.IntRange(0, 3).Draw(t, "depth"))), randomBox(t, net.Inputs)
		b, x := bounderOf(net, f, box), randomPoint(t, box)
		y, e := reference.Exact(net, x)[0].Big(), errorAtLeast(net, f, x)
		encloses := func(span interval.Interval) {
			if y.Cmp(big.NewFloat(span.Lo)) < 0 || y.Cmp(big.NewFloat(span.Hi)) > 0 {
				t.Fatalf("at %v the output is %v, outside %v", x, y, span)
			}
		}
		span, _ := b.at(x)
		encloses(span[0])
		descend(t, box, x, 120, func(r *region) {
			encloses(b.outputs(r)[0].span)
			r.uppers = []float64{inf}
			b.bound(r, []float64{-1})
			if e.Cmp(big.NewFloat(r.uppers[0])) > 0 {
				t.Fatalf("at %v the error is %v, above the bound %v of %v, %+v", x, e, r.uppers, r.box, r.slab)
			}
		})
	})
}

// A quadratic reaches the ends of its remainder at a box's corners.
func TestATargetsExpansionHoldsItsValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"x*y - z^2", "x*z - 2*y*z + x^2", "y^2 - x*y", "x^2*z", ""}).Draw(t, "text")
		if text == "" {
			text = randomText(t, 3, 3)
		}
		f, box := newTarget(parse(text)), randomBox(t, 3)
		f.expand(&region{box: box})
		for range 8 {
			x := domain.PointBox(randomPoint(t, box))
			expanded := f.atCentre
			for a, g := range f.gradient {
				expanded = expanded.Add(g.Mul(x[a].Sub(f.centre[a])))
			}
			if value := f.Enclose(x); value.Disjoint(f.values) || f.gradient != nil && value.Disjoint(expanded) {
				t.Fatalf("at %v the target is %v, outside %v or %v", x, value, f.values, expanded)
			}
		}
	})
}

// descend bounds ever smaller regions around x.
func descend(t *rapid.T, box domain.Box, x []float64, depth int, bound func(*region)) {
	for r := rootsOf(box)[0]; depth > 0; depth-- {
		bound(r)
		parts, ok := r.split()
		if !ok {
			return
		}
		r = nil
		for _, part := range parts {
			if part.holds(x) {
				r = part
			}
		}
		if r == nil {
			t.Fatalf("a split lost the point %v", x)
		}
	}
}

func TestNoPointExceedsTheBoundWheneverItStops(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		net := randomNetwork(r)
		f, box := parse(randomText(r, net.Inputs, 2)), randomBox(r, net.Inputs)
		limit := rapid.SampledFrom([]time.Duration{1, 100 * time.Microsecond, 3 * time.Millisecond}).Draw(r, "time")
		result, err := Prove(t.Context(), net, f, box, Options{Time: limit, Lower: rapid.SampledFrom([]float64{0, 0, 1}).Draw(r, "lower")})
		if err != nil {
			r.Fatal(err)
		}
		for _, w := range result.Witnesses {
			if e := errorAtLeast(net, f, w.Point); !box.Contains(w.Point) || e.Cmp(big.NewFloat(w.Error)) < 0 || !(w.Error <= result.Upper) {
				r.Fatalf("the witness %v has the error %v, and the bound is %v", w, e, result.Upper)
			}
		}
		for range 3 {
			if x := randomPoint(r, box); errorAtLeast(net, f, x).Cmp(big.NewFloat(result.Upper)) > 0 {
				r.Fatalf("at %v the error is %v, above the bound %v", x, errorAtLeast(net, f, x), result.Upper)
			}
		}
	})
}

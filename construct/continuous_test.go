package construct_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/reference"
)

type sized = construct.ContinuousOptions

const wave1, wave2 = "sin(2*pi*x)", "sin(2*pi*x1)*cos(pi*x2)"

func TestContinuousErrors(t *testing.T) {
	for _, c := range []struct {
		target  string
		options sized
		k       int
		error   float64
	}{
		{wave1, sized{N: 4, L: 4}, 576, 0.01065},
		{wave1, sized{N: 8, L: 4}, 4608, 0.001355},
		{wave1, sized{N: 16, L: 8}, 73728, 8.517e-5},
		{wave1, sized{N: 2, L: 48}, 18496, 3.386e-4},
		{wave1, sized{N: 2, L: 48, WordBits: construct.NoWordLimit}, 18496, 3.386e-4},
		{"sqrt(abs(x-0.3))", sized{N: 16, L: 8}, 73728, 0.001902},
		{wave2, sized{N: 8, L: 4}, 64, 0.0718},
		{wave2, sized{N: 8, L: 4, Smoothing: construct.Median}, 64, 0.0718},
		{wave2, sized{N: 16, L: 8}, 264, 0.0175},
		{"sqrt((x-0.4)^2+(y-0.4)^2+(z-0.4)^2)", sized{N: 16, L: 8}, 39, 0.03486},
		{"franke", sized{N: 16, L: 8}, 264, 0.01511},
	} {
		t.Run(fmt.Sprint(c.target, c.options.N, c.options.L), func(t *testing.T) {
			p := pose(t, c.target, "")
			r := continuous(t, p, c.options)
			lower, upper := bracket(t, r, p)
			t.Logf("%+v: [%.4g, %.4g]", r.Network.Size(), lower, upper)
			if r.Guarantee.Grid.K != c.k || !(lower <= 1.05*c.error && upper <= 1.02*lower && upper < *r.Guarantee.Theorem.Error) {
				t.Errorf("K = %d and the error is in [%v, %v], want %d and %v", r.Guarantee.Grid.K, lower, upper, c.k, c.error)
			}
			if fits := r.Network.FitsFloat64(); fits != (c.options.WordBits == 0) {
				t.Errorf("it fits float64: %v", fits)
			}
			checkBoxBound(t, r, p, 160)
		})
	}
}

func TestLongWordsBreakFloat64(t *testing.T) {
	p := pose(t, wave1, "")
	r := continuous(t, p, sized{N: 2, L: 48, WordBits: construct.NoWordLimit})
	worst := 0.0
	for i := range 500 {
		x := []float64{float64(i) / 499}
		worst = max(worst, math.Abs(reference.Float64(r.Network, x)[0]-p.Target.At(x)))
	}
	if r.Network.WordBits != 67 || !(worst > 2**r.Guarantee.Upper) {
		t.Errorf("words of %d bits err by %v in float64", r.Network.WordBits, worst)
	}
}

func TestBoxesRampsAndScales(t *testing.T) {
	for _, c := range []struct {
		target, on string
		ramp       float64
	}{
		{"x*y", "[-3,0.7]x[1e-3,2e-3]", 0},
		{"sin(x)", "[1e9,1000000001]", 0},
		{"1e300*sin(7*x)", "", 0},
		{"1e-300*sin(7*x)", "", 0},
		{"1e-318*x", "", 0},
		{"1e15+x", "", 0},
		{"1e-200*x", "[-1e200,1e200]", 0},
		{"1e200*x", "[0,1e-200]", 0},
		{"x < 0.3 ? 0 : 1", "", 0},
		{"7", "[0,1]^2", 0},
		{"0", "", 0},
		{wave2, "", 0.03},
		{wave2, "", 0x1p-40},
	} {
		for _, smoothing := range []guarantee.Smoothing{construct.Gate, construct.Median, construct.NoSmoothing} {
			t.Run(fmt.Sprint(c, smoothing), func(t *testing.T) {
				p := pose(t, c.target, c.on)
				r := continuous(t, p, sized{N: 3, L: 2, Smoothing: smoothing, Ramp: c.ramp})
				if r.Guarantee.Upper == nil || !r.Network.FitsFloat64() {
					t.Fatalf("%+v with the notes %q", r.Network.Size(), r.Guarantee.Notes)
				}
				checkBoxBound(t, r, p, 200)
			})
		}
	}
}

func TestSpikesAreFound(t *testing.T) {
	for _, target := range []string{
		"sin(x) + 5*exp(-((x-0.61803)/1e-7)^2)",
		"sin(x) + 5*max(0, 1-abs(x-0.5)/1e-7)",
		"x*y + 5*exp(-((x-0.61803)^2+(y-0.2718)^2)/1e-14)",
		"x*y - 5*exp(-((y-0.2718)/1e-7)^2)",
	} {
		p := pose(t, target, "")
		if lower, upper := bracket(t, continuous(t, p, sized{N: 8, L: 4}), p); !(lower > 4.8 && upper < 1.02*lower) {
			t.Errorf("%s: the error is in [%v, %v]", target, lower, upper)
		}
	}
}

func TestLooseEnclosuresStillGiveATightBound(t *testing.T) {
	for _, target := range []string{"100*x^2-99*x*x-x", "(x+y)^2-x^2-y^2"} {
		p := pose(t, target, "")
		if lower, upper := bracket(t, continuous(t, p, sized{N: 16, L: 4}), p); !(upper < 1.02*lower) {
			t.Errorf("%s: the error is in [%v, %v]", target, lower, upper)
		}
	}
}

func TestWithoutSmoothing(t *testing.T) {
	p := pose(t, wave2, "")
	r := continuous(t, p, sized{N: 8, L: 4, Smoothing: construct.NoSmoothing, Ramp: 0x1p-24})
	g := r.Guarantee
	lower, upper := bracket(t, r, p)
	onRamp := exactErrorAt(r, p, []float64{0.25 - 0.3*0x1p-30, 0.96875 - 0.7*0x1p-30})
	if !(lower > 0.07 && *g.UpperOffRamps < 1.02*lower && onRamp > 10*lower && onRamp <= upper && upper < 2.1) {
		t.Errorf("off the ramps [%v, %v], on them [%v, %v]", lower, *g.UpperOffRamps, onRamp, upper)
	}
	ramps := map[float64]float64{}
	for _, exponent := range []float64{1, 4, 100} {
		r = continuous(t, p, sized{N: 8, L: 4, Smoothing: construct.NoSmoothing, P: exponent})
		ramps[exponent] = r.Guarantee.Grid.Ramp
	}
	if !(ramps[1] > ramps[4] && ramps[4] > ramps[100]) || !r.Network.FitsFloat64() {
		t.Errorf("the ramps by p are %v", ramps)
	}
	checkNote(t, r.Guarantee, "L100")
}

func TestTargetsWithoutABound(t *testing.T) {
	function := problem.Problem{Target: formula.Func(func(x []float64) float64 { return x[0] * x[0] }), Set: domain.Box{{Lo: 0, Hi: 1}}}
	r := continuous(t, function, sized{N: 4, L: 4})
	checkNote(t, r.Guarantee, "not a formula")
	nettest.Near(t, r.Network, []float64{0.7}, 0.49, 0.005)

	guarded := continuous(t, pose(t, "x == 0.25 ? 0 : (x-0.25)/abs(x-0.25)", ""), sized{N: 4, L: 4})
	checkNote(t, guarded.Guarantee, "near [0.25]")
	if r.Guarantee.Upper != nil || guarded.Guarantee.Upper != nil {
		t.Error("a bound came from nowhere")
	}
}

func TestTheoremError(t *testing.T) {
	p := pose(t, "3*x", "[0,2]")
	want := 131 * 3 * 2 / (4 * 4 * 4 * 4 * math.Log(6) / math.Log(3))
	for _, modulus := range []construct.Modulus{nil, construct.Holder(3, 1)} {
		theorem := continuous(t, p, sized{N: 4, L: 4, Modulus: modulus}).Guarantee.Theorem
		if !(math.Abs(*theorem.Error/want-1) < 1e-9) || theorem.Estimated != (modulus == nil) || *theorem.Width != 81*6 || *theorem.Depth != 64 {
			t.Errorf("%+v promises %v, want %v", theorem, *theorem.Error, want)
		}
	}
}

func TestManyDimensions(t *testing.T) {
	p := pose(t, "x1+x30", "")
	r := continuous(t, p, sized{N: 16, L: 8, Smoothing: construct.Median})
	checkNote(t, r.Guarantee, "constant")
	if lower, upper := bracket(t, r, p); !(lower > 0.99 && upper < 1.02) {
		t.Errorf("the error is in [%v, %v]", lower, upper)
	}
}

func TestContinuousRefusals(t *testing.T) {
	for _, c := range []struct {
		target, on string
		options    sized
		phrase     string
	}{
		{"x", "", sized{N: 0, L: 1}, "at least 1"},
		{"x", "", sized{N: 1e9, L: 1}, "would fit"},
		{"x", "", sized{N: 2, L: 1e9}, "would fit"},
		{"x*y", "", sized{N: math.MaxInt, L: math.MaxInt}, "would fit"},
		{"x30", "", sized{N: 1e6, L: 1e3}, "would fit"},
		{"x16", "", sized{N: 100, L: 8, Smoothing: construct.Median}, "3^16"},
		{"x", "[1e9,1000000000.001]", sized{N: 16, L: 8}, "float64 resolves"},
		{"x", "[1,1.000000000000001]", sized{N: 1, L: 1}, "move the box"},
		{"x", "", sized{N: 2, L: 2, Ramp: 0.3}, "between"},
		{"x", "", sized{N: 2, L: 2, Ramp: 1e-30}, "between"},
		{"x", "", sized{N: 2, L: 2, Ramp: -1e-3}, "between"},
		{"x", "", sized{N: 2, L: 2, Ramp: math.NaN()}, "between"},
		{"x", "", sized{N: 2, L: 2, P: 0.5}, "p ≥ 1"},
		{"x", "", sized{N: 2, L: 2, Smoothing: 9}, "gate, median or none"},
		{"x", "", sized{N: 8, L: 8, WordBits: 4}, "bits"},
		{"x", "", sized{N: 2, L: 2, WordBits: -7}, "bits"},
		{"x", "", sized{N: 2, L: 2, Modulus: construct.Holder(-1, 1)}, "modulus"},
		{"1.7e308*sin(7*x)", "", sized{N: 2, L: 2}, "divide"},
		{"sin(x)/x", "", sized{N: 2, L: 2}, "?"},
	} {
		_, err := construct.Continuous(t.Context(), pose(t, c.target, c.on), c.options)
		t.Log(err)
		nettest.Refused(t, err, c.phrase)
	}
	_, err := construct.Continuous(t.Context(), problem.Problem{}, sized{N: 1, L: 1})
	nettest.Refused(t, err)
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := construct.Continuous(ctx, pose(t, wave1, ""), sized{N: 64, L: 8}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCoresDoNotMatter(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p := pose(t, "franke", "")
	alone := continuous(t, p, sized{N: 12, L: 6})
	runtime.GOMAXPROCS(5)
	if together := continuous(t, p, sized{N: 12, L: 6}); alone.Network.Meta["guarantee"] != together.Network.Meta["guarantee"] {
		t.Error("the guarantees differ")
	}
}

func BenchmarkContinuous(b *testing.B) {
	for _, c := range []struct {
		target string
		n      int
	}{{wave1, 19}, {wave1, 50}, {wave1, 137}, {wave2, 50}, {"franke", 50}, {"franke", 137}, {"weierstrass", 50}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			p := pose(b, c.target, "")
			b.ReportAllocs()
			for b.Loop() {
				b.ReportMetric(float64(continuous(b, p, sized{N: c.n, L: 8}).Guarantee.Cells), "cells")
			}
		})
	}
}

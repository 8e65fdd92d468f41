package enginetest

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/bytecode"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/splitmix"
	"github.com/evalgpu/evalgpu/network"
)

// exactValues are (x, y, f) where a function's true value f is a float64. Those of log2 and log10 are
// quotients, which need only be the same everywhere.
var exactValues = map[string][][3]float64{
	"x^y": {{3, 1, 3}, {3, 33, 5559060566555523}, {9, 1.5, 27}, {81, 0.75, 27}, {-3, 5, -243}, {4, -1.5, 0.125}, {2, -1074, 5e-324}, {10, 22, 1e22}, {0, 0, 1}, {0, 0.3, 0}, {1, 0.3, 1}},

	"cbrt(x)": {{27, 0, 3}, {-1e15, 0, -1e5}, {0, 0, 0}, {5e-324, 0, 0x1p-358}}, "sqrt(x)": {{1e22, 0, 1e11}},
	"exp(x)": {{0, 0, 1}}, "expm1(x)": {{0, 0, 0}}, "log(x)": {{1, 0, 0}}, "log1p(x)": {{0, 0, 0}},
	"log2(x)": {{8, 0, 3}, {0.25, 0, -2}}, "log10(x)": {{100, 0, 2}},
	"sin(x)": {{0, 0, 0}}, "cos(x)": {{0, 0, 1}}, "tan(x)": {{0, 0, 0}}, "sinc(x)": {{0, 0, 1}},
	"asin(x)": {{0, 0, 0}}, "acos(x)": {{1, 0, 0}}, "atan2(x, y)": {{0, 2, 0}, {0, 0, 0}},
	"sinh(x)": {{0, 0, 0}}, "cosh(x)": {{0, 0, 1}}, "tanh(x)": {{0, 0, 0}}, "erf(x)": {{0, 0, 0}}, "erfc(x)": {{0, 0, 1}},
	"sech(x)": {{0, 0, 1}}, "asinh(x)": {{0, 0, 0}}, "acosh(x)": {{1, 0, 0}}, "atanh(x)": {{0, 0, 0}},
	"sigmoid(x)": {{0, 0, 0.5}}, "softplus(x)": {{1000, 0, 1000}},
}

// functions holds a device to the exact values. Elsewhere a GPU must have the bits of the formula's
// reproducible form, which package formula's tests keep near those of package math.
func functions(ctx context.Context, o engine.Options) error {
	if o.Precision != engine.Float64 { // the target's precision is always that
		return nil
	}
	for source, cases := range exactValues {
		target, err := formula.Parse(source)
		if err != nil {
			return err
		}
		code := bytecode.Quick(formula.Compile(target))
		if strings.HasPrefix(o.Device, "cuda") {
			code = code.Reproducible()
		}
		if err := hasValues(ctx, o, source, append(arbitraryValues(code), cases...)); err != nil {
			return err
		}
	}
	return nil
}

// arbitraryValues has arguments of many sizes, but only those with a finite value.
func arbitraryValues(code *formula.Code) (cases [][3]float64) {
	for i, exponent := range []int{-1060, -60, -8, -2, -1, 0, 0, 1, 1, 2, 3, 4, 6, 10, 29, 33, 70, 1020} {
		draw := func(stream int) float64 { return 2*splitmix.Unit(splitmix.At(uint64(stream), uint64(i))) - 1 }
		x, y := math.Ldexp(draw(1), exponent), 3*draw(2)
		for _, x := range []float64{x, -x} {
			var f [1]float64
			code.Evaluate(f[:], []float64{x, y}, 1)
			if math.Abs(f[0]) <= math.MaxFloat64 {
				cases = append(cases, [3]float64{x, y, f[0]})
			}
		}
	}
	return cases
}

// hasValues measures, at one point (x, y, f) after another, how far the formula is from f.
func hasValues(ctx context.Context, o engine.Options, source string, cases [][3]float64) error {
	gap, err := formula.Parse(source + " - z")
	if err != nil {
		return err
	}
	zero := reference.NewLayer()
	reference.AddRow(&zero, 0)
	return With(ctx, &network.Network{Inputs: 3, Layers: []network.Layer{zero}}, gap, o, func(p *engine.Program) error {
		for _, c := range cases {
			chart := &formula.Code{Registers: 3, Outputs: []int32{0, 1, 2}}
			for register, v := range c {
				chart.Steps = append(chart.Steps, bytecode.Step{Op: bytecode.Const, Dst: int32(register), Value: v})
			}
			summary, err := p.Measure(ctx, engine.Measurement{Points: &domain.Stratified{Count: 1, Chart: chart}})
			if err != nil {
				return fmt.Errorf("%s at %v: %w", source, c[:2], err)
			}
			if summary.Max() != 0 {
				return fmt.Errorf("%s at %v is %v from %v", source, c[:2], summary.Max(), c[2])
			}
		}
		return nil
	})
}

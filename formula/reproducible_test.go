package formula

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evalgpu/evalgpu/internal/bytecode"
)

// both returns a formula's value by package math, and in its reproducible form, which a GPU computes.
func both(code *Code, x, y float64) (usual, reproducible float64) {
	var values [2]float64
	code.Evaluate(values[:1], []float64{x, y}, 1)
	code.Reproducible().Evaluate(values[1:], []float64{x, y}, 1)
	return values[0], values[1]
}

// The allowances are those of docs/formulas.md.
func TestTheReproducibleFunctionsAreNearPackageMaths(t *testing.T) {
	const lastPlaces = 8
	r := rand.New(rand.NewPCG(1, 1))
	draw := func() float64 {
		if r.IntN(8) == 0 {
			return float64(r.IntN(2000)-1000) * (math.Pi / 2)
		}
		reach := []int{4, 4, 12, 1000}[r.IntN(4)]
		return math.Ldexp(2*r.Float64()-1, r.IntN(2*reach)-reach)
	}
	for _, source := range []string{
		"x^y", "atan2(x, y)", "sqrt(x)", "cbrt(x)", "exp(x)", "expm1(x)", "log(x)", "log1p(x)", "log2(x)", "log10(x)", "sin(x)", "cos(x)",
		"sinc(x)", "asin(x)", "acos(x)", "atan(x)", "sinh(x)", "cosh(x)", "tanh(x)", "erf(x)",
		"erfc(x)", "sech(x)", "asinh(x)", "acosh(x)", "atanh(x)", "sigmoid(x)", "softplus(x)",
	} {
		code, worst := Compile(parse(t, source)), 0.0
		for range 20_000 {
			x, y := draw(), draw()
			usual, got := both(code, x, y)
			if math.IsNaN(usual) && math.IsNaN(got) || min(math.Abs(usual), math.Abs(got)) > 1e307 && usual*got > 0 {
				continue
			}
			unit := math.Nextafter(math.Abs(got), math.Inf(1)) - math.Abs(got)
			allowed := lastPlaces * unit
			switch source {
			case "sin(x)", "cos(x)":
				allowed += 0x1p-80 * min(math.Abs(x), 0x1p30)
			case "sinc(x)":
				allowed += 0x1p-80
			case "x^y":
				allowed += (math.Abs(y) + math.Abs(math.Log(math.Abs(x)+5e-324))) * unit
			}
			worst = max(worst, math.Abs(got-usual)/allowed)
			if !(worst <= 1) {
				t.Fatalf("%s at (%v, %v) is %v, and %v by package math", source, x, y, got, usual)
			}
		}
		t.Logf("%s uses %.2f of its allowance", source, worst)
	}
}

func TestAValueThatIsAFloat64IsExactInBothForms(t *testing.T) {
	power, cbrt := Compile(parse(t, "x^y")), Compile(parse(t, "cbrt(x)"))
	check := func(code *Code, x, y, want float64) {
		if usual, got := both(code, x, y); usual != want || got != want {
			t.Fatalf("at (%v, %v) the values are %v and %v, not %v", x, y, usual, got, want)
		}
	}
	for root := 2.0; root < 3000; root++ {
		for _, scale := range []float64{1, 0x1p-12} {
			check(cbrt, root*root*root*scale, 0, root*math.Cbrt(scale))
			// base is root^parts, and want is root^n.
			for base, parts := root, 1.0; base < 0x1p53; base, parts = base*base, 2*parts {
				for want, n := root, 1.0; want < 0x1p53; want, n = want*root, n+1 {
					check(power, base*math.Pow(scale, parts), n/parts, want*math.Pow(scale, n))
				}
			}
		}
	}
	for n := -1074; n < 1024; n++ {
		check(power, 2, float64(n), math.Ldexp(1, n))
		check(power, 0x1p-512, float64(-n)/512, math.Ldexp(1, n))
	}
}

// A logarithm to a base is a quotient, which may miss a whole number. Then both forms must miss it alike.
func TestWholeLogarithmsAreTheSameInBothForms(t *testing.T) {
	check := func(source string, x float64) {
		if usual, got := both(Compile(parse(t, source)), x, 0); usual != got {
			t.Errorf("%s at %v is %v, and %v by package math", source, x, got, usual)
		}
	}
	for n := -1074; n < 1024; n++ {
		check("log2(x)", math.Ldexp(1, n))
	}
	for n := range 23 {
		check("log10(x)", math.Pow10(n))
	}
}

func TestSpecialArgumentsGiveTheSameInBothForms(t *testing.T) {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 2, -3, 0.5, -0.5, math.Inf(1), math.Inf(-1), math.NaN()}
	for op := bytecode.Add; op < bytecode.NumOps; op++ {
		code := &Code{Inputs: 2, Registers: 3, Steps: []bytecode.Step{{Op: op, Dst: 2, B: 1}}, Outputs: []int32{2}}
		for _, x := range special {
			for _, y := range special {
				usual, got := both(code, x, y)
				if !(got == usual || math.Abs(got-usual) <= 1e-15*math.Abs(usual) || math.IsNaN(got) && math.IsNaN(usual)) {
					t.Errorf("%v(%v, %v) is %v, and %v by package math", op, x, y, got, usual)
				}
			}
		}
	}
}

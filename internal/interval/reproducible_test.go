package interval

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evalgpu/evalgpu/internal/reproducible"
)

// Package reproducible is tested here, beside the high-precision references.

// lastPlaces is the error of got in units in the last place.
func lastPlaces(got float64, want wide) float64 {
	rounded, _ := want.Float64()
	if got == rounded && math.IsInf(got, 0) {
		return 0
	}
	if !(math.Abs(got) <= huge) {
		return inf
	}
	size := min(math.Abs(rounded), huge)
	units, _ := over(minus(exact(got), want), exact(max(size-math.Nextafter(size, 0), 5e-324))).Float64()
	return math.Abs(units)
}

func TestReproducibleFunctionsErrByAtMostFourLastPlaces(t *testing.T) {
	unary := map[string]func(float64) float64{
		"exp": reproducible.Exp, "expm1": reproducible.Expm1, "log": reproducible.Log, "log1p": reproducible.Log1p,
		"sinh": reproducible.Sinh, "cosh": reproducible.Cosh, "tanh": reproducible.Tanh, "erf": reproducible.Erf,
		"erfc": reproducible.Erfc, "sech": reproducible.Sech, "asinh": reproducible.Asinh, "acosh": reproducible.Acosh, "atanh": reproducible.Atanh,
		"sigmoid": reproducible.Sigmoid, "softplus": reproducible.Softplus,
		"cbrt": reproducible.Cbrt, "sqrt": math.Sqrt, "sin": reproducible.Sin, "cos": reproducible.Cos, "sinc": reproducible.Sinc,
		"asin": reproducible.Asin, "acos": reproducible.Acos, "atan": func(x float64) float64 { return reproducible.Atan2(x, 1) },
	}
	worst := map[string]float64{}
	check := func(name string, got float64, want wide, args ...float64) {
		worst[name] = max(worst[name], lastPlaces(got, want))
		if !(worst[name] <= 4) {
			t.Fatalf("%s%v = %v, want %.20g", name, args, got, want)
		}
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range *samples {
		for _, f := range functions {
			x := awkward(r, f.lo, f.hi)
			check(f.name, unary[f.name](x), f.reference(exact(x)), x)
		}
		y, x := awkward(r, -huge, huge), awkward(r, -huge, huge)
		check("atan2", reproducible.Atan2(y, x), wideAtan2(exact(y), exact(x)), y, x)
		x = awkward(r, 5e-324, huge)
		if x != 1 {
			y = awkward(r, -750, 750) / math.Abs(reproducible.Log(x))
			check("pow", reproducible.Pow(x, y), wideExp(times(exact(y), wideLog(exact(x)))), x, y)
		}
	}
	t.Logf("the worst errors: %v", worst)
}

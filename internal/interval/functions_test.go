package interval

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evalgpu/evalgpu/internal/interval/elementary"
)

var samples = flag.Int("samples", 1000, "arguments to try for each function")

// awkward draws a number of [lo, hi]: of any size, or next to a place where
// functions cancel, change method or overflow.
func awkward(r *rand.Rand, lo, hi float64) float64 {
	special := []float64{0, 1, 0.5, 0.625, 0.66, 0.7, math.Sqrt2, 21, 709.5, 710.2, 745, 0x1p29, 0x1p-1022, math.MaxFloat64}
	for {
		var x float64
		switch r.IntN(6) {
		case 0:
			x = math.Ldexp(r.Float64(), r.IntN(2098)-1074)
		case 1:
			x = special[r.IntN(len(special))] * (1 + math.Ldexp(float64(r.IntN(7)-3), -r.IntN(54)))
		case 2:
			x = math.Floor(math.Ldexp(r.Float64(), r.IntN(40))) * (math.Pi / 2)
		default:
			x = math.Ldexp(r.Float64(), r.IntN(14)-3)
		}
		x *= float64(1 - 2*r.IntN(2))
		if lo <= x && x <= hi {
			return x
		}
	}
}

const huge = math.MaxFloat64

var functions = []struct {
	name      string
	lo, hi    float64
	float     func(float64) float64
	reference func(wide) wide
	enclose   func(Interval) Interval
}{
	{"exp", -800, 800, math.Exp, wideExp, Interval.Exp},
	{"expm1", -800, 800, math.Expm1, wideExpm1, Interval.Expm1},
	{"log", 5e-324, huge, elementary.Log, wideLog, Interval.Log},
	{"log1p", -1 + 0x1p-53, huge, math.Log1p, wideLog1p, Interval.Log1p},
	{"sinh", -800, 800, math.Sinh, wideSinh, Interval.Sinh},
	{"cosh", -800, 800, math.Cosh, wideCosh, Interval.Cosh},
	{"tanh", -800, 800, math.Tanh, wideTanh, Interval.Tanh},
	{"erf", -9, 9, math.Erf, wideErf, Interval.Erf},
	{"erfc", -9, 30, math.Erfc, wideErfc, Interval.Erfc},
	{"sech", -800, 800, elementary.Sech, wideSech, Interval.Sech},
	{"asinh", -huge, huge, math.Asinh, wideAsinh, Interval.Asinh},
	{"acosh", 1, huge, math.Acosh, wideAcosh, Interval.Acosh},
	{"atanh", -1 + 0x1p-53, 1 - 0x1p-53, math.Atanh, wideAtanh, Interval.Atanh},
	{"sigmoid", -800, 800, elementary.Sigmoid, wideSigmoid, Interval.Sigmoid},
	{"softplus", -800, 800, elementary.Softplus, wideSoftplus, Interval.Softplus},
	{"cbrt", -huge, huge, math.Cbrt, wideCbrt, Interval.Cbrt},
	{"sqrt", 0, huge, math.Sqrt, root, Interval.Sqrt},
	{"sin", -huge, huge, math.Sin, wideSin, Interval.Sin},
	{"cos", -huge, huge, math.Cos, wideCos, Interval.Cos},
	{"sinc", -4, 4, elementary.Sinc, wideSinc, Interval.Sinc},
	{"asin", -1, 1, elementary.Asin, wideAsin, Interval.Asin},
	{"acos", -1, 1, elementary.Acos, wideAcos, Interval.Acos},
	{
		"atan", -huge, huge, func(x float64) float64 { return elementary.Atan2(x, 1) }, wideAtan,
		func(a Interval) Interval { return a.Atan2(Point(1)) },
	},
}

func TestMathErrsByUnderHalfThePadding(t *testing.T) {
	for _, f := range functions {
		r, worst := rand.New(rand.NewPCG(1, 2)), 0.0
		for range *samples {
			x := awkward(r, f.lo, f.hi)
			got, want := f.float(x), f.reference(exact(x))
			if math.IsInf(got, 0) {
				if !holds(padded(got, 0), want) {
					t.Errorf("%s(%v) overflows, but is %.17g", f.name, x, want)
				}
				continue
			}
			allowed := math.Abs(got)*relativeError + underflow
			switch f.name {
			case "sin", "cos":
				allowed += reductionError(x)
			case "sinc":
				allowed += reductionError(1)
			}
			share, _ := over(minus(exact(got), want), exact(allowed)).Float64()
			worst = max(worst, math.Abs(share))
			if !(worst <= 0.5) {
				t.Fatalf("%s(%v) = %v, want %.20g", f.name, x, got, want)
			}
		}
		t.Logf("%s uses at most %.2f of the padding", f.name, worst)
	}
}

// around draws an interval within [lo, hi] and a point of it.
func around(r *rand.Rand, lo, hi float64) (Interval, float64) {
	x := awkward(r, lo, hi)
	reach := func() float64 { return []float64{0, 0, 1e-9, 0.3, 3, math.Abs(x)}[r.IntN(6)] * min(1, 2*r.Float64()) }
	return Interval{max(lo, x-reach()), min(hi, x+reach())}, x
}

func TestFunctionsEncloseTheirExactValues(t *testing.T) {
	check := func(name string, got Interval, want wide, args ...any) {
		if got.IsEntire() || !holds(got, want) {
			t.Fatalf("%s%v = %v misses %.20g", name, args, got, want)
		}
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range *samples {
		for _, f := range functions {
			a, x := around(r, f.lo, f.hi)
			check(f.name, f.enclose(a), f.reference(exact(x)), a, x)
		}
		a, y := around(r, -huge, huge)
		b, x := around(r, -huge, huge)
		check("sinc", a.Sinc(), wideSinc(exact(y)), a, y)
		check("atan2", a.Atan2(b), wideAtan2(exact(y), exact(x)), a, b, y, x)
		a, x = around(r, 5e-324, huge)
		b, y = around(r, -50, 50)
		check("pow", a.Pow(b), wideExp(times(exact(y), wideLog(exact(x)))), a, b, x, y)
	}
}

func TestEndsThatMustBeExact(t *testing.T) {
	unit, both := Interval{0, 1}, Interval{-1, 1}
	for name, c := range map[string][2]Interval{
		"sqrt(1-x²)":   {Point(1).Sub(both.Square()).Sqrt(), unit},
		"0·x":          {Point(0).Mul(Interval{0.1, inf}), Point(0)},
		"x^0.25":       {unit.Pow(Point(0.25)), unit},
		"x^y":          {unit.Pow(unit), unit},
		"0^y":          {Point(0).Pow(Interval{1, 2}), Point(0)},
		"0^0":          {Point(0).Pow(Point(0)), Point(1)},
		"x³":           {Interval{-1, 2}.Pow(Point(3)), {-1, 8}},
		"x⁻²":          {Interval{-4, -2}.Pow(Point(-2)), {0.0625, 0.25}},
		"sin":          {Interval{0, math.Pi}.Sin(), unit},
		"cos":          {Interval{-1, 4}.Cos(), both},
		"cos 0":        {Point(0).Cos(), Point(1)},
		"exp 0":        {Point(0).Exp(), Point(1)},
		"log 1":        {Point(1).Log(), Point(0)},
		"acos 1":       {Point(1).Acos(), Point(0)},
		"cbrt":         {unit.Cbrt().within(0, 2), unit},
		"acosh 1":      {Point(1).Acosh(), Point(0)},
		"sech":         {Interval{-1, inf}.Sech(), unit},
		"sigmoid":      {Interval{-1e9, 1e9}.Sigmoid(), unit},
		"tanh of huge": {Interval{0, inf}.Tanh(), unit},
	} {
		if c[0] != c[1] {
			t.Errorf("%s = %v, want %v", name, c[0], c[1])
		}
	}
}

func TestPossiblyUndefinedIsEntire(t *testing.T) {
	both, entire := Interval{-1, 1}, Entire()
	results := []Interval{
		both.Sqrt(), both.Log(), both.Log1p(), both.Pow(Point(0.5)), both.Pow(Point(-1)), both.Pow(Interval{1, 2}),
		Interval{0, 1}.Pow(Point(-0.5)), Point(1).Div(Interval{0, 1}), Point(0).Div(Point(0)),
		Interval{0, 2}.Asin(), Interval{-2, 0}.Acos(), Interval{0.5, 2}.Acosh(), Interval{0, 1}.Atanh(), Point(math.NaN()), Point(inf),
		entire.Neg(), entire.Abs(), entire.Square(), entire.Floor(), entire.PowInt(0),
	}
	for _, f := range functions {
		results = append(results, f.enclose(entire))
	}
	for _, f := range []func(a, b Interval) Interval{
		Interval.Add, Interval.Sub, Interval.Mul, Interval.Div, Interval.Min, Interval.Max, Interval.Pow, Interval.Atan2, Interval.Hull,
	} {
		results = append(results, f(entire, Point(0)), f(Point(0), entire), f(entire, Interval{1, inf}), f(Point(1), entire))
	}
	for i, got := range results {
		if got != entire {
			t.Errorf("case %d gives %v", i, got)
		}
	}
}

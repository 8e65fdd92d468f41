package formula

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

func taylor(t rapid.TB, f *Formula, dim, degree int) *Taylor {
	t.Helper()
	expansion, err := f.Taylor(dim, degree)
	if err != nil {
		t.Fatal(err)
	}
	return expansion
}

func TestMultiIndices(t *testing.T) {
	want := [][]int{{0, 0}, {1, 0}, {0, 1}, {2, 0}, {1, 1}, {0, 2}, {3, 0}, {2, 1}, {1, 2}, {0, 3}}
	if got := MultiIndices(2, 3); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v", got)
	}
	for _, c := range [][3]int{{0, 4, 1}, {5, 0, 1}, {10, 3, 286}, {100, 2, 5151}} {
		if got := len(MultiIndices(c[0], c[1])); got != c[2] {
			t.Errorf("%d variables, degree %d: %d monomials, want %d", c[0], c[1], got, c[2])
		}
	}
	indices := MultiIndices(4, 5)
	for i, row := range newMonomials(4, 5).products() {
		for j, product := range row {
			for axis, exponent := range indices[product] {
				if exponent != indices[i][axis]+indices[j][axis] {
					t.Fatalf("%v times %v is not %v", indices[i], indices[j], indices[product])
				}
			}
		}
	}
}

// cauchy computes a Taylor coefficient by Cauchy's integral, which shares nothing
// with automatic differentiation.
func cauchy(f func(x, y complex128) complex128, at []float64, alpha []int, radius float64) float64 {
	const points = 32
	var sum complex128
	for i := range points {
		for j := range points {
			s, t := 2*math.Pi*float64(i)/points, 2*math.Pi*float64(j)/points
			sum += f(complex(at[0], 0)+cmplx.Rect(radius, s), complex(at[1], 0)+cmplx.Rect(radius, t)) *
				cmplx.Rect(1, -s*float64(alpha[0])-t*float64(alpha[1]))
		}
	}
	return real(sum) / (points * points) / math.Pow(radius, float64(alpha[0]+alpha[1]))
}

func TestTaylorAgainstCauchyIntegrals(t *testing.T) {
	type c = complex128
	erf := func(z c) c {
		sum, term := c(0), z
		for n := 0.0; n < 30; n++ {
			sum, term = sum+term/complex(2*n+1, 0), -term*z*z/complex(n+1, 0)
		}
		return sum * 2 / math.SqrtPi
	}
	at, radius := []float64{0.6, 0.7}, 0.1
	for text, f := range map[string]func(x, y c) c{
		"exp(x*y)*sin(3*x+2*y)":         func(x, y c) c { return cmplx.Exp(x*y) * cmplx.Sin(3*x+2*y) },
		"cos(x*y)/(1+x^2) - y^5":        func(x, y c) c { return cmplx.Cos(x*y)/(1+x*x) - y*y*y*y*y },
		"sqrt(x*y) + cbrt(-x*y)":        func(x, y c) c { return cmplx.Sqrt(x*y) - cmplx.Pow(x*y, 1./3) },
		"log(x*y) + log1p(x/y)":         func(x, y c) c { return cmplx.Log(x*y) + cmplx.Log(1+x/y) },
		"expm1(x*y) + tan(x*y)":         func(x, y c) c { return cmplx.Exp(x*y) - 1 + cmplx.Tan(x*y) },
		"asin(x*y) + 3*acos(-x*y)":      func(x, y c) c { return cmplx.Asin(x*y) + 3*cmplx.Acos(-x*y) },
		"sinh(x*y) + 2*cosh(x-y*y)":     func(x, y c) c { return cmplx.Sinh(x*y) + 2*cmplx.Cosh(x-y*y) },
		"tanh(2*x*y) + erf(x*y)":        func(x, y c) c { return cmplx.Tanh(2*x*y) + erf(x*y) },
		"sech(3*x*y) + erfc(x*y)":       func(x, y c) c { return 1/cmplx.Cosh(3*x*y) + 1 - erf(x*y) },
		"asinh(-3*x*y) + acosh(1+x*y)":  func(x, y c) c { return cmplx.Asinh(-3*x*y) + cmplx.Acosh(1+x*y) },
		"atanh(x*y) + sigmoid(-3*x*y)":  func(x, y c) c { return cmplx.Atanh(x*y) + 1/(1+cmplx.Exp(3*x*y)) },
		"softplus(3*x*y)":               func(x, y c) c { return cmplx.Log(1 + cmplx.Exp(3*x*y)) },
		"x^y + 2^(x*y) + (x+y)^-1.5":    func(x, y c) c { return cmplx.Pow(x, y) + cmplx.Pow(2, x*y) + cmplx.Pow(x+y, -1.5) },
		"atan(3*x*y) + atan2(y, -x)":    func(x, y c) c { return cmplx.Atan(3*x*y) + math.Pi - cmplx.Atan(y/x) },
		"atan2(-x, -y) + atan2(y, 2*x)": func(x, y c) c { return cmplx.Atan(x/y) - math.Pi + cmplx.Atan(y/(2*x)) },
		"sinc(x-0.6) + sinc(x*y)":       func(x, y c) c { return cmplx.Sin(x-0.6)/(x-0.6) + cmplx.Sin(x*y)/(x*y) },
		"sinc(8*x*y) + sinc(-20*x)":     func(x, y c) c { return cmplx.Sin(8*x*y)/(8*x*y) + cmplx.Sin(20*x)/(20*x) },
		"abs(x-2)^2.5 * abs(x*y)":       func(x, y c) c { return cmplx.Pow(2-x, 2.5) * x * y },
		"min(x^3, y) * max(x, y^2, -1)": func(x, _ c) c { return x * x * x * x },
		"x < y ? floor(9*x)*y^2 : 1/0":  func(_, y c) c { return 5 * y * y },
		"x > y or y > 1 ? 0 : -x/3":     func(x, _ c) c { return -x / 3 },
	} {
		expansion := taylor(t, parse(t, text), 2, 6)
		numbers, intervals := expansion.At(nil, at), expansion.Enclose(nil, pointBox(at))
		for i, alpha := range MultiIndices(2, 6) {
			want := cauchy(f, at, alpha, radius)
			tolerance := 1e-13 / math.Pow(radius, float64(alpha[0]+alpha[1]))
			for _, got := range []float64{numbers[i], intervals[i].Lo, intervals[i].Hi} {
				if !(math.Abs(got-want) <= tolerance+1e-10*math.Abs(want)) {
					t.Errorf("%s, α = %v: got %v in %v, want %v", text, alpha, numbers[i], intervals[i], want)
				}
			}
		}
	}
}

func TestTaylorToHighOrder(t *testing.T) {
	fibonacci := taylor(t, parse(t, "1/(1-x-x^2)"), 1, 70).At(nil, []float64{0})
	if got := fibonacci[70]; got != 308061521170129 {
		t.Errorf("the 71st Fibonacci number is not %v", got)
	}
	sinc := taylor(t, parse(t, "sinc(x)"), 1, MaxDegree).At(nil, []float64{0})
	if got := sinc[100] * math.Gamma(102); !(math.Abs(got-1) < 1e-12) {
		t.Errorf("sinc's coefficient 100 is %v/101!", got)
	}
}

func TestTaylorWhereDerivativesEnd(t *testing.T) {
	for text, lastFinite := range map[string]int{
		"abs(x-0.3)": 0, "relu(x-0.3)": 0, "min(x, 0.3)": 0, "floor(x-0.3)": 0, "sign(x-0.3)": 0,
		"x <= 0.3 ? x : 0": 0, "x == 0.3 ? 1 : 0": 0, "sqrt(abs(x-0.3))": 0, "cbrt(x-0.3)": 0,
		"atan2(x-0.3, -1)": 0, "(x-0.3)^2*sign(x-0.3)": 0, "abs(x-0.3)^(1+x)": 0,
		"abs(x-0.3)^2.5": 2, "abs(x-0.3)^3": 2, "relu(x-0.3)^2": 1, "max(0, 0.3-x)^3.5": 3,
		"sin(abs(x-0.3)^1.5)*x": 1, "abs(x-0.3)^4": 5, "sinc(x-0.3)": 5,
		"sech(1e5*(x-0.3))": 5, "sigmoid(1e5*(x-0.3))": 5, "softplus(1e5*(x-0.3))": 5, "acosh(1+(x-0.3)^2)": 0,
		"atanh(1+x-0.3)": -1, "1/(x-0.3)": -1, "log(x-1)": -1,
	} {
		expansion := taylor(t, parse(t, text), 1, 5)
		for _, side := range []Interval{{Lo: 0.2, Hi: 0.4}, {Lo: 0.3, Hi: 0.4}, {Lo: 0.3, Hi: 0.3}} {
			for order, c := range expansion.Enclose(nil, []Interval{side}) {
				if c.IsFinite() != (order <= lastFinite) {
					t.Errorf("%s on %v: order %d is %v", text, side, order, c)
				}
			}
		}
		for order, c := range expansion.At(nil, []float64{0.3}) {
			if finite := c-c == 0; finite != (order <= lastFinite) {
				t.Errorf("%s at 0.3: order %d is %v", text, order, c)
			}
		}
	}
	if got := taylor(t, parse(t, "abs(x-0.3)^2.5"), 1, 2).At(nil, []float64{0.3}); !slices.Equal(got, []float64{0, 0, 0}) {
		t.Errorf("at the kink: %v", got)
	}
}

// Taylor's theorem ties the coefficients to the values: f(x) lies in the
// polynomial about z plus the last order enclosed over the whole box.
func TestTaylorsTheoremOnRandomFormulas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, box := parse(t, randomText(t, 3)), randomBox(t)
		degree := rapid.IntRange(1, 4).Draw(t, "degree")
		z, x := pointBox(randomPoint(t, box)), pointBox(randomPoint(t, box))
		expansion := taylor(t, f, len(box), degree)
		atZ, overBox := expansion.Enclose(nil, z), expansion.Enclose(nil, box)
		var sum Interval
		for i, alpha := range MultiIndices(len(box), degree) {
			if atZ[i].Disjoint(overBox[i]) {
				t.Fatalf("%v, α = %v: %v at %v, but %v over %v", f, alpha, atZ[i], z, overBox[i], box)
			}
			term := atZ[i]
			if i >= expansion.upTo[degree-1] {
				term = overBox[i]
			}
			for axis, exponent := range alpha {
				term = term.Mul(x[axis].Sub(z[axis]).PowInt(exponent))
			}
			sum = sum.Add(term)
		}
		if value := f.Enclose(x); value.Disjoint(sum) {
			t.Fatalf("%v at %v is %v, but its expansion about %v gives %v", f, x, value, z, sum)
		}
	})
}

// embedded is a function of three coordinates of a space of many.
func embedded(t rapid.TB, text string, dim int) (f *Formula, rows [][]float64) {
	inner := make([]*Formula, 3)
	for i := range inner {
		row := make([]float64, dim)
		for j := range row {
			row[j] = math.Sin(float64((i+1)*(j+1))) / 10
		}
		inner[i], rows = Affine(0, row), append(rows, row)
	}
	return parse(t, text).Compose(inner), rows
}

func TestTaylorInManyVariablesFromManyGoroutines(t *testing.T) {
	const dim = 100
	f, rows := embedded(t, "exp(x + 2*y - z)", dim)
	expansion, indices := taylor(t, f, dim, 2), MultiIndices(dim, 2)
	var group sync.WaitGroup
	for worker := range 8 {
		group.Go(func() {
			x := slices.Repeat([]float64{float64(worker) / 8}, dim)
			for i, got := range expansion.At(nil, x) {
				want := f.At(x)
				for j, exponent := range indices[i] {
					for n := 1; n <= exponent; n++ {
						want *= (rows[0][j] + 2*rows[1][j] - rows[2][j]) / float64(n)
					}
				}
				if !(math.Abs(got-want) <= 1e-14) {
					t.Errorf("coefficient %d is %v, want %v", i, got, want)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestTaylorRefusals(t *testing.T) {
	f := parse(t, "sin(x*y)")
	for _, c := range []struct {
		dim, degree int
		want        string
	}{{1, 2, "from 2"}, {2, -1, "from 0 to 100"}, {2, 101, "from 0 to 100"}, {100, 9, "up to order 3"}, {maxInputs, 100, "up to order 1"}} {
		if _, err := f.Taylor(c.dim, c.degree); !refusal.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d variables, degree %d: %v", c.dim, c.degree, err)
		}
	}
}

func TestTaylorOfConstantsAndDegreeZero(t *testing.T) {
	if got := taylor(t, parse(t, "7"), 2, 1).At([]float64{9}, []float64{1, 2}); !slices.Equal(got, []float64{9, 7, 0, 0}) {
		t.Errorf("got %v", got)
	}
	if got := taylor(t, parse(t, "abs(x)/y"), 2, 0).At(nil, []float64{-1, 2}); !slices.Equal(got, []float64{0.5}) {
		t.Errorf("got %v", got)
	}
}

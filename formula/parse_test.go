package formula

import (
	"math"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

func TestValues(t *testing.T) {
	at := []float64{2, 3, -0.5, 10}
	for text, want := range map[string]float64{
		"-x^2": -4, "2^-x": 0.25, "2^3^2": 512, "x**y": 8, "-2**2": -4, "x^-1*4": 2, "x*-y": -6, "+x": 2,
		"1/2*x": 1, "7/2": 3.5, "x - y - 1": -2, "z^3": -0.125, "z^-2": 4, "x^0": 1, "4^.5": 2, "x^10": 1024,
		"1e-3": 0.001, ".5": 0.5, "2.": 2, "1E3": 1000, "010": 10, "1_000": 1000, "x4 + x1": 12,
		"4611686018427387904 * 2": 1 << 63, "2^70": 1 << 70, "−x × y ÷ 4": -1.5, "2·π": 2 * math.Pi,
		"x +\n\u00a0y": 5, "ln(e)": 1, "log2(8*x)": 4, "log10(x4^3)": 3, "tan(pi*x/8)": 1, "atan(x/2)": math.Pi / 4,
		"atan2(-0*x, -1)": math.Pi, "asin(z)": -math.Pi / 6, "acos(z)": 2 * math.Pi / 3, "cbrt(-4*x)": -2,
		"sign(z) + 3*sign(x) + 9*sign(x-2)": 2, "floor(z) + 3*ceil(x+z)": 5, "mod(-x4, y)": 2, "relu(z) + relu(x)": 2,
		"min(x, y, z) + max(x, y)": 2.5, "hypot(x, y, 6)": 7, "pow(y, x)": 9, "abs(z)^2 + abs(z)^3": 0.375,
		"sinc(x-2)": 1, "cosh(x) - sinh(x)": math.Exp(-2), "log1p(expm1(z))": -0.5,
		"let a = x+y; let b = a*a; b - a": 20, "let x = x+1; let e = 2; x^e;": 9, "let c = x < y; c ? 1 : 2": 1,
		"x < y ? 1 : 2": 1, "x >= y ? 1 : x <= 2 ? 2 : 3": 2, "x != 2 ? 1 : 2": 2, "0 < x < y < 3 ? 1 : 2": 2,
		"x > 1 and not (y == 3) ? 1 : 2": 2, "x > 5 || !(y > 5) && z < 0 ? 1 : 2": 1, "5*(x < y)": 5,
		"z > 0 and log(z) < 1 ? 1 : 2": 2, "x == 2 ? 1 : sin(y)/(x-2)": 1,
	} {
		if got := parse(t, text).At(at); !(math.Abs(got-want) <= 1e-14*math.Abs(want)) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestUndefinedValuesReachTheOutput(t *testing.T) {
	for _, text := range []string{"sqrt(x) < 1 ? 0 : 1", "sqrt(x) != 1", "min(1, log(x))", "sign(sqrt(x))", "x^(1/3)", "0*asin(2*x)"} {
		if got := parse(t, text).At([]float64{-1}); !math.IsNaN(got) {
			t.Errorf("%s at -1 is %v", text, got)
		}
	}
}

func TestErrorsShowWhere(t *testing.T) {
	// The text has ‸ where the caret belongs.
	for marked, want := range map[string]string{
		"2‸x": "2*x", "2‸π": "2*x", "x1 ‸x2": "operator is missing", "2‸(x+1)": "2*x", "(x)‸(y)": "2*x", "sin ‸x": "sin(x)",
		"x‸//2": "floor(a/b)", "x‸/* y */": "not an operator", "x ‸% 2": "mod(a, b)", "‸|x|": "abs(x)", "x‸[1]": "x1", "np‸.sin(x)": "write sin(x)",
		"‸'x'": "cannot contain", "x‸²": "^2", "x ‸≤ 1": "<=", "1‸..3": "cannot contain", "x<1‸?.5:1": "?0.5", "x ‸in y": "cannot contain",
		"f(x) ‸= x": "right-hand side", "sin‸(x": "never closed", "x‸)": "has no (", "x +‸": "ends too early", "x<1 ? 2‸": "ends too early",
		"x + ‸* y": `unexpected "*"`, "1‸,5": `unexpected ","`, "sin(‸,)": "unexpected", "x; ‸y": "only a let", "x ‸< 1 ?: 2": "missing",
		"‸1e999": "range", "‸1e-999": "range", "‸100000000000000000000": "1e+20", "‸0x1": "decimal", "‸2e": "2*e",
		"‸sine(x)": "did you mean sin", "‸Sin(x)": "did you mean sin?", "‸cso(x)": "did you mean cos?", "‸arctan(x)": "did you mean atan?",
		"‸len(x)": "unknown function", "‸gamma(x)": "the functions are abs,", "‸X1": "did you mean x1?", "2*‸PI": "did you mean pi?",
		"‸x1x2": "did you mean x1*x2?", "‸xy": "did you mean x*y?", "‸x_2": "did you mean x2?", "1+‸t": "x1, x2, … or x, y, z", "let alpha = x; ‸alpah": "did you mean alpha?", "2*‸true": "not a number",
		"‸x0": "from x1", "‸x10001": "to x10000", "1+‸sin": "call it", "‸x(y+1)": "x*(…)", "2*‸franke": "whole target", "‸runge(x)": "whole target",
		"‸sin(x, y)": "takes 1 argument, not 2", "‸max(x)": "two or more", "‸x ? 1 : 2": "condition is needed", "not ‸x < 1": "not (x < 1)",
		"x == y ‸== 1": "join conditions", "1 + (let ‸a = x; a)": "at the start", "π − ‸q": "unknown name",
	} {
		before, after, _ := strings.Cut(marked, "‸")
		_, err := Parse(before + after)
		picture := "\n  " + before + after + "\n  " + strings.Repeat(" ", len([]rune(before))) + "^"
		if !refusal.Is(err) || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), picture) {
			t.Errorf("%s: want %q, got %v", marked, want, err)
		}
	}
}

func TestOtherRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" ": "empty", "frank": "did you mean franke?", "Runge": "did you mean runge?", "friedman": "friedman1?",
		"genz_gausian:3": "genz-gaussian?", "genz": "genz-corner-peak", "franke:3": "no parameter",
		"genz-gaussian:0": "from 1 to 100", "genz-gaussian:d": "dimension", "weierstrass:31": "from 1 to 30",
		strings.Repeat("x+", maxLength):                                             "limit",
		strings.Repeat("(", maxNesting+1) + "x" + strings.Repeat(")", maxNesting+1): "1000 parentheses",
		strings.Repeat("-", 100_000) + "x":                                          "nested",
	} {
		if _, err := Parse(text); !refusal.Is(err) || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("%.40s: want %q, got %.400v", text, want, err)
		}
	}
}

func TestLargeFormulas(t *testing.T) {
	chain := "x"
	for range 100 {
		chain = "0 < 1*(" + chain + ") < 2"
	}
	for text, want := range map[string]float64{
		strings.Repeat("x+", maxLength/2-1) + "x":                                  maxLength / 2,
		strings.Repeat("abs(", maxNesting) + "x" + strings.Repeat(")", maxNesting): 1,
		strings.Repeat("let x = x+x; ", 1000) + "x":                                0x1p1000,
		chain: 1,
	} {
		if got := parse(t, text).At([]float64{1}); got != want {
			t.Errorf("%.40s… = %v, want %v", text, got, want)
		}
	}
}

func TestTuples(t *testing.T) {
	for text, want := range map[string][]float64{
		"(t, max(t1, t2), (t2+1)*2, 7)": {2, 3, 8, 7},
		" let r = (1+t); (r*t2, -r) ":   {9, -3},
		"(t^2)":                         {4},
		"(t+1)*min(t, 5)":               {6},
	} {
		parts, err := ParseTuple(text)
		if err != nil || len(parts) != len(want) {
			t.Fatalf("%s: %v, %v", text, parts, err)
		}
		for i, f := range parts {
			again, err := ParseTuple(f.String())
			if got := f.At([]float64{2, 3}); got != want[i] || err != nil || !again[0].Equal(f) {
				t.Errorf("%s: part %q is %v, want %v; %v", text, f, got, want[i], err)
			}
		}
	}
	for text, want := range map[string]string{
		"(x1, t)": "did you mean t1?", "(t, x)": "t1, t2, … or t", "(t,,t)": "coordinate 2 is empty", "(t, 1,)": "coordinate 3 is empty",
		"(t, t": "never closed", "(t, t)*2": "unexpected", "((t, t), t)": "unexpected", "t; (t, t)": "stand alone", "()": "unexpected",
		"(" + strings.Repeat("t,", maxInputs) + "t)": "too long",
	} {
		if _, err := ParseTuple(text); !refusal.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"let a = x^2; a < 1 ? sin(a) : -.5e3", "(t, max(t2, 1))", "not (0 < x <= π) or y != 2", "genz-gaussian:3", "sum(x, y).z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err != nil && !refusal.Is(err) {
			t.Error(err)
		}
		if _, err := ParseTuple(text); err != nil && !refusal.Is(err) {
			t.Error(err)
		}
	})
}

package typeset

import (
	"slices"
	"testing"
)

func TestFormulas(t *testing.T) {
	for source, want := range map[string]string{
		"sqrt(abs(x-0.3))":             "√|x − 0.3|",
		"sin(2*pi*x1)*cos(pi*x12)":     "sin(2πx₁)·cos(πx₁₂)",
		"((x-0.3)^2+y**2)^0.25":        "((x − 0.3)² + y²)⁰˙²⁵",
		"1/2*x - 2^3^2 + x^(-1/3)":     "1/2·x − 2^3^2 + x⁻¹ᐟ³",
		"-x*(1-x)*2*(y+1e-3)*2*e":      "−x·(1 − x)·2(y + 1e-3)·2·e",
		"sqrt(x)^3+sqrt(1+x)":          "√(x)³ + √(1 + x)",
		"sqrt(x)*y":                    "√x·y",
		"let a = x*y; let b = -a; a*b": "ab, where a = xy, b = −a",
		"max(x<=0.5 ? 0 : 1, y)":       "max(0 if x ≤ 0.5, else 1, y)",
		"genz-product-peak:3":          "Genz product-peak function (3)",
		"franke":                       "Franke function",
		"python3 my-model.py":          "python3 my-model.py",
	} {
		if got := Formula(source); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestSets(t *testing.T) {
	for source, want := range map[string]string{
		"[-1,1]^2x[0,pi]":  "[−1, 1]² × [0, π]",
		"(cos(2*pi*t), t)": "(cos(2πt), t)",
		"my-scan_x1.ply":   "my-scan_x1.ply",
		"(old) a-b.csv":    "(old) a-b.csv",
	} {
		if got := Set(source); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestRuns(t *testing.T) {
	if got, want := Runs("x₁₀⁻⁰˙⁵ + 1"), []Run{{"x", 0}, {"10", -1}, {"−0.5", 1}, {" + 1", 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

package formula

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/internal/interval"
)

// TestMain lengthens the property tests. The command line overrides it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func parse(t rapid.TB, text string) *Formula {
	t.Helper()
	f, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func pointBox(x []float64) []Interval {
	box := make([]Interval, len(x))
	for i := range x {
		box[i] = interval.Point(x[i])
	}
	return box
}

var functionNames = slices.Sorted(maps.Keys(functions))

// randomText draws a formula in x, y and z.
func randomText(t *rapid.T, depth int) string {
	pick := func(choices string) string { return rapid.SampledFrom(strings.Fields(choices)).Draw(t, "token") }
	part := func() string { return randomText(t, depth-1) }
	if depth == 0 {
		return pick("x y z x y 0 1 0.3 2 pi")
	}
	switch pick("call operator call operator power conditional leaf") {
	case "call":
		name := rapid.SampledFrom(functionNames).Draw(t, "function")
		if functions[name].operands == 1 {
			return fmt.Sprintf("%s(%s)", name, part())
		}
		return fmt.Sprintf("%s(%s, %s)", name, part(), part())
	case "operator":
		return fmt.Sprintf("(%s %s %s)", part(), pick("+ - * / *-"), part())
	case "power":
		return fmt.Sprintf("%s(%s)^%s", pick("+ abs relu"), part(), pick("2 3 -1 -2 0.5 0.25 2.5 0"))
	case "conditional":
		return fmt.Sprintf("(%s - x %s %s + y ? %s : %s)", part(), pick("< <= > >= == !="), randomText(t, 0), part(), part())
	}
	return randomText(t, 0)
}

// randomBox draws sides of all sizes, many of them ending at special numbers.
func randomBox(t *rapid.T) []Interval {
	box := make([]Interval, 3)
	for i := range box {
		lo := float64(rapid.IntRange(-30, 30).Draw(t, "tenths")) / 10
		box[i] = Interval{Lo: lo, Hi: lo + rapid.SampledFrom([]float64{0.1, 1e-3, 1, 0, 1e-9, 5}).Draw(t, "width")}
	}
	return box
}

func randomPoint(t *rapid.T, box []Interval) []float64 {
	x := make([]float64, len(box))
	for i, side := range box {
		share := rapid.SampledFrom([]float64{0, 1, 0.5, 0.1, 0.3, 0.77, 0.999}).Draw(t, "share")
		x[i] = min(side.Lo+share*(side.Hi-side.Lo), side.Hi)
	}
	return x
}

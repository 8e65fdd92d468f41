package numeral

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func TestPrintedBoundsAreBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64Range(1e-300, 1e300).Draw(t, "v")
		below, _ := strconv.ParseFloat(Rounded(v, -1), 64)
		above, _ := strconv.ParseFloat(Rounded(v, 1), 64)
		if !(below <= v && v <= above && above-below <= 2.1e-4*v) {
			t.Fatalf("%v is printed as %v and %v", v, below, above)
		}
	})
}

package extend

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

func TestExtensionKeepsValuesRangeAndSlopes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := rapid.IntRange(1, 9).Draw(t, "k")
		known := rapid.MapOfN(rapid.IntRange(0, k*k-1), rapid.IntRange(-50, 50), 1, 12).Draw(t, "known")
		values := slices.Repeat([]float64{math.NaN()}, k*k)
		steepest, least, most := 0.0, math.Inf(1), math.Inf(-1)
		for i, u := range known {
			values[i], least, most = float64(u), min(least, float64(u)), max(most, float64(u))
			for j, v := range known {
				if i != j {
					steepest = max(steepest, math.Abs(float64(u-v))/(math.Abs(float64(i/k-j/k))+math.Abs(float64(i%k-j%k))))
				}
			}
		}
		if err := Lipschitz(t.Context(), values, 2, k); err != nil {
			t.Fatal(err)
		}
		for i, v := range values {
			if want, ok := known[i]; ok && v != float64(want) || !(least <= v && v <= most) {
				t.Fatalf("cell %d is %v in %v", i, v, values)
			}
			for _, j := range []int{i + k, i + min(1, k-1-i%k)} {
				if j < len(values) && !(math.Abs(v-values[j]) <= 1.06*steepest) {
					t.Fatalf("cells %d and %d differ by more than %v in %v", i, j, steepest, values)
				}
			}
		}
	})
}

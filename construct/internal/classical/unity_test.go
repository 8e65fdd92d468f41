package classical_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/formula"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

// Sixteenths keep every operation exact.
func TestMeanEnclosesAnyWeightsThatSumToOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(most int) float64 { return float64(rapid.IntRange(0, most).Draw(t, "sixteenths")) / 16 }
		var terms []classical.Term
		var mean float64
		var hull formula.Interval
		for left := 1.0; left > 0; {
			weight, e := min(left, 1./16+draw(8)), draw(64)-2
			term := classical.Term{Weight: formula.Interval{Lo: max(0, weight-draw(4)), Hi: weight + draw(4)}, Error: formula.Interval{Lo: e - draw(2), Hi: e + draw(2)}}
			if terms == nil {
				hull = term.Error
			}
			terms, mean, left, hull = append(terms, term), mean+weight*e, left-weight, hull.Hull(term.Error)
		}
		if got := classical.Mean(terms); !got.Contains(mean) || got.Hull(hull) != hull {
			t.Fatalf("got %v for the mean %v of errors within %v", got, mean, hull)
		}
	})
}

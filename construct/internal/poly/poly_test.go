package poly_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/internal/poly"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
	_ "github.com/evalgpu/evalgpu/internal/seeded"
)

// Small integers keep every operation exact.
func TestMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dim, degree := rapid.IntRange(1, 4).Draw(t, "dim"), rapid.IntRange(0, 5).Draw(t, "degree")
		draw := func(n int) (values []float64, points []formula.Interval) {
			for _, v := range rapid.SliceOfN(rapid.IntRange(-3, 3), n, n).Draw(t, "numbers") {
				values, points = append(values, float64(v)), append(points, interval.Point(float64(v)))
			}
			return values, points
		}
		basis := poly.NewBasis(dim, degree)
		c, _ := draw(len(basis.Terms))
		origin, originBox := draw(dim)
		u, _ := draw(dim)
		want := 0.0
		for i, alpha := range formula.MultiIndices(dim, degree) {
			term := c[i]
			for axis, power := range alpha {
				term *= math.Pow(origin[axis]+u[axis], float64(power))
			}
			want += term
		}
		enclosed := basis.Moved(c, originBox)
		basis.Move(c, origin)
		if got := basis.At(c, u); got != want || !slices.EqualFunc(enclosed, c, formula.Interval.Contains) {
			t.Fatalf("got %v, want %v, with %v enclosed by %v", got, want, c, enclosed)
		}
	})
}

// On [0, 1], x² − x is −1/4 + u² about the middle.
func TestADifferenceKnowsThatASquareHasASign(t *testing.T) {
	target, err := formula.Parse("x^2")
	if err != nil {
		t.Fatal(err)
	}
	expansion, err := poly.NewExpansion(target, 2, []float64{1})
	if err != nil {
		t.Fatal(err)
	}
	model, chord := expansion.On([]formula.Interval{{Lo: 0, Hi: 1}}), []formula.Interval{interval.Point(0.5), interval.Point(1)}
	if got := model.Difference(chord); !got.Contains(-0.25) || !got.Contains(0) || !(got.Width() < 0.2501) || !(model.Distance(chord) >= 0.25) {
		t.Errorf("the difference is %v and the distance %v, want [−1/4, 0]", got, model.Distance(chord))
	}
}

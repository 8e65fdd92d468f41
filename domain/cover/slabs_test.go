package cover

import (
	"errors"
	"math"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func TestSlabsHaveTheCellsOfOneSearch(t *testing.T) {
	for _, spec := range []problem.Spec{
		{On: "koch"}, {On: "helix", Embed: 5}, {On: "(cos(6*t), sin(6*t))", Thicken: 0.004}, {On: "(t^2, 3*t)"},
		{On: "[0,1]x[0,2]"}, {On: "[-1,1]^2", Where: "x^2+y^2<0.9"},
	} {
		set, err := spec.ResolveSet()
		if err != nil {
			t.Fatal(err)
		}
		grid := gridOf(set.Bounds(), 200, false)
		want, err := Cells(t.Context(), set, grid, math.MaxInt)
		if err != nil {
			t.Fatal(err)
		}
		got, err := cellsBySlabs(t.Context(), set, grid, want.Len())
		if err != nil || got.Len() != want.Len() {
			t.Fatalf("%v: %v, or not %d cells", set, err, want.Len())
		}
		wantCells(t, set, got, want)
		if _, err := cellsBySlabs(t.Context(), set, grid, want.Len()-1); !errors.Is(err, ErrTooMany) {
			t.Errorf("%v: one cell past the limit gives %v", set, err)
		}
	}
}

func wantCells(t *testing.T, set domain.Set, got, want *Cover) {
	t.Helper()
	for i := range want.Len() {
		if _, ok := got.Find(want.Cell(i)); !ok {
			t.Fatalf("%v: the cell %v is missing", set, want.Cell(i))
		}
	}
}

package onnx

import (
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/internal/reference"
)

// acrossRows has models on a column x of the given length, with their outputs at (1, 2, 3, 6).
func acrossRows(rows int64) map[string]struct {
	model
	want []float64
} {
	x := func() model { return input(rows, 1).ints("first", 0).ints("last", -1) }
	return map[string]struct {
		model
		want []float64
	}{
		"a sum behind a new axis": {
			x().step("u Unsqueeze x first").step("r Relu u").step("y ReduceSum r", list("axes", 1)), []float64{12},
		},
		"a mean after a transpose": {
			x().step("t Transpose x").step("m ReduceMean t", list("axes", 1)).step("y Sub x m"), []float64{-2, -1, 0, 3},
		},
		"two rows after a transpose": {
			x().step("t Transpose x").step("a Gather t first", whole("axis", 1)).step("b Gather t last", whole("axis", 1)).step("y Sub a b"), []float64{-5},
		},
		"less the first row": {x().step("a Gather x first").step("y Sub x a"), []float64{0, 1, 2, 5}},
		"only the first row": {x().step("y Gather x first"), []float64{1}},
		"over the length": {
			x().step("s Shape x").step("n Gather s first").step("f CastLike n x").step("y Div x f"), []float64{0.25, 0.5, 0.75, 1.5},
		},
	}
}

func TestAFreeBatchIsNeverCombined(t *testing.T) {
	for name, c := range acrossRows(0) {
		t.Run(name, func(t *testing.T) {
			_, err := Decode(c.bytes())
			refused(t, err, "a network sees one point at a time")
		})
	}
}

func TestAFixedAxisThatIsCombinedIsPartOfThePoint(t *testing.T) {
	for name, c := range acrossRows(4) {
		net, err := Decode(c.bytes())
		if err != nil || net.Inputs != 4 {
			t.Errorf("%s: %v, or not 4 inputs", name, err)
		} else if got := reference.Float64(net, []float64{1, 2, 3, 6}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestWorkAlongOtherAxesKeepsTheBatch(t *testing.T) {
	for _, rows := range []int64{0, 4} {
		m := input(rows, 1, 2).floats("w", six, 3, 1, 2).step("c Conv x w").step("t Transpose c").step("m ReduceMax t", list("axes", 0, 1))
		net, err := Decode(m.step("y Relu m").bytes())
		if err != nil || net.Inputs != 2 || !slices.Equal(reference.Float64(net, []float64{1, 2}), []float64{17}) {
			t.Errorf("with %d rows: %v, or another network", rows, err)
		}
	}
}

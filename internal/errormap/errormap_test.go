package errormap

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/network"
)

// againstZero draws the error of a network that is 0, which is the target's magnitude.
func againstZero(spec problem.Spec, witness func(domain.Set) []float64) (*Map, error) {
	p, err := spec.Resolve()
	if err != nil {
		return nil, err
	}
	zero := &network.Network{Inputs: p.Set.Dim(), Layers: []network.Layer{{Start: []int32{0, 0}, Weights: network.Floats(), Bias: network.Floats(0)}}}
	return Draw(context.Background(), zero, p, sup.Options{}, witness(p.Set))
}

func ExampleDraw() {
	m, _ := againstZero(problem.Spec{Target: "3*x", On: "[0,2]"}, func(domain.Set) []float64 { return nil })
	fmt.Printf("%d pixels, the last with errors up to %g\n", len(m.Pixels), m.Pixels[len(m.Pixels)-1].Error)
	// Output: 600 pixels, the last with errors up to 6
}

func TestEachPixelHasItsWorst(t *testing.T) {
	const spike = "7*exp(-1e20*((x-0.301)^2 + (y-1.501)^2))"
	m, err := againstZero(problem.Spec{Target: "x + y*z + " + spike, On: "[0,1]x[0,2]x[1,1]"}, func(domain.Set) []float64 { return []float64{0.301, 1.501, 1} })
	if err != nil {
		t.Fatal(err)
	}
	for i, pixel := range m.Pixels {
		column, row := i%240, i/240
		want, slack := float64(column+1)/240+2*float64(row+1)/240, 2.0/240 // of a pixel's range, 3/240
		if column == 72 && row == 180 {
			want, slack = 7+0.301+1.501, 0
		}
		if !(pixel.Error <= want+1e-12 && pixel.Error >= want-slack-1e-12) {
			t.Fatalf("pixel %d, %d has %v, want %v", column, row, pixel.Error, want)
		}
	}
}

// The curve goes round twice, so only the parameter tells its two passes apart.
func TestACurveIsDrawnAgainstItsParameter(t *testing.T) {
	m, err := againstZero(problem.Spec{Target: "2+x", On: "(cos(4*pi*t), sin(4*pi*t))", Embed: 5}, func(s domain.Set) []float64 { return domain.PointAt(s.Sample(1000, 0), 100) })
	if err != nil || len(m.Axes) != 1 || !(math.Abs(math.Mod(m.Witness[0], 0.5)-0.1) < 0.003) {
		t.Fatal(m.Witness, err)
	}
	for i, pixel := range m.Pixels {
		if want := 2 + math.Cos(4*math.Pi*(float64(i)+0.5)/600); !(math.Abs(pixel.Error-want) < 0.011) {
			t.Fatalf("pixel %d has %v, want %v", i, pixel.Error, want)
		}
	}
}

func TestASurfaceInManyDimensionsIsWhole(t *testing.T) {
	m, err := againstZero(problem.Spec{Target: "1", On: "sphere", Embed: 5}, func(domain.Set) []float64 { return nil })
	if err != nil {
		t.Fatal(err)
	}
	empty := len(slices.DeleteFunc(slices.Clone(m.Pixels), func(p Pixel) bool { return !math.IsNaN(p.Error) }))
	if share := 1 - float64(empty)/float64(len(m.Pixels)); !(math.Abs(share-math.Pi/4) < 0.02) { // of an ellipse in its box
		t.Errorf("%v of the pixels are filled", share)
	}
}

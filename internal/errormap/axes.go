package errormap

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
)

// An Axis is a direction in the space around the set, or a curve's parameter.
type Axis struct {
	Label string
	Range
	Pixels    int
	direction []float64
	// curve, if set, has the point in the middle of each pixel.
	curve [][]float64
}

// position takes a curve's point to lie in the pixel whose middle is nearest.
func (a *Axis) position(x []float64) float64 {
	if a.curve == nil {
		return floats.Dot(a.direction, x)
	}
	nearest, least := 0, math.Inf(1)
	for i, middle := range a.curve {
		square := 0.0
		for k := 0; k < len(x) && square < least; k++ {
			square += (x[k] - middle[k]) * (x[k] - middle[k])
		}
		if square < least {
			nearest, least = i, square
		}
	}
	return (float64(nearest) + 0.5) / float64(a.Pixels)
}

// parameterOf returns the axis of a curve that has one parameter, or else nil.
func parameterOf(set domain.Set) *Axis {
	charted, ok := set.(domain.Charted)
	if d, _ := domain.KnownDimension(set); !ok || d != 1 || slices.ContainsFunc(charted.Chart(), func(f *formula.Formula) bool { return f.Inputs() > 1 }) {
		return nil
	}
	axis, chart := &Axis{Label: "the curve's parameter t", Range: Range{0, 1}, Pixels: mostPixels}, charted.Chart()
	for i := range axis.Pixels {
		var middle []float64
		for _, f := range chart {
			middle = append(middle, f.At([]float64{(float64(i) + 0.5) / float64(axis.Pixels)}))
		}
		axis.curve = append(axis.curve, middle)
	}
	return axis
}

// axesOf chooses the view. A box shows its first two sides that have a length, and a curve its parameter. Any
// other set in three dimensions or more is seen at a slant, so that it hides little of itself.
func axesOf(set domain.Set) []Axis {
	var axes []Axis
	for a, side := range set.Bounds() {
		if side.Lo < side.Hi {
			axes = append(axes, coordinate(a, set.Dim()))
		}
	}
	if len(axes) == 0 {
		return []Axis{coordinate(0, set.Dim())}
	}
	if parameter := parameterOf(set); parameter != nil && len(axes) > 1 {
		return []Axis{*parameter}
	}
	if domain.IsBox(set) || len(axes) <= 2 {
		return axes[:min(len(axes), 2)]
	}
	if len(axes) > 3 {
		if principal := principalAxes(set); principal != nil {
			axes = principal
		}
	}
	return []Axis{mix(axes, 0.87, -0.5, 0), mix(axes, 0.17, 0.3, 0.94)}
}

func coordinate(a, dim int) Axis {
	axis := Axis{Label: fmt.Sprintf("x%d", a+1), Range: empty, direction: make([]float64, dim)}
	axis.direction[a] = 1
	return axis
}

func mix(axes []Axis, weights ...float64) Axis {
	mixed := Axis{Range: empty, direction: make([]float64, len(axes[0].direction))}
	for i, weight := range weights {
		floats.AddScaled(mixed.direction, weight, axes[i].direction)
		switch {
		case i == 0:
			mixed.Label = fmt.Sprintf("%g %s", weight, axes[i].Label)
		case weight > 0:
			mixed.Label += fmt.Sprintf(" + %g %s", weight, axes[i].Label)
		case weight < 0:
			mixed.Label += fmt.Sprintf(" − %g %s", -weight, axes[i].Label)
		}
	}
	return mixed
}

// principalAxes returns the three along which the set spreads most, the least of them
// in the place that points into the page. It is nil if the set has too few points.
func principalAxes(set domain.Set) (axes []Axis) {
	points := set.Sample(512, 0)
	n := min(points.Len(), 512)
	sample := mat.NewDense(int(n), set.Dim(), nil)
	for i := range n {
		sample.SetRow(int(i), domain.PointAt(points, i*points.Len()/n))
	}
	var components stat.PC
	if n < 3 || !components.PrincipalComponents(sample, nil) {
		return nil
	}
	var vectors mat.Dense
	components.VectorsTo(&vectors)
	for _, k := range []int{0, 2, 1} {
		axes = append(axes, Axis{Label: fmt.Sprintf("PC%d", k+1), direction: mat.Col(nil, k, &vectors)})
	}
	return axes
}

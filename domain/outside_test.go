package domain_test

import (
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
)

func TestCountOutside(t *testing.T) {
	for _, c := range []struct {
		set             problem.Spec
		inside, outside []float64
	}{
		{problem.Spec{On: "[0,1]^2"}, []float64{0, 1, 0.5, 0.5}, []float64{1 + 1e-15, 0, 0.5, -3}},
		{problem.Spec{On: "[-1,1]^2", Where: "x^2+y^2 <= 1"}, []float64{0.6, 0.8, 1, 0, 0, 0}, []float64{0.8, 0.8, 2, 0}},
		{problem.Spec{On: "cantor"}, []float64{0.25, 0.333333, 1}, []float64{0.5, 0.15, 0.3334}},
		{problem.Spec{On: "sphere"}, []float64{0.5, 0.8, 0.9, 0.5, 0.5, 1}, []float64{0.5, 0.5, 0.5, 0.5, 0.8, 0.8999}},
		{problem.Spec{On: "(t, t^2)", Thicken: 0.01}, []float64{0.5, 0.255}, []float64{0.5, 0.3}},
	} {
		set := must(c.set.ResolveSet())
		points := &domain.List{Dims: set.Dim(), Coordinates: slices.Concat(c.inside, c.outside)}
		if n, complete, err := domain.CountOutside(t.Context(), set, points); err != nil || !complete || int(n) != len(c.outside)/set.Dim() {
			t.Errorf("%s: %d outside, complete %v, %v", set, n, complete, err)
		}
	}
}

func TestManyPointsOfASetAreNeverOutsideIt(t *testing.T) {
	set := must(problem.Spec{On: "sierpinski", Embed: 3}.ResolveSet())
	samples, points := set.Sample(70_000, 1), &domain.List{Dims: 3, Coordinates: []float64{9, 9, 9}}
	for i := range samples.Len() {
		points.Coordinates = append(points.Coordinates, domain.PointAt(samples, i)...)
	}
	points.Coordinates = append(points.Coordinates, -9, 0, 0) // in another part of the points
	if n, complete, err := domain.CountOutside(t.Context(), set, points); err != nil || complete || n != 2 {
		t.Errorf("%d outside, complete %v, %v", n, complete, err)
	}
}

package domain

import (
	"math"

	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// named holds the sets that have a name. Each lies in a unit cube.
var named = map[string]func() (Set, error){
	"cantor":     attractor(thirds("cantor", 1, 0)),
	"carpet":     attractor(thirds("carpet", 2, 1)),
	"menger":     attractor(thirds("menger", 3, 1)),
	"sierpinski": attractor(sierpinski),
	"koch":       attractor(koch),
	"helix":      manifold("helix", 1, "(0.5 + 0.4*cos(4*pi*t), 0.5 + 0.4*sin(4*pi*t), t)"),
	"sphere": manifold("sphere", 2,
		"(0.5 + 0.5*sin(pi*t2)*cos(2*pi*t1), 0.5 + 0.5*sin(pi*t2)*sin(2*pi*t1), 0.5 - 0.5*cos(pi*t2))"),
	"torus": manifold("torus", 2,
		"(0.5 + (0.35 + 0.15*cos(2*pi*t2))*cos(2*pi*t1), 0.5 + (0.35 + 0.15*cos(2*pi*t2))*sin(2*pi*t1), 0.5 + 0.15*sin(2*pi*t2))"),
	"swiss-roll": manifold("swiss-roll", 2,
		"(0.5 + (1 + 2*t1)/6*cos(1.5*pi*(1 + 2*t1)), t2, 0.5 + (1 + 2*t1)/6*sin(1.5*pi*(1 + 2*t1)))"),
}

func manifold(name string, dimension float64, source string) func() (Set, error) {
	return func() (Set, error) { return parseParametric(name, source, dimension) }
}

func attractor(f fractal) func() (Set, error) {
	for i := range uint64(48) {
		f.inside[0], f.inside[1], f.inside[2] = f.maps[splitmix.At(0, i)%uint64(len(f.maps))].apply(&f.inside)
	}
	return func() (Set, error) { return &f, nil }
}

// thirds cuts a cube in three along each axis, and keeps the parts that are in
// the middle on at most the given number of axes.
func thirds(name string, dim, middles int) fractal {
	f := fractal{extent: extent{name, Cube(dim, 0, 1)}, ratio: 1.0 / 3, extremes: []vector{{1, 1, 1}}}
	for part := range int(math.Pow(3, float64(dim))) {
		m, inMiddle := similarity{re: f.ratio}, 0
		for a := range dim {
			m.shift[a] = float64(part%3) / 3
			if part%3 == 1 {
				inMiddle++
			}
			part /= 3
		}
		if inMiddle <= middles {
			f.maps = append(f.maps, m)
		}
	}
	return f
}

const root3 = 1.7320508075688772935274463415058723669428

// sierpinski is the equilateral triangle with base [0,1].
var sierpinski = fractal{
	extent: extent{"sierpinski", underApex(root3 / 2)}, ratio: 0.5,
	extremes: []vector{{1, root3 / 2}},
	maps:     []similarity{{re: 0.5}, {re: 0.5, shift: vector{0.25, root3 / 4}}, {re: 0.5, shift: vector{0.5, 0}}},
}

// koch is the curve from (0,0) to (1,0).
var koch = fractal{
	extent: extent{"koch", underApex(root3 / 6)}, ratio: 1.0 / 3,
	extremes: []vector{{0.5, root3 / 6}, {1, 0}},
	maps: []similarity{
		{re: 1.0 / 3},
		{re: 1.0 / 6, im: root3 / 6, shift: vector{1.0 / 3, 0}},
		{re: 1.0 / 6, im: -root3 / 6, shift: vector{0.5, root3 / 6}},
		{re: 1.0 / 3, shift: vector{2.0 / 3, 0}},
	},
}

// underApex returns [0,1]x[0,height], for a height that was rounded.
func underApex(height float64) Box {
	return Box{{Lo: 0, Hi: 1}, {Lo: 0, Hi: math.Nextafter(height, 1)}}
}

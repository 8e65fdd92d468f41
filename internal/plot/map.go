package plot

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// shades run from light to dark, so that they read in grey too, and a spike stands out.
var shades = func() []color.Color {
	ramp, err := moreland.NewLuminance([]color.Color{
		color.NRGBA{0x30, 0x04, 0x48, 0xff}, color.NRGBA{0x3b, 0x52, 0x8b, 0xff}, color.NRGBA{0x21, 0x91, 0x8c, 0xff},
		color.NRGBA{0x5e, 0xc9, 0x62, 0xff}, color.NRGBA{0xe8, 0xe4, 0x50, 0xff},
	})
	if err != nil {
		panic(err)
	}
	ramp.SetMax(1)
	return palette.Reverse(ramp).Palette(256).Colors()
}()

// top is the value that has the darkest shade.
func (m *Map) top() (top float64) {
	for _, v := range m.Values {
		if (Axis{}).shows(v) {
			top = max(top, v)
		}
	}
	if top == 0 {
		return 1
	}
	return top
}

// bold thickens a map that is nearly empty, such as a curve's: each pixel takes the
// largest value among its neighbours.
func (m *Map) bold() *Map {
	filled := slices.DeleteFunc(slices.Clone(m.Values), math.IsNaN)
	if len(filled) > len(m.Values)/25 {
		return m
	}
	bold, rows := *m, len(m.Values)/m.Columns
	bold.Values = slices.Clone(m.Values)
	for i, v := range m.Values {
		for y := max(i/m.Columns-1, 0); y < min(i/m.Columns+2, rows); y++ {
			for x := max(i%m.Columns-1, 0); x < min(i%m.Columns+2, m.Columns); x++ {
				if at := &bold.Values[y*m.Columns+x]; v > *at || math.IsNaN(*at) {
					*at = v
				}
			}
		}
	}
	return &bold
}

// picture repeats each pixel, or viewers would blur it into its neighbours.
func (m *Map) picture() plot.Plotter {
	const repeat = 4
	rows, top := len(m.Values)/m.Columns, m.top()
	img := image.NewNRGBA(image.Rect(0, 0, m.Columns*repeat, rows*repeat))
	for y := range rows * repeat {
		for x := range m.Columns * repeat {
			var shade color.Color = color.White
			if v := m.Values[(rows-1-y/repeat)*m.Columns+x/repeat]; !math.IsNaN(v) {
				shade = shades[int(min(max(v/top, 0), 1)*float64(len(shades)-1))]
			}
			img.Set(x, y, shade)
		}
	}
	return plotter.NewImage(img, m.XMin, m.YMin, m.XMax, m.YMax)
}

// drawScale draws the bar that explains the shades.
func (m *Map) drawScale(c draw.Canvas) {
	scale := &Map{XMax: m.top(), YMax: 1, Columns: len(shades)}
	for i := range shades {
		scale.Values = append(scale.Values, float64(i))
	}
	p := plot.New()
	p.Add(scale.picture())
	Axis{Label: m.Label}.apply(&p.X, []float64{0, scale.XMax}, 0)
	p.HideY()
	p.Y.Padding, p.BackgroundColor = 0, nil
	drawLabelled(c, p, Axis{Label: m.Label}, Axis{})
}

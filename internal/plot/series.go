package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// drawn is a series on its axes.
type drawn struct {
	Series
	x, y Axis
}

func (s Series) isLine() bool { return s.Style == Line || s.Style == Dashed || s.Style == Trace }

func (s Series) line() draw.LineStyle {
	style := draw.LineStyle{Color: s.colour(), Width: 0.8}
	if s.Bold {
		style.Width *= 2
	}
	if s.Style == Dashed {
		style.Width, style.Dashes = min(style.Width, 1.3), []vg.Length{3, 3}
	}
	if s.Style == Trace {
		style.Width, style.Dashes = 0.5, []vg.Length{0.5, 1}
	}
	return style
}

func (s Series) glyph() draw.GlyphStyle {
	switch s.Style {
	case Crosses:
		return draw.GlyphStyle{Color: s.colour(), Radius: 3, Shape: draw.CrossGlyph{}}
	case Dots:
		return draw.GlyphStyle{Color: s.colour(), Radius: 1.5, Shape: draw.CircleGlyph{}}
	case Bars:
		return draw.GlyphStyle{Color: s.colour(), Radius: 5, Shape: bar{}}
	case Limits:
		return draw.GlyphStyle{Color: s.colour(), Radius: 2, Shape: draw.TriangleGlyph{}}
	case Ring:
		return draw.GlyphStyle{Color: s.colour(), Radius: 4, Shape: ring{}}
	}
	style := shapes[(max(s.Colour, 0)+s.Colour/len(colours))%len(shapes)]
	style.Color = s.colour()
	return style
}

type bar struct{}

func (bar) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	c.StrokeLine2(draw.LineStyle{Color: style.Color, Width: 0.8}, at.X, at.Y-style.Radius, at.X, at.Y+style.Radius)
}

// ring has a white rim, to stand out on a map.
type ring struct{}

func (ring) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	var path vg.Path
	path.Move(vg.Point{X: at.X + style.Radius, Y: at.Y})
	path.Arc(at, style.Radius, 0, 2*math.Pi)
	path.Close()
	c.SetLineStyle(draw.LineStyle{Color: color.White, Width: 2.2})
	c.Stroke(path)
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1})
	c.Stroke(path)
}

// Plot implements plot.Plotter.
func (d drawn) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	at := func(i int, y []float64) vg.Point { return vg.Point{X: toX(d.X[i]), Y: toY(y[i])} }
	for _, stretch := range d.stretches(d.Low, d.High) {
		outline := make([]vg.Point, 2*len(stretch))
		for k, i := range stretch {
			outline[k], outline[len(outline)-1-k] = at(i, d.Low), at(i, d.High)
			if !d.isLine() {
				c.StrokeLines(draw.LineStyle{Color: d.colour(), Width: 0.5}, []vg.Point{at(i, d.Low), at(i, d.High)})
			}
		}
		if d.isLine() {
			d.band(c, outline)
		}
	}
	for _, stretch := range d.stretches(d.Y) {
		var points []vg.Point
		for _, i := range stretch {
			points = append(points, at(i, d.Y))
			if !d.isLine() {
				c.DrawGlyphNoClip(d.glyph(), at(i, d.Y))
			}
		}
		if d.isLine() {
			c.StrokeLines(d.line(), points)
		}
	}
}

// band is pale behind a line. Alone it is solid and has an outline, so that it
// shows where it has no thickness.
func (d drawn) band(c draw.Canvas, outline []vg.Point) {
	colour := d.colour()
	if d.Y != nil {
		colour.A = 0x40
	}
	c.FillPolygon(colour, outline)
	if d.Y == nil {
		c.StrokeLines(draw.LineStyle{Color: colour, Width: d.line().Width - 0.3}, outline)
	}
}

// stretches returns the runs of points at which the axes show X and all of ys.
func (d drawn) stretches(ys ...[]float64) (all [][]int) {
	last := -2
	for i, x := range d.X {
		shown := d.x.shows(x)
		for _, y := range ys {
			shown = shown && i < len(y) && d.y.shows(y[i])
		}
		if !shown {
			continue
		}
		if last != i-1 {
			all = append(all, nil)
		}
		all[len(all)-1], last = append(all[len(all)-1], i), i
	}
	return all
}

// sample draws the series' sign in the legend.
func (s Series) sample(c draw.Canvas, left, right, y vg.Length) {
	if s.isLine() {
		c.StrokeLine2(s.line(), left, y, right, y)
	} else {
		c.DrawGlyphNoClip(s.glyph(), vg.Point{X: (left + right) / 2, Y: y})
	}
}

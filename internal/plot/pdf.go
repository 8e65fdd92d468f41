package plot

import (
	"image"
	"image/color"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas mends three faults of the library's.
type pdfCanvas struct{ vg.CanvasWriterTo }

// SetColor undoes the multiplying by opacity, which would turn a pale band grey.
func (c pdfCanvas) SetColor(colour color.Color) {
	if plain, ok := colour.(color.NRGBA); ok {
		colour = color.RGBA(plain)
	}
	c.CanvasWriterTo.SetColor(colour)
}

// DrawImage turns the image the right way up.
func (c pdfCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
	c.Scale(1, -1)
	c.CanvasWriterTo.DrawImage(r, img)
}

// FillString draws text as shapes, since all that is not ASCII would be garbled,
// a minus sign included.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	scale := face.Font.Size / vg.Length(em)
	var path vg.Path
	var last vg.Point
	for i, r := range text {
		glyph, _ := face.Face.GlyphIndex(nil, r)
		segments, _ := face.Face.LoadGlyph(nil, glyph, em, nil)
		origin := at.X + face.Width(text[:i]+string(r)) - face.Width(string(r))
		for _, segment := range segments {
			var p [3]vg.Point
			for k, arg := range segment.Args {
				p[k] = vg.Point{X: origin + scale*vg.Length(arg.X), Y: at.Y - scale*vg.Length(arg.Y)}
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p[0])
				last = p[0]
			case sfnt.SegmentOpLineTo:
				path.Line(p[0])
				last = p[0]
			default: // TrueType's curves are quadratic, and PDF's cubic
				path.CubeTo(last.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
				last = p[1]
			}
		}
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}

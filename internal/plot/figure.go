// Package plot draws figures for papers: one column wide, in 8-point type, and in
// colours that colour-blind readers can tell apart.
package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg/draw"
)

// A Figure is panels, one above the other, with a legend below them.
type Figure struct {
	// Name is that of its files, without an extension.
	Name   string
	Title  string
	Panels []Panel
	// Notes go below the legend, and say how to read the figure.
	Notes []string
	// Names are those of the series that it compares. Their labels begin with them, and a colon or a new line.
	Names []string
}

// A Panel is a pair of axes and what is drawn in them.
type Panel struct {
	X, Y   Axis
	Series []Series
	// Map, if set, lies under the series, and the panel has its shape.
	Map *Map
}

// An Axis finds its own range.
type Axis struct {
	Label string
	Log   bool
	// Names, if set, label the positions 0, 1, 2, …
	Names []string
}

// A Series is points, drawn in one style. Those that the axes cannot show, such
// as NaN, or 0 on a logarithmic axis, are left out.
type Series struct {
	// Label, if set, puts the series in the legend.
	Label string
	Style Style
	// Colour counts from 0, and also picks the marks' shape. See also [Black].
	Colour int
	// Bold lets a line show from under another.
	Bold bool
	X, Y []float64
	// Low and High, if set, span Y: as whiskers on marks, and as a band around a line.
	// A band needs no Y.
	Low, High []float64
}

// Style is how a series is drawn.
type Style int

// The styles. A Trace is a faint line that only leads the eye from mark to mark. Crosses are for points
// that are set aside. Dots are small marks of one shape, Bars and Limits stand beside them, and a Ring points to a place.
const (
	Marks Style = iota
	Line
	Dashed
	Trace
	Crosses
	Dots
	Bars
	Limits
	Ring
)

// Black is a Series' Colour for what belongs to no series in particular.
const Black = -1

// A Map is a value for each pixel of a rectangle. NaN is an empty pixel, and +Inf
// has the darkest colour.
type Map struct {
	Label                  string
	XMin, XMax, YMin, YMax float64
	// Values has the rows from the bottom up.
	Values  []float64
	Columns int
}

// colours are Okabe and Ito's, without the yellow that white paper swallows.
var colours = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
}

// Each round through the colours shifts the shapes, so 36 series differ. Every other shape is open
// and larger, so that a series does not hide the one before it where they agree.
var shapes = []draw.GlyphStyle{
	{Shape: draw.CircleGlyph{}, Radius: 2}, {Shape: draw.SquareGlyph{}, Radius: 3.2}, {Shape: draw.PyramidGlyph{}, Radius: 2.5},
	{Shape: draw.TriangleGlyph{}, Radius: 3.5}, {Shape: draw.BoxGlyph{}, Radius: 1.8}, {Shape: draw.PlusGlyph{}, Radius: 3.5},
}

func (s Series) colour() color.NRGBA {
	if s.Colour < 0 {
		return color.NRGBA{A: 0xff}
	}
	return colours[s.Colour%len(colours)]
}

func (a Axis) shows(v float64) bool {
	return math.Abs(v) <= math.MaxFloat64/4 && (v > 0 || !a.Log)
}

package plot

import (
	"image/color"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Extensions are those of the files that a figure can be saved as.
var Extensions = []string{".png", ".svg", ".pdf"}

var canvases = map[string]func(w, h vg.Length) vg.CanvasWriterTo{
	".png": func(w, h vg.Length) vg.CanvasWriterTo {
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(300))}
	},
	".svg": func(w, h vg.Length) vg.CanvasWriterTo { return svgCanvas{vgsvg.New(w, h)} },
	".pdf": func(w, h vg.Length) vg.CanvasWriterTo { return pdfCanvas{vgpdf.New(w, h)} },
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Check reports whether a figure could be saved to path, so that long work need
// not be done in vain.
func Check(path string) error {
	if err := CheckFormat(path); err != nil {
		return err
	}
	return atomicfile.Check(path)
}

// CheckFormat is the part of Check that needs no folder.
func CheckFormat(path string) error {
	if canvases[extension(path)] == nil {
		return refusal.Errorf("a figure's file ends in .png, .svg or .pdf, and %s does not", path)
	}
	return nil
}

// Save writes the figure in the format that path's extension names, whole or not at all.
func (f Figure) Save(path string) error {
	if err := CheckFormat(path); err != nil {
		return err
	}
	strips, top := f.strips(), margin
	for _, s := range strips {
		top += s.height
	}
	canvas := canvases[extension(path)](columnWidth, top+margin)
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	for _, s := range strips {
		c.Rectangle = vg.Rectangle{Min: vg.Point{X: margin, Y: top - s.height}, Max: vg.Point{X: columnWidth - margin, Y: top}}
		s.draw(c)
		top -= s.height
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := canvas.WriteTo(w)
		return err
	})
}

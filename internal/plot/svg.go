package plot

import (
	"io"
	"strings"

	"gonum.org/v1/plot/vg"
)

// svgCanvas mends the library's output, which names a font that few systems have, and
// calls its PNG images JPEG. The figure's own text cannot match, since its quotes are escaped.
type svgCanvas struct{ vg.CanvasWriterTo }

var svgRepairs = strings.NewReplacer(
	`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	`href="data:image/jpg;`, `href="data:image/png;`,
)

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg strings.Builder
	if _, err := c.CanvasWriterTo.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := svgRepairs.WriteString(w, svg.String())
	return int64(n), err
}

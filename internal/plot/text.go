package plot

import (
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/evalgpu/evalgpu/internal/typeset"
)

const fontSize, lineHeight vg.Length = 8, 10

func face(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func plain(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: face(size), Handler: scripts{plot.DefaultTextHandler}}
}

// printable drops what XML cannot hold, and replaces signs that the font lacks.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'ℝ':
			return 'R'
		case !unicode.IsPrint(r):
			return ' '
		}
		return r
	}, s)
}

func printableLines(s string) string {
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// wrap breaks text into at most so many lines of the given width, and cuts what is left.
func wrap(s string, style text.Style, width vg.Length, most int) (lines []string) {
	rest := []rune(strings.TrimSpace(printable(s)))
	for len(rest) > 0 {
		n, space := 1, 0
		for ; n < len(rest) && style.Width(string(rest[:n+1])) <= width; n++ {
			if rest[n] == ' ' && !strings.ContainsRune("−±", rest[n+1]) { // which belong to the word before
				space = n
			}
		}
		if n < len(rest) && len(lines) == most-1 {
			return append(lines, string(rest[:max(n-2, 0)])+"…")
		} else if n < len(rest) && space > n/4 {
			n = space + 1
		}
		lines, rest = append(lines, strings.TrimSpace(string(rest[:n]))), rest[n:]
	}
	return lines
}

// scripts is a text handler that raises exponents and lowers indices.
type scripts struct{ text.Handler }

func atLevel(f font.Font, level int) font.Font {
	if level != 0 {
		f.Size *= 0.8
	}
	return f
}

func (h scripts) Box(s string, f font.Font) (width, height, depth vg.Length) {
	_, height, depth = h.Handler.Box(s, f)
	for _, run := range typeset.Runs(s) {
		more, _, _ := h.Handler.Box(run.Text, atLevel(f, run.Level))
		width += more
	}
	return width, height, depth
}

// Draw takes one line.
func (h scripts) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	runs, whole := typeset.Runs(s), style
	pen := vg.Point{X: vg.Length(style.XAlign) * style.Width(s), Y: vg.Length(style.YAlign) * style.Height(s)}
	if len(runs) > 1 && style.YAlign == text.YTop && style.Rotation == 0 {
		pen.Y -= 0.25 * style.Font.Size // or an exponent would touch the ticks above it
	}
	sin, cos := math.Sincos(style.Rotation)
	style.Handler, style.XAlign, style.YAlign = h.Handler, text.XLeft, text.YBottom
	for _, run := range runs {
		style.Font = atLevel(whole.Font, run.Level)
		x, y := float64(pen.X), float64(pen.Y+whole.Font.Size*[]vg.Length{-0.13, 0, 0.38}[run.Level+1])
		h.Handler.Draw(c, run.Text, style, at.Add(vg.Point{X: vg.Length(x*cos - y*sin), Y: vg.Length(x*sin + y*cos)}))
		pen.X += style.Width(run.Text)
	}
}

package plot

import (
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const fontSize, lineHeight vg.Length = 8, 10

func face(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func plain(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: face(size), Handler: plot.DefaultTextHandler}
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

// wrap breaks text into at most two lines of the given width, and cuts what is left.
func wrap(s string, style text.Style, width vg.Length) (lines []string) {
	rest := []rune(strings.TrimSpace(printable(s)))
	for len(rest) > 0 && len(lines) < 2 {
		n, space := 1, 0
		for ; n < len(rest) && style.Width(string(rest[:n+1])) <= width; n++ {
			if rest[n] == ' ' {
				space = n
			}
		}
		if n < len(rest) && len(lines) == 1 {
			return append(lines, string(rest[:max(n-2, 0)])+"…")
		} else if n < len(rest) && space > n/4 {
			n = space + 1
		}
		lines, rest = append(lines, strings.TrimSpace(string(rest[:n]))), rest[n:]
	}
	return lines
}

// powers is a text handler that raises what follows a ^.
type powers struct{ text.Handler }

func raised(f font.Font) font.Font {
	f.Size *= 0.8
	return f
}

func (h powers) Box(s string, f font.Font) (width, height, depth vg.Length) {
	base, exponent, _ := strings.Cut(s, "^")
	width, height, depth = h.Handler.Box(base, f)
	more, _, _ := h.Handler.Box(exponent, raised(f))
	return width + more, height, depth
}

func (h powers) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	base, exponent, _ := strings.Cut(s, "^")
	whole, _, _ := h.Box(s, style.Font)
	style.Handler = h.Handler
	if exponent != "" && style.YAlign == text.YTop {
		at.Y -= 0.25 * style.Font.Size // or the exponent would touch the ticks above it
	}
	at.X, style.XAlign = at.X+vg.Length(style.XAlign)*whole, text.XLeft
	h.Handler.Draw(c, base, style, at)
	at.X += style.Width(base)
	at.Y += style.Font.Size * (0.35 + 0.2*vg.Length(style.YAlign))
	style.Font = raised(style.Font)
	h.Handler.Draw(c, exponent, style, at)
}

package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// A page is a table laid out for print, with its cells in LaTeX.
type page struct {
	rows int
	// groups has each row's first cell, if those repeat and so become headings.
	groups        []string
	keys, columns []column
	// shared has the columns that are the same in every row.
	shared []string
}

type column struct {
	heading, align string
	cells          []string
	// width is an estimate in points, for 8-point type, and lines one of each cell's height.
	width float64
	lines []int
}

// A digit is about so wide in 8-point type. Text of more than longText characters is broken into lines.
const digitWidth, longText = 4.3, 15

func layOut(t Table) page {
	p := page{rows: len(t.Rows)}
	for i, name := range t.Columns {
		c := t.column(i)
		distinct := slices.Compact(slices.Clone(c.cells))
		switch {
		case slices.Contains(t.Minor, name), slices.Equal(distinct, []string{""}):
		case len(distinct) == 1 && p.rows > 1 && i < len(t.Columns)-1:
			p.shared = append(p.shared, latexText(name)+": "+distinct[0])
		case i == 0 && t.Keys > 1 && !t.numeric(i) && 2*len(distinct) <= p.rows:
			for _, row := range t.Rows {
				p.groups = append(p.groups, latexText(row[i].Shown))
			}
		case i < t.Keys:
			p.keys = append(p.keys, c)
		default:
			p.columns = append(p.columns, c)
		}
	}
	return p
}

// parts returns a size of type, and the columns of each part of the table.
func (p page) parts() (size string, parts [][]column) {
	const gap, smaller = 6, 0.94 // 7-point letters are broader in shape
	fits := func(columns []column, scale float64) bool {
		width := 0.0
		for _, c := range columns {
			width += scale*c.width + gap
		}
		return width-gap <= pageWidth
	}
	if all := slices.Concat(p.keys, p.columns); fits(all, 1) {
		return "", [][]column{all}
	}
	parts = [][]column{slices.Clone(p.keys)}
	for _, c := range p.columns {
		if last := parts[len(parts)-1]; len(last) > len(p.keys) && !fits(append(slices.Clip(last), c), smaller) {
			parts = append(parts, slices.Clone(p.keys))
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], c)
	}
	return `\scriptsize`, parts
}

func (t Table) column(i int) column {
	c := column{heading: latexText(t.Columns[i]), align: "l"}
	if t.numeric(i) {
		c.align = "r"
	}
	// A heading of several words takes two lines.
	if first, rest, ok := strings.Cut(t.Columns[i], " "); ok && utf8.RuneCountInString(t.Columns[i]) > 6 {
		c.heading = fmt.Sprintf(`\begin{tabular}[b]{@{}%s@{}}%s\\%s\end{tabular}`, c.align, latexText(first), latexText(rest))
		c.width = digitWidth * float64(max(utf8.RuneCountInString(first), utf8.RuneCountInString(rest)))
	} else {
		c.width = digitWidth * float64(utf8.RuneCountInString(t.Columns[i]))
	}
	number := t.notation(i)
	for _, row := range t.Rows {
		text, length := latexText(row[i].Shown), utf8.RuneCountInString(row[i].Shown)
		c.lines = append(c.lines, linesOf(row[i].Shown, longText))
		if row[i].isFinite() {
			text, length = number(row[i])
		} else if length > longText {
			text, length = fmt.Sprintf(`\parbox[t]{%.0fpt}{\raggedright %s\strut}`, longText*digitWidth, strings.ReplaceAll(text, ",", `,\allowbreak{}`)), longText
		}
		c.cells, c.width = append(c.cells, text), max(c.width, digitWidth*float64(length))
	}
	return c
}

// linesOf is about how many lines of so many characters a text takes, since it breaks only between words.
func linesOf(text string, length int) int {
	return 1 + (utf8.RuneCountInString(text)-1)/length*3/2
}

func (c Cell) isFinite() bool { return c.value != nil && math.Abs(*c.value) <= math.MaxFloat64 }

// notation returns the one way in which all of a column's numbers are written, with their length in digits.
// That is as they are shown, if they have the same few decimals. Otherwise each has three digits at least:
// with the same decimals if they are of like size, and else with a power of ten.
func (t Table) notation(i int) func(Cell) (text string, length int) {
	const digits, mostDecimals = 3, 5
	least, most, shown := math.Inf(1), 0.0, map[int]bool{}
	for _, row := range t.Rows {
		if c := row[i]; c.isFinite() {
			_, decimals, _ := strings.Cut(c.Shown, ".")
			shown[len(decimals)+digits*strings.Count(c.Shown, "e")] = true
			if size := math.Abs(*c.value); size > 0 {
				least, most = min(least, size), max(most, size)
			}
		}
	}
	decimals := max(0, digits-1-int(math.Floor(math.Log10(least))))
	switch {
	case len(shown) == 1 && shown[0]:
		return func(c Cell) (string, int) {
			whole, _ := strconv.ParseInt(c.rounded('f', 0), 10, 64)
			return "$" + strings.ReplaceAll(numeral.Whole(whole), ",", `\,`) + "$", len(c.Shown) + len(c.Shown)/6
		}
	case len(shown) == 1 && (shown[1] || shown[2]):
		return func(c Cell) (string, int) { return "$" + c.Shown + "$", len(c.Shown) + 1 }
	case decimals <= mostDecimals && most < 1000*least && most < 1e6:
		return func(c Cell) (string, int) {
			text := c.rounded('f', decimals)
			return "$" + text + "$", len(text)
		}
	}
	return func(c Cell) (string, int) {
		mantissa, exponent, _ := strings.Cut(c.rounded('e', digits-1), "e")
		e, _ := strconv.Atoi(exponent)
		return fmt.Sprintf(`$%s{\times}10^{%d}$`, mantissa, e), len(mantissa) + 4 + len(strconv.Itoa(e))
	}
}

// rounded formats a number as strconv does, but keeps a bound on its side.
func (c Cell) rounded(format byte, decimals int) string {
	v := *c.value
	text := strconv.FormatFloat(v, format, decimals, 64)
	if nearest, _ := strconv.ParseFloat(text, 64); (nearest-v)*c.direction < 0 {
		unit := math.Pow10(-decimals)
		if format == 'e' {
			unit *= math.Pow(10, math.Floor(math.Log10(math.Abs(v))))
		}
		text = strconv.FormatFloat(nearest+c.direction*unit, format, decimals, 64)
	}
	return text
}

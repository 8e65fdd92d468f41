// Package sheet writes a table of results as CSV, Markdown or LaTeX. Text stays
// text in each, whatever characters it has.
package sheet

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// A Table has as many cells in each row as it has columns.
type Table struct {
	// Name is that of its files, without an extension.
	Name    string
	Columns []string
	Rows    [][]Cell
	// Context is what all the rows share, such as the target. CSV repeats it in
	// every row, so that files can be joined; the others put it above the table.
	Context []Fact
	// Notes go below the table, but not into CSV. Advice follows them, but not into LaTeX either.
	Notes, Advice []string
	// Keys counts the first columns, which say what a row is. Minor names columns that a printed page does without.
	Keys  int
	Minor []string
}

// A Fact is a named piece of text. Printed, if set, is how a page shows it.
type Fact struct{ Name, Text, Printed string }

// A Cell is text or a number. The zero Cell is empty.
type Cell struct {
	// Shown is for readers. CSV has every digit of a number.
	Shown string
	value *float64
	// direction is −1 for a lower bound and 1 for an upper one, which must be rounded that way.
	direction float64
}

// Text returns a cell of text.
func Text(text string) Cell { return Cell{Shown: text} }

// Whole returns a cell with an integer.
func Whole[T int | int64](n T) Cell {
	return Cell{Shown: strconv.FormatInt(int64(n), 10), value: new(float64(n))}
}

// Number returns a cell that shows v as format does, or an empty one if v is nil.
func Number(v *float64, format func(float64) string) Cell {
	if v == nil {
		return Cell{}
	}
	return Cell{Shown: format(*v), value: v}
}

// Lower returns a cell that is never shown above v, or an empty one if v is nil.
func Lower(v *float64) Cell { return bound(v, -1) }

// Upper returns a cell that is never shown below v, or an empty one if v is nil.
func Upper(v *float64) Cell { return bound(v, 1) }

func bound(v *float64, direction float64) Cell {
	c := Number(v, func(v float64) string { return numeral.Rounded(v, direction) })
	c.direction = direction
	return c
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// A Format is a way to write a table.
type Format struct {
	Name, Extension string
	Write           func(io.Writer, Table) error
}

// Formats lists them all.
var Formats = []Format{{"csv", ".csv", writeCSV}, {"markdown", ".md", writeMarkdown}, {"latex", ".tex", writeLaTeX}}

// numeric reports whether a column has numbers, and so is aligned to the right.
func (t Table) numeric(column int) bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[column].value != nil })
}

// lines returns the heading and the rows, each cell as spell writes it.
func (t Table) lines(spell func(Cell) string) [][]string {
	lines := make([][]string, 1+len(t.Rows))
	for _, name := range t.Columns {
		lines[0] = append(lines[0], spell(Text(name)))
	}
	for i, row := range t.Rows {
		for _, cell := range row {
			lines[1+i] = append(lines[1+i], spell(cell))
		}
	}
	return lines
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }), " ")
}

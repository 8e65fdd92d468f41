package table

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

func readText(t text, o Options) (*Table, error) {
	l, err := findLayout(t, findSeparator(t.body, o.Decimal), o.Header)
	if err != nil {
		return nil, err
	}
	if example, line := loneComma(t, l); example != "" && o.Decimal == "" && !o.wantsTwoColumns() {
		if o.Dim == 0 {
			return nil, fmt.Errorf("%s on line %d is one number with a decimal comma, or two numbers; say which with `Decimal: \",\"` or `Decimal: \".\"` (or add a header such as x,y)", example, line)
		}
		if l, err = findLayout(t, ';', o.Header); err != nil {
			return nil, err
		}
		o.Decimal = ","
		l.notes = append(l.notes, fmt.Sprintf("%s on line %d is read as one number with a decimal comma.", example, line))
	}
	return readRows(t, l, o)
}

func (o Options) wantsTwoColumns() bool {
	return o.Labels > 0 || o.anyShape || o.Dim > 1 || slices.ContainsFunc(o.Columns, func(column string) bool { return column != "1" })
}

var commaNumber = regexp.MustCompile(`^\s*[-+\x{2212}]?\d+(,\d+)?([eE][-+]?\d+)?\s*$`)

// loneComma returns a line such as 1,5 if the whole file could as well be one
// column with decimal commas.
func loneComma(t text, l layout) (example string, line int) {
	if l.separator != ',' || len(l.names) > 1 {
		return "", 0
	}
	number := 0
	for row := range bytes.Lines(t.body) {
		number++
		if number < l.firstLine || len(bytes.TrimSpace(row)) == 0 {
			continue
		}
		if !commaNumber.Match(row) {
			return "", 0
		}
		if example == "" && bytes.Contains(row, []byte(",")) {
			example, line = string(bytes.TrimSpace(row)), number
		}
	}
	return example, line
}

func readRows(source text, l layout, o Options) (*Table, error) {
	picked, notes, err := l.pick(o)
	if err != nil {
		return nil, err
	}
	// A cell takes two bytes or more, which bounds what blank lines can make us reserve.
	rows := min(bytes.Count(source.body, []byte("\n")), min(len(source.body)/2, maxCells())/len(picked))
	t := &Table{
		Columns: len(picked), Values: make([]float64, 0, rows*len(picked)),
		Names: l.namesOf(picked), Lines: make([]int, 0, rows), Notes: append(l.notes, notes...),
	}
	marks, most := decimalMarks{stated: o.Decimal}, maxCells()
	finest, emptyRows := math.MaxInt, 0
	for r, err := range records(source.body, l.separator) {
		switch {
		case err != nil:
			return nil, err
		case r.line < l.firstLine:
			continue
		case len(r.cells) == 0:
			if r.gaps {
				emptyRows++
			}
			continue
		case len(r.cells) > l.columns || len(r.cells) < l.columns && l.separator == ' ' && !l.ragged:
			return nil, fmt.Errorf("%s has %s, and the other rows have %d", place(len(t.Lines), r.line), numeral.Plural(len(r.cells), "column"), l.columns)
		case len(t.Values)+len(picked) > most:
			return nil, tooManyCells()
		}
		if err := reportRow(o.ctx, reading, len(t.Lines), rows); err != nil {
			return nil, err
		}
		var cell string
		for _, column := range picked {
			cell = ""
			if column < len(r.cells) {
				cell = r.cells[column]
			}
			v, err := marks.read(cell, r.line)
			if err != nil {
				return nil, fmt.Errorf("%s, %s %w", place(len(t.Lines), r.line), l.label(column), err)
			}
			t.Values = append(t.Values, v)
		}
		finest = min(finest, lastPlace(cell))
		t.Lines = append(t.Lines, r.line)
	}
	if err := marks.ambiguity(l.separator); err != nil {
		return nil, err
	}
	if emptyRows > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Skipped %s of empty cells.", numeral.Plural(emptyRows, "row")))
	}
	t.Resolution = math.Pow10(min(finest, 308))
	return t, nil
}

// decimalMarks reads cells, and holds a file to one decimal mark.
type decimalMarks struct {
	stated        string
	point, comma  occurrence // the first of each
	surelyDecimal bool       // some mark cannot be a thousands separator
}

type occurrence struct {
	cell string
	line int
}

func (s occurrence) String() string { return fmt.Sprintf("%s on line %d", s.cell, s.line) }

// read returns an error that continues a sentence whose subject is the cell.
func (m *decimalMarks) read(cell string, line int) (float64, error) {
	v, ok := number(cell)
	switch {
	case cell == "":
		return 0, fmt.Errorf("is empty; fill it in or delete the row")
	case !ok && grouped.MatchString(cell):
		return 0, fmt.Errorf("is %q; save the file without thousands separators", cell)
	case !ok:
		return 0, fmt.Errorf("is %.40q, not a number; correct it, or leave the column out with `Columns`", cell)
	case math.IsNaN(v) || math.IsInf(v, 0):
		return 0, fmt.Errorf("is %.40s; every number must be finite", cell)
	}
	mark := ""
	if strings.Contains(cell, ".") {
		mark, m.point = ".", cmp.Or(m.point, occurrence{cell, line})
	} else if strings.Contains(cell, ",") {
		mark, m.comma = ",", cmp.Or(m.comma, occurrence{cell, line})
	}
	m.surelyDecimal = m.surelyDecimal || mark != "" && !thousands.MatchString(cell)
	switch {
	case mark != "" && m.stated != "" && mark != m.stated:
		return 0, fmt.Errorf("is %s, but the decimal mark is %q", cell, m.stated)
	case m.point.cell != "" && m.comma.cell != "":
		return 0, fmt.Errorf("mixes two notations, %v and %v; use one decimal mark and no thousands separators", m.point, m.comma)
	}
	return v, nil
}

// ambiguity refuses a file whose marks all look like 1,234, unless they are the
// decimal marks that go with its separator.
func (m *decimalMarks) ambiguity(separator rune) error {
	unusual, mark := m.comma, ","
	if separator == ';' {
		unusual, mark = m.point, "."
	}
	if m.stated != "" || m.surelyDecimal || unusual.cell == "" {
		return nil
	}
	return fmt.Errorf("in %v, %q is the decimal mark or it groups thousands; say `Decimal: %q` or save the file without thousands separators", unusual, mark, mark)
}

func readTextTransposed(source text, o Options) (*Table, error) {
	whole, err := readText(source, Options{Decimal: o.Decimal, Header: o.Header, anyShape: true, ctx: o.ctx})
	if err != nil {
		return nil, err
	}
	picked, notes, err := shape{rows: whole.Columns, columns: whole.Rows()}.pick(o)
	if err != nil {
		return nil, err
	}
	t, err := gather(o, whole.Columns, picked, func(row, column int) float64 { return whole.Values[column*whole.Columns+row] })
	if err == nil {
		t.Notes = append(whole.Notes, notes...)
	}
	return t, err
}

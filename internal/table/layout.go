package table

import (
	"fmt"
	"slices"
	"strings"
)

// separators lists what may stand between cells. The earlier wins a tie.
const separators = "\t;|, "

// A layout is how a text file is arranged.
type layout struct {
	shape
	separator rune
	firstLine int // of the data
	notes     []string
}

// findSeparator returns the separator that leaves the most digits in cells that are numbers.
func findSeparator(body []byte, decimal string) rune {
	best, most := ',', -1
	for _, separator := range separators {
		score := 0
		for _, r := range sample(body, separator) {
			for _, cell := range r.cells {
				// A lone 1,5 counts as two cells unless the decimal mark is stated.
				lone := len(r.cells) == 1 && separator != ',' && strings.Contains(cell, ",")
				if _, ok := number(cell); ok && (!lone || decimal == ",") {
					score += digits(cell)
				}
			}
		}
		if score > most {
			best, most = separator, score
		}
	}
	return best
}

// findLayout tells the lines above the data from the data, and names the columns.
func findLayout(t text, separator rune) (layout, error) {
	rows := sample(t.body, separator)
	l := layout{separator: separator, shape: shape{columns: usualWidth(rows)}}
	first := 0
	for first < len(rows) && !l.startsData(rows[first:]) {
		first++
	}
	if first == len(rows) {
		if len(rows) == sampleSize {
			return l, fmt.Errorf("its first %d rows hold no numbers", sampleSize)
		}
		for _, err := range records(t.body, separator) {
			if err != nil {
				return l, err
			}
		}
		return l, errNoRows
	}
	l.firstLine, l.rows = rows[first].line, len(rows)-first

	above := rows[:first]
	header := -1
	for i, r := range above {
		if l.isHeader(r, rows[first]) && (header < 0 || !isUnits(r.cells)) {
			header = i
		}
	}
	if header >= 0 {
		l.names, l.columns = above[header].cells, len(above[header].cells)
	} else if comment := sample([]byte(t.comments[l.firstLine-1]), separator); len(comment) == 1 && l.isHeader(comment[0], rows[first]) {
		if len(comment[0].cells) == l.columns {
			l.names = comment[0].cells // as numpy.savetxt writes them
		}
	}
	for i, r := range above {
		if i != header {
			l.notes = append(l.notes, fmt.Sprintf("Line %d is skipped as a heading: %.60q.", r.line, strings.Join(r.cells, string(separator))))
		}
	}
	l.skipMargin(rows[first:])
	return l, nil
}

// usualWidth returns the most frequent length among the rows that hold a number.
func usualWidth(rows []record) (width int) {
	count := map[int]int{}
	for _, r := range rows {
		if n := len(r.cells); slices.ContainsFunc(r.cells, meantAsNumber) {
			count[n]++
			if count[n] > count[width] || count[n] == count[width] && n > width {
				width = n
			}
		}
	}
	return width
}

// startsData reports whether the first of rows is data, however faulty. It
// leans to yes, since a faulty row is reported and a title is dropped.
func (l layout) startsData(rows []record) bool {
	cells := rows[0].cells
	numbers, words, dashes := 0, 0, 0
	for _, cell := range cells {
		if cell == "-" {
			dashes++
		}
		if meantAsNumber(cell) {
			numbers++
		} else if cell != "" {
			words++
		}
	}
	switch {
	case numbers == 0 || isPandasHeader(cells), numbers == dashes && words > 0: // a dash may stand for no unit
		return false
	case words == 0:
		return true
	case len(rows) > 1 && len(rows[1].cells) == l.columns && !slices.ContainsFunc(rows[1].cells, meantAsNumber):
		return false // a header follows
	}
	return len(cells) == l.columns || numbers > words
}

func isUnits(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.IndexAny(cell, "([") == 0 })
}

// isPandasHeader recognizes ",0,1,2": an index and columns that were never named.
func isPandasHeader(cells []string) bool {
	for i, cell := range cells[1:] {
		if cell != fmt.Sprint(i) {
			return false
		}
	}
	return cells[0] == "" && len(cells) > 2
}

// isHeader reports whether r names the columns. It may name more than the rows
// fill, whose last cells are then missing.
func (l layout) isHeader(r, data record) bool {
	if len(r.cells) > l.columns {
		return l.separator != ' ' && len(data.cells) > 1 && r.line == data.line-1
	}
	return len(r.cells) == l.columns
}

// skipMargin leaves out nameless first columns that are empty or, beside named ones, an index.
func (l *layout) skipMargin(rows []record) {
	margin := 0
	for margin < l.columns-1 && (l.names == nil || l.names[margin] == "") {
		if slices.ContainsFunc(rows, func(r record) bool { return len(r.cells) > margin && r.cells[margin] != "" }) {
			if l.names != nil && l.names[margin+1] != "" {
				margin++
				l.notes = append(l.notes, fmt.Sprintf("Column %d has no name, and is taken for an index; --columns can pick it.", margin))
			}
			break
		}
		if l.names == nil && len(rows) < 2 {
			break
		}
		margin++
	}
	l.usual = span(margin, l.columns)
}

package sheet

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

func writeCSV(w io.Writer, t Table) error {
	lines := t.lines(csvCell)
	for _, fact := range t.Context {
		lines[0] = append(lines[0], csvCell(Text(fact.Name)))
		for i := range t.Rows {
			lines[1+i] = append(lines[1+i], csvCell(Text(fact.Text)))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func csvCell(c Cell) string {
	if c.value != nil {
		if v := *c.value; v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return strconv.FormatInt(int64(v), 10)
		}
		return strconv.FormatFloat(*c.value, 'g', -1, 64)
	}
	// A spreadsheet would run text that starts like one of its own formulas.
	if text := strings.TrimSpace(c.Shown); text != "" && strings.ContainsAny(text[:1], "=+-@") {
		return "'" + c.Shown
	}
	return c.Shown
}

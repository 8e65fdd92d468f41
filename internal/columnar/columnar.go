// Package columnar converts points that are stored with a column for each coordinate.
package columnar

import "slices"

// AppendRows appends n points, whose coordinates lie in columns of length n, row after row.
func AppendRows(rows, columns []float64, n int) []float64 {
	rows = slices.Grow(rows, len(columns))
	for i := range n {
		for at := i; at < len(columns); at += n {
			rows = append(rows, columns[at])
		}
	}
	return rows
}

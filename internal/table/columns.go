package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A shape is what the choice of columns needs to know of a file.
type shape struct {
	rows, columns int
	names         []string // nil, or one for each column
	usual         []int    // the columns to read when none are picked; nil for all
}

// pick returns the indices of the columns to read.
func (s shape) pick(o Options) ([]int, error) {
	if s.rows == 0 || s.columns == 0 {
		return nil, errNoRows
	}
	var picked []int
	for _, list := range o.Columns {
		columns, err := s.find(strings.TrimSpace(list))
		if err != nil {
			return nil, err
		}
		picked = append(picked, columns...)
	}
	if picked == nil {
		if s.looksTransposed(o) {
			return nil, s.transposed(o)
		}
		if picked = s.usual; picked == nil {
			picked = span(0, s.columns)
		}
	}
	switch {
	case o.Dim > 0 && len(picked) > o.Dim:
		return nil, fmt.Errorf("each row has %s, but points of dimension %d are needed; pick with --columns from %s",
			plural(len(picked), "column"), o.Dim, s.choices())
	case len(picked) < o.Dim:
		return nil, fmt.Errorf("each row has %s, but points of dimension %d are needed", plural(len(picked), "column"), o.Dim)
	case o.Labelled && len(picked) < 2:
		return nil, fmt.Errorf("each row has 1 column, but it needs a point and then its label")
	}
	return picked, nil
}

// find resolves one name, number or range. A name in the header comes first.
func (s shape) find(what string) ([]int, error) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		matches := func(name string) bool { return same(name, what) }
		if i := slices.IndexFunc(s.names, matches); i >= 0 {
			if slices.ContainsFunc(s.names[i+1:], matches) {
				return nil, fmt.Errorf("several columns are named %q; pick by number", what)
			}
			return []int{i}, nil
		}
	}
	from, to, isRange := strings.Cut(what, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errFirst != nil || errLast != nil || first < 1 || last < first || last > s.columns {
		return nil, fmt.Errorf("there is no column %q; pick from %s", what, s.choices())
	}
	return span(first-1, last), nil
}

func (s shape) choices() string {
	numbers := fmt.Sprintf("1 to %d", s.columns)
	if s.names == nil || s.columns > 20 {
		return numbers
	}
	return fmt.Sprintf("%s, or %s", numbers, strings.Join(s.names, ", "))
}

func (s shape) looksTransposed(o Options) bool {
	if s.names != nil || o.anyShape {
		return false
	}
	if o.Dim > 0 {
		return s.columns > o.Dim && s.rows == o.Dim
	}
	return s.columns >= 32 && s.columns >= 16*s.rows
}

func (s shape) transposed(o Options) error {
	advice := "read it with --transpose"
	if o.Transpose {
		advice = "leave out --transpose"
	}
	keep := s.columns
	if o.Dim > 0 {
		keep = o.Dim
	}
	return fmt.Errorf("it looks transposed: it has %s of %d columns, and a point is a row; %s, or keep it as it is with --columns 1-%d",
		plural(s.rows, "row"), s.columns, advice, keep)
}

// namesOf returns the names of the picked columns.
func (s shape) namesOf(picked []int) []string {
	if s.names == nil {
		return nil
	}
	names := make([]string, len(picked))
	for i, column := range picked {
		names[i] = s.names[column]
	}
	return names
}

// label names a column in a message.
func (s shape) label(column int) string {
	if s.names == nil || s.names[column] == "" {
		return fmt.Sprintf("column %d", column+1)
	}
	return fmt.Sprintf("column %d (%s)", column+1, s.names[column])
}

func span(from, to int) []int {
	indices := make([]int, to-from)
	for i := range indices {
		indices[i] = from + i
	}
	return indices
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

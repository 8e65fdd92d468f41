package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// A shape is what the choice of columns needs to know of a file.
type shape struct {
	rows, columns int
	names         []string // nil, or one for each column
	usual         []int    // the columns to read when none are picked; nil for all
}

// pick returns the indices of the columns to read, and notes on the choice.
func (s shape) pick(o Options) (picked []int, notes []string, err error) {
	if s.rows == 0 || s.columns == 0 {
		return nil, nil, errNoRows
	}
	if picked, err = s.choose(o); err != nil {
		return nil, nil, err
	}
	if err := s.checkCount(picked, o); err != nil {
		return nil, nil, err
	}
	notes = s.noteNames(o, picked)
	if o.Labels > 0 && o.labelsLast() == 0 {
		notes = append(notes, s.noteLabels(picked[len(picked)-o.Labels:]))
	}
	return picked, notes, nil
}

func (s shape) choose(o Options) (picked []int, err error) {
	for _, what := range o.Columns {
		columns, err := s.find(strings.TrimSpace(what))
		if err != nil {
			return nil, err
		}
		picked = append(picked, columns...)
	}
	usual := s.usual
	if usual == nil {
		usual = span(0, s.columns)
	}
	known := span(s.columns-min(o.labelsLast(), s.columns), s.columns)
	switch {
	case picked != nil:
		return picked, nil
	case s.looksTransposed(o):
		return nil, s.transposed(o)
	case o.Names != nil && s.names != nil && len(known) > 0:
		return s.match(o, known)
	case o.Names != nil && s.names != nil:
		return s.match(o, usual)
	case len(known) == o.Labels && len(known) > 0:
		return append(slices.DeleteFunc(slices.Clone(usual), func(i int) bool { return i >= known[0] }), known...), nil
	case len(known) > 0:
		return nil, fmt.Errorf("it has %s for each point, and must have %d", numeral.Plural(len(known), "label"), o.Labels)
	case o.Labels == 1:
		return s.labelLast(usual)
	case o.Labels > 1:
		return s.labelsLast(usual, o.Labels)
	}
	return usual, nil
}

func (s shape) checkCount(picked []int, o Options) error {
	switch {
	case o.Labels > 0 && o.Dim > 0 && len(picked) != o.Dim:
		return fmt.Errorf("each row has %s, but %s and %s are needed; pick with `Columns` from %s", numeral.Plural(len(picked), "column"),
			numeral.Plural(o.Dim-o.Labels, "coordinate"), numeral.Plural(o.Labels, "label"), s.choices())
	case o.Dim > 0 && len(picked) > o.Dim:
		return fmt.Errorf("each row has %s, but points of dimension %d are needed; pick with `Columns` from %s",
			numeral.Plural(len(picked), "column"), o.Dim, s.choices())
	case len(picked) < o.Dim:
		return fmt.Errorf("each row has %s, but points of dimension %d are needed", numeral.Plural(len(picked), "column"), o.Dim)
	case len(picked) <= o.Labels:
		return fmt.Errorf("each row has %s, but it needs a point and then %s", numeral.Plural(len(picked), "column"), theLabels("its", o.Labels))
	}
	return nil
}

// find resolves one name, number or range. A name in the header comes first.
func (s shape) find(what string) ([]int, error) {
	if found := s.named(what, span(0, s.columns)); len(found) == 1 {
		return found, nil
	} else if len(found) > 1 {
		return nil, fmt.Errorf("several columns are named %q; pick by number", what)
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
	advice := "read it with `Transpose`"
	if o.Transpose {
		advice = "leave out `Transpose`"
	}
	keep := s.columns
	if o.Dim > 0 {
		keep = o.Dim
	}
	return fmt.Errorf("it looks transposed: it has %s of %d columns, and a point is a row; %s, or keep it as it is with `Columns: \"1-%d\"`",
		numeral.Plural(s.rows, "row"), s.columns, advice, keep)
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

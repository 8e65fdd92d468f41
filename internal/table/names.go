package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// named returns the columns that have a name: spelled exactly so, or else in any case.
func (s shape) named(name string, among []int) []int {
	exact := slices.DeleteFunc(slices.Clone(among), func(i int) bool { return s.names == nil || s.names[i] != name })
	if len(exact) > 0 {
		return exact
	}
	return slices.DeleteFunc(slices.Clone(among), func(i int) bool { return s.names == nil || !strings.EqualFold(s.names[i], name) })
}

// match finds the coordinates by their names, and the labels among the usual columns that are left.
func (s shape) match(o Options, usual []int) (picked []int, err error) {
	for _, name := range o.Names {
		found := s.named(name, span(0, s.columns))
		if len(found) != 1 {
			return nil, fmt.Errorf("the columns %s are needed, and it has %s named %q; rename them, or give them in that order with `Columns`, from %s",
				list(o.Names), numeral.Plural(len(found), "column"), name, s.choices())
		}
		picked = append(picked, found[0])
	}
	rest := slices.DeleteFunc(slices.Clone(usual), func(i int) bool { return slices.Contains(picked, i) })
	if o.Labels == 0 {
		return picked, nil
	}
	var labels []int
	for _, name := range o.LabelNames {
		if found := s.named(name, rest); len(found) == 1 {
			labels = append(labels, found[0])
		}
	}
	switch {
	case len(labels) == o.Labels:
		return append(picked, labels...), nil
	case len(rest) != o.Labels:
		return nil, fmt.Errorf("beside %s it has %s, and needs %s; give them and then %s with `Columns`, from %s",
			list(o.Names), numeral.Plural(len(rest), "column"), numeral.Plural(o.Labels, "label"), theLabels("the", o.Labels), s.choices())
	case len(labels) > 0 && len(o.LabelNames) == o.Labels: // their order would be a guess
		return nil, fmt.Errorf("the labels %s are needed, and it has %s; rename them, or give the coordinates and then the labels with `Columns`",
			list(o.LabelNames), list(s.namesOf(rest)))
	}
	return append(picked, rest...), nil
}

func theLabels(article string, count int) string {
	if count == 1 {
		return article + " label"
	}
	return fmt.Sprintf("%s %d labels", article, count)
}

var (
	xVariable        = regexp.MustCompile(`^(?i:x_?\d*)$`)
	numberedLabel    = regexp.MustCompile(`^(?i:(label|target|y|f)_?\d+)$`)
	numberedVariable = regexp.MustCompile(`^(?i:x_?\d+)$`)
)

// labelLast moves the label to the end. It is the last column unless the names say otherwise.
func (s shape) labelLast(columns []int) ([]int, error) {
	if s.names == nil {
		return columns, nil
	}
	last := s.names[columns[len(columns)-1]]
	labels := []string{"label", "target"}
	switch {
	case xVariable.MatchString(last):
		labels = append(labels, "y", "f")
	case strings.EqualFold(last, "y") || strings.EqualFold(last, "z"):
		labels = append(labels, "f")
	}
	for _, name := range labels {
		if found := s.named(name, columns); len(found) == 1 {
			return append(slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return i == found[0] }), found[0]), nil
		}
	}
	others := slices.DeleteFunc(s.namesOf(columns), numberedVariable.MatchString)
	if numberedVariable.MatchString(last) && len(others) > 0 && len(others) < len(columns)-1 {
		return nil, fmt.Errorf("its last column, %q, is named as a coordinate, so the label may be %q; give the coordinates and then the label with `Columns`, from %s",
			last, others[0], s.choices())
	}
	return columns, nil
}

// labelsLast is labelLast for several labels. They are the last columns, unless exactly so many others are named as y1 and y2 are.
func (s shape) labelsLast(columns []int, count int) ([]int, error) {
	if s.names == nil || len(columns) <= count {
		return columns, nil
	}
	var coordinates, labels []int
	for _, i := range columns {
		if numberedLabel.MatchString(s.names[i]) {
			labels = append(labels, i)
		} else {
			coordinates = append(coordinates, i)
		}
	}
	if len(labels) == count {
		return append(coordinates, labels...), nil
	}
	last := s.namesOf(columns[len(columns)-count:])
	if i := slices.IndexFunc(last, numberedVariable.MatchString); i >= 0 && !numberedVariable.MatchString(s.names[columns[0]]) {
		return nil, fmt.Errorf("%q is among its last %d columns, and is named as a coordinate; give the coordinates and then the labels with `Columns`, from %s",
			last[i], count, s.choices())
	}
	return columns, nil
}

// noteNames says how the picked columns stand to the names that were asked for.
func (s shape) noteNames(o Options, picked []int) []string {
	if o.Names == nil || len(picked) < len(o.Names) {
		return nil
	}
	picked = picked[:len(o.Names)]
	switch names := s.namesOf(picked); {
	case !slices.EqualFunc(names, o.Names, strings.EqualFold) && names != nil:
		return []string{fmt.Sprintf("The columns %s are taken for %s.", list(names), list(o.Names))}
	case names == nil:
		return []string{fmt.Sprintf("The columns have no names, and are taken for %s, in that order.", list(o.Names))}
	case o.Columns == nil && !slices.Equal(picked, span(0, len(picked))):
		return []string{fmt.Sprintf("The columns are read by name, as %s.", list(names))}
	}
	return nil
}

func (s shape) noteLabels(columns []int) string {
	if len(columns) > 1 {
		var names []string
		for _, column := range columns {
			names = append(names, s.label(column))
		}
		return fmt.Sprintf("the labels are %s; `Columns` chooses another order", list(names))
	}
	column := columns[0]
	which := fmt.Sprintf("column %d", column+1)
	if column == s.columns-1 {
		which = "the last column"
	}
	name := fmt.Sprintf(", number %d", column+1)
	if s.names != nil && s.names[column] != "" {
		name = fmt.Sprintf(", %q", s.names[column])
	} else if column < s.columns-1 {
		name = ""
	}
	return fmt.Sprintf("the label is %s%s; `Columns` chooses another order", which, name)
}

func list(names []string) string {
	const most = 20
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return strings.Join(names, ", ")
}

package program

import (
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/internal/kernels"
)

// SortedTerms is the number of listed terms from which it pays to sort the points.
const SortedTerms = 2000

const (
	// Shorter lists, or ones with fewer readers, do not repay their scan.
	minListLength  = 8
	minListReaders = 4
	// A column belongs to a list if it has this share of the busiest column's readers.
	minReaderShare = 0.3
	// unlisted is the place of a column that is not in the list.
	unlisted = -1
)

// findLists finds, in each layer, the groups of rows that read the same inputs.
// Those inputs become a list, which is scanned once for each tile so that the
// rows can skip its zeros. A one-hot lookup then reads a few columns, not all.
func (p *Program) findLists() {
	if p.Arithmetic == Exact {
		return // it skips each zero by itself
	}
	known := map[string]int32{}
	for rest := p.Neurons[p.Inputs:]; len(rest) > 0; {
		var rows []*Neuron
		for layer := rest[0].layer; len(rest) > 0 && rest[0].layer == layer; rest = rest[1:] {
			if len(rest[0].Terms) >= minListLength {
				rows = append(rows, &rest[0])
			}
		}
		readers := countReaders(rows)
		places := slices.Repeat([]int32{unlisted}, len(readers))
		for _, group := range connected(rows, readers) {
			columns := commonColumns(group, readers, places)
			p.share(group, len(columns), places, known)
			for _, column := range columns {
				places[column] = unlisted
			}
		}
	}
}

// countReaders returns the number of rows that read each column.
func countReaders(rows []*Neuron) []int {
	var readers []int
	for _, row := range rows {
		for _, t := range row.Terms {
			for int(t.column) >= len(readers) {
				readers = append(readers, 0)
			}
			readers[t.column]++
		}
	}
	return readers
}

// connected groups the rows that are joined by columns with several readers.
func connected(rows []*Neuron, readers []int) [][]*Neuron {
	joined := newPartition(len(rows))
	firstReader := slices.Repeat([]int{-1}, len(readers))
	for i, row := range rows {
		last := -1 // the row that it joined last, which in a dense layer is always the same
		for _, t := range row.Terms {
			first := firstReader[t.column]
			if first < 0 && readers[t.column] >= minListReaders {
				firstReader[t.column] = i
			} else if first >= 0 && first != last {
				joined.join(i, first)
				last = first
			}
		}
	}
	return slices.DeleteFunc(classes(joined, rows), func(g []*Neuron) bool { return len(g) < minListReaders })
}

// commonColumns returns the well-read columns, and those that rows have between them. It sets their places in that list.
func commonColumns(rows []*Neuron, readers []int, places []int32) []int32 {
	most := 0
	for _, row := range rows {
		for _, t := range row.Terms {
			most = max(most, readers[t.column])
		}
	}
	wellRead := func(t Term) bool { return float64(readers[t.column]) >= minReaderShare*float64(most) }
	var columns []int32
	for _, row := range rows {
		terms := row.Terms
		for len(terms) > 0 && !wellRead(terms[0]) {
			terms = terms[1:]
		}
		for len(terms) > 0 && !wellRead(terms[len(terms)-1]) {
			terms = terms[:len(terms)-1]
		}
		for _, t := range terms {
			if places[t.column] == unlisted {
				places[t.column] = 0
				columns = append(columns, t.column)
			}
		}
	}
	slices.Sort(columns)
	for i, column := range columns {
		places[column] = int32(i)
	}
	return columns
}

// share makes a list of the columns that have places, if that pays.
func (p *Program) share(rows []*Neuron, length int, places []int32, known map[string]int32) {
	if length < minListLength || length > kernels.MaxListLength {
		return
	}
	list := make([]int32, length)
	terms := 0
	for _, row := range rows {
		for _, t := range row.Terms {
			if i := places[t.column]; i != unlisted {
				list[i] = t.Source
				terms++
			}
		}
	}
	if 8*terms < len(rows)*len(list) {
		return // a row stores a weight for every column, and these would be mostly zeros
	}
	key := fmt.Sprint(list)
	id, ok := known[key]
	if !ok {
		id = int32(len(p.Lists))
		p.Lists, known[key] = append(p.Lists, list), id
	}
	for _, row := range rows {
		row.listed = longestRun(row.Terms, places)
		row.listed.list = id
		for i := row.listed.from; i < row.listed.to; i++ {
			row.Terms[i].column = places[row.Terms[i].column]
		}
	}
}

// longestRun returns the longest stretch of terms whose columns all have a
// place, or none if that is too short to be worth a lookup.
func longestRun(terms []Term, places []int32) run {
	var best, current run
	for i, t := range terms {
		current.to = int32(i + 1)
		if places[t.column] == unlisted {
			current.from = current.to
		} else if current.to-current.from > max(best.to-best.from, 2) {
			best = current
		}
	}
	return best
}

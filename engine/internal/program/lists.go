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
		for _, group := range connected(rows) {
			p.share(group, known)
		}
	}
}

// connected groups the rows that are joined by columns with several readers.
func connected(rows []*Neuron) [][]*Neuron {
	readers := countReaders(rows)
	joined := newPartition(len(rows))
	firstReader := map[int32]int{}
	for i, row := range rows {
		for _, t := range row.Terms {
			if first, ok := firstReader[t.column]; ok {
				joined.join(i, first)
			} else if readers[t.column] >= minListReaders {
				firstReader[t.column] = i
			}
		}
	}
	return slices.DeleteFunc(classes(joined, rows), func(g []*Neuron) bool { return len(g) < minListReaders })
}

func countReaders(rows []*Neuron) map[int32]int {
	readers := map[int32]int{}
	for _, row := range rows {
		for _, t := range row.Terms {
			readers[t.column]++
		}
	}
	return readers
}

// share makes a list of the columns that most of the rows read.
func (p *Program) share(rows []*Neuron, known map[string]int32) {
	columns := commonColumns(rows)
	if len(columns) < minListLength || len(columns) > kernels.MaxListLength {
		return
	}
	place := make(map[int32]int32, len(columns))
	for i, column := range columns {
		place[column] = int32(i)
	}
	list := make([]int32, len(columns))
	terms := 0
	for _, row := range rows {
		for _, t := range row.Terms {
			if i, ok := place[t.column]; ok {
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
		row.listed = longestRun(row.Terms, place)
		row.listed.list = id
		for i := row.listed.from; i < row.listed.to; i++ {
			row.Terms[i].column = place[row.Terms[i].column]
		}
	}
}

// commonColumns returns the well-read columns, and those that rows have between them.
func commonColumns(rows []*Neuron) []int32 {
	readers := countReaders(rows)
	most := 0
	for _, count := range readers {
		most = max(most, count)
	}
	wellRead := func(t Term) bool { return float64(readers[t.column]) >= minReaderShare*float64(most) }
	seen := map[int32]bool{}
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
			if !seen[t.column] {
				seen[t.column], columns = true, append(columns, t.column)
			}
		}
	}
	slices.Sort(columns)
	return columns
}

// longestRun returns the longest stretch of terms whose columns all have a
// place, or none if that is too short to be worth a lookup.
func longestRun(terms []Term, place map[int32]int32) run {
	var best, current run
	for i, t := range terms {
		current.to = int32(i + 1)
		if _, ok := place[t.column]; !ok {
			current.from = current.to
		} else if current.to-current.from > max(best.to-best.from, 2) {
			best = current
		}
	}
	return best
}

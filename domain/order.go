package domain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/table"
)

// orderByName sorts the coordinates' columns if they are headed by a formula's variables in another order.
func orderByName(t *table.Table, labels int) {
	names := t.Names
	if names != nil {
		names = names[:len(names)-labels]
	}
	from := make([]int, len(names))
	for a := range from {
		from[a] = slices.IndexFunc(names, func(name string) bool {
			return strings.EqualFold(name, fmt.Sprint("x", a+1)) || a < 3 && strings.EqualFold(name, "xyz"[a:a+1])
		})
	}
	if slices.Contains(from, -1) || slices.IsSorted(from) {
		return
	}
	permute(t.Names, from)
	for row := range slices.Chunk(t.Values, t.Columns) {
		permute(row, from)
	}
	t.Notes = append(t.Notes, "reading the columns by name, as "+strings.Join(names, ", "))
}

func permute[T any](row []T, from []int) {
	old := slices.Clone(row)
	for to, i := range from {
		row[to] = old[i]
	}
}

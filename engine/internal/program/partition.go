package program

// A partition joins the numbers below its length into classes (union–find).
type partition []int

func newPartition(n int) partition {
	p := make(partition, n)
	for i := range p {
		p[i] = i
	}
	return p
}

// first returns the least member of i's class.
func (p partition) first(i int) int {
	for p[i] != i {
		p[i] = p[p[i]]
		i = p[i]
	}
	return i
}

func (p partition) join(i, j int) {
	i, j = p.first(i), p.first(j)
	p[max(i, j)] = min(i, j)
}

// classes groups the items that the numbers stand for, keeping their order.
func classes[T any](p partition, items []T) [][]T {
	var groups [][]T
	group := make([]int, len(items))
	for i, item := range items {
		if first := p.first(i); first == i {
			group[i], groups = len(groups), append(groups, []T{item})
		} else {
			groups[group[first]] = append(groups[group[first]], item)
		}
	}
	return groups
}

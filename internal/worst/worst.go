// Package worst orders the open regions of a branch and bound.
package worst

// A Region has an upper bound, and a depth in the subdivision.
type Region interface {
	Rank() (upper float64, depth int)
}

// A Heap for container/heap has the worst region on top. Among equals the smallest
// comes first, so that a singularity is reached without splitting all that touches it.
type Heap[R Region] []R

func (h Heap[R]) Len() int      { return len(h) }
func (h Heap[R]) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h Heap[R]) Less(i, j int) bool {
	upper, depth := h[i].Rank()
	otherUpper, otherDepth := h[j].Rank()
	if upper != otherUpper {
		return upper > otherUpper
	}
	return depth > otherDepth
}

// Push implements heap.Interface.
func (h *Heap[R]) Push(r any) { *h = append(*h, r.(R)) }

// Pop implements heap.Interface.
func (h *Heap[R]) Pop() any {
	last := len(*h) - 1
	r := (*h)[last]
	clear((*h)[last:])
	*h = (*h)[:last]
	return r
}

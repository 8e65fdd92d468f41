package proof

// A queue is a heap with the worst region on top. Among equals the smallest comes
// first, so that a singularity is reached without splitting all that touches it.
type queue []*region

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(r any)   { *q = append(*q, r.(*region)) }

func (q queue) Less(i, j int) bool {
	if q[i].upper != q[j].upper {
		return q[i].upper > q[j].upper
	}
	return q[i].depth > q[j].depth
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	r := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return r
}

package bound

type entry struct {
	region Region
	upper  float64
	depth  int
}

// A queue is a heap with the worst region on top. Among equals the smallest comes
// first, so that a singularity is reached without splitting all that touches it.
type queue []entry

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)   { *q = append(*q, e.(entry)) }

func (q queue) Less(i, j int) bool {
	if q[i].upper != q[j].upper {
		return q[i].upper > q[j].upper
	}
	return q[i].depth > q[j].depth
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	e := (*q)[last]
	(*q)[last] = entry{}
	*q = (*q)[:last]
	return e
}

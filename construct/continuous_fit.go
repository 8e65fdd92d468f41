package construct

import (
	"errors"
	"iter"
	"math"

	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Shape is a width and a depth. As a limit, the zero Shape is none.
type Shape struct{ Width, Depth int }

// ErrNoLayout is wrapped by the refusal of a grid that cannot be laid out within a Shape.
var ErrNoLayout = errors.New("no layout fits")

func shapeOf(size network.Size) Shape { return Shape{size.Width, size.Depth} }

// Nearer returns the least enlargement of s that holds a shape, unless best, which may be zero, has no more area.
func (s Shape) Nearer(best, shape Shape) Shape {
	area := func(s Shape) float64 { return float64(s.Width) * float64(s.Depth) }
	if shape = (Shape{max(s.Width, shape.Width), max(s.Depth, shape.Depth)}); best == (Shape{}) || area(shape) < area(best) {
		return shape
	}
	return best
}

func (s Shape) holds(other Shape) bool {
	return s == Shape{} || other.Width <= s.Width && other.Depth <= s.Depth
}

func (s Shape) neurons() int { return whole.Mul(s.Width, s.Depth) }

func (s Shape) tooSmall(k int) error {
	return refusal.Errorf("%w %d cells a side into width %d and depth %d; use fewer cells", ErrNoLayout, k, s.Width, s.Depth)
}

// fitContinuous lays out a grid of o.K cells a side with the fewest neurons that o.Within allows.
func fitContinuous(box domain.Box, o ContinuousOptions, wordLimit int) (best continuousPlan, err error) {
	if whole.Pow(o.K, len(box)) > mostCells {
		return best, refusal.Errorf("K = %d gives more than %d cells; up to %d would fit", o.K, mostCells, whole.Root(mostCells, len(box)))
	}
	var least Shape
	for plan, shape := range continuousLayouts(len(box), o, wordLimit) {
		if best.k == 0 || shape.neurons() < least.neurons() {
			best, least = plan, shape
		}
	}
	if best.k == 0 {
		return best, o.Within.tooSmall(o.K)
	}
	if err := best.fits(box, o.Smoothing); err != nil {
		return best, refusal.Errorf("K = %d is too large: %w", o.K, err)
	}
	return best, nil
}

// continuousLayouts yields the layouts that o.Within holds, out of a list that does not
// depend on it. The theorem ties all of a layout's choices to N and L, and here they are free.
func continuousLayouts(dim int, o ContinuousOptions, wordLimit int) iter.Seq2[continuousPlan, Shape] {
	const largestGroup, mostSlabs = 9, 1 << 10
	copies, longest := o.Smoothing.copies(dim), min(o.K, wordLimit+1)
	return func(yield func(continuousPlan, Shape) bool) {
		p := continuousPlan{dim: dim, k: o.K, cells: whole.Pow(o.K, dim), wordLimit: wordLimit, free: true}
		for p.group = 1; p.group <= min(largestGroup, max(longest-1, 1)); p.group++ {
			for stages := range upTo(whole.CeilDiv(longest-1, p.group)+1, 3) {
				p.entries = min((stages-1)*p.group+1, longest)
				p.wordsPerLine = whole.CeilDiv(p.k, p.entries)
				p.words = p.cells / p.k * p.wordsPerLine
				for slabs := range upTo(min(mostSlabs, p.words), 8) {
					p.table.Columns = min(p.words, int(math.Ceil(math.Sqrt(5*float64(p.words)/float64(slabs)))))
					p.table.SlabRows = whole.CeilDiv(p.table.Rows(p.words), slabs)
					if p.k > 1 && !o.Within.holds(Shape{whole.Mul(copies, max(2*p.table.Columns, 2<<p.group)), p.table.Slabs(p.words) + 2*stages}) {
						continue
					}
					for _, p.radix = range []int{2, 3, 4, 8, 16, 32, 128} {
						if shape := p.shape(o.Smoothing); o.Within.holds(shape) && !yield(p, shape) {
							return
						}
					}
				}
			}
		}
	}
}

// upTo yields 1 to last in steps of about one part in parts.
func upTo(last, parts int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := 1; n < last; n += 1 + n/parts {
			if !yield(n) {
				return
			}
		}
		yield(last)
	}
}

// stairShape is that of [gadget.Stair.Divide].
func stairShape(size, radix int) Shape {
	digits := whole.CeilLog(size, radix)
	if digits == 0 {
		return Shape{1, 0}
	}
	return Shape{whole.CeilRoot(size, digits) + 1, 3 * digits}
}

// gateShape is that of [gadget.Gate].
func gateShape(dim, k int) Shape {
	length := whole.CeilLog(k, 2)
	if length > 16 {
		return Shape{4 * dim, length/2 + 3}
	}
	return Shape{2 * dim, length + 3}
}

// viewLayers come before a copy's staircases.
const viewLayers = 3

// joinLayers is the depth of [Smoothing.join].
func (s Smoothing) joinLayers(dim int) int {
	switch s {
	case Gate:
		return 4 + whole.CeilLog(dim+1, 2)
	case Median:
		return 3 + 2*dim
	}
	return 3
}

// shape returns a width and a depth that the network does not exceed, whatever its table holds.
func (p continuousPlan) shape(smoothing Smoothing) Shape {
	if p.k == 1 {
		return Shape{1, 1}
	}
	var axis, gate Shape
	if p.dim > 1 {
		axis = stairShape(p.k, p.radix)
	}
	if smoothing == Gate {
		gate = gateShape(p.dim, p.k)
	}
	word, entry := stairShape(p.wordsPerLine, p.radix), stairShape(p.entries, p.radix)
	row := stairShape(p.table.Rows(p.words), p.radix)
	entry.Depth += word.Depth
	// The gate and the entry's staircase run beside the rest. Once done, each is one neuron.
	beside := func(from int) int {
		width := 2
		for _, s := range []Shape{gate, entry} {
			if s.Depth >= from {
				width += s.Width
			}
		}
		return width
	}
	located := max(axis.Depth, word.Depth)
	selected := located + row.Depth + 2
	width := max(
		(p.dim-1)*axis.Width+max(word.Width, entry.Width)+2+gate.Width,
		row.Width+beside(located),
		max(2*p.table.Columns+1, tableWidth(p.table))+beside(selected-2),
		2<<p.group+2*p.group+3+beside(selected),
	)
	read := max(selected+1+p.table.Slabs(p.words), entry.Depth) + 2*whole.CeilDiv(p.entries-1, p.group) + 1
	return Shape{whole.Mul(smoothing.copies(p.dim), width), viewLayers + max(read, gate.Depth-2) + smoothing.joinLayers(p.dim)}
}

// tableWidth is that of [gadget.Table.Read] in a slab, for a walk's three numbers.
func tableWidth(t gadget.Table) int { return t.Columns + 5*t.SlabRows + 4 }

// parametersFor returns the least N and L for which the theorem allows a network of this size.
func parametersFor(dim int, smoothing Smoothing, size network.Size) (n, l int) {
	n = 1 + whole.Largest(largestParameter, func(n int) bool { return theoremShape(dim, n, 1, smoothing).Width < size.Width })
	l = 1 + whole.Largest(largestParameter, func(l int) bool { return theoremShape(dim, 1, l, smoothing).Depth < size.Depth })
	return n, l
}

// theoremShape is the size in Theorem 1.1, or without smoothing in Theorem 2.1.
func theoremShape(dim, n, l int, smoothing Smoothing) Shape {
	if smoothing == NoSmoothing {
		return Shape{copyWidth(dim, n), 11*l + 18}
	}
	return Shape{whole.Mul(whole.Pow(3, dim+3), max(dim*whole.Root(n, dim), n+2)), 11*l + 18 + 2*dim}
}

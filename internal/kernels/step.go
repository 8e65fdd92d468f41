package kernels

import "math"

// A Step is one operation of training, on matrices in a single memory. It fills
// the Rows × Columns entries of C. train.cu repeats this layout.
//
// Each entry is summed in a fixed order by one thread, so neither the device nor
// the way a step is cut into parts changes a bit.
type Step struct {
	Kind                 StepKind
	Finish               Finish
	Rows, Columns, Depth int
	A, B, C, Start       Matrix
	// Gate has the strides of C.
	Gate Matrix
	// Mirror, unless it is at 0, is where an update also writes the new weights.
	Mirror Matrix
}

// A Matrix has entry (i, j) at At + i·Down + j·Across.
type Matrix struct{ At, Down, Across int }

// Index returns the place of entry (i, j).
func (m Matrix) Index(i, j int) int { return m.At + i*m.Down + j*m.Across }

// From returns the matrix whose first entry is entry (i, j).
func (m Matrix) From(i, j int) Matrix { return Matrix{m.Index(i, j), m.Down, m.Across} }

// Transposed returns the same entries with rows and columns exchanged.
func (m Matrix) Transposed() Matrix { return Matrix{m.At, m.Across, m.Down} }

// A StepKind is what a Step computes.
type StepKind int

const (
	// StepLoad copies A, which lies in the batch and not in memory.
	StepLoad StepKind = iota
	// StepProduct is Start, then one FMA for each term of A·B in order. The rows of
	// B, C and Start are contiguous, and padded to whole lines.
	StepProduct
	// StepGather is a product with a sparse matrix. B lies in the table, and column j
	// has the pairs (w, x) from table[B(0,j)] up to table[B(0,j+1)]. Entry (i, j) is
	// Start, then one FMA of memory[w] and memory[x+A(i,0)] for each pair. The
	// columns of C are contiguous, and padded to GatherBytes.
	StepGather
	// StepDots has one row. Entry j is the dot product of the Depth numbers from
	// each of the two places at table[B(0,j)], which are padded with zero products
	// to whole lines. Each lane of a line has its own sum, and the upper half of
	// the sums is added to the lower until one is left.
	StepDots
	// StepResidual is (A − B)·(2/Depth).
	StepResidual
	// StepLoss has no C. It is the mean of (A − B)², summed in float64 column by column.
	StepLoss
)

// A Finish is what a product does to each sum before it is stored.
type Finish int

// FinishGate keeps a sum where Gate is positive, and is 0 elsewhere.
const (
	FinishNone Finish = iota
	FinishReLU
	FinishGate
)

// The units that matrices are padded to.
const (
	LineBytes   = 64
	GatherBytes = 256
)

// RowLength pads a row to whole lines of so many numbers. Long rows are an odd number of
// lines apart, or a column would crowd into a few sets of the cache.
func RowLength(columns, line int) int {
	lines := (columns + line - 1) / line
	if lines > 4 {
		lines |= 1
	}
	return lines * line
}

// Part returns the step that fills at most rows × columns of the entries, from (row, column) on.
// Only a product and dots can be cut between columns, and a loss not at all.
func (s *Step) Part(row, rows, column, columns int) Step {
	p := *s
	p.Rows, p.Columns = min(rows, s.Rows-row), min(columns, s.Columns-column)
	p.A, p.B = s.A.From(row, 0), s.B.From(0, column)
	if s.Kind == StepResidual {
		p.B = s.B.From(row, 0)
	}
	p.C, p.Start, p.Gate, p.Mirror = s.C.From(row, column), s.Start.From(row, column), s.Gate.From(row, column), s.Mirror.From(row, column)
	return p
}

// Memory begins with these blocks, of equal length and layout.
const (
	BlockWeights = iota
	BlockMeans
	BlockSquares
	BlockGradients
	Blocks
)

// A Rule is one update of a weight w with the gradient g:
//
//	mean   = Keep·mean + Gain·g, or 0 if that is smaller than Tiny
//	square = max(KeepSquare·square + GainSquare·g², Tiny)
//	w      = w + Rate·mean/(√square + Epsilon)
//
// That is Adam, and SGD with momentum where GainSquare is 0 and Epsilon is 1.
// Tiny keeps the moments of a silent neuron from decaying to subnormal numbers,
// on which many processors are very slow.
type Rule[T Float] struct{ Keep, Gain, KeepSquare, GainSquare, Rate, Epsilon, Tiny T }

// Adam returns the rule for a step of Kingma and Ba's method. Steps count from 1.
func Adam(rate, beta1, beta2, epsilon float64, step int) Rule[float64] {
	meanBias, rootBias := 1-math.Pow(beta1, float64(step)), math.Sqrt(1-math.Pow(beta2, float64(step)))
	return Rule[float64]{
		Keep: beta1, Gain: 1 - beta1, KeepSquare: beta2, GainSquare: 1 - beta2,
		Rate: -rate * rootBias / meanBias, Epsilon: epsilon * rootBias,
	}
}

// RuleIn rounds a rule to T, and sets its Tiny.
func RuleIn[T Float](r Rule[float64]) Rule[T] {
	tiny := 0x1p-900
	if SizeOf[T]() == 4 {
		tiny = 0x1p-100
	}
	return Rule[T]{T(r.Keep), T(r.Gain), T(r.KeepSquare), T(r.GainSquare), T(r.Rate), T(r.Epsilon), T(tiny)}
}

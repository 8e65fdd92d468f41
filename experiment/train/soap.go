package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/matrix"
)

// soap is "SOAP: Improving and Stabilizing Shampoo using Adam" (Vyas et al., 2024). For a layer's gradient G,
// it runs Adam on LᵀGR, where L and R are eigenbases of the averages of GGᵀ and GᵀG. All its averages are kept
// in those bases, where float32 resolves their small eigenvalues.
type soap struct{}

const (
	// widestBasis is the longest side of a layer that gets one.
	widestBasis = 513
	soapBeta2   = 0.95
	// The covariances take a gradient every observeEvery steps. They decay at each refresh of the bases.
	observeEvery, refreshEvery, covarianceDecay = 4, 100, 0.6
)

func (soap) defaultSteps() int { return 5000 }

func (soap) defaultRate(width, depth float64) float64 { return min(0.009, 2.4/(width*depth)) }

func (soap) cost(width float64) float64 { return 1.1 + min(width, widestBasis)/150 }

func (soap) memory(widths []int, _ int) (bytes float64) {
	for i, outputs := range widths[1:] {
		rows, columns := float64(widths[i]+padding), float64(outputs+padding)
		bytes += 8 * (7*rows*columns + 8*power(min(rows, widestBasis), 2) + 8*power(min(columns, widestBasis), 2))
	}
	return 3 * bytes // with a state and its checkpoint
}

func (soap) load(_ context.Context, s *session, p Phase) (descent, error) {
	if s.Engine.Precision == engine.Float64 {
		return loadSOAP[float64](s, p)
	}
	return loadSOAP[float32](s, p)
}

type soapDescent[T kernels.Float] struct {
	*host[T]
	momentum float64
	layers   []soapLayer[T]
	batch    labelled
}

type soapLayer[T kernels.Float] struct {
	left, right *basis[T]
	// blocks are Adam's, in the bases. Its weights are the step.
	blocks, half, transposed matrix.Matrix[T]
}

// A basis is that of one side of a layer. A side that is too wide has none, and keeps its axes.
type basis[T kernels.Float] struct {
	// vectors are columns, and inverse is their transpose.
	vectors, inverse, covariance matrix.Matrix[T]
	// turn is the last change of the basis, and work is scratch.
	turn, work matrix.Matrix[T]
}

func loadSOAP[T kernels.Float](s *session, p Phase) (descent, error) {
	h, err := newHost[T](s, p)
	if err != nil {
		return nil, err
	}
	d := &soapDescent[T]{host: h, momentum: *s.Momentum}
	var bases []*basis[T]
	newBasis := func(n int) *basis[T] {
		if n > widestBasis || n == 1 {
			return nil
		}
		b := &basis[T]{h.space.New(n, n), h.space.New(n, n), h.space.New(n, n), h.space.New(n, n), h.space.New(n, n)}
		h.kept, bases = append(h.kept, b.vectors, b.inverse, b.covariance), append(bases, b)
		return b
	}
	for _, layer := range h.Layers {
		rows, columns := layer.Gradient.Rows, layer.Gradient.Columns
		l := soapLayer[T]{newBasis(rows), newBasis(columns), h.space.New(kernels.Blocks*rows, columns), h.space.New(rows, columns), h.space.New(columns, rows)}
		h.kept, d.layers = append(h.kept, l.blocks.Block(kernels.BlockMeans), l.blocks.Block(kernels.BlockSquares)), append(d.layers, l)
	}
	h.begin(s)
	for _, b := range bases {
		for i := range b.vectors.Rows {
			b.vectors.Row(i)[i], b.inverse.Row(i)[i] = 1, 1
		}
	}
	d.batch = h.newBatch()
	h.step = d.descend
	return d, nil
}

func (d *soapDescent[T]) drawn() int { return d.phase.Batch }

func (d *soapDescent[T]) descend(ctx context.Context, step int, rate float64) (float64, error) {
	loss, err := d.draw(ctx, step, d.batch)
	if err != nil || !finite(loss) {
		return loss, err
	}
	exponent := d.phase.Exponent
	if step < d.phase.Steps/20 { // while the errors are large
		exponent = 2
	}
	d.seed(exponent)
	d.Backward()
	d.SumGradients()
	rule := kernels.RuleIn[T](kernels.Adam(rate, d.momentum, soapBeta2, 1e-15, step+1))
	refresh := step%refreshEvery == 0 || step < refreshEvery && step&(step-1) == 0 // early on, at the powers of two
	d.space.Each(len(d.layers), d.terms, func(i int) {
		l, layer := &d.layers[i], d.Layers[i]
		l.rotate(l.blocks.Block(kernels.BlockGradients), layer.Gradient)
		if step%observeEvery == 0 || refresh {
			l.observe()
		}
		if refresh {
			l.refresh()
			l.rotate(l.blocks.Block(kernels.BlockGradients), layer.Gradient)
		}
		l.blocks.Block(kernels.BlockWeights).Zero()
		l.blocks.Update(rule)
		l.addStep(layer.Parameters)
	})
	return loss, nil
}

// seed sets the gradient in the outputs to that of the errors' p-norm, times that norm. So it has the size of the errors for any p.
func (d *soapDescent[T]) seed(p int) {
	n, scale := d.phase.Batch, 0.0
	if mean := meanPower(d.batch.errors, p); mean > 0 {
		scale = math.Pow(mean, 2/float64(p)-1) / float64(len(d.batch.errors))
	}
	seed := d.Seed()
	for i := range n {
		for j := range seed.Columns {
			seed.Row(i)[j] = T(scale * power(d.batch.errors[j*n+i], p-1))
		}
	}
}

// rotate sets to = LᵀgR.
func (l *soapLayer[T]) rotate(to, g matrix.Matrix[T]) {
	if l.left != nil {
		l.half.Mul(l.left.inverse, g)
		g = l.half
	}
	if l.right != nil {
		to.Mul(g, l.right.vectors)
	} else {
		to.Copy(g)
	}
}

// addStep takes Adam's step out of the bases.
func (l *soapLayer[T]) addStep(parameters matrix.Matrix[T]) {
	step := l.blocks.Block(kernels.BlockWeights)
	if l.right != nil {
		l.half.Mul(step, l.right.inverse)
		step = l.half
	}
	if l.left != nil {
		parameters.AddMul(l.left.vectors, step)
	} else {
		parameters.Add(step)
	}
}

// observe adds the gradient to the covariances.
func (l *soapLayer[T]) observe() {
	g := l.blocks.Block(kernels.BlockGradients)
	if l.left != nil {
		l.transposed.Copy(g.T())
		l.left.covariance.AddMul(g, l.transposed)
	}
	if l.right != nil {
		l.right.covariance.AddMul(g.T(), g)
	}
}

// refresh improves the bases, and carries Adam's averages into them.
func (l *soapLayer[T]) refresh() {
	means, squares := l.blocks.Block(kernels.BlockMeans), l.blocks.Block(kernels.BlockSquares)
	for side, b := range []*basis[T]{l.left, l.right} {
		if b == nil {
			continue
		}
		carry := func(m matrix.Matrix[T]) {
			if side == 0 {
				l.half.Mul(b.turn.T(), m)
			} else {
				l.half.Mul(m, b.turn)
			}
			m.Copy(l.half)
		}
		b.iterate()
		carry(means)
		for i := range b.turn.Rows { // variances mix by the squares of the cosines
			row := b.turn.Row(i)
			for j, v := range row {
				row[j] = v * v
			}
		}
		carry(squares)
	}
}

// iterate does a step of orthogonal iteration towards the covariance's eigenvectors, the largest first.
func (b *basis[T]) iterate() {
	n := b.covariance.Rows
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(b.covariance.Row(j)[j], b.covariance.Row(i)[i]) })
	q := blas64.General{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)}
	for i, from := range order {
		row := b.covariance.Row(from)
		for j, column := range order {
			q.Data[i*n+j] = float64(row[column])
		}
	}
	matrix.Orthonormalize(q)
	for i, to := range order {
		row := b.turn.Row(to)
		for j, v := range q.Data[i*n:][:n] {
			row[j] = 0
			if math.Abs(v) > 1e-9 { // smaller ones lead to subnormal numbers, which are slow
				row[j] = T(v)
			}
		}
	}
	b.work.Mul(b.vectors, b.turn)
	b.vectors.Copy(b.work)
	b.inverse.Copy(b.work.T())
	b.work.Mul(b.covariance, b.turn)
	b.covariance.Mul(b.turn.T(), b.work)
	b.covariance.Scale(covarianceDecay)
}

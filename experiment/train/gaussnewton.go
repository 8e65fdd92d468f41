package train

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/backprop"
	"github.com/evalgpu/evalgpu/internal/matrix"
)

// gaussNewton takes the step C⁻¹Jᵀ(K + λ·diag K)⁻¹e, for the errors e on a batch, their Jacobian J, and K = JC⁻¹Jᵀ.
// The metric C is the Gram matrix of each layer's inputs A. With the layer's deltas D, K is the sum over the layers of
// (AC⁻¹Aᵀ)∘(DDᵀ), so J is never formed. Momentum carries what earlier batches said, as in SPRING (Goldshlager et al., 2024).
type gaussNewton struct{}

const (
	// poolBatches are drawn in a step. The system's rows come from them, and the last one checks the step.
	poolBatches = 4
	// byError is the share of an adaptive system's rows that are drawn by their squared error.
	byError                                 = 0.6
	leastDamping, firstDamping, mostDamping = 1e-7, 0.1, 1e3
	// trustRadius is the length of a step, as a share of the weights', that the damping steers for. With longer
	// steps the weights wander along directions that the batches do not see, and grow without end.
	trustRadius = 0.03
	// A step is shortened if it takes the loss above mostRise times its recent level.
	mostRise = 4
	// kernelBand is the number of K's rows that a thread makes at a time.
	kernelBand = 16
)

func (gaussNewton) defaultSteps() int { return 1500 }

func (gaussNewton) defaultRate(_, _ float64) float64 { return 0.6 }

func (gaussNewton) cost(width float64) float64 { return min(24, 10+600/width) }

func (gaussNewton) memory(widths []int, batch int) float64 {
	n := float64(batch + padding)
	numbers := n * (n + 2*kernelBand*float64(runtime.GOMAXPROCS(0)) + (poolBatches+1)*float64(widths[0]+2*widths[len(widths)-1]))
	for i, outputs := range widths[1:] {
		rows, columns := float64(widths[i]+padding), float64(outputs+padding)
		numbers += n*(4*rows+3*columns+2*padding) + rows*(min(rows, n)+8*columns)
	}
	return 8 * numbers
}

type gaussNewtonDescent struct {
	*host[float64]
	momentum float64
	layers   []gaussNewtonLayer
	pool     [poolBatches]labelled
	// rows are the points of the system, and outputs has the one that each is about.
	rows    labelled
	outputs []int

	system   matrix.Cholesky
	solution matrix.Matrix[float64]
	// factors have a band for each thread, of the two factors of a layer's share of K.
	factors [2]matrix.Matrix[float64]
	// damping is λ. level follows the loss, but rises slowly.
	damping, level *float64
}

type gaussNewtonLayer struct {
	backprop.Layer[float64]
	gram matrix.Cholesky
	// inputs is A, with a first column of ones. whitened is C⁻¹Aᵀ, and deltas is Dᵀ.
	inputs, whitened, deltas matrix.Matrix[float64]
	// dual is the transpose of whitened, for a layer with more inputs than the batch has points.
	dual matrix.Matrix[float64]
	// before has the parameters that step is taken from, and moved is A·step.
	before, step, moved matrix.Matrix[float64]
}

func (gaussNewton) load(_ context.Context, s *session, p Phase) (descent, error) {
	h, err := newHost[float64](s, p)
	if err != nil {
		return nil, err
	}
	n, space := p.Batch, h.space
	d := &gaussNewtonDescent{
		host: h, momentum: *s.Momentum, rows: h.newBatch(), outputs: make([]int, n),
		system: matrix.NewCholesky(space, n, 1), solution: space.New(n, 1),
		factors: [2]matrix.Matrix[float64]{space.New(kernelBand*space.Threads, n), space.New(kernelBand*space.Threads, n)},
	}
	for i := range d.pool {
		d.pool[i] = h.newBatch()
	}
	scalars := space.New(1, 2)
	h.step, h.kept = d.descend, append(h.kept, scalars)
	for _, layer := range h.Layers {
		rows, columns := layer.Gradient.Rows, layer.Gradient.Columns
		l := gaussNewtonLayer{
			Layer: layer, gram: matrix.NewCholesky(space, min(rows, n), max(rows, n)), inputs: space.New(n, rows), whitened: space.New(rows, n),
			deltas: space.New(columns, n), before: space.New(rows, columns), step: space.New(rows, columns), moved: space.New(n, columns),
		}
		if rows > n {
			l.dual = space.New(n, rows)
		}
		d.layers, h.kept = append(d.layers, l), append(h.kept, l.step)
	}
	h.begin(s)
	d.damping, d.level = &scalars.Row(0)[0], &scalars.Row(0)[1]
	*d.damping = firstDamping
	return d, nil
}

func (d *gaussNewtonDescent) drawn() int { return poolBatches * d.phase.Batch }

func (d *gaussNewtonDescent) descend(ctx context.Context, step int, rate float64) (loss float64, err error) {
	for i, batch := range d.pool {
		part, err := d.draw(ctx, step*poolBatches+i, batch)
		if err != nil || !finite(part) {
			return part, err
		}
		loss += part / poolBatches
	}
	d.chooseRows(step)
	d.linearize()
	switch {
	case d.system.Factor(ctx):
		d.solve()
		*d.damping *= d.search(rate)
	case ctx.Err() != nil:
		return 0, ctx.Err()
	default: // singular
		*d.damping *= 10
	}
	*d.damping = min(max(*d.damping, leastDamping), mostDamping)
	return loss, nil
}

// chooseRows takes the pool's first batch. In an adaptive phase, some of its points give way to others of the pool.
func (d *gaussNewtonDescent) chooseRows(step int) {
	r, n := random(d.phase.seed, forRows, step), d.phase.Batch
	copy(d.rows.numbers, d.pool[0].numbers)
	for i := range d.outputs {
		d.outputs[i] = r.IntN(d.Outputs.Columns)
	}
	total, wanted := 0.0, int(byError*float64(n))
	for _, batch := range d.pool[1:] {
		total += floats.Dot(batch.errors, batch.errors)
	}
	if !d.phase.Adaptive || total == 0 {
		return
	}
	due, taken := r.Float64(), 0 // systematic sampling, but of no point twice
	for _, batch := range d.pool[1:] {
		for at, e := range batch.errors {
			due += float64(wanted) * e * e / total
			if due < 1 || taken == wanted {
				continue
			}
			row := taken * n / wanted
			for a := range d.scaling {
				d.rows.numbers[a*n+row] = batch.numbers[a*n+at%n]
			}
			d.outputs[row], taken, due = at/n, taken+1, min(due-1, 10)
		}
	}
}

// linearize fills the layers' inputs and deltas, and the system with the damped K.
func (d *gaussNewtonDescent) linearize() {
	n := d.phase.Batch
	d.evaluate(d.rows)
	d.Seed().Zero()
	for i, output := range d.outputs {
		d.Seed().Row(i)[output] = 1
	}
	d.Backward()
	d.space.Each(len(d.layers), 2*d.terms, func(i int) { d.layers[i].whiten(1e-8 + 1e-3**d.damping) })
	terms, threads := 0, d.space.Threads
	for _, l := range d.layers {
		terms += n * n * (l.inputs.Columns + l.Deltas.Columns) / 2
	}
	d.system.Zero()
	d.space.Each(threads, terms, func(thread int) {
		for _, l := range d.layers {
			for i := thread * kernelBand; i < n; i += threads * kernelBand {
				band := d.system.Slice(i, kernelBand, i, n)
				a, b := d.factors[0].Slice(thread*kernelBand, band.Rows, 0, n-i), d.factors[1].Slice(thread*kernelBand, band.Rows, 0, n-i)
				a.Mul(l.inputs.Band(i, kernelBand), l.whitened.Slice(0, l.whitened.Rows, i, n))
				b.Mul(l.Deltas.Band(i, kernelBand), l.deltas.Slice(0, l.deltas.Rows, i, n))
				band.AddHadamard(a, b)
			}
		}
	})
	for i := range n {
		d.system.Row(i)[i] *= 1 + *d.damping
	}
}

// whiten takes for C the Gram matrix scaled to a trace of 1, plus a ridge.
func (l *gaussNewtonLayer) whiten(ridge float64) {
	for i := range l.inputs.Rows {
		row := l.inputs.Row(i)
		row[0] = 1
		copy(row[1:], l.Inputs.Row(i))
	}
	l.deltas.Copy(l.Deltas.T())
	l.whitened.Copy(l.inputs.T())
	left, right, solved := l.whitened, l.inputs, l.whitened
	wide := l.inputs.Columns > l.inputs.Rows
	if wide { // (AᵀA + ε)⁻¹Aᵀ = Aᵀ(AAᵀ + ε)⁻¹, which is the smaller system
		left, right, solved = l.inputs, l.whitened, l.dual
		solved.Copy(l.inputs)
	}
	l.gram.Mul(left, right)
	l.gram.Scale(1 / l.gram.Trace())
	l.gram.AddDiagonal(ridge)
	if l.gram.Factor(context.Background()) { // else C is the identity
		l.gram.Solve(solved)
	}
	if wide {
		l.whitened.Copy(solved.T())
	}
}

// solve makes the step: the last one times the momentum, and a correction for the errors that this would leave.
func (d *gaussNewtonDescent) solve() {
	for i, output := range d.outputs {
		d.solution.Row(i)[0] = d.rows.errors[output*len(d.outputs)+i]
	}
	for _, l := range d.layers {
		l.step.Scale(d.momentum)
		l.moved.Mul(l.inputs, l.step)
		for i := range d.outputs {
			d.solution.Row(i)[0] -= floats.Dot(l.moved.Row(i), l.Deltas.Row(i))
		}
	}
	d.system.Solve(d.solution)
	d.space.Each(len(d.layers), d.terms, func(layer int) {
		l := d.layers[layer]
		for i := range d.outputs {
			floats.Scale(d.solution.Row(i)[0], l.Deltas.Row(i))
		}
		l.step.AddMul(l.whitened, l.Deltas)
		l.before.Copy(l.Parameters)
	})
}

// search takes the step, shortened until it passes its check. It returns the factor for the damping.
// The loss may rise a little: a search for its least value stalls, as the worst points lie on kinks.
func (d *gaussNewtonDescent) search(rate float64) (factor float64) {
	const tries = 6
	check := d.pool[poolBatches-1]
	was := meanPower(check.errors, 2)
	level := cmp.Or(*d.level, was)
	*d.level = min(1.02*level, math.FMA(0.1, was-level, level))
	factor = 0.9
	var step, weights float64
	for _, l := range d.layers {
		step, weights = step+l.step.SumOfSquares(), weights+l.before.SumOfSquares()
	}
	if step > trustRadius*trustRadius*weights {
		factor = 1.1
	}
	for range tries {
		for _, l := range d.layers {
			for i := range l.step.Rows {
				floats.AddScaledTo(l.Parameters.Row(i), l.before.Row(i), -rate, l.step.Row(i))
			}
		}
		d.evaluate(check)
		if meanPower(check.errors, 2) <= max(was, mostRise**d.level) {
			return factor
		}
		factor = 2
		for _, l := range d.layers {
			l.step.Scale(0.25)
		}
	}
	for _, l := range d.layers {
		l.step.Zero()
		l.Parameters.Copy(l.before)
	}
	return factor
}

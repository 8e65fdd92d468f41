package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/evalgpu/evalgpu/internal/matrix"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/network"
)

// draw fills a blank network. The points are some of the standardized data, a column for each input.
func (s Start) draw(ctx context.Context, net *network.Network, r *rand.Rand, points [][]float64) error {
	const stage = "drawing the first weights"
	defer progress.Report(ctx, stage, 1, 1)
	inputs := net.Inputs
	for i, layer := range net.Layers {
		progress.Report(ctx, stage, int64(i), int64(len(net.Layers)))
		switch last := i == len(net.Layers)-1; {
		case s == He || s == PyTorch:
			s.byFanIn(layer, r)
		case s == Active || s == Quantile:
			points = s.activate(ctx, layer, r, points, last)
		case last: // the output begins at the labels' mean
		case i == 0:
			mirrorFirst(layer, r, points)
		default:
			mirror(ctx, layer, r, inputs)
		}
		if err := ctx.Err(); err != nil { // which may have left the layer unfinished
			return err
		}
		inputs = layer.Outputs()
	}
	return nil
}

func (s Start) byFanIn(layer network.Layer, r *rand.Rand) {
	for row := range layer.Outputs() {
		_, weights := neuron(layer, row)
		size := 1 / math.Sqrt(float64(max(len(weights), 1)))
		draw := func() float64 { return math.Sqrt2 * size * r.NormFloat64() }
		if s == PyTorch {
			draw = func() float64 { return size * math.FMA(2, r.Float64(), -1) }
			layer.Bias.Values[row] = draw()
		}
		for k := range weights {
			weights[k] = draw()
		}
	}
}

// mirrorFirst makes neuron 2i+1 the negative of neuron 2i, which bends at a point of the data.
func mirrorFirst(layer network.Layer, r *rand.Rand, points [][]float64) {
	for row := 0; row < layer.Outputs(); row += 2 {
		_, weights := neuron(layer, row)
		length, through := 0.0, r.IntN(len(points[0]))
		for a := range weights {
			weights[a] = r.NormFloat64()
			length = math.Hypot(length, weights[a])
		}
		for a := range weights {
			weights[a] /= length
			layer.Bias.Values[row] = math.FMA(-weights[a], points[a][through], layer.Bias.Values[row])
		}
		if row+1 < layer.Outputs() {
			_, negated := neuron(layer, row+1)
			for a := range negated {
				negated[a] = -weights[a]
			}
			layer.Bias.Values[row+1] = -layer.Bias.Values[row]
		}
	}
}

// mirror joins pairs of neurons by an orthogonal matrix. A pair's difference,
// ReLU(z) − ReLU(−z), is z itself. The odd neuron of a layer is read by no other
// at first, unless it is alone.
func mirror(ctx context.Context, layer network.Layer, r *rand.Rand, inputs int) {
	read := max(1, inputs/2)
	drawn := make(chan mat.Matrix, 1) // LAPACK cannot be stopped, and takes seconds for a wide layer
	go func() { drawn <- orthogonal(r, (layer.Outputs()+1)/2, read) }()
	var q mat.Matrix
	select {
	case q = <-drawn:
	case <-ctx.Done():
		return
	}
	gain := math.Sqrt(max(1, float64(layer.Outputs()/2)/float64(read))) // a wider layer keeps the size of each value
	for row := range layer.Outputs() {
		_, weights := neuron(layer, row)
		for k := range min(inputs, 2*read) {
			weights[k] = gain * q.At(row/2, k/2)
			if inputs == 1 {
				weights[k] = math.Abs(weights[k])
			}
			if (row+k)%2 == 1 {
				weights[k] = -weights[k]
			}
		}
	}
}

// orthogonal draws a matrix whose rows or columns, whichever are fewer, are orthonormal.
func orthogonal(r *rand.Rand, rows, columns int) mat.Matrix {
	if rows < columns {
		return orthogonal(r, columns, rows).T()
	}
	a := blas64.General{Rows: rows, Cols: columns, Stride: columns, Data: make([]float64, rows*columns)}
	for i := range a.Data {
		a.Data[i] = r.NormFloat64()
	}
	diagonal := matrix.Orthonormalize(a)
	for i := range a.Data {
		a.Data[i] *= math.Copysign(1, diagonal[i%columns]) // which makes the distribution uniform
	}
	return mat.NewDense(rows, columns, a.Data)
}

// activate gives each neuron random weights, scaled so that its sum varies by 1 over
// the points, and a bias that keeps it on, or else off below its quantile. It returns the neurons' values.
func (s Start) activate(ctx context.Context, layer network.Layer, r *rand.Rand, points [][]float64, last bool) [][]float64 {
	if last {
		return nil
	}
	values := make([][]float64, layer.Outputs())
	var ranks []int
	if s == Quantile {
		ranks = r.Perm(len(values))
	}
	for row := range values {
		if ctx.Err() != nil {
			return nil
		}
		sums := make([]float64, len(points[0]))
		columns, weights := neuron(layer, row)
		for k, column := range columns {
			weights[k] = r.NormFloat64()
			for i, x := range points[column] {
				sums[i] = math.FMA(weights[k], x, sums[i])
			}
		}
		spread := 1.0
		if s := moments(sums, 1); !s.constant() {
			spread = s.spread
		}
		for k := range weights {
			weights[k] /= spread
		}
		bias := -slices.Min(sums) / spread
		if s == Quantile {
			bias = -stat.Quantile((float64(ranks[row])+0.5)/float64(len(ranks)), stat.LinInterp, slices.Sorted(slices.Values(sums)), nil) / spread
		}
		for i := range sums {
			sums[i] = max(0, sums[i]/spread+bias)
		}
		layer.Bias.Values[row], values[row] = bias, sums
	}
	return values
}

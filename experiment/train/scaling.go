package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/network"
)

// A scale standardizes a number v to (v − centre)/spread.
type scale struct{ centre, spread float64 }

// moments returns the mean and the standard deviation of every stride-th value, at any magnitude.
func moments(values []float64, stride int) scale {
	n, largest := float64((len(values)+stride-1)/stride), 0.0
	for i := 0; i < len(values); i += stride {
		largest = max(largest, math.Abs(values[i]))
	}
	if largest == 0 {
		return scale{}
	}
	_, exponent := math.Frexp(largest)
	unit := math.Ldexp(1, exponent-1)
	// Sums of differences from the first value stay exact for a constant.
	first, mean, squares := values[0]/unit, 0.0, 0.0
	for i := 0; i < len(values); i += stride {
		mean += (values[i]/unit - first) / n
	}
	for i := 0; i < len(values); i += stride {
		d := values[i]/unit - first - mean
		squares = math.FMA(d, d, squares)
	}
	return scale{(first + mean) * unit, math.Sqrt(squares/n) * unit}
}

// constant reports that the values differ by no more than rounding.
func (s scale) constant() bool { return s.spread <= max(0x1p-48*math.Abs(s.centre), 0x1p-1000) }

// A scaling has a scale for each input, and then for each label. Training sees only
// standardized data, and the scaling is folded into the first and last layers afterwards.
type scaling []scale

func scalingOf(t *domain.Table) (s scaling) {
	for a := range t.Points.Dims {
		s = append(s, moments(t.Points.Coordinates[a:], t.Points.Dims))
	}
	for k, count := 0, t.LabelList().Dims; k < count; k++ {
		s = append(s, moments(t.Labels[k:], count))
	}
	for i := range s {
		if s[i].constant() {
			s[i].spread = max(math.Abs(s[i].centre), 1)
		}
	}
	return s
}

// labelSpread is the quadratic mean of the labels' spreads.
func (s scaling) labelSpread(inputs int) (mean float64) {
	for _, label := range s[inputs:] {
		mean = math.Hypot(mean, label.spread/math.Sqrt(float64(len(s)-inputs)))
	}
	return mean
}

func (s scaling) standardize(batch []float64) {
	n := len(batch) / len(s)
	for a, scale := range s {
		for i, v := range batch[a*n:][:n] {
			batch[a*n+i] = (v - scale.centre) / scale.spread
		}
	}
}

// fold turns a network on standardized data into one on the data itself.
func (s scaling) fold(net *network.Network) {
	first, last := net.Layers[0], net.Layers[len(net.Layers)-1]
	for row := range first.Outputs() {
		columns, weights := neuron(first, row)
		for k, a := range columns {
			weights[k] /= s[a].spread
			first.Bias.Values[row] = math.FMA(-weights[k], s[a].centre, first.Bias.Values[row])
		}
	}
	for row, label := range s[net.Inputs:] {
		_, weights := neuron(last, row)
		floats.Scale(label.spread, weights)
		last.Bias.Values[row] = math.FMA(last.Bias.Values[row], label.spread, label.centre)
	}
}

// unfold is the inverse of fold, up to rounding.
func (s scaling) unfold(net *network.Network) {
	first, last := net.Layers[0], net.Layers[len(net.Layers)-1]
	for row, label := range s[net.Inputs:] {
		last.Bias.Values[row] = (last.Bias.Values[row] - label.centre) / label.spread
		_, weights := neuron(last, row)
		for k := range weights {
			weights[k] /= label.spread
		}
	}
	for row := range first.Outputs() {
		columns, weights := neuron(first, row)
		for k, a := range columns {
			first.Bias.Values[row] = math.FMA(weights[k], s[a].centre, first.Bias.Values[row])
			weights[k] *= s[a].spread
		}
	}
}

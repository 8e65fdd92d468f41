package steps

import (
	"math"
	"math/big"

	"github.com/evalgpu/evalgpu/internal/fma"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// Run returns the outputs at x, with each step in its own type. A neuron is one fused
// multiply-add for each weight in index order. Its bias comes before them or after.
func (l Layers) Run(x []float64, biasFirst bool) (y []float64) {
	values := make([]float64, l.values())
	copy(values, x)
	for depth, layer := range l {
		for _, s := range layer.Steps {
			s.run(values, biasFirst)
		}
		for _, u := range layer.Units {
			sum := values[u.Sum]
			if u.Float32 {
				sum = toFloat32(sum)
			}
			if u.Negated {
				sum = -sum
			}
			if depth < len(l)-1 {
				sum = max(sum, 0)
			}
			values[u.Value] = sum
		}
	}
	for _, u := range l.outputs() {
		y = append(y, values[u.Value])
	}
	return y
}

func (s *Step) run(values []float64, biasFirst bool) {
	round, fused := toFloat64, math.FMA
	if s.Float32 {
		round, fused = toFloat32, fma32
	}
	results := values[s.First:]
	if s.Clamps != nil {
		for i, c := range s.Clamps {
			results[i] = round(c.of(values))
		}
		return
	}
	operands := make([]float64, len(s.Operands))
	for i, operand := range s.Operands {
		operands[i] = round(values[operand])
	}
	for i := range s.Neurons {
		n := &s.Neurons[i]
		sum, rest := 0.0, s.bias(n, round)
		if biasFirst {
			sum, rest = rest, 0
		}
		for j, column := range n.Columns {
			if v := operands[column]; v != 0 {
				sum = fused(n.Weights[j], v, sum)
			}
		}
		results[i] = round(round(sum+rest) / s.divisor(n, round))
	}
}

func (c Clamp) of(values []float64) float64 {
	v := values[c.X]
	if c.Lo != NoLimit {
		v = max(v, values[c.Lo])
	}
	if c.Hi != NoLimit {
		v = min(v, values[c.Hi])
	}
	return v
}

func fma32(a, b, c float64) float64 { return float64(fma.Float32(a, b, c)) }

// bits is the precision of Enclose. A quotient has no exact value in binary.
const bits = 1024

// Enclose returns an interval around each output at x, of the model in real numbers.
// It reaches one float64 to either side, unless the sizes of the products exceed the output by 2^900.
func (l Layers) Enclose(x []float64) (y []interval.Interval) {
	values, sizes := make([]big.Float, l.values()), make([]float64, l.values())
	for i, v := range x {
		values[i].SetFloat64(v)
		sizes[i] = math.Abs(v)
	}
	for _, layer := range l {
		for _, s := range layer.Steps {
			s.runFinely(values)
			s.measure(sizes, double.floor)
		}
		for _, u := range layer.Units {
			if sum := &values[u.Sum]; (sum.Sign() < 0) == u.Negated {
				values[u.Value].Abs(sum)
			}
			sizes[u.Value] = sizes[u.Sum]
		}
	}
	for _, u := range l.outputs() {
		// As for a Drift, with fewer than 2^40 roundings. A ReLU does not enlarge an error.
		y = append(y, around(&values[u.Sum], math.Ldexp(sizes[u.Sum], 41-bits)))
	}
	return y
}

func around(centre *big.Float, radius float64) interval.Interval {
	y, _ := centre.Float64()
	switch {
	case radius <= 0x1p-55*math.Abs(y):
		return interval.Around(y)
	case !(radius <= math.MaxFloat64):
		return interval.Entire()
	}
	return interval.Around(y).Add(interval.Interval{Lo: -radius, Hi: radius})
}

func (s *Step) runFinely(values []big.Float) {
	results := values[s.First:]
	var weight big.Float
	term, constant := new(big.Float).SetPrec(bits), big.NewFloat(s.Constant)
	for i, n := range s.Neurons {
		sum := results[i].SetPrec(bits).SetFloat64(n.Bias)
		if s.Kind == ScaledBias {
			sum.Mul(sum, constant)
		}
		for j, column := range n.Columns {
			sum.Add(sum, term.Mul(weight.SetFloat64(n.Weights[j]), &values[s.Operands[column]]))
		}
		term.SetFloat64(n.Divisor)
		switch s.Kind {
		case Quotient:
			sum.Quo(sum, term)
		case RootQuotient:
			sum.Quo(sum, term.Sqrt(term.Add(term, constant)))
		}
	}
}

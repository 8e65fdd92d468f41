package lemma

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// PiecewiseLinear is Shen, Yang and Zhang's Lemma 4.3. The network joins the nodes
// (x[i], y[i]) by straight lines, and continues the first and the last. With n inner
// nodes it has one hidden layer of at most n + 1 neurons.
//
// Slopes are rounded to float64, here and in [FitBlocks] and [Interpolate]. Nodes
// that rounding could miss by a millionth of the largest |y| are refused.
func PiecewiseLinear(x, y []float64) (*network.Network, error) {
	if err := checkNodes(x, y); err != nil {
		return nil, err
	}
	c, input := circuit.New(1)
	h := newHinges(input[0], x)
	// The line through the first two nodes turns at the second, from either side.
	first := min(1, len(x)-2)
	left := circuit.ReLU(circuit.Float(x[first]).Sub(input[0]))
	h.knots, h.units = h.knots[first:], h.units[first:]
	f := h.through(y[first:])
	if err := h.check(y); err != nil {
		return nil, err
	}
	return c.Finish(f.Sub(left.Mul(dyadic.Float(slope(x, y, 0)))))
}

// FitBlocks is Shen, Yang and Zhang's Lemma 4.1. It takes up to N₁(N₂+1) + 1 nodes,
// in blocks of N₂ + 1. The network passes through every node and is linear between
// neighbours of the same block. Between blocks nothing is promised.
//
// Its two hidden layers have at most 2N₁ and 2N₂ neurons. The y may be negative.
func FitBlocks(x, y []float64, n1, n2 int) (*network.Network, error) {
	if err := checkParameters("N₁ and N₂", n1, n2); err != nil {
		return nil, err
	}
	if err := checkNodes(x, y); err != nil {
		return nil, err
	}
	if most := n1*(n2+1) + 1; len(x) > most {
		return nil, refusal.Errorf("these parameters hold %d nodes, not %d", most, len(x))
	}
	// Any function that is linear on each block is affine in the hinges at their ends.
	var ends []int
	for first := 0; first < len(x); first += n2 + 1 {
		ends = append(ends, first, min(first+n2, len(x)-1))
	}
	ends = slices.Compact(ends)
	c, input := circuit.New(1)
	knots := make([]float64, len(ends))
	for i, node := range ends {
		knots[i] = x[node]
	}
	h := newHinges(input[0], knots)
	onBlocks := func(line func(first, node int) float64) circuit.Signal {
		values := make([]float64, len(ends))
		for i, node := range ends {
			values[i] = line(node-node%(n2+1), node)
		}
		return h.through(values)
	}

	parts := []circuit.Signal{circuit.Hold(onBlocks(func(first, node int) float64 {
		if node == first {
			return y[first]
		}
		return y[first] + slope(x, y, first)*(x[node]-x[first])
	}))}
	for k := 1; k < min(n2, len(x)); k++ {
		for _, sign := range []int{1, -1} {
			bend := onBlocks(func(first, node int) float64 {
				if first+k+1 >= len(x) {
					return 0
				}
				turn := slope(x, y, first+k) - slope(x, y, first+k-1)
				return max(0, float64(sign)*turn) * (x[node] - x[first+k])
			})
			parts = append(parts, circuit.ReLU(bend).Times(sign))
		}
	}
	if err := h.check(y); err != nil {
		return nil, err
	}
	return c.Finish(circuit.Sum(parts...))
}

// Deepen is Shen, Yang and Zhang's Lemma 4.2. It turns a network with one output and
// two hidden layers, of at most N and N·L neurons, into an equal one of width at
// most 2N + 2 and depth at most L + 1.
func Deepen(net *network.Network, l int) (*network.Network, error) {
	if err := checkParameters("L", l); err != nil {
		return nil, err
	}
	if err := checkScalar(net); err != nil {
		return nil, err
	}
	if len(net.Layers) != 3 {
		return nil, refusal.Errorf("the network must have two hidden layers, and has %d", len(net.Layers)-1)
	}
	c, x := circuit.New(net.Inputs)
	first := circuit.Affine(net.Layers[0], x)
	for i, z := range first {
		first[i] = circuit.ReLU(z)
	}
	second, last := circuit.Affine(net.Layers[1], first), net.Layers[2]
	perLayer := whole.CeilDiv(len(last.Columns), l)
	var parts []circuit.Signal
	for i, unit := range last.Columns {
		if i%perLayer == 0 {
			parts = []circuit.Signal{circuit.Hold(circuit.Sum(parts...))}
		}
		parts = append(parts, circuit.ReLU(second[unit].After(1+i/perLayer)).Mul(dyadic.Sum(last.Weights.At(i))))
	}
	return finish(c, net.WordBits, circuit.Sum(parts...).Add(circuit.Const(dyadic.Sum(last.Bias.At(0)))))
}

// Interpolate is [FitBlocks] and then [Deepen]. It passes through up to
// N(NL+1) + 1 nodes, in blocks of NL + 1, with width at most 4N + 2 and depth at most L + 1.
func Interpolate(x, y []float64, n, l int) (*network.Network, error) {
	if err := checkParameters("N and L", n, l); err != nil {
		return nil, err
	}
	net, err := FitBlocks(x, y, n, n*l)
	if err != nil || len(net.Layers) < 3 {
		return net, err
	}
	return Deepen(net, l)
}

func checkNodes(x, y []float64) error {
	if len(x) != len(y) || len(x) < 2 {
		return refusal.Errorf("there must be as many x as y, and at least 2, but there are %d and %d", len(x), len(y))
	}
	for i := range x {
		if !finite(x[i]) || !finite(y[i]) || i > 0 && !(x[i] > x[i-1] && finite(slope(x, y, i-1))) {
			return refusal.Errorf("node %d is (%g, %g), but nodes and slopes must be finite and x must ascend", i, x[i], y[i])
		}
	}
	return nil
}

func slope(x, y []float64, i int) float64 { return (y[i+1] - y[i]) / (x[i+1] - x[i]) }

// hinges are the neurons relu(x − knot).
type hinges struct {
	knots []float64
	units []circuit.Signal
	mass  float64 // Σ |weight|·(the hinge's largest value) so far, to which rounding is proportional
}

func newHinges(x circuit.Signal, knots []float64) *hinges {
	h := &hinges{knots: knots}
	for _, knot := range knots[:len(knots)-1] {
		h.units = append(h.units, circuit.ReLU(x.Sub(circuit.Float(knot))))
	}
	return h
}

// through joins the values at the knots by straight lines.
func (h *hinges) through(values []float64) circuit.Signal {
	weights := make([]circuit.Number, len(h.units))
	previous := 0.0
	for i := range weights {
		current := slope(h.knots, values, i)
		h.mass += (math.Abs(current) + math.Abs(previous)) * (h.knots[len(h.knots)-1] - h.knots[i])
		if !finite(h.mass) {
			return circuit.Signal{}
		}
		weights[i], previous = dyadic.Float(current-previous), current
	}
	return circuit.Combine(weights, h.units).Add(circuit.Float(values[0]))
}

func (h *hinges) check(y []float64) error {
	if miss := h.mass * 0x1p-52; !(miss <= 1e-6*floats.Norm(y, math.Inf(1))) {
		return refusal.Errorf("the slopes between these nodes are so steep that float64 could miss them by %.2g; space the nodes more evenly", miss)
	}
	return nil
}

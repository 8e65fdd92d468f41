package steps

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// An arithmetic is what a bound needs to know of a floating-point type.
type arithmetic struct {
	// unit is the relative error of one rounding.
	unit float64
	// floor·unit is at least four times the smallest normal number.
	floor float64
	// Twice largest does not overflow.
	largest float64
}

// Each unit has room for the rounding of the import's fold too, which is in float64.
var (
	single = arithmetic{0x1p-24 + 0x1p-52, 0x1p-100, 0x1p126}
	double = arithmetic{0x1p-52, 0x1p-900, 0x1p1022}
)

// A Drift is a forward error bound: how far a layer's sums can be from those of the network's layer that
// it was folded to, on the same inputs. docs/proof.md has the argument. The Drifts of a model serve one goroutine.
//
// Multiplied out, a sum is a sum of products. If none of them goes through more than k
// roundings, it is within γ(k) = k·unit/(1 − k·unit) of the sum of their sizes.
type Drift struct {
	Layer
	arithmetic
	// inputs are the values that the layer reads.
	inputs []int32
	asRun  bool
	// ofPoint is 1 if the inputs are rounded too.
	ofPoint int
	// The layers share these, which have an entry for each value.
	origins []*origin
	sizes   []float64

	// gain bounds the weights of any steps that are multiplied out.
	gain   float64
	drifts []float64
}

// An origin is the step that gives a value, with what is known of the paths through it.
type origin struct {
	*Step
	// fan bounds the terms that a sum has if this step is multiplied out with those after it.
	fan int
	// roundings is k, and gain a Drift's, for the paths that end here.
	roundings int
	gain      float64
}

// Drifts returns a Drift for each layer, for a model with so many inputs. It concerns the
// model in real numbers or, asRun, every run of it. It is nil where the layer is exact.
func (l Layers) Drifts(inputs int, asRun bool) []*Drift {
	if len(l) == 0 {
		return nil
	}
	drifts, origins, sizes := make([]*Drift, len(l)), make([]*origin, l.values()), make([]float64, l.values())
	before := make([]int32, inputs)
	for i := range before {
		before[i] = int32(i)
	}
	for i, layer := range l {
		d := &Drift{Layer: layer, arithmetic: double, inputs: before, asRun: asRun, origins: origins, sizes: sizes}
		if asRun && layer.Float32() {
			d.arithmetic = single
		}
		if asRun && i == 0 {
			d.ofPoint = 1
		}
		if asRun || layer.Folded() {
			d.tracePaths()
			drifts[i] = d
		}
		before = nil
		for _, u := range layer.Units {
			before = append(before, u.Value)
		}
	}
	return drifts
}

// tracePaths counts the roundings of one product, however the steps are grouped: a runtime may
// multiply some of them out beforehand, as the import does with all. Each grouping sums once over
// each step's bias and those of its operands that the sum can reach.
func (d *Drift) tracePaths() {
	const ofQuotient = 6 // an addition, a root and a reciprocal, each to a last place
	origins := make([]origin, len(d.Steps))
	for i, s := range d.Steps {
		origins[i] = origin{Step: s, fan: 1}
		for j := range s.Neurons {
			d.origins[int(s.First)+j] = &origins[i]
		}
	}
	for i := range slices.Backward(origins) {
		o := &origins[i]
		if o.Rewritten {
			o.fan = o.mostTerms()
			continue
		}
		o.fan = min(o.fan*o.mostTerms(), math.MaxInt32)
		for earlier := range d.read(o.Step) {
			earlier.fan = max(earlier.fan, o.fan)
		}
	}
	for i := range origins {
		o := &origins[i]
		o.gain = 1
		for earlier := range d.read(o.Step) {
			o.roundings, o.gain = max(o.roundings, earlier.roundings), max(o.gain, earlier.gain)
		}
		o.roundings += min(o.fan, len(o.Operands)) + 1
		if o.Kind != Sum {
			o.roundings += ofQuotient
		}
		if d.asRun {
			o.roundings += o.Uncertain
		}
		o.gain *= o.largestWeights()
		d.gain = max(d.gain, o.gain)
	}
}

// read yields the origins of those of a step's operands that are not the layer's inputs.
func (d *Drift) read(s *Step) iter.Seq[*origin] {
	return func(yield func(*origin) bool) {
		for _, operand := range s.Operands {
			if o := d.origins[operand]; o != nil && !yield(o) {
				return
			}
		}
	}
}

func (s *Step) mostTerms() (most int) {
	for _, n := range s.Neurons {
		most = max(most, len(n.Columns))
	}
	return most
}

// largestWeights returns the largest sum of the magnitudes of a neuron's numbers, and at least 1.
func (s *Step) largestWeights() float64 {
	largest := 1.0
	for i := range s.Neurons {
		n := &s.Neurons[i]
		largest = max(largest, (math.Abs(s.bias(n, toFloat64))+floats.Norm(n.Weights, 1))/math.Abs(s.divisor(n, toFloat64)))
	}
	return largest
}

// Bound returns the drift of each unit, given bounds on the inputs' magnitudes.
// The result lasts until the next call. It fails if a sum may overflow.
func (d *Drift) Bound(inputs []float64) (drifts []float64, ok bool) {
	// An underflow is a rounding of a number as large as floor. Where it strikes a weight,
	// it counts times a value, and total bounds those of all the steps so far.
	total := 1.0
	for i, v := range inputs {
		if v > 0 {
			v += d.floor
		}
		d.sizes[d.inputs[i]], total = v, total+v
	}
	for _, s := range d.Steps {
		total += s.measure(d.sizes, d.floor*total)
	}
	d.drifts = d.drifts[:0]
	for _, u := range d.Units {
		share := float64(d.roundings(u.Sum)+d.ofPoint) * d.unit
		if share > 0.25 {
			return nil, false
		}
		const ofThisFunction = 1 + 0x1p-20 // which rounds fewer than 2^32 times
		d.drifts = append(d.drifts, d.sizes[u.Sum]*(share/(1-share)*ofThisFunction))
	}
	return d.drifts, max(total, d.gain) < d.largest
}

// roundings returns k for a value, at the present sizes.
func (d *Drift) roundings(value int32) int {
	o := d.origins[value]
	switch {
	case o == nil || !o.Folded && !d.asRun:
		return 0
	case o.Folded:
		return o.roundings
	}
	// One sum rounds once for each term. Adding a zero does not round.
	n, count := &o.Neurons[value-o.First], o.Uncertain
	if n.Bias != 0 {
		count++
	}
	for _, column := range n.Columns {
		if d.sizes[o.Operands[column]] > 0 {
			count++
		}
	}
	return count
}

// measure runs the step on sizes, with every number replaced by its magnitude, and
// adds floor to each result. It returns the results' total.
func (s *Step) measure(sizes []float64, floor float64) (total float64) {
	for i := range s.Neurons {
		n := &s.Neurons[i]
		size := math.Abs(s.bias(n, toFloat64))
		for j, column := range n.Columns {
			size += math.Abs(n.Weights[j]) * sizes[s.Operands[column]]
		}
		size = size/math.Abs(s.divisor(n, toFloat64)) + floor
		sizes[int(s.First)+i], total = size, total+size
	}
	return total
}

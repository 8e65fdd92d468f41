package proof

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/network"
)

// A row is a neuron as a sum of float64 multiples of the previous layer. Input 0
// is the constant 1, which carries the bias. Each limb of a long weight is a link of its own.
type row []link

type link struct {
	weight float64
	from   int32
}

func rowsOf(layer network.Layer) []row {
	links := make([]link, 0, len(layer.Weights.Values)+len(layer.Bias.Values))
	add := func(limbs []float64, from int32) {
		for _, limb := range limbs {
			if limb != 0 {
				links = append(links, link{limb, from})
			}
		}
	}
	rows := make([]row, layer.Outputs())
	for i := range rows {
		first := len(links)
		add(layer.Bias.At(i), 0)
		for j := layer.Start[i]; j < layer.Start[i+1]; j++ {
			add(layer.Weights.At(int(j)), layer.Columns[j]+1)
		}
		rows[i] = slices.Clip(links[first:])
	}
	return rows
}

// carries reports whether the row only copies a neuron.
func (r row) carries() bool { return len(r) == 1 && r[0].weight == 1 }

func (r row) negated() row {
	r = slices.Clone(r)
	for i := range r {
		r[i].weight = -r[i].weight
	}
	return r
}

// merged sorts the links and adds those of the same input, exactly, so that equal and opposite ones cancel.
func (r row) merged() (sum row) {
	slices.SortStableFunc(r, func(a, b link) int { return cmp.Compare(a.from, b.from) })
	var limbs []float64
	for i, l := range r {
		limbs = append(limbs, l.weight)
		if i+1 < len(r) && r[i+1].from == l.from {
			continue
		}
		for _, limb := range shortened(limbs) {
			if limb != 0 {
				sum = append(sum, link{limb, l.from})
			}
		}
		limbs = limbs[:0]
	}
	return sum
}

// shortened returns limbs with the same sum that do not overlap, if float64 can hold them.
func shortened(limbs []float64) []float64 {
	if len(limbs) > 2 {
		if short, ok := dyadic.Sum(limbs).Limbs(); ok {
			return short
		}
	} else if len(limbs) == 2 {
		if sum, lost := twoSum(limbs[0], limbs[1]); !math.IsNaN(lost) {
			limbs[0], limbs[1] = sum, lost
		}
	}
	return limbs
}

// sum encloses the row, but leaves its terms to sumTerms, and returns their number.
//
// The centre's rounding is measured and not estimated, so that a sum that float64
// holds has no slack at all. Bit extraction would blow up the least slack.
func (r row) sum(inputs []form) (f form, symbols int) {
	var centre, tail, lost, slack, spread, lo, hi, loSize, hiSize float64
	exact := true
	for _, l := range r {
		in, w := &inputs[l.from], l.weight
		if in.isZero() {
			continue
		}
		product := float64(w * in.centre)
		next, ofSum := twoSum(centre, product)
		ofProduct, inherited := math.FMA(w, in.centre, -product), w*in.tail
		centre, tail = next, tail+(ofSum+ofProduct+inherited)
		lost += math.Abs(ofSum) + math.Abs(ofProduct) + math.Abs(inherited)
		if exact && (in.slack > 0 || in.spread > 0 || math.Abs(product) < 0x1p-960) {
			exact = false
		}

		magnitude := math.Abs(w)
		slack += magnitude * in.slack
		spread += magnitude * in.spread
		symbols = max(symbols, len(in.terms))

		a, b := w*in.span.Lo, w*in.span.Hi
		a, b = min(a, b), max(a, b)
		lo, hi, loSize, hiSize = lo+a, hi+b, loSize+math.Abs(a), hiSize+math.Abs(b)
	}
	if exact && lost == 0 {
		return form{centre: centre, span: interval.Point(centre)}, 0
	}
	relative := float64(len(r)+4) * ulp
	centre, tail = twoSum(centre, tail)
	return form{
		centre: centre,
		tail:   tail,
		slack:  above(slack+relative*(lost+spread), 2*len(r)+4),
		span:   interval.Interval{Lo: lo - above(relative*loSize, len(r)), Hi: hi + above(relative*hiSize, len(r))},
	}, symbols
}

// twoSum returns a + b rounded, and exactly what that lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	share := sum - a
	return sum, (a - (sum - share)) + (b - share)
}

// sumTerms adds the row's terms to the zeros in terms. Their rounding is in the slack from sum.
func (r row) sumTerms(terms []float64, inputs []form) {
	for _, l := range r {
		if in := inputs[l.from].terms; len(in) > 0 {
			floats.AddScaled(terms[:len(in)], l.weight, in)
		}
	}
}

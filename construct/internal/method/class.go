package method

import (
	"cmp"
	"math"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// Nagler and Langer's class for N and L has width C·N, depth C·Λ and weights N^C, for a constant
// C(D, s) that they leave open. The constants here are this implementation's.
const (
	weightExponent = 4
	// layersPerUnit is the C of the depth of Theorem 3.1.
	layersPerUnit = 12
)

// depthUnit returns Λ = L + L·√(log L / log N), for N ≥ 2.
func depthUnit(n, l int) float64 {
	return float64(l) * (1 + math.Sqrt(math.Log(float64(l))/math.Log(float64(n))))
}

// A Class is the networks of at most a width, a depth and a magnitude of the weights.
type Class struct{ Width, Depth, MaxWeight float64 }

// SmoothClass is that of Theorem 3.1 in so many dimensions, with so many copies on a box.
func SmoothClass(n, l, dim, degree, copies int) Class {
	coefficients := CoefficientCount(dim, degree)
	return Class{
		Width:     float64(copies) * max(5*float64(dim), 4*coefficients+float64(dim)+6) * float64(n),
		Depth:     layersPerUnit*depthUnit(n, l) + 20*float64(degree) + 2*float64(whole.CeilLog(copies, 2)) + 60,
		MaxWeight: math.Pow(float64(n), weightExponent),
	}
}

// MemoryClass is that of Proposition 3.4, where a key and a label together have so many bits.
func MemoryClass(n, l, dim, bits int) Class {
	size := math.Sqrt(math.Log2(float64(n)) * math.Log2(float64(n)*float64(l)))
	return Class{
		Width:     float64(max(10, dim)) * float64(n),
		Depth:     4*(depthUnit(n, l)+float64(l*bits)/size) + 10,
		MaxWeight: math.Pow(float64(n)+math.Exp2(float64(bits)/float64(l)), weightExponent),
	}
}

// State records a class as what the theorem allows. With N = 1 it has no weight above 1, and holds no construction.
func State(g *guarantee.Record, class func() Class) {
	if g.N < 2 {
		g.Theorem.InClass = new(false)
		return
	}
	c := class()
	whole := func(v float64) *int { return new(int(min(v, whole.Huge))) }
	g.Theorem.Width, g.Theorem.Depth, g.Theorem.MaxWeight = whole(c.Width), whole(c.Depth), &c.MaxWeight
}

// CheckStrict refuses, before any work, an N and an L at which Nagler and Langer's class cannot
// be had for a table with at least so many columns.
func (o Options) CheckStrict(n, l, columns int) error {
	// A word holds at least so many of the longest fields. The slabs that then remain may take two thirds of the depth.
	fits := func(n, l int) bool {
		digit := whole.Log(n, 2)
		packing := LongestWord / (whole.CeilDiv(network.Float64Bits+1, digit) * (digit + 1))
		slabs := float64(l) * float64(l) / (wordsPerSlab(1, columns) * float64(packing))
		return slabLayers*slabs <= layersPerUnit*depthUnit(n, l)*2/3
	}
	switch {
	case !o.Strict:
		return nil
	case o.Smoothing == guarantee.NoSmoothing:
		return refusal.Errorf("`Strict` asks for Nagler and Langer's theorem, which bounds the sup error, and `Smoothing: NoSmoothing` gives that up; leave one out")
	case n == 1:
		return refusal.Errorf("at N = 1 Nagler and Langer's class allows no weight above 1, and holds no construction; `N: 2, L: %d` would work with `Strict`",
			whole.Largest(whole.CeilDiv(l, 2), func(l int) bool { return fits(2, l) }))
	case n > 1 && !fits(n, l):
		most := whole.Largest(l, func(l int) bool { return fits(n, l) })
		return refusal.Errorf("at N = %d, L = %d the class may need words of more than the %d bits that a weight holds; `N: %[1]d, L: %[4]d` would work with `Strict`", n, l, LongestWord, most)
	}
	return nil
}

// Conform bounds a network's weights as the options ask, and records whether it is then in the class that the
// theorem states. Without being asked, it brings the weights into the class if that leaves the shape as it is.
func Conform(g *guarantee.Record, net *network.Network, o Options) (*network.Network, error) {
	t := &g.Theorem
	allowed := *cmp.Or(t.MaxWeight, new(math.Inf(1)))
	net, size, err := boundWeights(g, net, o, allowed)
	if err != nil || t.Depth == nil {
		return net, err
	}
	var excess []string
	if size.Depth > *t.Depth {
		excess = append(excess, "depth")
	}
	if size.MaxWeight > allowed {
		excess = append(excess, "weights")
	}
	if t.Width != nil && size.Width > *t.Width {
		excess = append(excess, "width")
	}
	t.InClass = new(excess == nil)
	switch what := english.WordSeries(excess, "and"); {
	case excess == nil:
	case !o.Strict:
		Note(g, "It leaves the theorem's class by its %s. `Strict` builds a network inside the class.", what)
	case o.MaxWeight != 0 && o.MaxWeight < allowed:
		return nil, refusal.Errorf("with `MaxWeight: %g` the network leaves the class of `Strict` by its %s; leave one out", o.MaxWeight, what)
	case o.N == 0:
		return nil, refusal.Errorf("the network leaves the class of `Strict` by its %s, since the set or the target has extreme scales; rescale them", what)
	default:
		return nil, refusal.Errorf("the network leaves the class of `Strict` by its %s, since the set or the target has scales far beyond N = %d; raise `N`, or rescale them", what, g.N)
	}
	return net, nil
}

// boundWeights also returns the network's size, which takes a pass over its weights.
func boundWeights(g *guarantee.Record, net *network.Network, o Options, allowed float64) (*network.Network, network.Size, error) {
	asked, limit := o.Strict || o.MaxWeight != 0, cmp.Or(o.MaxWeight, allowed)
	if o.Strict {
		limit = min(limit, allowed)
	}
	before := net.Size()
	if before.MaxWeight <= limit {
		return net, before, nil
	}
	rescaled, err := circuit.Rescale(net, limit)
	if err != nil && asked {
		return nil, before, err
	}
	bounded := rescaled.Network
	after := bounded.Size()
	switch {
	case bounded == nil, !asked && ShapeOf(after) != ShapeOf(before): // bounding would not be free
		return net, before, nil
	case !asked:
		g.Scales = rescaled.Scales
	case !o.Strict && after.Depth > before.Depth:
		Note(g, "Keeping the weights within %g takes %d more layers.", limit, after.Depth-before.Depth)
	}
	for i, stage := range g.Stages {
		g.Stages[i] = stage.Moved(rescaled.Place)
	}
	return bounded, after, nil
}

package guarantee

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/evalgpu/evalgpu/domain"
)

// Size returns what the theorem's rate is stated in: n·l, times √log₃(n+2) for Shen, Yang and Zhang's.
func (g *Record) Size(n, l int) float64 {
	size := float64(n) * float64(l)
	if g.Kind == Continuous {
		size *= math.Sqrt(math.Log(float64(n)+2) / math.Log(3))
	}
	return size
}

// Stored returns where the network approximates its target, given the set that it was made for.
func (g *Record) Stored(set domain.Set) domain.Set {
	if g.Kind == Continuous || g.Kind == Chebyshev {
		return set.Bounds()
	}
	return set
}

// Values counts the target's values and derivatives in one copy's table. The others repeat it,
// slightly shifted. A composition's are those of its components.
func (g *Record) Values() (values int64) {
	switch {
	case g.Sampled > 0 || g.Kind == Exact:
		return g.Sampled
	case g.Kind == Composed:
		for _, c := range g.Components {
			degree := max(0, int(math.Ceil(c.Smoothness))-1)
			values += c.Cells * int64(combin.Binomial(len(c.Variables)+degree, degree))
		}
		return values
	case g.Layout != nil:
		return g.Cells * int64(g.Layout.Coefficients)
	}
	return g.Cells
}

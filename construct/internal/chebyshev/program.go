package chebyshev

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/classical"
	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/network"
)

// A program computes a Chebyshev series by sums and squares. The network's squares have slopes of at
// most 2, so a value's error is at most a linear function of those before it, and of its own squares'.
type program struct {
	chart
	values []*value // each after those that it reads, and the result last
	known  map[[2]int]*value
	result *value
}

// A value is constant + Σ linear + Σ squares, or the t of an axis. The true one is within ±2^scale.
type value struct {
	axis     int // for a t, and otherwise −1
	constant float64
	linear   []factor
	squares  []*square
	scale    int
	// rounded says that its bias may not fit a float64.
	rounded bool

	// sensitivity bounds what its error does to the result, and gain is its own factor in the result.
	sensitivity, gain float64
}

type factor struct {
	*value
	weight float64
}

// A square is weight·(Σ root)², where the true root is within ±1. All its weights are powers of two.
type square struct {
	root   []factor
	weight float64
	folds  int
}

// mostFolds keeps the bias of a Chebyshev polynomial within a float64.
const mostFolds = 24

// error is that of a square which is lowered by half of its largest.
func (s *square) error() float64 { return math.Abs(s.weight) * gadget.SquareError(s.folds) / 2 }

func newProgram(c chart) *program { return &program{chart: c, known: map[[2]int]*value{}} }

// polynomial returns T_k, by T_2j = 2·T_j² − 1 and T_2j+1 = (T_j + T_j+1)² − (T_2j + T_2j+2)/2 − T₁ − 1.
func (p *program) polynomial(axis, k int) *value {
	if v, ok := p.known[[2]int{axis, k}]; ok {
		return v
	}
	t := func(k int, weight float64) factor { return factor{p.polynomial(axis, k), weight} }
	v := &value{axis: -1, constant: -1}
	switch {
	case k == 1:
		v = &value{axis: axis}
	case k%2 == 0:
		v.squares = []*square{{root: []factor{t(k/2, 1)}, weight: 2}}
	default:
		v.squares = []*square{{root: []factor{t(k/2, 0.5), t(k/2+1, 0.5)}, weight: 4}}
		v.linear = []factor{t(k-1, -0.5), t(k+1, -0.5), t(1, -1)}
	}
	p.values, p.known[[2]int{axis, k}] = append(p.values, v), v
	return v
}

// axisOrder puts the highest degree last, since the last axis needs no products.
func axisOrder(degrees []int) []int {
	order := make([]int, len(degrees))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return degrees[a] - degrees[b] })
	return order
}

// sum makes the result.
func (p *program) sum(constant float64, terms []term) {
	order := axisOrder(degreesOf(terms, len(p.box)))
	terms = slices.SortedFunc(slices.Values(terms), func(a, b term) (c int) {
		for _, axis := range order {
			c = cmp.Or(c, a.degrees[axis]-b.degrees[axis])
		}
		return c
	})
	p.result = p.nested(terms, order)
	p.result.constant = constant
	p.values = append(p.values, p.result)
}

// nested returns Σ_k T_k·(the sum over the other axes), where T·q = 2^scale·((T + q′)² − (T − q′)²)/4 for q′ = q/2^scale.
func (p *program) nested(terms []term, axes []int) *value {
	v, size := &value{axis: -1, rounded: true}, 0x1p-1000
	for _, t := range terms {
		size += math.Abs(t.coefficient)
	}
	if len(axes) == 0 {
		v.constant, terms = terms[0].coefficient, nil
	}
	for len(terms) > 0 {
		k := terms[0].degrees[axes[0]]
		count := whole.Largest(len(terms), func(n int) bool { return terms[n-1].degrees[axes[0]] == k })
		inner := p.nested(terms[:count], axes[1:])
		switch terms = terms[count:]; {
		case k == 0:
			v = inner
		case inner.linear == nil && inner.squares == nil:
			v.linear = append(v.linear, factor{p.polynomial(axes[0], k), inner.constant})
		default:
			t, scale := factor{p.polynomial(axes[0], k), 0.5}, math.Ldexp(1, inner.scale)
			p.values = append(p.values, inner)
			v.squares = append(v.squares, &square{root: []factor{t, {inner, 0.5 / scale}}, weight: scale}, &square{root: []factor{t, {inner, -0.5 / scale}}, weight: -scale})
		}
	}
	v.scale = whole.CeilLog2(size * (1 + 0x1p-30))
	return v
}

// allocate gives the squares their folds, for an error of at most budget, and returns the error that is proved.
//
// A sum of many errors seldom comes near its bound. So the squares together stay near the error that is seen
// anyway: that of the dropped terms, or if those leave much of the budget, that of one square which acts directly.
func (p *program) allocate(dropped, budget float64) float64 {
	const unseen = 1.5
	direct, sensitivity := p.sensitivities()
	if direct != nil {
		direct.setFolds(sensitivity, budget/2)
		if seen := sensitivity * direct.error(); seen > dropped {
			dropped, budget = seen, budget-seen
		} else {
			direct = nil
		}
	}
	budget = min(budget, unseen*dropped)
	// All folds cost alike, so all squares get one share, which is the largest that fits.
	const stepsPerOctave, steps = 4, 160
	share := func(step int) (total float64) {
		for _, v := range p.values {
			for _, s := range v.squares {
				if s != direct {
					s.setFolds(v.sensitivity, budget*math.Exp2(float64(step-steps)/stepsPerOctave))
					total += v.sensitivity * s.error()
				}
			}
		}
		return total
	}
	share(whole.Largest(steps, func(step int) bool { return share(step) <= budget }))
	return p.errors()[p.result]
}

func (s *square) setFolds(sensitivity, budget float64) {
	for s.folds = 0; s.folds < mostFolds && sensitivity*s.error() > budget; {
		s.folds++
	}
}

// sensitivities sets those of all values. It returns the square whose error reaches the result most
// nearly as its sensitivity says, and among equals the largest, with that sensitivity.
func (p *program) sensitivities() (direct *square, sensitivity float64) {
	p.result.sensitivity, p.result.gain = 1, 1
	best := 0.0
	for _, v := range slices.Backward(p.values) {
		for _, f := range v.linear {
			f.sensitivity, f.gain = f.sensitivity+v.sensitivity*math.Abs(f.weight), f.gain+v.gain*f.weight
		}
		for _, s := range v.squares {
			for _, f := range s.root {
				f.sensitivity += 2 * v.sensitivity * math.Abs(s.weight*f.weight)
			}
			directness := math.Round(8 * math.Abs(v.gain) / v.sensitivity)
			if direct == nil || directness > best || directness == best && v.sensitivity*math.Abs(s.weight) > sensitivity*math.Abs(direct.weight) {
				direct, sensitivity, best = s, v.sensitivity, directness
			}
		}
	}
	return direct, sensitivity
}

// errors bounds that of each value in the network.
func (p *program) errors() map[*value]float64 {
	errs := make(map[*value]float64, len(p.values))
	for _, v := range p.values {
		own, bias := combined(v.linear, errs), math.Abs(v.constant)+math.Ldexp(1, v.scale)+v.lift(errs)
		for _, f := range v.linear {
			bias += math.Ldexp(math.Abs(f.weight), f.scale)
		}
		for _, s := range v.squares {
			own, bias = own+s.error()+2*math.Abs(s.weight)*combined(s.root, errs), bias+s.error()
		}
		if v.rounded {
			own += 0x1p-52 * bias
		}
		errs[v] = own * (1 + 0x1p-30)
	}
	return errs
}

func combined(factors []factor, errs map[*value]float64) (sum float64) {
	for _, f := range factors {
		sum += math.Abs(f.weight) * errs[f.value]
	}
	return sum
}

// lift returns a power of two above what the value's negative squares can subtract, or 0.
func (v *value) lift(errs map[*value]float64) (lift float64) {
	for _, s := range v.squares {
		lift += max(0, -s.weight) * (1 + 2*combined(s.root, errs))
	}
	if lift == 0 {
		return 0
	}
	return math.Ldexp(1, whole.CeilLog2(lift*(1+0x1p-30)))
}

// network has one fold in a layer, which takes the fewest weights, or more if the depth asks for it.
func (p *program) network(ctx context.Context, within method.Shape) (net *network.Network, stages []guarantee.Stage, err error) {
	const mostPerLayer = 4
	for perLayer := 1; perLayer <= mostPerLayer && ctx.Err() == nil; perLayer++ {
		if net, stages, err = p.write(perLayer); err != nil || within == (method.Shape{}) {
			break
		}
		if size := net.Size(); size.Depth <= within.Depth || size.Width > within.Width {
			break
		}
	}
	return net, stages, cmp.Or(ctx.Err(), err)
}

func (p *program) write(foldsPerLayer int) (*network.Network, []guarantee.Stage, error) {
	c, x := circuit.New(len(p.box))
	signals, errs := make(map[*value]circuit.Signal, len(p.values)), p.errors()
	combine := func(factors []factor) circuit.Signal {
		terms := make([]circuit.Signal, len(factors))
		for i, f := range factors {
			terms[i] = signals[f.value].Mul(dyadic.Float(f.weight))
		}
		return circuit.Sum(terms...)
	}
	var z circuit.Signal
	for _, v := range p.values {
		terms, squares := []circuit.Signal{circuit.Float(v.constant), combine(v.linear)}, make([]gadget.Square, len(v.squares))
		if v.axis >= 0 {
			terms = append(terms, x[v.axis].Mul(dyadic.Float(p.scale[v.axis])), circuit.Float(p.shift[v.axis]), circuit.Int(-1))
		}
		for i, s := range v.squares {
			squares[i] = gadget.Square{Root: combine(s.root), Weight: dyadic.Float(s.weight), Folds: s.folds}
			terms = append(terms, circuit.Float(-math.Copysign(s.error(), s.weight)))
		}
		z = circuit.Sum(append(terms, gadget.Squares(squares, foldsPerLayer, dyadic.Float(v.lift(errs))))...)
		signals[v] = gadget.Lifted(z, v.scale)
	}
	polynomials := make([][]circuit.Signal, len(p.box)) // by axis and degree
	for _, key := range slices.SortedFunc(maps.Keys(p.known), func(a, b [2]int) int { return a[1] - b[1] }) {
		polynomials[key[0]] = append(polynomials[key[0]], signals[p.known[key]])
	}
	for _, along := range polynomials {
		circuit.Mark("Chebyshev polynomials", along...)
	}
	// The constant comes last, so that a large one is rounded only once.
	constant := circuit.Float(p.result.constant)
	if math.Abs(p.result.constant) > math.Ldexp(1, p.result.scale) {
		z = gadget.Lifted(z.Sub(constant), p.result.scale).Add(constant)
	}
	return classical.Finish(c, "sums and products", z.RoundBias())
}

package proof

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/reference"
)

// These tests hold each operation to the meaning of a form, in exact arithmetic. Their
// forms have no room to spare, so that one rounding term cannot stand in for another.

const halfULP = ulp / 2

// A valued form has the exact value that it encloses where its symbols are all 1.
type valued struct {
	form
	value dyadic.Number
}

// tightest returns the float64 values next to v, or v itself.
func tightest(v dyadic.Number) interval.Interval {
	nearest, accuracy := v.Big().Float64()
	span, around := interval.Point(nearest), interval.Around(nearest)
	switch accuracy {
	case big.Above:
		span.Lo = around.Lo
	case big.Below:
		span.Hi = around.Hi
	}
	return span
}

func exactSize(terms []float64) (size dyadic.Number) {
	for _, term := range terms {
		size = size.Add(dyadic.Float(math.Abs(term)))
	}
	return size
}

// atEdge returns a form whose value is off by all of its slack.
func atEdge(centre, tail, off float64, terms ...float64) valued {
	value := dyadic.Sum(slices.Concat(terms, []float64{centre, tail, off}))
	f := form{centre: centre, tail: tail, slack: math.Abs(off), terms: terms, spread: tightest(exactSize(terms)).Hi, span: tightest(value)}
	if tail != 0 {
		f.slack = max(f.slack, math.SmallestNonzeroFloat64)
	}
	return valued{f, value}
}

// randomForm leaves out some parts, and gives the others very different sizes.
func randomForm(r *rand.Rand) valued {
	part := func() float64 { return r.NormFloat64() * []float64{0, 0, 1, 1, 1e8, 1e-16}[r.IntN(6)] }
	terms := make([]float64, r.IntN(3))
	for j := range terms {
		terms[j] = part()
	}
	return atEdge(part(), part()*ulp, part(), terms...)
}

func holds(span interval.Interval, v dyadic.Number) bool {
	return v.Cmp(dyadic.Float(span.Lo)) >= 0 && v.Cmp(dyadic.Float(span.Hi)) <= 0
}

func checkForm(t *testing.T, f form, value dyadic.Number) {
	t.Helper()
	rest := value.Sub(dyadic.Sum(slices.Concat(f.terms, []float64{f.centre, f.tail})))
	if !holds(interval.Interval{Lo: -f.slack, Hi: f.slack}, rest) || !holds(f.span, value) || exactSize(f.terms).Cmp(dyadic.Float(f.spread)) > 0 {
		t.Fatalf("the value %v is %v off its form %+v", value.Big(), rest.Big(), f)
	}
}

// swallowed is 1 and then many numbers that each round away when they are added to it.
func swallowed() []float64 {
	return append([]float64{1}, slices.Repeat([]float64{0.99 * halfULP}, 400)...)
}

func TestAFormReachesItsValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	forms := []valued{atEdge(0, 0, 0, swallowed()...)}
	for range 3000 {
		forms = append(forms, randomForm(r))
	}
	for _, f := range forms {
		f.span = f.reach()
		f.measureSpread()
		checkForm(t, f.form, f.value)
	}
	for _, span := range []interval.Interval{{Lo: -1e-30, Hi: 1}, {Lo: -1, Hi: 1e-30}} {
		checkForm(t, within(span), dyadic.Float(span.Lo))
		checkForm(t, within(span), dyadic.Float(span.Hi))
	}
}

// The line is furthest from the ReLU at 0 and at the span's ends.
func TestRectifyHoldsTheReLU(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 6000 {
		f := randomForm(r)
		switch large := 1e8 * r.NormFloat64(); r.IntN(5) {
		case 0: // as where intervals know more than the form
			f = atEdge(large, 0, 0, float64(r.IntN(3)-1)-large)
		case 1:
			f = atEdge(0, 0, 0, large, float64(r.IntN(3)-1)-large)
		case 2:
			f = atEdge(large, 0, float64(r.IntN(3)-1)-large)
		}
		reach := func() float64 { return r.ExpFloat64() * []float64{1, 1, 1e8, 1e-17}[r.IntN(4)] }
		if f.span.Lo >= 0 {
			f.span.Lo = -reach()
		}
		if f.span.Hi <= 0 {
			f.span.Hi = reach()
		}
		f.rectify()
		checkForm(t, f.form, slices.MaxFunc([]dyadic.Number{{}, f.value}, dyadic.Number.Cmp))
	}
}

// checkSum tries a row and a matrix. The first input stands where the constant 1 does.
func checkSum(t *testing.T, weights []float64, inputs []valued) {
	t.Helper()
	var exact dyadic.Number
	var links row
	lines := matrix{neurons: []int{0}}
	var forms []form
	for j, in := range inputs {
		exact = exact.Add(in.value.Mul(dyadic.Float(weights[j])))
		lines.sizes = append(lines.sizes, []float64{math.Abs(weights[j])})
		links, lines.lines, forms = append(links, link{weights[j], int32(j)}), append(lines.lines, weights[j:j+1]), append(forms, in.form)
	}
	f, symbols := links.sum(forms)
	if f.slack > 0 {
		f.terms = make([]float64, symbols)
		links.sumTerms(f.terms, forms)
	}
	f.measureSpread()
	checkForm(t, f, exact)

	lines.lines = append(lines.lines, make([][]float64, minDense)...) // so that tails do not turn it down
	if products.multiply(lines, append(forms, make([]form, minDense)...)) {
		products.sum(0, &f)
		f.measureSpread()
		checkForm(t, f, exact)
	}
}

// products keeps its memory from one check to the next.
var products multiplier

func TestSumsHoldTheirExactValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 4000 {
		var weights []float64
		var inputs []valued
		scale := []float64{1, 1, 1, 0x1p-1060}[r.IntN(4)]
		for range 1 + r.IntN(3) {
			weights, inputs = append(weights, scale*[]float64{3, r.NormFloat64()}[r.IntN(2)]), append(inputs, randomForm(r))
		}
		checkSum(t, weights, inputs)
	}
	large := swallowed()
	floats.Scale(0x1p1000, large)
	checkSum(t, large, slices.Repeat([]valued{atEdge(0x1p-1060, 0, 0)}, len(large))) // whose own allowances underflow
	for _, with := range []func(v float64) valued{
		func(v float64) valued { return atEdge(v, 0, 0) },
		func(v float64) valued { return atEdge(0, 0, 0, v) },
		func(v float64) valued { return atEdge(0, v, 0) },
		func(v float64) valued { return atEdge(0, 0, v) },
		func(v float64) valued { // at the end of a wide span
			return valued{within(interval.Interval{Lo: -v, Hi: v}), dyadic.Float(v)}
		},
	} {
		var inputs []valued
		for _, v := range swallowed() {
			inputs = append(inputs, with(v))
		}
		for _, weight := range []float64{1, -1} {
			checkSum(t, slices.Repeat([]float64{weight}, len(inputs)), inputs)
		}
	}
}

func TestNamedErrorsCountInTheSpread(t *testing.T) {
	f := atEdge(0, 0, 0.99*halfULP, 1)
	p := propagator{symbols: 1, maxSymbols: 2, layerMemory: new(layerMemory)}
	p.name(&f.form)
	checkForm(t, f.form, f.value)
}

func TestASlabsPivotHoldsItsCorner(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		centre, radius, n := float64(r.IntN(2)*r.IntN(9)), float64(1+r.IntN(9)), r.NormFloat64()
		box := domain.Box{{Lo: -100, Hi: 100}, {Lo: centre - radius, Hi: centre + radius}}
		forms := (&region{box: box, slab: &slab{[]float64{1, n}, 0, interval.Interval{Lo: -1, Hi: 1}}}).inputs(nil, new(arena))
		checkForm(t, forms[0], dyadic.Int(1).Sub(dyadic.Float(n).Mul(dyadic.Float(centre+radius))))
	}
}

func TestAFrameKeepsWhatFloat64CannotHold(t *testing.T) {
	x := valued{shifted(within(interval.Point(0x1p-300)), 1), dyadic.Sum([]float64{1, 0x1p-300})}
	checkForm(t, x.form, x.value)
	x.span = interval.Interval{Lo: 0, Hi: 2}
	checkSum(t, []float64{0x1p-900}, []valued{x})
}

// The target is x1, on a region whose coordinate is itself off by all of its slack.
func TestTheLinearErrorHoldsTheError(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	b := bounderOf(reference.Dense(1, 1, 1), parse("x"), domain.Cube(1, -1, 1))
	target := &b.errors[0]
	target.centre, target.gradient = domain.PointBox([]float64{0}), []interval.Interval{interval.Point(1)}
	for range 3000 {
		x, y := atEdge(0, 0, float64(r.IntN(2))*r.NormFloat64()), randomForm(r)
		b.inputs, target.slopes[0] = []form{x.form}, interval.Interval{}
		if e := b.linearError(&y.form, target); !holds(e, y.value.Sub(x.value)) {
			t.Fatalf("%+v less %+v is outside %v", y, x, e)
		}
	}
}

func TestACloudsOutputsAreNotTakenAsRounded(t *testing.T) {
	net := layers(1, [][]float64{{0, 0.1}})
	for _, x := range reference.Uniform(1, 20) {
		cloud, err := domain.NewCloud("a point", &domain.List{Dims: 1, Coordinates: []float64{x}})
		if err != nil {
			t.Fatal(err)
		}
		r, err := Prove(t.Context(), net, parse("0"), cloud, patient)
		if err != nil || !holds(interval.Interval{Lo: r.Witnesses[0].Error, Hi: r.Upper}, reference.Exact(net, []float64{x})[0]) {
			t.Fatalf("at %v: %+v, %v", x, r, err)
		}
	}
}

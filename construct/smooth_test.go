package construct_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/reference"
)

type smoothly = construct.SmoothOptions

const (
	smooth2 = "exp(x1*x2)*sin(3*x1+2*x2)"
	smooth3 = "exp(x1*x2)*sin(3*x1+2*x2+x3)"
)

// smooth builds a network, and holds it to the documented size.
func smooth(t testing.TB, p problem.Problem, o smoothly) *construct.Result {
	t.Helper()
	r, err := construct.Smooth(t.Context(), p, o)
	nettest.Must(t, err)
	g, y, dim := r.Guarantee, r.Guarantee.Layout, p.Set.Dim()
	if int(g.Cells) > whole.Mul(g.N, g.N, g.L, g.L) || y.Slabs > g.L || y.Packing > g.L || o.WordBits == 0 && !r.Network.FitsFloat64() {
		t.Fatalf("N = %d, L = %d give %d cells, %+v and %+v", g.N, g.L, g.Cells, y, r.Network.Size())
	}
	copies, words := len(g.Grid.Offsets), whole.CeilDiv(int(g.Cells), y.Slabs*y.Packing)
	width := copies * (2*whole.CeilRoot((y.Coefficients+5)*words, 2) + 19*y.Coefficients + 22*dim + 20)
	depth := 5*y.Slabs + (y.Packing-1)*3*whole.CeilDiv(y.FieldBits, 4) + 32*y.Degree + whole.CeilLog(g.Grid.K, 2) + 2*whole.CeilLog(copies, 2) + 20
	if o.MaxWeight != 0 {
		depth = math.MaxInt
	}
	nettest.Within(t, r.Network, width, depth)
	return r
}

// checkSetBound tries the bound on points of the set: half of them drawn, and half
// on walls and corners.
func checkSetBound(t nettest.T, r *construct.Result, p problem.Problem, count int) {
	t.Helper()
	if _, isBox := p.Set.(domain.Box); isBox {
		checkBoxBound(t, r, p, count)
		return
	}
	sample, random := p.Set.Sample(int64(count), 99), rand.New(rand.NewPCG(9, 9))
	for i := range count {
		x := domain.PointAt(sample, int64(i)*sample.Len()/int64(count))
		if i%2 == 1 {
			x = onWall(r.Guarantee.Grid, p.Set, random)
		}
		e := errorAt(r, p, x)
		if i%32 == 1 {
			e = max(e, exactErrorAt(r, p, x))
		}
		if !(e <= *r.Guarantee.Upper+targetRounding(p, x)) {
			t.Fatalf("the error %v at %v is above the bound %v", e, x, *r.Guarantee.Upper)
		}
	}
}

// onWall descends through the set's pieces to the ramps of one copy, in as many
// coordinates at once as it can.
func onWall(grid guarantee.Grid, set domain.Set, random *rand.Rand) []float64 {
	offsets, aim := grid.Offsets[random.IntN(len(grid.Offsets))], grid.Ramp*(5*random.Float64()-3)
	walls := func(piece domain.Piece) (count int) {
		for i, side := range piece.Box() {
			cell := func(x float64) float64 { return math.Floor(grid.Scale[i]*x + grid.Shift[i] + offsets[i] - aim) }
			if cell(side.Lo) != cell(side.Hi) {
				count++
			}
		}
		return count
	}
	var piece domain.Piece
	for parts, depth := set.Pieces(), 0; parts != nil && depth < 60; parts, depth = piece.Split(), depth+1 {
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		piece = slices.MaxFunc(parts, func(a, b domain.Piece) int { return walls(a) - walls(b) })
	}
	return piece.Point()
}

// rate builds a network for each size, and returns the slope of log error against log cells.
func rate(t *testing.T, p problem.Problem, sizes []smoothly, each func(i int, r *construct.Result, lower float64)) float64 {
	t.Helper()
	var cells, errs []float64
	for i, o := range sizes {
		r := smooth(t, p, o)
		lower, upper := bracket(t, r, p)
		t.Logf("K = %d, %d cells, %+v: [%.3g, %.3g]", r.Guarantee.Grid.K, r.Guarantee.Cells, r.Network.Size(), lower, upper)
		if !(upper <= 1.5*lower) {
			t.Errorf("the bracket is [%v, %v]", lower, upper)
		}
		each(i, r, lower)
		cells, errs = append(cells, math.Log(float64(r.Guarantee.Cells))), append(errs, math.Log(lower))
	}
	_, slope := stat.LinearRegression(cells, errs, nil, false)
	t.Logf("slope %.3f", slope)
	return slope
}

func checkRate(t *testing.T, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("the slope is %v, want %v", got, want)
	}
}

// A figure is a reference error and size at about that many cells. A network may have
// half as much again.
type figure struct {
	k, cells int
	error    float64
	nonzeros int
}

func checkFigures(t *testing.T, p problem.Problem, figures []figure) float64 {
	t.Helper()
	var sizes []smoothly
	for _, f := range figures {
		sizes = append(sizes, smoothly{K: f.k, Smoothness: 3})
	}
	return rate(t, p, sizes, func(i int, r *construct.Result, lower float64) {
		f, cells := figures[i], float64(r.Guarantee.Cells)
		if math.Abs(cells/float64(f.cells)-1) > 0.03 || !(lower <= 1.5*f.error) || 2*r.Network.Size().Nonzeros > 3*f.nonzeros {
			t.Errorf("want about %+v", f)
		}
		checkSetBound(t, r, p, 100)
	})
}

func TestSmoothRates(t *testing.T) {
	for _, c := range []struct {
		target, on string
		dimension  float64
		figures    []figure
	}{
		{wave1, "", 1, []figure{{16, 16, 1.25e-3, 877}, {64, 64, 1.98e-5, 1538}, {256, 256, 3.13e-7, 3603}}},
		{smooth2, "", 2, []figure{{10, 100, 6.32e-3, 4524}, {20, 400, 8.03e-4, 11781}, {40, 1600, 1.02e-4, 38649}}},
		{smooth3, "helix", 1, []figure{{14, 120, 1.03e-3, 5413}, {53, 472, 2.16e-5, 14141}, {212, 1900, 3.66e-7, 47460}}},
		{smooth2, "sierpinski", 1.585, []figure{{29, 354, 7.16e-5, 10920}, {59, 1076, 9.11e-6, 27420}, {117, 3228, 1.15e-6, 74619}}},
	} {
		t.Run(c.target+c.on, func(t *testing.T) {
			checkRate(t, checkFigures(t, pose(t, c.target, c.on), c.figures), -3/c.dimension, 0.1)
		})
	}
}

func TestEachSmoothnessShowsItsRate(t *testing.T) {
	for _, c := range []struct {
		target   string
		s, slope float64
	}{{"abs(x-0.3)^2.5", 2.5, -2.5}, {"sqrt(abs(x-0.3))", 0.5, -0.5}, {wave1, 0, -1}, {wave1, 1.5, -2}, {wave1, 5, -5}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			p := pose(t, c.target, "")
			sizes := []smoothly{{N: 4, L: 1, Smoothness: c.s}, {N: 4, L: 2, Smoothness: c.s}, {N: 8, L: 2, Smoothness: c.s}}
			checkRate(t, rate(t, p, sizes, func(_ int, r *construct.Result, _ float64) { checkSetBound(t, r, p, 50) }), c.slope, 0.1)
		})
	}
}

func cloudProblem(t *testing.T, target string, points *domain.List) problem.Problem {
	t.Helper()
	cloud, err := domain.NewCloud("cloud", points)
	nettest.Must(t, err)
	return problem.Problem{Target: pose(t, target, "").Target, Set: cloud}
}

func TestNoHoles(t *testing.T) {
	for _, spec := range []problem.Spec{
		{Target: wave1, On: "cantor"},
		{Target: smooth2, On: "koch"},
		{Target: smooth2, On: "carpet"},
		{Target: smooth3, On: "sphere"},
		{Target: smooth2, On: "(t, t)"},
		{Target: smooth3, On: "(cos(2*pi*t), sin(2*pi*t), 0.5)"},
		{Target: "1/(x^2+y^2)", On: "(cos(2*pi*t), sin(2*pi*t))"},
		{Target: "sin(x/1000)*y*1e6", On: "(5000*t, 1e-6*t^2)"},
		{Target: "sin(x)*y", On: "[1e6,1000001]x[2,2]"},
		{Target: "1e300*sin(7*x)"},
		{Target: "1e-300*sin(7*x)"},
		{Target: "1e12+sin(7*x)"},
		{Target: "abs(x-0.3)"},
		{Target: "sqrt(abs(x-0.5))", On: "[0,1]x[0,1]"},
		{Target: "x < 0.3 ? 0 : 1"},
		{Target: smooth2, On: "(t, t^2)", Thicken: 0.02},
		{Target: smooth2, On: "(t, t^2)", Embed: 4},
	} {
		t.Run(fmt.Sprint(spec.Target, spec.On), func(t *testing.T) {
			p, err := spec.Resolve()
			nettest.Must(t, err)
			r := smooth(t, p, smoothly{N: 5, L: 2, Smoothness: 3})
			lower, upper := bracket(t, r, p)
			if _, isBox := p.Set.(domain.Box); !(upper <= 10*lower) && !isBox {
				t.Errorf("the bracket is [%v, %v]", lower, upper)
			}
			t.Logf("K = %d, %d copies: [%.3g, %.3g]", r.Guarantee.Grid.K, len(r.Guarantee.Grid.Offsets), lower, upper)
			checkSetBound(t, r, p, 100)
		})
	}
}

func TestRandomProblemsKeepTheirBounds(t *testing.T) {
	terms := rapid.SampledFrom([]string{"x", "y", "sin(5*x*y)", "exp(x-y)", "abs(x-0.3)", "1/(3+x)", "sqrt(1+y^2)", "7"})
	sets := rapid.SampledFrom([]string{"[-1,0.7]x[0.1,0.3]", "[0,1]^2", "koch", "(t, sin(9*t))"})
	rapid.Check(t, func(draws *rapid.T) {
		target := fmt.Sprintf("%s*%s - %s", terms.Draw(draws, "a"), terms.Draw(draws, "b"), terms.Draw(draws, "c"))
		p := pose(draws, target, sets.Draw(draws, "set"))
		r, err := construct.Smooth(t.Context(), p, smoothly{
			K: rapid.IntRange(1, 4).Draw(draws, "K"), Smoothness: float64(rapid.IntRange(1, 3).Draw(draws, "s")), Seed: rapid.Uint64().Draw(draws, "seed"),
		})
		nettest.Must(draws, err)
		checkSetBound(draws, r, p, 8)
	})
}

func TestSmoothingsAndRamps(t *testing.T) {
	for _, on := range []string{"", "(t, t^2)"} {
		for _, o := range []smoothly{
			{Smoothing: construct.Median}, {Smoothing: construct.NoSmoothing}, {Ramp: 0.03}, {Ramp: 0.25, Smoothing: construct.Median}, {Seed: 5}, {WordBits: 10},
		} {
			t.Run(fmt.Sprint(on, o), func(t *testing.T) {
				p := pose(t, smooth2, on)
				o.N, o.L, o.Smoothness = 6, 1, 2
				r := smooth(t, p, o)
				if lower, _ := bracket(t, r, p); o.Smoothing == construct.NoSmoothing && !(*r.Guarantee.UpperOffRamps < 1.25*lower) {
					t.Errorf("off the ramps the error is in [%v, %v]", lower, *r.Guarantee.UpperOffRamps)
				}
				checkSetBound(t, r, p, 100)
			})
		}
	}
}

func TestSmoothFindsASpike(t *testing.T) {
	for _, on := range []string{"", "(t, t^2)"} {
		p := pose(t, "sin(x) + 5*exp(-((x-0.61803)/1e-7)^2)", on)
		if lower, upper := bracket(t, smooth(t, p, smoothly{N: 8, L: 1, Smoothness: 2}), p); !(lower > 4.5 && upper < 1.1*lower) {
			t.Errorf("on %q the error is in [%v, %v]", on, lower, upper)
		}
	}
}

func TestLongWordsAreRightInExactArithmetic(t *testing.T) {
	p := pose(t, wave1, "")
	r := smooth(t, p, smoothly{N: 3, L: 5, Smoothness: 2, WordBits: construct.NoWordLimit})
	if lower, upper := bracket(t, r, p); !(upper < 1.25*lower) || r.Guarantee.Layout.Packing != 5 || r.Network.FitsFloat64() {
		t.Errorf("the error is in [%v, %v] with %+v", lower, upper, r.Guarantee.Layout)
	}
	checkSetBound(t, r, p, 30)
}

func TestMaxWeight(t *testing.T) {
	p := pose(t, "1000+"+smooth2, "sierpinski")
	o := smoothly{N: 4, L: 2, Smoothness: 2}
	free, freeLevels := smooth(t, p, o), continuous(t, pose(t, wave2, ""), sized{N: 3, L: 9})
	checkNote(t, free.Guarantee, "class")
	for _, o.MaxWeight = range []float64{2, 100} {
		for r, bounded := range map[*construct.Result]*construct.Result{
			free:       smooth(t, p, o),
			freeLevels: continuous(t, pose(t, wave2, ""), sized{N: 3, L: 9, MaxWeight: o.MaxWeight}),
		} {
			if size := bounded.Network.Size(); !(size.MaxWeight <= o.MaxWeight) || !bounded.Network.FitsFloat64() {
				t.Errorf("the size is %+v", size)
			}
			for _, x := range r.Guarantee.Suspects {
				if got, want := reference.Float64(bounded.Network, x)[0], reference.Float64(r.Network, x)[0]; got != want {
					t.Fatalf("at %v: %v, and without the bound %v", x, got, want)
				}
			}
		}
	}
}

func TestSaturation(t *testing.T) {
	for _, c := range []struct {
		problem problem.Problem
		note    string
	}{
		{cloudProblem(t, smooth3, randomTable(300, 3).Points), "cell to itself"},
		{cloudProblem(t, "x*y", tableOf([]float64{2, 3, 0}).Points), "cell to itself"},
		{pose(t, "x^2-x*y", "sierpinski"), "floor"},
		{pose(t, "0", ""), "floor"},
		{pose(t, "sin(x)", "[0,0.01]"), "floor"},
	} {
		r := smooth(t, c.problem, smoothly{N: 1e9, L: 1, Smoothness: 3})
		checkNote(t, r.Guarantee, c.note)
		if _, upper := bracket(t, r, c.problem); !(upper < 1e-12) {
			t.Errorf("the bound is %v", upper)
		}
		checkSetBound(t, r, c.problem, 100)
	}
}

func TestHighDegree(t *testing.T) {
	p := pose(t, "sin(40*x)", "")
	if _, upper := bracket(t, smooth(t, p, smoothly{N: 10, L: 1, Smoothness: 40}), p); !(upper < 1e-10) {
		t.Errorf("the bound is %v", upper)
	}
}

func TestTheBoundOnACloudIsTight(t *testing.T) {
	points := randomTable(500, 3).Points
	p := cloudProblem(t, smooth3, points)
	r := smooth(t, p, smoothly{N: 6, L: 2, Smoothness: 2})
	worst := 0.0
	for x := range slices.Chunk(points.Coordinates, 3) {
		worst = max(worst, errorAt(r, p, x))
	}
	if g := r.Guarantee; !(worst <= *g.Upper && *g.Upper < 1.1*worst) || len(g.Grid.Offsets) != 1 {
		t.Errorf("the error is %v and the bound %v, with %d copies", worst, *g.Upper, len(g.Grid.Offsets))
	}
	checkNote(t, r.Guarantee, "off the set")
}

func TestSmoothGoFunction(t *testing.T) {
	p := problem.Problem{Target: formula.Func(func(x []float64) float64 { return x[0] * x[0] }), Set: domain.Cube(1, 0, 1)}
	r := smooth(t, p, smoothly{N: 10, L: 1})
	checkNote(t, r.Guarantee, "not a formula")
	nettest.Near(t, r.Network, []float64{0.7}, 0.49, 0.01)
	_, err := construct.Smooth(t.Context(), p, smoothly{N: 10, L: 1, Smoothness: 2})
	nettest.Refused(t, err, "formula")
}

func TestSmoothRefusals(t *testing.T) {
	for _, c := range []struct {
		target, on string
		options    smoothly
		phrase     string
	}{
		{"x", "", smoothly{}, "at least 1"},
		{"x", "", smoothly{N: 2, L: 2, K: 4}, "one of them"},
		{"x", "", smoothly{K: -1}, "at least 1"},
		{"x", "", smoothly{N: 2, L: 2, Smoothness: -1}, "above 0"},
		{"x", "", smoothly{N: 2, L: 2, Smoothness: math.NaN()}, "above 0"},
		{"sin(x30)", "", smoothly{N: 2, L: 2, Smoothness: 9}, "up to 4 would fit"},
		{smooth2, "", smoothly{N: 1e9, L: 1e9}, "would fit"},
		{smooth3, "helix", smoothly{N: math.MaxInt, L: 2}, "would fit"},
		{smooth2, "sierpinski", smoothly{K: 1e8}, "would fit"},
		{"x", "[1e9,1000000010]", smoothly{K: 1000}, "at most 10 cells"},
		{"sin(x30)", "", smoothly{K: 2, Smoothing: construct.Median}, "copies"},
		{wave1, "", smoothly{N: 2, L: 2, Ramp: 0.4}, "between"},
		{wave1, "", smoothly{N: 2, L: 2, MaxWeight: 0.5}, "at least 2"},
		{wave1, "", smoothly{N: 30, L: 2, WordBits: 5}, "bits"},
		{"log(x)", "cantor", smoothly{N: 2, L: 2}, "x = 0"},
	} {
		_, err := construct.Smooth(t.Context(), pose(t, c.target, c.on), c.options)
		t.Log(err)
		nettest.Refused(t, err, c.phrase)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := construct.Smooth(ctx, pose(t, smooth2, "sierpinski"), smoothly{N: 64, L: 4}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSmoothIsReproducible(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p, o := pose(t, smooth3, "helix"), smoothly{N: 8, L: 2, Smoothness: 2}
	alone := smooth(t, p, o)
	runtime.GOMAXPROCS(5)
	if alone.Network.Meta["guarantee"] != smooth(t, p, o).Network.Meta["guarantee"] {
		t.Error("the guarantees differ")
	}
	g, err := construct.GuaranteeOf(alone.Network)
	nettest.Must(t, err)
	if ok, whyNot := g.Covers(alone.Network, p); !ok {
		t.Error(whyNot)
	}
}

func BenchmarkMemorize(b *testing.B) {
	table := randomTable(100_000, 10)
	for b.Loop() {
		_, err := construct.Memorize(b.Context(), table, remembering{})
		nettest.Must(b, err)
	}
}

func TestSmoothSaysWhenDerivativesLeaveFloat64(t *testing.T) {
	o := smoothly{K: 8, Smoothness: 3}
	checkNote(t, smooth(t, pose(t, "sin(1e200*x)", "[0,1e-200]"), o).Guarantee, "only a constant")
	checkNote(t, smooth(t, pose(t, "sin(1e-200*x)", "[0,1e200]"), o).Guarantee, "only a constant")
	if notes := smooth(t, pose(t, "sqrt(x)", "[0,1]"), o).Guarantee.Notes; strings.Contains(strings.Join(notes, ""), "only a constant") {
		t.Errorf("one singular point gives the notes %q", notes)
	}
}

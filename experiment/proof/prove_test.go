package proof

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

func TestSpikes(t *testing.T) {
	const w, height = 0.5e-7, 50.0 // half the width
	const k = height / w
	for name, spike := range map[string]*network.Network{
		"three hinges": layers(1, [][]float64{{w - 0.377, 1}, {-0.377, 1}, {-w - 0.377, 1}}, [][]float64{{0, k, -2 * k, k}}),
		"folded":       layers(1, [][]float64{{-0.377, 1}, {0.377, -1}}, [][]float64{{height, -k, -k}}, [][]float64{{0, 1}}),
		"upright ridge": layers(2, [][]float64{{w - 0.377, 1, 0}, {-0.377, 1, 0}, {-w - 0.377, 1, 0}},
			[][]float64{{0, k, -2 * k, k}}),
		"slanted ridge": layers(2, [][]float64{{w - 0.677, 0.6, 0.8}, {-0.677, 0.6, 0.8}, {-w - 0.677, 0.6, 0.8}},
			[][]float64{{0, k, -2 * k, k}}),
		"folded ridge": layers(2, [][]float64{{-0.1, 0.6, -0.8}, {0.1, -0.6, 0.8}}, [][]float64{{height, -k, -k}}, [][]float64{{0, 1}}),
		"relaxed ridge": layers(2, [][]float64{{-0.4, 1, 0.1}, {0, 0.3, 1}},
			[][]float64{{w - 0.7, 0.7, 1}, {-0.7, 0.7, 1}, {-w - 0.7, 0.7, 1}}, [][]float64{{0, k, -2 * k, k}}),
		"needle": layers(2, [][]float64{{-0.377, 1, 0}, {0.377, -1, 0}, {-0.61, 0, 1}, {0.61, 0, -1}},
			[][]float64{{height, -k, -k, -k, -k}}, [][]float64{{0, 1}}),
		"slanted needle": layers(2, [][]float64{{-0.677, 0.6, 0.8}, {0.677, -0.6, -0.8}, {-0.1, 0.8, -0.6}, {0.1, -0.8, 0.6}},
			[][]float64{{height, -k, -k, -k, -k}}, [][]float64{{0, 1}}),
		"slanted sheet": layers(3, [][]float64{{w - 0.677, 0.6, 0.8, 0.3}, {-0.677, 0.6, 0.8, 0.3}, {-w - 0.677, 0.6, 0.8, 0.3}},
			[][]float64{{0, k, -2 * k, k}}),
	} {
		t.Run(name, func(t *testing.T) {
			net := plus(reference.Dense(1, spike.Inputs, 16, 16, 16, 1), spike)
			r := closes(t, net, parse("sin(3*x1)"), domain.Cube(net.Inputs, 0, 1), 20_000)
			if !near(r.Upper, height, 0.1) {
				t.Errorf("the bound is %v, and the spike's height %v", r.Upper, height)
			}
		})
	}
}

func TestDense(t *testing.T) {
	closes(t, reference.Dense(2, 2, 64, 64, 64, 64, 1), parse("sin(2*pi*x1)*cos(pi*x2)"), domain.Cube(2, 0, 1), 5000)
}

func TestDeep(t *testing.T) {
	net := mirrored(1, 1, 24, 48)
	closes(t, net, parse("sin(2*pi*x)"), domain.Cube(1, 0, 1), 2000)
	b := bounderOf(net, parse("0"), domain.Cube(1, 0, 1))
	if y, _ := b.at([]float64{0.3}); !(y[0].Width() < 1e-6) {
		t.Errorf("at a single point the output is only known to lie in %v", y)
	}
}

func TestInterpolant(t *testing.T) {
	f := parse("sin(2*pi*x1)*cos(pi*x2)")
	p := problem.Problem{Target: f, Set: domain.Cube(2, 0, 1)}
	built, err := construct.Interpolate(t.Context(), p, 100)
	if err != nil {
		t.Fatal(err)
	}
	closes(t, built.Network, f, p.Set, 20_000)
}

func TestConstructedNetwork(t *testing.T) {
	p := problem.Problem{Target: parse("sin(2*pi*x)"), Set: domain.Cube(1, 0, 1)}
	built, err := construct.Continuous(t.Context(), p, construct.ContinuousOptions{N: 2, L: 3})
	if err != nil {
		t.Fatal(err)
	}
	if r := closes(t, built.Network, parse("sin(2*pi*x)"), p.Set, 5000); !near(r.Upper, *built.Guarantee.Upper, 0.02) {
		t.Errorf("the weights give %v, and the construction %v", r.Upper, *built.Guarantee.Upper)
	}
}

func TestThinSets(t *testing.T) {
	for _, on := range []string{"sierpinski", "koch", "(cos(2*pi*t), sin(2*pi*t))", "helix", "sphere"} {
		p, err := problem.Spec{Target: "sin(3*x1)*x2", On: on}.Resolve()
		if err != nil {
			t.Fatal(err)
		}
		closes(t, reference.Dense(3, p.Set.Dim(), 8, 8, 1), parse("sin(3*x1)*x2"), p.Set, 5000)
	}
}

// Float64 cannot run this network: it subtracts two numbers of 80 bits.
func TestCloudIsSettledOutright(t *testing.T) {
	net := layers(1, [][]float64{{0x1p80, 1}, {0x1p80, 0}}, [][]float64{{0, 1, -1}})
	x := reference.Uniform(1, 300)
	cloud, err := domain.NewCloud("points", &domain.List{Dims: 1, Coordinates: x})
	if err != nil {
		t.Fatal(err)
	}
	if r := closes(t, net, parse("x/2"), cloud, 600); !near(r.Upper, slices.Max(x)/2, 1e-15) {
		t.Errorf("the bound is %v, and the error %v", r.Upper, slices.Max(x)/2)
	}
}

// Both ramps rise between two neighbouring float64 values, the second one later by the lag.
func TestRampsBetweenFloats(t *testing.T) {
	const at, k = 0.75, 0x1p70
	for _, lag := range []float64{0, 0.25, 1} {
		net := layers(1, [][]float64{{-at, 1}},
			[][]float64{{-1000, k}, {-1001, k}, {-1000 - lag, k}, {-1001 - lag, k}},
			[][]float64{{0, 1, -1}, {0, 0, 0, 1, -1}}, [][]float64{{0, 1, -1}})
		r, err := Prove(t.Context(), net, parse("-0.01"), domain.Box{{Lo: at, Hi: at + 0x1p-50}}, patient)
		if want := lag + 0.01; err != nil || !(want <= r.Upper && r.Upper <= 1.02*want) {
			t.Errorf("with the lag %v: %+v, %v; want a bound just above %v", lag, r, err, want)
		}
	}
}

func TestStops(t *testing.T) {
	ramp := layers(1, [][]float64{{0, 1}}, [][]float64{{0, 1}})
	huge := layers(1, [][]float64{{0, 1e300}}, [][]float64{{0, 1e300}})
	faint := layers(1, [][]float64{{0, 1e-200}}, [][]float64{{0, 1e-200}}, [][]float64{{0, 1e200}}, [][]float64{{0, 1e200}})
	for name, c := range map[string]struct {
		net      *network.Network
		target   string
		time     time.Duration
		stop     Stop
		from, to float64
	}{
		"no error":  {ramp, "x", time.Minute, Rounding, 0, 1e-14},
		"no time":   {ramp, "x^2", time.Nanosecond, Time, 0.25, 2},
		"a pole":    {ramp, "1/(x-0.5)", time.Minute, Rounding, inf, inf},
		"overflow":  {huge, "x", time.Minute, Rounding, inf, inf},
		"underflow": {faint, "0", time.Minute, Rounding, 1, inf},
		"a cusp":    {ramp, "sqrt(x)", time.Minute, Closed, 0.25, 0.2525},
		"a jump":    {ramp, "floor(3*x)/3", time.Minute, Closed, 1.0 / 3, 1.01 / 3},
		"no inputs": {ramp, "3", time.Minute, Closed, 3, 3.03},
	} {
		r, err := Prove(t.Context(), c.net, parse(c.target), domain.Cube(1, 0, 1), Options{Time: c.time})
		if err != nil || r.Stop != c.stop || !(c.from <= r.Upper && r.Upper <= c.to) {
			t.Errorf("%s: %+v, %v; want a stop for %s with a bound from %v to %v", name, r, err, c.stop, c.from, c.to)
		}
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	var results []*Result
	for _, threads := range []int{1, 7} {
		r, err := Prove(t.Context(), reference.Dense(4, 3, 24, 24, 1), parse("sin(40*x*y)*z"), domain.Cube(3, -1, 1), Options{Time: patient.Time, Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, r)
	}
	if !reflect.DeepEqual(results[0], results[1]) || results[0].Stop != Closed {
		t.Errorf("one thread gives %+v, and seven %+v", results[0], results[1])
	}
}

func TestBadCalls(t *testing.T) {
	net, line := reference.Dense(1, 1, 4, 1), domain.Cube(1, 0, 1)
	failure := func(_ *Result, err error) error { return err }
	for name, err := range map[string]error{
		"no formula":  failure(Prove(t.Context(), net, nil, line, patient)),
		"no set":      failure(Prove(t.Context(), net, parse("x"), nil, patient)),
		"another set": failure(Prove(t.Context(), net, parse("x"), domain.Cube(2, 0, 1), patient)),
		"two outputs": failure(Prove(t.Context(), reference.Dense(1, 1, 4, 2), parse("x"), line, patient)),
		"past time":   failure(Prove(t.Context(), net, parse("x"), line, Options{Time: -1})),
	} {
		if !refusal.Is(err) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Prove(ctx, net, parse("x"), line, patient); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func BenchmarkDense(b *testing.B) {
	net, f := reference.Dense(2, 2, 64, 64, 64, 64, 1), parse("sin(2*pi*x1)*cos(pi*x2)")
	bounder := bounderOf(net, f, domain.Cube(2, 0, 1))
	for b.Loop() {
		bounder.bound(&region{box: domain.Cube(2, 0.3, 0.305), uppers: []float64{inf}}, []float64{0})
	}
}

// Its first points show no error, and a later one a tiny error, which must not reopen what was settled.
func TestAnErrorBelowTheRoundingEndsTheProof(t *testing.T) {
	net, err := network.Dense(
		network.DenseLayer{Weights: [][]float64{{1}, {-1}}, Bias: []float64{-0.3, 0.3}},
		network.DenseLayer{Weights: [][]float64{{1, 1}}, Bias: []float64{-0x1.d14d9553db8cp-57}})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Prove(t.Context(), net, parse("abs(x-0.3)"), domain.Cube(1, 0, 1), patient)
	if err != nil || !(0x1.dp-57 < r.Upper && r.Upper < 1e-14) {
		t.Errorf("%+v, %v", r, err)
	}
}

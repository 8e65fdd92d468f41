// Package nettest holds the checks that the constructions' tests share.
package nettest

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// T is a testing.T or a rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Exact returns the outputs in exact arithmetic, rounded at the end.
func Exact(net *network.Network, x ...float64) []float64 {
	var outputs []float64
	for _, y := range reference.Exact(net, x) {
		outputs = append(outputs, y.Float64())
	}
	return outputs
}

// Gives checks the outputs in exact arithmetic, and in float64 if the network fits it.
func Gives(t T, net *network.Network, x []float64, want ...float64) {
	t.Helper()
	if got := Exact(net, x...); !slices.Equal(got, want) {
		t.Fatalf("at %v: exactly %v, want %v", x, got, want)
	}
	if got := reference.Float64(net, x); !slices.Equal(got, want) && net.FitsFloat64() {
		t.Fatalf("at %v: in float64 %v, want %v", x, got, want)
	}
}

// Near is Gives for one output and a tolerance.
func Near(t T, net *network.Network, x []float64, want, tolerance float64) {
	t.Helper()
	if got := Exact(net, x...)[0]; !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("at %v: exactly %v, want %v ± %g", x, got, want, tolerance)
	}
	if got := reference.Float64(net, x)[0]; !(math.Abs(got-want) <= tolerance) && net.FitsFloat64() {
		t.Fatalf("at %v: in float64 %v, want %v ± %g", x, got, want, tolerance)
	}
}

// Within checks that a network is valid and no larger than stated.
func Within(t T, net *network.Network, width, depth int) {
	t.Helper()
	Must(t, net.Validate())
	if size := net.Size(); size.Width > width || size.Depth > depth {
		t.Fatalf("the size is %d × %d, want at most %d × %d", size.Width, size.Depth, width, depth)
	}
}

// Must ends the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Refused checks that err is a refusal that mentions all the phrases.
func Refused(t T, err error, phrases ...string) {
	t.Helper()
	if !refusal.Is(err) {
		t.Fatalf("got %v, want a refusal about %q", err, phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Fatalf("%q does not mention %q", err, phrase)
		}
	}
}

// SkipIfShort leaves a heavy test out of runs with -short, such as the race detector's.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too heavy for -short")
	}
}

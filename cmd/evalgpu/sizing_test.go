package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/sup"
)

var onTheDisc = []string{"--on", "[-1,1]^2", "--where", "x^2+y^2 <= 1"}

func TestARegionIsMeasuredWithItsBoundary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dome.safetensors")
	succeeds(t, append([]string{"construct", "--target", "sqrt(1-x^2-y^2)", "-N", "4", "-L", "4", "-o", path}, onTheDisc...)...)
	r := decoded[sup.Report](t, "eval", path, "--samples", "2e4")
	if r.Sup.Upper == nil || !(*r.Sup.Lower > 0.94**r.Sup.Upper) || !strings.Contains(r.Theorem.Name, "2.5") || !(math.Hypot(r.Sup.At[0], r.Sup.At[1]) <= 1) {
		t.Errorf("the bracket is %+v by %v", r.Sup, r.Theorem)
	}

	// Against the network 0, the error is the target, which is largest at one point of the rim.
	succeeds(t, append([]string{"construct", "--target", "0", "-N", "1", "-L", "1", "-o", path}, onTheDisc...)...)
	r = decoded[sup.Report](t, "eval", path, "--target", "3*x+4*y", "--samples", "1e5")
	if !(*r.Sup.Lower > 5-1e-7 && *r.Sup.Lower <= 5 && *r.Sup.Upper >= 5 && math.Abs(*r.L2-2.5) < 2e-3) {
		t.Errorf("the error is in [%v, %v] with L2 %v; want 5 and 2.5", *r.Sup.Lower, *r.Sup.Upper, *r.L2)
	}
}

func TestBadRegions(t *testing.T) {
	size := []string{"eval", "-N", "2", "-L", "2", "--target"}
	refuses(t, "is empty", append(size, "x", "--where", "x > 2")...)
	refuses(t, "a part of a box", append(size, "x", "--on", "helix", "--where", "x > 0.5")...)
	refuses(t, "undefined", append(append(size, "sqrt(0.9-x^2-y^2)"), onTheDisc...)...)
}

func TestSizeByErrorOrBudget(t *testing.T) {
	eval := []string{"eval", "--target", "sin(2*pi*x)", "--samples", "1e4"}
	if r := decoded[sup.Report](t, append(eval, "--error", "1e-4")...); !(*r.Sup.Upper <= 1e-4) || r.Chosen.Method != "interpolation" || r.Chosen.RunnerUp.Method != "chebyshev" {
		t.Errorf("the bound is %v with %+v", *r.Sup.Upper, r.Chosen)
	}
	if text := succeeds(t, append(eval, "--width", "40", "--depth", "30")...); !strings.Contains(text, "the search chose") {
		t.Errorf("the report does not say what was chosen:\n%s", text)
	}
	refuses(t, "one way only", append(eval, "--error", "1e-4", "-N", "4", "-L", "4")...)
	refuses(t, "would work", append(eval, "--width", "2", "--depth", "2")...)
}

package problem_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

func ExampleSpec_ResolveTuple() {
	t, err := problem.Spec{Target: "let a = 2*x1; (a + x2, -a)"}.ResolveTuple()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Set, t.Targets[0].At([]float64{1, 0.5}), t.Targets[1].At([]float64{1, 0.5}))
	// Output: [0,1]^2 2.5 -2
}

func TestAnOutputsSpecResolvesToTheSameProblem(t *testing.T) {
	for _, s := range []problem.Spec{
		{Target: "(x1, x3)"},
		{Target: "let r = x^2 + y^2; (sqrt(1 - r), x)", On: "[-1,1]^2", Where: "x^2 + y^2 <= 1"},
		{Target: "(x1, x2*x3, 0)", On: "helix", Embed: 5, EmbedSeed: 2},
		{Target: "(x1)"},
		{Target: "franke"},
	} {
		tuple, err := s.ResolveTuple()
		if err != nil {
			t.Fatal(err)
		}
		for i := range tuple.Targets {
			if p := tuple.Output(i); p.Fingerprint() == "" || resolve(t, *p.Spec).Fingerprint() != p.Fingerprint() {
				t.Errorf("output %d of %s has the spec %+v", i, s.Target, p.Spec)
			}
		}
	}
}

func TestTuplesAndNetworksAreRefusedWhereTheyDoNotFit(t *testing.T) {
	pair, _ := problem.Spec{Target: "(x, y)"}.ResolveTuple()
	one := func(target string) error {
		_, err := problem.Spec{Target: target, On: "[0,1]^2"}.Resolve()
		return err
	}
	for says, err := range map[string]error{
		"tuple of 2 formulas, and only eval":  one("(x, y)"),
		"a.ONNX is a network, and only eval":  one("a.ONNX"),
		"uses x3":                             one("(x, z)"),
		"has 3 outputs, and the target has 2": pair.Fits(reference.Dense(1, 2, 4, 3)),
		"has 1 output, and the target has 2":  pair.Fits(reference.Dense(1, 2, 4, 1)),
		"needs a target":                      problem.Tuple{}.Fits(reference.Dense(1, 2, 4, 1)),
	} {
		if !refusal.Is(err) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want a refusal that says %q", err, says)
		}
	}
}

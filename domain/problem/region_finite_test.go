package problem_test

import (
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/domain/problem"
)

func TestAnOpenRegionLeavesOutItsEdge(t *testing.T) {
	for _, c := range []struct {
		target, on, where string
		pole              bool
	}{
		{"x*log(x)", "[0,1]", "x > 0", false},
		{"sin(x)/x", "[-1,1]", "x > 0", false},
		{"exp(-1/x)", "[-1,1]", "x > 0 or x < -0.5", false},
		{"x*y/sqrt(x^2+y^2)", "[-1,1]^2", "x^2+y^2 > 0", false},
		{"log(x)", "[0,1]", "x > 0", true},
		{"1/x", "[-1,1]", "x > 0", true},
		{"1/(x-0.5)", "[0,1]", "x > 0.5", true},
		{"tan(2*x)", "[0,1]", "x > 0.5", true},
	} {
		p, err := problem.Spec{Target: c.target, On: c.on, Where: c.where}.Resolve()
		if err == nil {
			err = p.CheckFinite(t.Context())
		}
		if (err != nil) != c.pole || c.pole && !strings.Contains(err.Error(), "without bound") {
			t.Errorf("%s where %s: %v", c.target, c.where, err)
		}
	}
}

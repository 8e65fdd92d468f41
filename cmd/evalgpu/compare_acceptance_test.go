//go:build acceptance

package main

import (
	"math"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/experiment/compare"
	"github.com/evalgpu/evalgpu/experiment/regress"
)

// Training at the constructed size works, and the whole comparison takes under five minutes.
func BenchmarkTargetComparison(b *testing.B) {
	dir := b.TempDir()
	s := decoded[compare.Summary](b, "compare", "--target", "sin(2*pi*x)", "-N", "4", "-L", "4", "--seeds", "10", "-o", dir)
	if took := b.Elapsed(); took > 5*time.Minute {
		b.Errorf("it took %v", took)
	}
	b.Log("\n" + succeeds(b, "report", dir))
	if r := s.Rows[1]; r.Name != compare.Trained || r.Runs != 10 || r.Dead+r.Diverged > 0 || !(*r.SupLower.Median < 0.01) {
		b.Errorf("%s: %d runs, %d dead, %d diverged, median %v", r.Name, r.Runs, r.Dead, r.Diverged, *r.SupLower.Median)
	}
}

func TestRegressionRateOnTheHelix(t *testing.T) {
	for _, embed := range []string{"0", "10"} {
		s := decoded[regress.Summary](t, "regress", "--target", "sin(3*x1)*x2+x3", "--on", "helix", "--embed", embed,
			"--smoothness", "2", "--noise", "0.1", "--sizes", "250,1000,4000,16000,64000")
		t.Logf("--embed %s: least squares %v, trained %v", embed, s.Rate, s.Rates[regress.Trained])
		if s.RateOf != regress.LeastSquares || *s.Rate.Predicted != -0.8 || !(math.Abs(*s.Rate.Fitted+0.8) <= 0.2) {
			t.Errorf("--embed %s: %s has the slope %v, and %v is predicted", embed, s.RateOf, s.Rate, *s.Rate.Predicted)
		}
	}
}

package network_test

import (
	"testing"

	"github.com/evalgpu/evalgpu/internal/reference"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

func TestOutputPicksOne(t *testing.T) {
	net, x := reference.Dense(1, 2, 5, 3), []float64{0.3, 0.9}
	for i, want := range reference.Float64(net, x) {
		one, err := net.Output(i + 1)
		if err != nil || one.Validate() != nil || one.Outputs() != 1 || reference.Float64(one, x)[0] != want {
			t.Errorf("output %d is %+v, %v; want a network that gives %v", i+1, one, err, want)
		}
	}
	for _, i := range []int{0, 4} {
		if _, err := net.Output(i); !refusal.Is(err) {
			t.Errorf("output %d: got %v, want a refusal", i, err)
		}
	}
}

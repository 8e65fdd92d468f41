package gadget_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/nettest"
)

// The interpolant of the parabola is exact at its nodes, and highest midway between them.
func TestSquaresHaveTheirOwnAccuracy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		coarse, fine := rapid.IntRange(0, 3).Draw(t, "coarse"), rapid.IntRange(4, 9).Draw(t, "fine")
		c, x := circuit.New(2)
		net, err := c.Finish(gadget.Squares([]gadget.Square{
			{Root: x[0], Weight: circuit.NumberOf(3), Folds: coarse},
			{Root: circuit.Hold(x[1]), Weight: circuit.NumberOf(-2), Folds: fine},
		}, rapid.IntRange(1, 4).Draw(t, "perLayer"), circuit.NumberOf(2)))
		nettest.Must(t, err)
		midway := (float64(rapid.IntRange(-1<<coarse, 1<<coarse-1).Draw(t, "piece")) + 0.5) / float64(int(1)<<coarse)
		node := float64(rapid.IntRange(-1<<fine, 1<<fine).Draw(t, "node")) / float64(int(1)<<fine)
		nettest.Gives(t, net, []float64{midway, node}, 3*(midway*midway+gadget.SquareError(coarse))-2*node*node)
	})
}

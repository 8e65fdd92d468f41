package interval

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// Each end must be the exact end rounded outward, but for a place or so where
// operands or results are near underflow.
func TestArithmeticRoundsOutwardAndNoFurther(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for name, op := range map[string]struct {
		enclose func(a, b Interval) Interval
		exact   func(z, x, y *big.Float) *big.Float
	}{
		"+": {Interval.Add, (*big.Float).Add}, "-": {Interval.Sub, (*big.Float).Sub},
		"*": {Interval.Mul, (*big.Float).Mul}, "/": {Interval.Div, (*big.Float).Quo},
	} {
		for range 20 * *samples {
			a, _ := around(r, -huge, huge)
			b, _ := around(r, -huge, huge)
			if name == "/" && b.Contains(0) {
				continue
			}
			want, extreme := Interval{inf, -inf}, false
			for _, x := range []float64{a.Lo, a.Hi} {
				for _, y := range []float64{b.Lo, b.Hi} {
					z, accuracy := op.exact(new(big.Float).SetPrec(2200), big.NewFloat(x), big.NewFloat(y)).Float64()
					corner := Interval{z, z}
					switch accuracy {
					case big.Above:
						corner.Lo = math.Nextafter(z, -inf)
					case big.Below:
						corner.Hi = math.Nextafter(z, inf)
					}
					want = want.Hull(corner)
					extreme = extreme || x != 0 && min(math.Abs(x), math.Abs(z)) <= tiny || corner.Mag() > overflow
				}
			}
			got := op.enclose(a, b)
			if got.Hull(want) != got || !extreme && got != want {
				t.Fatalf("%v %s %v = %v, want %v", a, name, b, got, want)
			}
		}
	}
}

func TestOverflowAndUnderflow(t *testing.T) {
	large, small := Interval{huge, inf}, Point(1e-200)
	for i, c := range [][2]Interval{
		{Point(huge).Add(Point(huge)), large},
		{large.Add(large), large},
		{large.Mul(large.Neg()), large.Neg()},
		{large.Div(large), {0, inf}},
		{small.Mul(small), {0, 5e-324}},
		{small.Neg().Div(large), {-5e-324, 0}},
		{Interval{0, inf}.Sqrt(), {0, inf}},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d gives %v, want %v", i, c[0], c[1])
		}
	}
}

func TestMidStaysInside(t *testing.T) {
	for _, a := range []Interval{Point(5e-324), {huge / 2, huge}, {-huge, huge}, {1, 1 + 0x1p-52}} {
		if !a.Contains(a.Mid()) {
			t.Errorf("the middle of %v is %v", a, a.Mid())
		}
	}
}

package proof

import (
	"testing"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/reference"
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
		"bent ridge": layers(2, [][]float64{{-0.4, 1, 0.1}, {0, 0.3, 1}},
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

func TestReferenceNetworks(t *testing.T) {
	for name, c := range map[string]struct {
		target string
		sup    float64
	}{
		"wave1d":  {"sin(2*pi*x1)", 0.010654138318456149},
		"ramps2d": {"sin(2*pi*x1)*cos(pi*x2)", 2.0065947915629425},
	} {
		t.Run(name, func(t *testing.T) {
			net, err := network.Load(reference.Shared(t, "networks/"+name+".safetensors"))
			if err != nil {
				t.Fatal(err)
			}
			if r := closes(t, net, parse(c.target), domain.Cube(net.Inputs, 0, 1), 100_000); r.Upper < c.sup {
				t.Errorf("the bound %v is below the known error %v", r.Upper, c.sup)
			}
		})
	}
}

package sup

import (
	"math"

	"github.com/evalgpu/evalgpu/network"
)

// A tracer runs a network in float64 together with its slope along a line.
// It serves one goroutine.
type tracer struct {
	net    *network.Network
	layers [2][]sloped
}

type sloped struct{ value, slope float64 }

// trace returns the outputs at x, and the least multiple of the direction at
// which a neuron changes sign. That is +Inf if none ever does.
func (t *tracer) trace(x, direction []float64) (y []sloped, ahead float64) {
	in, out := t.layers[0][:0], t.layers[1]
	for a := range x {
		in = append(in, sloped{x[a], direction[a]})
	}
	ahead = math.Inf(1)
	for i, layer := range t.net.Layers {
		out = out[:0]
		for row := range layer.Outputs() {
			z := sloped{value: layer.Bias.At(row)[0]}
			for j := layer.Start[row]; j < layer.Start[row+1]; j++ {
				// The first limb will do: a point found here is only a suggestion.
				w, from := layer.Weights.Values[int(j)*layer.Weights.Limbs], in[layer.Columns[j]]
				z.value, z.slope = z.value+float64(w*from.value), z.slope+float64(w*from.slope)
			}
			if i < len(t.net.Layers)-1 {
				if distance := -z.value / z.slope; distance > 0 && distance < ahead {
					ahead = distance
				}
				if z.value < 0 || z.value == 0 && z.slope < 0 {
					z = sloped{}
				}
			}
			out = append(out, z)
		}
		in, out = out, in
	}
	t.layers = [2][]sloped{in, out}
	return in, ahead
}

// A ray is a half line in a search space's coordinates. No coordinate of its direction
// is longer than that side of the space.
type ray struct{ from, direction []float64 }

// A path is points of the set, with the network's outputs at one after another.
type path struct {
	points  []candidate
	outputs []float64
}

// walk goes from kink to kink along a ray. Between two kinks the network
// is affine, so no spike is too narrow to be met.
func (t *tracer) walk(space *searchSpace, r ray, steps int) (p path) {
	const (
		shortest, longest = 0x1p-51, 0x1p-7
		secant            = 0x1p-26
		// More than patience kinks in a row, each nearer than roomy, are a cluster.
		patience, roomy = 16, 0x1p-16
	)
	// at returns the point so far along the ray, moved back into the space if need be.
	at := func(along float64) (c candidate, inside bool) {
		u, inside := make([]float64, len(r.from)), true
		for a, side := range space.box {
			v := r.from[a] + float64(along*r.direction[a])
			u[a], inside = max(side.Lo, min(side.Hi, v)), inside && side.Contains(v)
		}
		return space.place(u), inside
	}
	along, entered, cluster, inside := 0.0, 0.0, 0, true
	for step := 0; step < steps && inside; step++ {
		var here candidate
		here, inside = at(along)
		tangent := r.direction
		if space.chart != nil {
			next, _ := at(along + secant)
			for a := range next.x {
				next.x[a] = (next.x[a] - here.x[a]) / secant
			}
			tangent = next.x
		}
		y, ahead := t.trace(here.x, tangent)
		if space.region == nil || space.region.Contains(here.x) {
			p.points = append(p.points, here)
			for _, output := range y {
				p.outputs = append(p.outputs, output.value)
			}
		}
		ahead = min(ahead, longest)
		if space.chart != nil {
			ahead *= 1 - math.Sqrt(ahead) // the set may bend, and the kink come sooner
		}
		// Kinks may nest without end. In a cluster the steps lengthen, to leave time for the rest of the line.
		cluster++
		if ahead > roomy {
			cluster, entered = 0, along+ahead
		} else if cluster > patience {
			ahead = max(ahead, (along-entered)/4)
		}
		along += max(ahead, shortest)
	}
	return p
}

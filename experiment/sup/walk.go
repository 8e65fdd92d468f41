package sup

import "math"

// A ray is a half line in a search space's coordinates. No coordinate of its direction
// is longer than that side of the space.
type ray struct{ from, direction []float64 }

// A path is points of the set, with the network's outputs at one after another.
type path struct {
	points  []candidate
	outputs []float64
}

const (
	shortest, longest = 0x1p-51, 0x1p-7
	secant            = 0x1p-26
	// More than patience kinks in a row, each nearer than roomy, are a cluster.
	patience, roomy = 16, 0x1p-16
)

// A walker is on its way along a ray.
type walker struct {
	ray
	along, entered float64
	cluster        int
	here           candidate
	outside, ended bool
}

// walk goes from kink to kink along each of the bundle's rays. Between two kinks the network
// is affine, so no spike is too narrow to be met.
func (b *bundle) walk(space *searchSpace, rays []ray, steps int, paths []path) {
	walkers := make([]walker, len(rays))
	for i, r := range rays {
		walkers[i].ray, paths[i] = r, path{paths[i].points[:0], paths[i].outputs[:0]}
	}
	for step, left := 0, len(rays); step < steps && left > 0; step++ {
		for i := range walkers {
			if w := &walkers[i]; !w.ended {
				w.here, w.outside = w.at(space, w.along)
				b.aim(i, w.here.x, w.tangent(space))
			}
		}
		b.trace()
		for i := range walkers {
			w, p := &walkers[i], &paths[i]
			if w.ended {
				continue
			}
			if space.region == nil || space.region.Contains(w.here.x) {
				p.points, p.outputs = append(p.points, w.here), b.appendOutputs(p.outputs, i)
			}
			w.advance(b.ahead[i], space.chart != nil)
			if w.ended = w.outside; w.ended {
				left--
			}
		}
	}
}

// at returns the point so far along the ray, moved back into the space if need be.
func (r ray) at(space *searchSpace, along float64) (c candidate, outside bool) {
	u := make([]float64, len(r.from))
	for a, side := range space.box {
		v := r.from[a] + float64(along*r.direction[a])
		u[a], outside = max(side.Lo, min(side.Hi, v)), outside || !side.Contains(v)
	}
	return space.place(u), outside
}

func (w *walker) tangent(space *searchSpace) []float64 {
	if space.chart == nil {
		return w.direction
	}
	next, _ := w.at(space, w.along+secant)
	for a := range next.x {
		next.x[a] = (next.x[a] - w.here.x[a]) / secant
	}
	return next.x
}

// advance steps towards a kink that is so far ahead.
func (w *walker) advance(ahead float64, bends bool) {
	if bends {
		ahead *= 1 - math.Sqrt(ahead) // the kink may come sooner
	}
	// Kinks may nest without end. In a cluster the steps lengthen, to leave time for the rest of the line.
	w.cluster++
	if ahead > roomy {
		w.cluster, w.entered = 0, w.along+ahead
	} else if w.cluster > patience {
		ahead = max(ahead, (w.along-w.entered)/4)
	}
	w.along += max(ahead, shortest)
}

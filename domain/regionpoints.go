package domain

import (
	"math"
	"math/bits"
	"slices"

	"github.com/evalgpu/evalgpu/internal/splitmix"
)

// Sample returns points that are uniform in the region. Point i is drawn from the i-th of
// n equal stretches of the tiles around it. If that misses the region, it is drawn again
// from all the tiles (rejection sampling), which keeps means unbiased.
func (r *Region) Sample(n int64, seed uint64) Points {
	return &drawn{r.Dim(), n, func(x []float64, index uint64) { r.sample(x, index, n, seed) }}
}

func (r *Region) sample(x []float64, index uint64, n int64, seed uint64) {
	noise, stretch := splitmix.At(seed, index), math.MaxUint64/uint64(n)
	jitter, _ := bits.Mul64(splitmix.At(noise, 0), stretch)
	for try, hit := uint64(2), r.draw(x, index*stretch+jitter, splitmix.At(noise, 1)); !hit; try++ {
		hit = r.drawAnywhere(x, noise, try)
	}
}

// locate returns the tile at a position along all of them, and the position within it.
func (r *Region) locate(position uint64) (t tile, within uint64) {
	whole, rest := bits.Mul64(position, r.ends[len(r.ends)-1])
	i, _ := slices.BinarySearch(r.ends, whole+1)
	start := uint64(0)
	if i > 0 {
		start = r.ends[i-1]
	}
	within, _ = bits.Div64(whole-start, rest, r.ends[i]-start)
	return r.tiles[i], within
}

// draw places x along the Morton curve through the tiles, and reports whether it is in the region.
func (r *Region) draw(x []float64, position, noise uint64) bool {
	t, within := r.locate(position)
	for a, side := range t.box {
		share := r.shares[a]
		u := splitmix.Unit(share.of(within) | splitmix.At(noise, uint64(a))>>share.Bits)
		x[a] = min(side.Lo+float64(u*(side.Hi-side.Lo)), side.Hi)
	}
	return t.inside || r.Contains(x)
}

// drawAnywhere is draw for a random position.
func (r *Region) drawAnywhere(x []float64, seed, try uint64) bool {
	noise := splitmix.At(seed, try)
	t, _ := r.locate(noise)
	t.box.scatter(x, noise)
	return t.inside || r.Contains(x)
}

// scatter makes x uniform in the box.
func (b Box) scatter(x []float64, noise uint64) {
	for a, side := range b {
		x[a] = min(side.Lo+float64(splitmix.Unit(splitmix.At(noise, uint64(a)))*(side.Hi-side.Lo)), side.Hi)
	}
}

// Boundary returns n points of the region that are at its boundary, the box's faces included.
// Each is where a line leaves the region, on its way from a sample through a tile on the edge.
func (r *Region) Boundary(n int64, seed uint64) Points {
	return &drawn{r.Dim(), n, func(x []float64, index uint64) {
		r.sample(x, index, n, seed)
		noise, aim := splitmix.At(^seed, index), make([]float64, len(x))
		through := r.box
		if len(r.edge) > 0 {
			through = r.edge[noise%uint64(len(r.edge))]
		}
		through.scatter(aim, noise)
		if r.Contains(aim) {
			reach := math.Inf(1) // how far the line goes on to the box's face
			for a, side := range r.box {
				if step := aim[a] - x[a]; step != 0 {
					reach = min(reach, max((side.Hi-aim[a])/step, (side.Lo-aim[a])/step), 0x1p60)
				}
			}
			for a := range aim {
				if step := aim[a] - x[a]; step != 0 {
					x[a], aim[a] = aim[a], aim[a]+float64((1+0x1p-20)*reach*step)
				}
			}
		}
		copy(x, r.Towards(x, r.box.clamp(aim)))
	}}
}

// Towards returns a point of the region on the way from one that is in it to an aim in the
// box. It is the aim if that is in the region too, and otherwise at the boundary.
func (r *Region) Towards(from, aim []float64) []float64 {
	if r.Contains(aim) {
		return aim
	}
	in, out, x := slices.Clone(from), slices.Clone(aim), make([]float64, len(from))
	for far := true; far; {
		far = false
		for a := range x {
			x[a] = in[a] + (out[a]-in[a])/2
			far = far || math.Abs(out[a]-in[a]) > r.margins[a] && x[a] != in[a] && x[a] != out[a]
		}
		if r.Contains(x) {
			copy(in, x)
		} else {
			copy(out, x)
		}
	}
	return in
}

// Among returns the same points, but with one point of the region in place of each that is not in it.
func (r *Region) Among(points Points) Points {
	return &drawn{r.Dim(), points.Len(), func(x []float64, index uint64) {
		points.Fill(int64(index), 1, x, 1)
		if !r.Contains(x) {
			copy(x, r.known)
		}
	}}
}

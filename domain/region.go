package domain

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Region is the part of a box where a condition holds. It is [Constrained].
//
// Its pieces and bounds contain all of it. The points that it hands out keep a small
// margin from the condition's edge, so that rounding cannot take a target over it.
type Region struct {
	extent    // its bounds may be smaller than the box
	box       Box
	condition *formula.Formula
	margins   []float64
	shares    []*axisShare
	// tiles cover the region, and ends[i] is the volume up to and with tile i, scaled to 2^63.
	tiles []tile
	ends  []uint64
	edge  []Box     // the tiles that are not wholly inside
	known []float64 // one point
}

type tile struct {
	*boxPiece
	halvings int
	inside   bool
}

// Where returns the part of a box that meets a condition from [formula.ParseCondition].
// It refuses a region that is empty, or too thin to sample.
func Where(box Box, condition *formula.Formula) (*Region, error) {
	const margin = 0x1p-46
	if err := cmp.Or(box.Validate(), condition.Validate()); err != nil {
		return nil, err
	}
	if condition.Inputs() > len(box) {
		return nil, refusal.Errorf("the condition uses x%d, but %s lies in ℝ^%d; use fewer variables, or a box such as `On: \"[0,1]^%[1]d\"`", condition.Inputs(), box, len(box))
	}
	r := &Region{extent: extent{name: fmt.Sprintf("%s where %s", box, condition)}, box: box.Bounds(), condition: condition}
	for a, side := range box {
		r.margins, r.shares = append(r.margins, margin*side.Mag()), append(r.shares, axisShares().of(a, len(box)))
	}
	if err := r.tile(); err != nil {
		return nil, err
	}
	if len(r.tiles) == 0 {
		return nil, refusal.Errorf("the region %s is empty; %s", r, r.nearestBox())
	}
	r.weigh()
	return r, r.findPoint()
}

// Contains reports whether x is provably in the region, and with it all of the box that
// is within 2^−46 of the box's magnitude along each axis.
func (r *Region) Contains(x []float64) bool {
	if !r.box.Contains(x) || r.condition.At(x) != 1 {
		return false
	}
	var space [8]formula.Interval
	near := space[:0]
	for _, v := range x {
		near = append(near, formula.Interval{Lo: v, Hi: v})
	}
	return r.holdsAround(near)
}

// holdsAround overwrites its argument.
func (r *Region) holdsAround(box Box) bool {
	for a, side := range box {
		box[a] = formula.Interval{Lo: side.Lo - r.margins[a], Hi: side.Hi + r.margins[a]}
	}
	return r.condition.Enclose(box.clip(r.box)).Lo == 1
}

func (r *Region) misses(box Box) bool { return r.condition.Enclose(box).Hi == 0 }

// Restrict returns a formula that equals f on the region, and whose enclosures stay
// finite on the region's pieces more often. See [formula.Formula.Assuming].
func (r *Region) Restrict(f *formula.Formula) *formula.Formula {
	return f.Assuming(r.condition, r.bounds)
}

func (r *Region) dimension() (float64, bool) { return r.box.dimension() }

func (r *Region) identify(w io.Writer) {
	fmt.Fprintf(w, "region %v %s;", r.box, r.condition.Fingerprint())
}

// tile halves the boxes on the condition's edge, a round at a time, and drops those outside.
func (r *Region) tile() error {
	const mostNumbers, mostTiles, mostRounds = 1 << 20, 1 << 14, 1 << 12
	r.tiles = []tile{{boxPiece: &boxPiece{box: r.box}}}
	for round, split := 0, true; split && round < mostRounds && len(r.tiles) < min(mostTiles, mostNumbers/len(r.box)); round++ {
		var next []tile
		split = false
		for _, t := range r.tiles {
			var halves []Piece
			if !t.inside && !t.box.within(r.margins) {
				halves = t.Split()
			}
			if halves == nil {
				next = append(next, t)
			}
			for _, half := range halves {
				split = true
				switch box := half.Box(); {
				case math.IsNaN(r.condition.At(half.Point())):
					return refusal.Errorf("the condition %s is undefined at %v; guard it, as in x > 0 and log(x) <= y", r.condition, half.Point())
				case !r.misses(box):
					next = append(next, tile{half.(*boxPiece), t.halvings + 1, r.holdsAround(box.Bounds())})
				}
			}
		}
		r.tiles = next
	}
	return nil
}

func (r *Region) weigh() {
	r.bounds = r.tiles[0].box.Bounds()
	fewest, total := math.MaxInt, 0.0
	for _, t := range r.tiles {
		r.bounds.join(t.box)
		fewest = min(fewest, t.halvings)
		if !t.inside {
			r.edge = append(r.edge, t.box)
		}
	}
	for _, t := range r.tiles {
		total += math.Ldexp(1, fewest-t.halvings)
	}
	var end uint64
	for _, t := range r.tiles {
		end += uint64(math.Ldexp(1, 63+fewest-t.halvings) / total)
		r.ends = append(r.ends, end)
	}
}

// findPoint also makes sure that a sample's rejections will end soon.
func (r *Region) findPoint() error {
	const tries, enough = 1 << 17, 32
	x, hits := make([]float64, len(r.box)), 0
	for try := uint64(0); try < tries && hits < enough; try++ {
		if r.drawAnywhere(x, 0, try) {
			r.known, hits = slices.Clone(x), hits+1
		}
	}
	switch {
	case hits == 0:
		return refusal.Errorf("the region %s is empty, or has too little volume to find; a region needs an inside, so write a curve or a surface as a parametric set, as in `On: \"(cos(2*pi*t), sin(2*pi*t))\"`", r)
	case hits < enough:
		return refusal.Errorf("the region %s fills less than 1/%d of the boxes around it, too little to sample; widen it, or write it as a parametric set", r, tries/enough)
	}
	return nil
}

// nearestBox advises on an empty region: it doubles the box about its centre until that has a part.
func (r *Region) nearestBox() string {
	const doublings = 10
	for box, i := r.box, 0; i < doublings; i++ {
		box = box.Inflated(box.Side() / 2)
		if larger := (&Region{box: box, condition: r.condition, margins: r.margins}); box.Validate() == nil && larger.tile() == nil && len(larger.tiles) > 0 {
			larger.weigh()
			if larger.findPoint() == nil {
				return fmt.Sprintf("with `On: \"%s\"` it would not be", box)
			}
		}
	}
	return "the condition holds nowhere near that box, so change it, or leave out `Where`"
}

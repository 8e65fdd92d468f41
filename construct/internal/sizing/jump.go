package sizing

import (
	"fmt"

	"github.com/evalgpu/evalgpu/construct/internal/method"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/formula"
)

// A jump is a place where the target's enclosure stays wide however small the cells are.
// No bound below half of its height can be proved. The zero jump is none.
type jump struct {
	at     []float64
	height float64
	seen   bool // the target's values differ too, and not only the branches of its formula
}

// String describes the jump, as part of a sentence.
func (j jump) String() string {
	if j.seen {
		return fmt.Sprintf("the target jumps by %.2g at %.6g, and a network is continuous", j.height, j.at)
	}
	return fmt.Sprintf("the formula has a condition or a floor at %.6g, where interval arithmetic knows its value only to within %.2g", j.at, j.height)
}

// findJump returns the highest jump that a short search finds in a formula.
func findJump(p problem.Problem) jump {
	set := p.Set
	target, isFormula := p.Target.(*formula.Formula)
	if _, finite := set.(domain.Finite); finite || !isFormula {
		return jump{}
	}
	if region, ok := set.(domain.Constrained); ok {
		target = region.Restrict(target)
	}
	box := domain.FindJump(set, target)
	for _, gap := range domain.Gaps(set) {
		if box == nil {
			box = domain.FindJump(gap, target)
		}
	}
	if box == nil {
		return jump{}
	}
	found := jump{at: box.Centre(), height: target.EncloseTightly(box).Width()}
	around := set.Bounds()
	for i, side := range around {
		reach := 0x1p-36 * side.Mag()
		around[i] = formula.Interval{Lo: method.Clamp(box[i].Lo-reach, side), Hi: method.Clamp(box[i].Hi+reach, side)}
	}
	middle := target.At(found.at)
	farthest, _ := method.ProbeBox(around, 0, func(x []float64) (float64, error) { return target.At(x) - middle, nil })
	found.seen = farthest.Error > found.height/4
	return found
}

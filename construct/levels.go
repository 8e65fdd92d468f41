package construct

import (
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/interval"
)

// levels is a list of values rounded to low + step·of[i], with 0 ≤ of[i] ≤ top.
type levels struct {
	low, step float64
	of        []int
	top       int
}

// value encloses the network's output at a level, exact or rounded.
func (t *levels) value(level int) formula.Interval {
	return interval.Point(t.step).Mul(interval.Point(float64(level))).Add(interval.Point(t.low))
}

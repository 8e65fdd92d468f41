package sup

import (
	"fmt"
	"math"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
)

// hasOpenRamps reports whether the network is wrong on its ramps.
func hasOpenRamps(g *construct.Grid) bool { return g != nil && g.Smoothing == construct.NoSmoothing }

// rampStrata splits a box into the part off all ramps and, for each axis, the part
// where that axis is the first on a ramp. A plain sample would meet the ramps once
// or never, and so give them far more or far less than their weight.
func rampStrata(box domain.Box, grid *construct.Grid, samples int64, seed uint64) ([]stratum, error) {
	axes := make([]rampAxis, len(box))
	for a := range axes {
		axes[a] = newRampAxis(a, box[a], grid)
	}
	var strata []stratum
	for onRamp := len(axes); onRamp >= 0; onRamp-- {
		chart, weight := make([]*formula.Formula, len(axes)), 1.0
		for a, axis := range axes {
			position, share := axis.anywhere(), 1.0
			if a < onRamp {
				position, share = axis.offRamps(), 1-axis.rampShare()
			} else if a == onRamp {
				position, share = axis.onRamps(), axis.rampShare()
			}
			var err error
			if chart[a], err = formula.Parse(axis.inBox(position)); err != nil {
				return nil, fmt.Errorf("charting the ramps: %w", err)
			}
			weight *= share
		}
		count := samples
		if onRamp < len(axes) {
			count = 1 + samples/int64(4*len(axes))
		}
		if weight > 0 {
			strata = append(strata, stratum{&domain.Stratified{Count: count, Seed: seed + uint64(onRamp), Chart: formula.Compile(chart...)}, weight})
		}
	}
	return strata, nil
}

// A rampAxis writes formulas that map a uniform variable to a position in the grid.
type rampAxis struct {
	variable           string
	side               formula.Interval
	scale, shift, ramp float64
	// The box reaches from start for length cells, past count walls from firstWall on.
	start, length, firstWall, count float64
}

func newRampAxis(a int, side formula.Interval, g *construct.Grid) rampAxis {
	x := rampAxis{variable: fmt.Sprintf("x%d", a+1), side: side, scale: g.Scale[a], shift: g.Shift[a] + g.Offsets[0][a], ramp: g.Ramp}
	x.start, x.length = math.FMA(x.scale, side.Lo, x.shift), x.scale*(side.Hi-side.Lo)
	x.firstWall = max(1, math.Ceil(x.start+x.ramp))
	x.count = max(0, min(float64(g.K-1), math.Floor(x.start+x.length))-x.firstWall+1)
	return x
}

func (x rampAxis) rampShare() float64 {
	if x.count == 0 {
		return 0
	}
	return x.count * x.ramp / x.length
}

func (x rampAxis) anywhere() string {
	return fmt.Sprintf("let p = %e + %s*%e;", exact(x.start), x.variable, exact(x.length))
}

func (x rampAxis) offRamps() string {
	return fmt.Sprintf("let q = %e + %s*%e; let p = q + %e*max(0, min(%e, floor((q - %e)/%e) + 1));",
		exact(x.start), x.variable, exact(x.length-x.count*x.ramp), exact(x.ramp), exact(x.count), exact(x.firstWall-x.ramp), exact(1-x.ramp))
}

func (x rampAxis) onRamps() string {
	return fmt.Sprintf("let q = %s*%e; let p = %e + floor(q) - %e*(q - floor(q));", x.variable, exact(x.count), exact(x.firstWall), exact(x.ramp))
}

// inBox ends a formula that has set p to a position in the grid.
func (x rampAxis) inBox(position string) string {
	return fmt.Sprintf("%s max(%e, min(%e, (p - %e)/%e))", position, exact(x.side.Lo), exact(x.side.Hi), exact(x.shift), exact(x.scale))
}

// exact prints with every digit, and in brackets in case it is negative.
type exact float64

func (e exact) Format(w fmt.State, _ rune) { fmt.Fprintf(w, "(%.16e)", float64(e)) }

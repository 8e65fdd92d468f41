package main

import (
	"fmt"
	"math"

	"github.com/evalgpu/evalgpu/construct/lowerbound"
	"github.com/evalgpu/evalgpu/internal/numeral"
)

// lowerBounds writes what any architecture needs to reach the proved error on a whole class.
func (p *page) lowerBounds(b *lowerbound.Bounds) {
	if b == nil || b.VC == nil && b.Entropy == nil {
		return
	}
	p.row("Lower bound", fmt.Sprintf("to reach this error for all targets of smoothness %s in dimension %.3g:", numeral.Short(b.Smoothness), b.Dimension))
	if c := b.VC; c != nil {
		p.row("", fmt.Sprintf("VC dimension ≥ %s (Hölder constant 1); this architecture's is of order ≤ %.1g", numeral.Rounded(math.Ceil(c.Needed), -1), c.Available))
	}
	if c := b.Entropy; c != nil {
		p.row("", fmt.Sprintf("entropy of order ≥ %.1g; this architecture's is of order ≤ %.1g", c.Needed, c.Available))
	}
}

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/numeral"
)

// report writes the screen that eval and construct print.
func (p *page) report(r *sup.Report) {
	p.row("Target", r.Target+" on "+r.Set)
	if r.Theorem != nil {
		p.row("Theorem", r.Theorem.Name+", with "+numeral.Plural(*r.Cells, r.Kind.Counts()))
	}
	p.components(r.Components)
	p.gap()
	p.sizes(r)
	p.gap()
	p.outputs(r.Outputs)
	if r.Data != nil {
		p.tableErrors(r)
	} else {
		p.errors(r)
	}
	p.float32Errors(r.Sup.Float32)
	if run := r.Run; run != nil {
		speed := ""
		if run.PointsPerSecond != nil {
			speed = ", " + rate(*run.PointsPerSecond) + " a second"
		}
		p.row("Run", fmt.Sprintf("%s in %s on %s%s", numeral.Plural(run.Points, "point"), run.Precision, run.Device, speed))
		if r.Data == nil {
			p.row("", "largest error seen in "+string(run.Precision)+": "+known(run.MaxError, "overflow"))
		}
	}
	p.verdict(r)
	for _, note := range r.Notes {
		p.paragraph("%s", note)
	}
	p.lowerBounds(r.LowerBounds)
}

// withoutWords are the classical constructions, which extract no bits.
var withoutWords = []guarantee.Kind{guarantee.Yarotsky, guarantee.Chebyshev, guarantee.Interpolation, guarantee.Exact}

// sizes sets the network beside what its theorem allows, or beside the model that it was rewritten from.
func (p *page) sizes(r *sup.Report) {
	if own := r.ModelSize; own != nil {
		p.row("", "the model", "its ReLU form")
		p.row("Width", numeral.Whole(own.Width), numeral.Whole(r.Network.Width))
		p.row("Depth", numeral.Whole(own.Depth), numeral.Whole(r.Network.Depth))
		p.row("Largest weight", "", numeral.Short(r.Network.MaxWeight))
		p.row("Weights", numeral.Plural(own.Parameters, "parameter"), numeral.Whole(r.Network.Nonzeros)+" nonzero")
		return
	}
	t, size := cmp.Or(r.Theorem, &guarantee.Theorem{}), r.Network
	row := p.row
	if t.Width == nil && t.Depth == nil && t.MaxWeight == nil && t.Error == nil {
		row = func(cells ...string) { p.row(cells[:2]...) }
	}
	row("", "this network", "the theorem allows")
	row("Width", numeral.Whole(size.Width), knownWhole(t.Width, "-"))
	row("Depth", numeral.Whole(size.Depth), knownWhole(t.Depth, "-"))
	row("Largest weight", numeral.Short(size.MaxWeight), known(t.MaxWeight, "-"))
	if t.Error != nil {
		label, proved, promised := "Error", "not proved", numeral.Short(*t.Error)
		if t.Norm != "" {
			label = t.Norm + " error"
		}
		if r.Sup.Upper != nil && t.Norm == "" {
			proved = "≤ " + numeral.Rounded(*r.Sup.Upper, 1)
		}
		if t.Estimated {
			promised += " (from an estimate of the modulus of continuity)"
		}
		row(label, proved, promised)
	}
	weights := numeral.Whole(size.Nonzeros) + " nonzero"
	if r.Theorem != nil && !slices.Contains(withoutWords, r.Kind) {
		weights += ", with words of " + numeral.Plural(size.Bits, "bit")
	}
	p.row("Weights", weights)
	if t.InClass != nil && *t.InClass {
		p.row("Class", "the network is in the theorem's class")
	} else if t.InClass != nil {
		p.row("Class", "the network is outside the theorem's class")
	}
}

func (p *page) errors(r *sup.Report) {
	label := "Sup error"
	if r.Sup.Float32 != nil {
		p.row(label, "of the model in real numbers, without rounding:")
		label = ""
	}
	if b := r.Sup; b.Lower != nil {
		p.row(label, "≥ "+numeral.Rounded(*b.Lower, -1)+", confirmed in exact arithmetic at "+point(b.At)+inOutput(r))
		label = ""
	}
	if b := r.Sup; b.Upper != nil {
		p.row(label, "≤ "+numeral.Rounded(*b.Upper, 1)+", proved from the "+string(*b.Proof))
	} else {
		p.row(label, "no upper bound is proved")
	}
	if r.Run != nil {
		p.means(r)
	}
}

func (p *page) means(r *sup.Report) {
	missing := "withheld"
	if r.Run.MaxError == nil {
		missing = "overflow"
	}
	p.row("L2 error", known(r.L2, missing))
	if r.Lp != nil && r.Lp.P != 2 {
		p.row("L"+numeral.Short(r.Lp.P)+" error", known(r.Lp.Error, missing))
	}
}

func (p *page) float32Errors(b *sup.Float32Bracket) {
	if b == nil {
		return
	}
	p.row("In float32", "the sup error of the model as it runs:")
	if b.Lower != nil {
		p.row("", "≥ "+numeral.Rounded(*b.Lower, -1)+", seen in float32 at "+point(b.At))
	} else {
		p.row("", "overflow at "+point(b.At))
	}
	if b.Upper != nil {
		p.row("", "≤ "+numeral.Rounded(*b.Upper, 1)+", proved for float32 in any order of summation")
	} else {
		p.row("", "no upper bound is proved")
	}
}

// components writes the table of a composition.
func (p *page) components(components []guarantee.Component) {
	if len(components) == 0 {
		return
	}
	p.gap()
	p.row("Component", "level", "smoothness", "cells", "dimension", "Lipschitz ≤", "error ≤", "propagated ≤")
	for _, c := range components {
		smoothness, dimension, lipschitz := "affine", "-", "-"
		if !c.Affine {
			smoothness, dimension = numeral.Short(c.Smoothness), fmt.Sprintf("%.3g", c.Dimension)
		}
		if c.Lipschitz != nil {
			lipschitz = numeral.Rounded(*c.Lipschitz, 1)
		}
		p.row(signature(c), numeral.Whole(c.Level), smoothness, numeral.Whole(c.Cells), dimension, lipschitz, numeral.Rounded(c.Error, 1), numeral.Rounded(c.Propagated, 1))
	}
	if hardest := guarantee.Hardest(components); hardest != nil {
		d, _ := hardest.RateDimension()
		p.row(fmt.Sprintf("The hardest is %s, with s* = %s and d* = %.3g.", hardest.Name, numeral.Short(hardest.Smoothness), d))
	}
}

func signature(c guarantee.Component) string {
	const most = 5
	variables := c.Variables
	if len(variables) > most {
		variables = []string{variables[0], variables[1], "…", variables[len(variables)-1]}
	}
	return c.Name + "(" + strings.Join(variables, ", ") + ")"
}

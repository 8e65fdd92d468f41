package main

import (
	"fmt"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/numeral"
)

// outputs writes a row for each of several outputs. What follows it concerns them all.
func (p *page) outputs(outputs []sup.Output) {
	for k, o := range outputs {
		head := []string{"Output", "sup error ≥", "sup error ≤", "L2 error"}
		cells := []string{numeral.Whole(k + 1), bound(o.Sup.Lower, -1), bound(o.Sup.Upper, 1), known(o.L2, "-")}
		if d := o.Data; d != nil {
			head = []string{"Output", "largest error", "mean error", "L2 error", "worst row"}
			cells = []string{cells[0], numeral.Short(d.Max), numeral.Short(d.Mean), numeral.Short(d.RMS), numeral.Whole(d.WorstRow)}
		}
		if f := o.Sup.Float32; f != nil {
			head, cells = append(head, "in float32 ≥", "in float32 ≤"), append(cells, bound(f.Lower, -1), bound(f.Upper, 1))
		}
		if k == 0 {
			p.row(append(head, "target")...)
		}
		p.row(append(cells, o.Target)...)
	}
	if outputs != nil {
		p.gap()
	}
}

// inOutput says where the witness is, among several outputs.
func inOutput(r *sup.Report) string {
	if r.Outputs == nil {
		return ""
	}
	return ", in output " + numeral.Whole(r.Worst()+1)
}

func bound(v *float64, direction float64) string {
	if v == nil {
		return "-"
	}
	return numeral.Rounded(*v, direction)
}

func (p *page) tableErrors(r *sup.Report) {
	d := r.Data
	p.row("Largest error", numeral.Short(d.Max)+", at "+d.WorstPlace+inOutput(r))
	p.row("", fmt.Sprintf("where the label is %v and the output %v", d.Label, d.Output))
	if r.Sup.Upper != nil {
		p.row("", "≥ "+bound(r.Sup.Lower, -1)+" and ≤ "+bound(r.Sup.Upper, 1)+" in exact arithmetic")
	}
	p.row("Mean error", numeral.Short(d.Mean))
	p.means(r)
}

func (p *page) verdict(r *sup.Report) {
	below := fmt.Sprint(r.Below)
	switch r.Verdict {
	case sup.Proved:
		p.row("Verdict", "proved: the sup error is at most "+below)
	case sup.Refuted:
		p.row("Verdict", "refuted: the error at "+point(r.Sup.At)+" exceeds "+below)
	case sup.Unknown:
		p.row("Verdict", "unknown: no witness exceeds "+below+", and no bound that small is proved")
	}
}

package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/internal/numeral"
)

func inspectCommand() *cobra.Command {
	cmd := newCommand("inspect NETWORK", "Show what each stretch of a network's layers does, with its width, weights and bits",
		`  evalgpu inspect franke.safetensors --at 0.3,0.7 --plot layers.png
  evalgpu inspect my_model.onnx`, takes("a network"))
	var at []float64
	coordinate := func(text string) (float64, error) { return strconv.ParseFloat(strings.Trim(text, "()[] "), 64) }
	cmd.Flags().Var(listOf(&at, coordinate), "at", "also show what is computed at this point, such as 0.3,0.7")
	layers := cmd.Flags().Bool("layers", false, "list the layers even if the network has stages")
	var figure report.Plot
	addPlotFlag(cmd, &figure)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := evalgpu.Inspect(cmd.Context(), args[0], at, figure)
		if err != nil {
			return err
		}
		return out.print(r, func(page *page) {
			page.network(r.Network, r.Layers[len(r.Layers)-1].Width)
			if r.At != nil {
				page.row("At", point(r.At))
				page.row("Output", valueList(r.Outputs))
			}
			page.stages(r)
			if *layers || len(r.Stages) == 0 {
				page.layers(r)
			}
		})
	}
	return cmd
}

func (p *page) stages(r *evalgpu.Inspection) {
	const mostGroups = 4
	if len(r.Stages) == 0 {
		return
	}
	p.gap()
	heading := []string{"Stage", "layers", "width", "nonzeros", "bits"}
	if r.At != nil {
		heading = append(heading, "computes")
	}
	p.row(heading...)
	rest := r.Network.Nonzeros
	for _, s := range r.Stages {
		cells := []string{s.Name, fmt.Sprintf("%d–%d", s.First, s.Last)}
		if s.Width > 0 {
			cells = append(cells, numeral.Whole(s.Width), numeral.Whole(s.Nonzeros), numeral.Whole(s.Bits))
		} else {
			cells = append(cells, "-", "-", "-")
		}
		var groups []string
		for _, group := range s.Values[:min(len(s.Values), mostGroups)] {
			groups = append(groups, valueList(group))
		}
		if len(s.Values) > mostGroups {
			groups = append(groups, "…")
		}
		p.row(append(cells, strings.Join(groups, " | "))...)
		rest -= s.Nonzeros
	}
	p.row("carrying, and the output", "", "", numeral.Whole(rest))
}

func valueList(values []*float64) string {
	const most = 4
	var texts []string
	for _, v := range values[:min(len(values), most)] {
		text := "?"
		if v != nil {
			text = strconv.FormatFloat(*v, 'g', 7, 64)
		}
		texts = append(texts, text)
	}
	if len(values) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}

func (p *page) layers(r *evalgpu.Inspection) {
	heading := []string{"Layer", "width", "nonzeros", "largest weight", "bits"}
	if r.At != nil {
		heading = append(heading, "active", "largest value")
	}
	p.gap()
	p.row(heading...)
	for i, l := range r.Layers {
		cells := []string{numeral.Whole(i + 1), numeral.Whole(l.Width), numeral.Whole(l.Nonzeros), numeral.Short(l.MaxWeight), numeral.Whole(l.Bits)}
		if i == r.Network.Depth {
			cells[0] = "output"
		}
		if l.Active != nil {
			cells = append(cells, numeral.Whole(*l.Active), known(l.MaxValue, "overflow"))
		}
		p.row(cells...)
	}
}

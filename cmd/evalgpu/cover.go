package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/internal/numeral"
)

func coverCommand() *cobra.Command {
	cmd := newCommand("cover SET", "Count the cells that a set meets, by scale, and fit its Minkowski dimension",
		`  evalgpu cover menger
  evalgpu cover helix --embed 10
  evalgpu cover scan.ply -o cells.csv`, takes("a set"))
	setFlags := &problemFlags{cmd: cmd}
	setFlags.addSetFlags()
	var options cover.Options
	cmd.Flags().Var(count(&options.MaxCells), "max-cells", "refine up to this many cells (default as far as the fit needs)")
	cmd.Flags().BoolVar(&options.Rescale, "rescale", false, "stretch each axis to length 1 first, for coordinates in different units")
	addThreadsFlag(cmd.Flags(), new(int))
	path := cmd.Flags().StringP("out", "o", "", "save the centres of the finest cells to this .csv or .npy `file`")
	var figure report.Plot
	addPlotFlag(cmd, &figure)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setFlags.spec.On = args[0]
		set, m, err := evalgpu.Cover(cmd.Context(), setFlags.given(), options, *path, figure)
		if err != nil {
			return err
		}
		return out.print(m, func(page *page) {
			page.cover(set, m)
			if *path != "" {
				page.paragraph("Saved the centres of %s to %s.", numeral.Plural(m.Finest.Len(), "cell"), *path)
			}
		})
	}
	return cmd
}

func (p *page) cover(set domain.Set, m *cover.Measurement) {
	p.row("Set", fmt.Sprintf("%v in ℝ^%d", set, set.Dim()))
	if m.Points != nil {
		p.row("", numeral.Plural(*m.Points, "distinct point"))
	}
	p.gap()
	p.row("side", "cells", "slope")
	for i, s := range m.Scales {
		slope := fmt.Sprintf("%.3f", s.Slope)
		if i == 0 {
			slope = ""
		}
		cells := []string{numeral.Short(s.Side), numeral.Whole(s.Cells), slope}
		if s.Fitted {
			cells = append(cells, "fitted")
		}
		p.row(cells...)
	}
	p.gap()
	if m.Dimension == nil {
		p.row("Dimension", "cannot be fitted")
	} else {
		p.row("Dimension", fmt.Sprintf("%.3f, an estimate from the sides %s to %s", *m.Dimension, numeral.Short(m.Range.Coarsest), numeral.Short(m.Range.Finest)))
	}
	if m.Known != nil {
		p.row("Known", fmt.Sprintf("%.3f", *m.Known))
	}
	for _, note := range m.Notes {
		p.paragraph("%s", note)
	}
}

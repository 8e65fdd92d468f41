package main

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

func reportCommand() *cobra.Command {
	cmd := newCommand("report FOLDER…", "Make tables and figures from what an experiment has finished, or overlay several",
		`  evalgpu report runs/rates
  evalgpu report runs/rates --plot rates.pdf --title ''
  evalgpu report runs/rates --format latex > table.tex
  evalgpu report runs/constructed runs/trained --plot both.pdf`, func(cmd *cobra.Command, args []string) error {
			return takes("the folder of an experiment")(cmd, args[:min(len(args), 1)])
		})
	var o evalgpu.ReportOptions
	cmd.Flags().StringVarP(&o.Out, "out", "o", "", "save every table and figure, in every format, in this `folder` (default report in the first FOLDER, if no other output is asked for)")
	formatName := cmd.Flags().String("format", "", "print the main table as csv, markdown or latex")
	addFigureFlags(cmd, &o.Plot)
	addLabelFlag(cmd, &o.Plot)
	out := addOutputFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		format := slices.IndexFunc(sheet.Formats, func(f sheet.Format) bool { return f.Name == *formatName || f.Extension[1:] == *formatName })
		if format < 0 && *formatName != "" {
			return refusal.Errorf("there is no format %q; choose csv, markdown or latex", *formatName)
		}
		if o.Out == "" && format < 0 && !out.json && o.Plot.File == "" {
			o.Out = filepath.Join(args[0], "report")
		}
		found, err := evalgpu.Report(ctx, args, o)
		if found == nil {
			return err
		}
		if format >= 0 {
			hideBars(ctx)
			err = cmp.Or(sheet.Formats[format].Write(cmd.OutOrStdout(), found.Tables[0]), err)
		} else {
			err = cmp.Or(out.printExperiment(found), err)
		}
		if err == nil && o.Out != "" {
			progress.Notify(ctx, "Saved the tables and figures in "+o.Out+".")
		}
		return err
	}
	return cmd
}

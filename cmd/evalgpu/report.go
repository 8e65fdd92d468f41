package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

func reportCommand() *cobra.Command {
	cmd := newCommand("report FOLDER", "Make tables and figures from what an experiment has finished",
		`  evalgpu report runs/cusp
  evalgpu report runs/cusp --plot rates.pdf
  evalgpu report runs/cusp --format latex > table.tex`, takes("the folder of an experiment"))
	dir := cmd.Flags().StringP("out", "o", "", "save every table and figure, in every format, in this `folder` (default FOLDER/report, if no other output is asked for)")
	formatName := cmd.Flags().String("format", "", "print the main table as csv, markdown or latex")
	plotFlag, out := addPlotFlag(cmd), addOutputFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		format := slices.IndexFunc(sheet.Formats, func(f sheet.Format) bool { return f.Name == *formatName || f.Extension[1:] == *formatName })
		if format < 0 && *formatName != "" {
			return refusal.Errorf("there is no format %q; choose csv, markdown or latex", *formatName)
		}
		folder, err := openExperiment(args[0])
		if err = cmp.Or(err, plotFlag.check()); err != nil {
			return err
		}
		found, err := present(ctx, folder, tasks.Resources{})
		if err != nil {
			return err
		}
		if format >= 0 {
			err = sheet.Formats[format].Write(cmd.OutOrStdout(), found.tables[0])
		} else {
			err = found.print(out)
		}
		if err = cmp.Or(err, plotFlag.saveFirst(ctx, found.figures)); err != nil || *dir == "" && (format >= 0 || out.json || *plotFlag != "") {
			return err
		}
		*dir = cmp.Or(*dir, filepath.Join(folder.Dir, "report"))
		if err := found.saveAll(ctx, *dir); err != nil {
			return err
		}
		noticeTo(cmd)("Saved the tables and figures in " + *dir + ".")
		return nil
	}
	return cmd
}

func (f *findings) saveAll(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return refusal.Errorf("cannot save the report: %w; name another folder with -o", err)
	}
	for _, table := range f.tables {
		for _, format := range sheet.Formats {
			err := atomicfile.Write(filepath.Join(dir, table.Name+format.Extension), func(w io.Writer) error { return format.Write(w, table) })
			if err != nil {
				return err
			}
		}
	}
	figures, err := f.figures(ctx)
	if err != nil {
		return err
	}
	for _, figure := range figures {
		for _, extension := range plot.Extensions {
			if err := cmp.Or(ctx.Err(), figure.Save(filepath.Join(dir, figure.Name+extension))); err != nil {
				return err
			}
		}
	}
	return nil
}

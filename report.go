package evalgpu

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/sheet"
	"github.com/evalgpu/evalgpu/internal/split"
)

// ReportOptions say where a report is saved.
type ReportOptions struct {
	// Out is a folder for every table and figure, in every format.
	Out string
	// Plot is the main figure's file, and any words for it, which it has in Out too.
	Plot report.Plot
}

// Report makes the tables and figures of what the experiment in a folder has finished.
// The series of several folders go into one table and one figure.
func Report(ctx context.Context, dirs []string, o ReportOptions) (*report.Report, error) {
	var folders []*tasks.Folder
	var inputs []file
	for _, dir := range dirs {
		folder, err := report.Open(dir)
		if err != nil {
			return nil, err
		}
		folders, inputs = append(folders, folder), append(inputs, inputsOf(folder)...)
	}
	if err := checkFiles(inputs, figureOutput(o.Plot)); err != nil {
		return nil, err
	}
	found, err := reportOn(ctx, folders)
	if err != nil {
		return nil, err
	}
	if err := saveMainFigure(ctx, o.Plot, found); err != nil || o.Out == "" {
		return found, err
	}
	if err := checkFiles(inputs, replacedBy(found, o.Out)...); err != nil {
		return found, err
	}
	return found, found.Save(ctx, o.Out, o.Plot)
}

func reportOn(ctx context.Context, folders []*tasks.Folder) (*report.Report, error) {
	if len(folders) == 1 {
		return report.Of(ctx, folders[0], tasks.Resources{})
	}
	return report.Overlay(ctx, folders...)
}

func inputsOf(folder *tasks.Folder) []file {
	inputs := []file{input("the experiment's results", folder.Dir)}
	switch e := folder.Experiment.(type) {
	case Experiment:
		inputs = append(inputs, pointFile(e.Pinned().Spec))
	case *split.Eval:
		inputs = append(inputs, pointFile(e.Problem.Spec), input("the experiment's network", e.File))
	}
	return inputs
}

// saveMainFigure saves nothing for an experiment that has no figure yet.
func saveMainFigure(ctx context.Context, o report.Plot, found *report.Report) error {
	if o.File == "" {
		return nil
	}
	figures, err := found.Figures(ctx)
	if err != nil || len(figures) == 0 {
		return err
	}
	return o.Save(figures[0])
}

// replacedBy returns the files in dir that saving a report there may replace. The figures' names are not known yet.
func replacedBy(found *report.Report, dir string) (outputs []file) {
	for _, table := range slices.Concat(found.Tables, found.Details) {
		for _, format := range sheet.Formats {
			outputs = append(outputs, file{role: "a table", path: filepath.Join(dir, table.Name+format.Extension)})
		}
	}
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		if slices.Contains(plot.Extensions, filepath.Ext(entry.Name())) {
			outputs = append(outputs, file{role: "a figure", path: filepath.Join(dir, entry.Name())})
		}
	}
	return outputs
}

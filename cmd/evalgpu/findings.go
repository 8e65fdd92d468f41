package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/compare"
	"github.com/evalgpu/evalgpu/experiment/regress"
	"github.com/evalgpu/evalgpu/experiment/split"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

// A kind is an experiment that work and report know.
type kind struct {
	empty tasks.Experiment
	// read tells what the folder holds so far. Tasks may be missing, even all of them.
	read func(context.Context, *tasks.Folder, tasks.Resources) (*findings, error)
}

func kinds() []kind {
	return []kind{
		{&sweep.Sweep{}, sweepFindings},
		{&compare.Comparison{}, compareFindings},
		{&regress.Regression{}, regressFindings},
		{&split.Eval{}, splitFindings},
	}
}

// findings are an experiment's results, ready to print and to save.
type findings struct {
	// result is the object of --json. It must list the missing tasks too.
	result  any
	missing []tasks.Missing
	// tables has the main one first. They are the text output, unless screen is set.
	tables []sheet.Table
	screen func(*page)
	// figures returns the main one first.
	figures func(context.Context) ([]plot.Figure, error)
}

func openExperiment(dir string) (*tasks.Folder, error) {
	var empty []tasks.Experiment
	for _, k := range kinds() {
		empty = append(empty, k.empty)
	}
	return tasks.Open(dir, empty...)
}

// present reads the folder, and has each table say that tasks are missing.
func present(ctx context.Context, folder *tasks.Folder, r tasks.Resources) (*findings, error) {
	all := kinds()
	found, err := all[slices.IndexFunc(all, func(k kind) bool { return k.empty.Kind() == folder.Experiment.Kind() })].read(ctx, folder, r)
	if err != nil || len(found.missing) == 0 {
		return found, err
	}
	note := fmt.Sprintf("Incomplete: %d of %s missing.", len(found.missing), plural(len(folder.Experiment.Tasks()), "task"))
	for i := range found.tables {
		found.tables[i].Context = append(slices.Clip(found.tables[i].Context), sheet.Fact{Name: "status", Text: note})
	}
	draw := found.figures
	found.figures = func(ctx context.Context) ([]plot.Figure, error) {
		figures, err := draw(ctx)
		for i := range figures {
			figures[i].Title = note + " " + figures[i].Title
		}
		return figures, err
	}
	return found, nil
}

func (f *findings) print(out *output) error {
	return out.print(f.result, func(page *page) {
		if f.screen != nil {
			f.screen(page)
		} else {
			page.tables(f.tables)
		}
		page.missing(f.missing)
	})
}

// tables writes the context of the first only, which the others repeat.
func (p *page) tables(tables []sheet.Table) {
	for i, t := range tables {
		for _, fact := range t.Context {
			if i == 0 {
				p.row(fact.Name, fact.Text)
			}
		}
		p.gap()
		p.row(slices.Clone(t.Columns)...)
		for _, row := range t.Rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, cell.Shown)
			}
			p.row(cells...)
		}
		if len(t.Notes) > 0 {
			p.paragraph("%s", strings.Join(t.Notes, " "))
		}
	}
}

// missing names each task, and says each reason once.
func (p *page) missing(missing []tasks.Missing) {
	var reasons []string
	names := map[string]string{}
	for _, m := range missing {
		if names[m.Why] == "" {
			reasons = append(reasons, m.Why)
		}
		names[m.Why] += " " + m.Task
	}
	for _, why := range reasons {
		p.paragraph("Missing:%s. Reason: %s.", names[why], why)
	}
}

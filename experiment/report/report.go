package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/compare"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/regress"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/atomicfile"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/sheet"
	"github.com/evalgpu/evalgpu/internal/split"
)

// A Table has a Name, Columns, Rows of cells, the Context that they share, and Notes.
type Table = sheet.Table

// A Figure has a Name, a Title and Panels. Its Save(path) writes PNG, SVG or PDF.
type Figure = plot.Figure

// A Plot is the File of a figure, and any words to put in place of its own: a Title,
// an XLabel and a YLabel for each panel, and a Label for each series.
type Plot = plot.Output

// A Report is what an experiment has found so far. If tasks are missing, each table and figure says so.
type Report struct {
	// Result is the Summary of the experiment's package, or an [EvalResult].
	Result  any
	Missing []tasks.Missing
	// Verdict says which series wins at which sizes, where several share them.
	Verdict string
	// Tables has the main one first. Details are too long for a screen.
	Tables, Details []Table

	figures func(context.Context) ([]Figure, error)
	status  string
	study   *study.Summary
}

type kind struct {
	empty tasks.Experiment
	// read must do without any of the results, or all.
	read func(context.Context, *tasks.Folder, tasks.Resources) (*Report, error)
}

func kinds() []kind {
	return []kind{
		{&sweep.Sweep{}, sweepReport},
		{&compare.Comparison{}, compareReport},
		{&regress.Regression{}, regressReport},
		{&split.Eval{}, evalReport},
	}
}

// Open is [tasks.Open] for any experiment that has a report.
func Open(dir string) (*tasks.Folder, error) {
	var empty []tasks.Experiment
	for _, k := range kinds() {
		empty = append(empty, k.empty)
	}
	return tasks.Open(dir, empty...)
}

// Of reads a folder's results. Only a measurement in parts uses the resources.
func Of(ctx context.Context, folder *tasks.Folder, resources tasks.Resources) (*Report, error) {
	if err := folder.Validate(); err != nil {
		return nil, err
	}
	all := kinds()
	i := slices.IndexFunc(all, func(k kind) bool { return reflect.TypeOf(k.empty) == reflect.TypeOf(folder.Experiment) })
	if i < 0 {
		return nil, refusal.Errorf("there is no report for an experiment of the type %T; read its results with tasks.Results", folder.Experiment)
	}
	r, err := all[i].read(ctx, folder, resources)
	if err != nil {
		return nil, err
	}
	return r.finished(ctx, len(folder.Experiment.Tasks())), nil
}

// finished says in each table what is missing of so many tasks, and sets apart the notes that name an option.
func (r *Report) finished(ctx context.Context, total int) *Report {
	if len(r.Missing) > 0 {
		r.status = fmt.Sprintf("Incomplete: %d of %s missing.", len(r.Missing), numeral.Plural(total, "task"))
	}
	if len(r.Missing) > 0 && !slices.ContainsFunc(r.Missing, func(m tasks.Missing) bool { return !m.Refused }) {
		r.status = fmt.Sprintf("Left out: %d of %s, which could not be done as asked.", len(r.Missing), numeral.Plural(total, "task"))
	}
	for _, tables := range [][]Table{r.Tables, r.Details} {
		for i := range tables {
			t, notes := &tables[i], tables[i].Notes
			if r.status != "" {
				t.Context = append(slices.Clip(t.Context), sheet.Fact{Name: "status", Text: r.status})
			}
			t.Notes = nil
			for _, note := range notes {
				if strings.Contains(note, "`") { // it is saved, and so never passes through the command's printing
					t.Advice = append(t.Advice, progress.Respell(ctx, note))
				} else {
					t.Notes = append(t.Notes, note)
				}
			}
		}
	}
	return r
}

// Figures returns the main one first.
func (r *Report) Figures(ctx context.Context) ([]Figure, error) {
	figures, err := r.figures(ctx)
	for i := range figures {
		if r.status != "" {
			figures[i].Notes = append([]string{r.status}, figures[i].Notes...)
		}
	}
	return figures, err
}

// Save writes every table and figure into a folder, in every format. The main figure gets the words of main.
func (r *Report) Save(ctx context.Context, dir string, main Plot) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return refusal.Errorf("cannot save the report: %w; name another folder", err)
	}
	for _, table := range slices.Concat(r.Tables, r.Details) {
		for _, format := range sheet.Formats {
			err := atomicfile.Write(filepath.Join(dir, table.Name+format.Extension), func(w io.Writer) error { return format.Write(w, table) })
			if err != nil {
				return err
			}
		}
	}
	figures, err := r.Figures(ctx)
	if errors.Is(err, split.ErrOtherNetwork) { // the results stand without it
		progress.Notify(ctx, "There is no figure, since the network that was measured can no longer be made or read.")
		return nil
	}
	if err == nil && len(figures) > 0 {
		figures[0], err = main.Worded(figures[0])
	}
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

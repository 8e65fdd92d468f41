package evalgpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/slurm"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/table"
)

// An Experiment is a *sweep.Sweep, a *compare.Comparison or a *regress.Regression.
type Experiment interface {
	tasks.Experiment
	// Pinned returns the place of its problem.
	Pinned() *tasks.Problem
	// Prepare completes the request, and refuses one whose tasks would all fail.
	Prepare(ctx context.Context) error
}

// RunOptions say where an experiment's results go, and where its tasks run.
type RunOptions struct {
	// Dir keeps the results, so that the same call resumes. Without it they are only returned.
	Dir string
	// Plot is the main figure's file, and any words for it.
	Plot report.Plot
	// Options choose the resources, and a share of the tasks.
	tasks.Options
	// Slurm, if set, runs all the tasks as a job array.
	Slurm *slurm.Options
}

// Run records a problem in an experiment, does the tasks that have no result yet, and reports on all of them.
// If a task of its share fails, it returns both the report and an error.
func Run(ctx context.Context, spec problem.Spec, e Experiment, o RunOptions) (*report.Report, error) {
	if v := reflect.ValueOf(e); e == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, refusal.Errorf("an experiment is missing")
	}
	if spec.On == table.Stdin {
		return nil, errStdinAgain
	}
	if err := cmp.Or(o.checkInputs(spec, ""), o.validate()); err != nil {
		return nil, err
	}
	p, err := resolve(ctx, spec)
	if err != nil {
		return nil, err
	}
	if *e.Pinned(), err = tasks.Pin(p); err != nil {
		return nil, err
	}
	if err := e.Prepare(ctx); err != nil {
		return nil, err
	}
	return o.run(ctx, e)
}

// Work does the missing tasks of the experiment in dir, or those of them that are named.
// It is what an element of a job array runs.
func Work(ctx context.Context, dir string, resources tasks.Resources, names ...string) error {
	return WorkWith(ctx, dir, nil, resources, names...)
}

// WorkWith is [Work] for an experiment whose target is a Go function or a program, which its folder cannot hold.
func WorkWith(ctx context.Context, dir string, function formula.Target, resources tasks.Resources, names ...string) error {
	folder, err := report.Open(dir)
	if err != nil {
		return err
	}
	if err := supply(ctx, folder, function); err != nil {
		return err
	}
	o := tasks.Options{Resources: resources}
	if len(names) > 0 {
		if o.Share, err = folder.Named(names...); err != nil {
			return err
		}
	}
	if err := folder.Run(ctx, o); err != nil {
		return err
	}
	return unfinished(folder, o.Share)
}

func (o RunOptions) validate() error {
	if o.Dir == "" && (o.Slurm != nil || o.Share != nil) {
		return refusal.Errorf("`Slurm` and `Share` need a folder for the results; name one with `Dir`")
	}
	here := o.Engine("")
	if o.Slurm != nil {
		if o.Share != nil {
			return refusal.Errorf("`Slurm` runs all the tasks; leave out `Share`")
		}
		if err := o.Slurm.Validate(); err != nil {
			return err
		}
		if kind, _, _ := strings.Cut(here.Device, ":"); kind == "cpu" || kind == "cuda" {
			here.Device = "" // a login node need not have it
		}
	}
	if err := here.Validate(); err != nil {
		return err
	}
	if _, err := os.Stat(o.Dir); err != nil && o.Dir != "" && o.Plot.File != "" && isWithin(filepath.Dir(o.Plot.File), o.Dir) {
		return plot.CheckFormat(o.Plot.File) // its folder is yet to be made
	}
	return checkFiles(nil, figureOutput(o.Plot))
}

// isWithin reports whether making the folder dir also makes the folder parent.
func isWithin(parent, dir string) bool {
	relative, err := filepath.Rel(parent, dir)
	return err == nil && filepath.IsLocal(relative)
}

var errStdinAgain = refusal.Errorf("each task of an experiment reads the set's points again, which standard input does not allow; save them to a file")

// checkInputs keeps an experiment's figure off its set, its network and its results.
func (o RunOptions) checkInputs(spec problem.Spec, network string) error {
	if o.Dir != "" && spec.On == table.Stdin {
		return errStdinAgain
	}
	figure := figureOutput(o.Plot)
	figure.check = nil // its folder may be yet to be made
	return checkFiles([]file{pointFile(spec), input("its network", network), input("the experiment's results", o.Dir)}, figure)
}

func (o RunOptions) run(ctx context.Context, e tasks.Experiment) (_ *report.Report, err error) {
	dir := o.Dir
	if dir == "" {
		if dir, err = os.MkdirTemp("", "evalgpu-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		defer context.AfterFunc(ctx, func() { _ = os.RemoveAll(dir) })() // Ctrl-C may not wait for a task
	}
	folder, err := tasks.Create(ctx, dir, e)
	if err != nil {
		return nil, err
	}
	if o.Slurm != nil {
		err = slurm.Run(ctx, folder, *o.Slurm)
	} else {
		err = folder.Run(ctx, o.Options)
	}
	if err != nil {
		return nil, err
	}
	found, err := report.Of(ctx, folder, o.Resources)
	if err != nil {
		return nil, err
	}
	return found, errors.Join(saveMainFigure(ctx, o.Plot, found), unfinished(folder, o.Share))
}

// unfinished is the error of a run that left tasks of its share without a result.
// It is a refusal if nothing that was asked for can be done.
func unfinished(folder *tasks.Folder, share tasks.Share) error {
	missing, total := folder.Missing(share), len(folder.Experiment.Tasks())
	if len(missing) == 0 {
		return nil
	}
	errorf := fmt.Errorf
	if len(missing) == total && !slices.ContainsFunc(missing, func(m tasks.Missing) bool { return !m.Refused }) {
		errorf = refusal.Errorf
	}
	return errorf("no result for %d of %s, which the same command will try again; %s: %s",
		len(missing), numeral.Plural(total, "task"), missing[0].Task, missing[0].Why)
}

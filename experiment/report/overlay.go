package report

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// An OverlayResult is the series of several folders.
type OverlayResult struct {
	Series  []OverlaidSeries `json:"series"`
	Missing []tasks.Missing  `json:"missing"`
}

// An OverlaidSeries is one series of one folder, with its rates, as a sweep has them, and its rows, as a comparison has them.
type OverlaidSeries struct {
	Label   string        `json:"label"`
	Folder  string        `json:"folder"`
	Problem tasks.Problem `json:"problem"`
	*study.Curve
	Rows []*study.Row `json:"rows"`
}

// Overlay makes one table and one figure of the series of several sweeps and comparisons.
// If their problems differ, each series is labelled with its own.
func Overlay(ctx context.Context, folders ...*tasks.Folder) (*Report, error) {
	views, total := make([]studyView, len(folders)), 0
	for i, folder := range folders {
		r, err := studyOf(ctx, folder)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(folders[:i], func(f *tasks.Folder) bool { return filepath.Clean(f.Dir) == filepath.Clean(folder.Dir) }) {
			return nil, refusal.Errorf("the folder %s is named twice", folder.Dir)
		}
		views[i], total = viewOf(r.study), total+len(folder.Experiment.Tasks())
	}
	if len(views) == 0 {
		return nil, refusal.Errorf("there is no folder to overlay")
	}
	// The advice on proofs is left to each folder's own report.
	all := studyView{Summary: &study.Summary{Plan: &study.Plan{Measure: sup.Options{Prove: sup.ProveNever}}, Missing: []tasks.Missing{}}, labels: map[*study.Curve]string{}}
	oneProblem := !slices.ContainsFunc(views, func(v studyView) bool { return v.Plan.Problem.Fingerprint != views[0].Plan.Problem.Fingerprint })
	if oneProblem {
		all.title, all.facts = views[0].title, views[0].facts
	}
	result, uses := &OverlayResult{}, map[string]int{}
	for i, v := range views {
		for _, c := range v.Curves {
			label := c.Label(true)
			if v.Plan.Mean {
				label += ", mean error"
			}
			if !oneProblem {
				label += " for " + v.title
			}
			uses[label]++
			result.Series = append(result.Series, OverlaidSeries{label, folders[i].Dir, v.Plan.Problem, c, c.Rows})
		}
		for _, m := range v.Missing {
			m.Task = filepath.Join(folders[i].Dir, m.Task)
			all.Missing = append(all.Missing, m)
		}
	}
	for i := range result.Series {
		s := &result.Series[i]
		if uses[s.Label] > 1 {
			s.Label += " (" + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(s.Folder)), sharedFolder(folders)) + ")"
		}
		all.Curves, all.labels[s.Curve] = append(all.Curves, s.Curve), s.Label
	}
	result.Missing = all.Missing
	r := &Report{Result: result, Missing: all.Missing, Tables: []Table{all.errorTable("overlay"), all.rateTable()}}
	r.Tables[1].Name = "overlay-rates"
	r.figures = func(context.Context) ([]Figure, error) { return all.rateFigures("overlay"), nil }
	return r.finished(ctx, total), nil
}

// studyOf refuses another kind of experiment before reading its results, which can be long work.
func studyOf(ctx context.Context, folder *tasks.Folder) (*Report, error) {
	if err := folder.Validate(); err != nil {
		return nil, err
	}
	if kind := folder.Experiment.Kind(); kind != "sweep" && kind != "compare" {
		return nil, refusal.Errorf("%s was made by %s, which has no error against size to overlay; report on it alone", folder.Dir, kind)
	}
	return Of(ctx, folder, tasks.Resources{})
}

// sharedFolder returns the path that all the folders lie in, with its last slash.
func sharedFolder(folders []*tasks.Folder) string {
	shared := filepath.ToSlash(filepath.Clean(folders[0].Dir))
	for _, f := range folders {
		for !strings.HasPrefix(filepath.ToSlash(filepath.Clean(f.Dir)), shared) {
			shared = shared[:len(shared)-1]
		}
	}
	return shared[:strings.LastIndex(shared, "/")+1]
}

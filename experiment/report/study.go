package report

import (
	"context"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/compare"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

// A studyView shows series by sizes: those of a sweep, of a comparison, or of several folders.
type studyView struct {
	*study.Summary
	// title and facts name what all the series share.
	title string
	facts []sheet.Fact
	// labels, if set, has a name for each curve in place of its series'.
	labels map[*study.Curve]string
}

func viewOf(s *study.Summary) studyView {
	return studyView{Summary: s, title: problemTitle(s.Plan.Problem.Spec), facts: problemFacts(s.Plan.Problem)}
}

func sweepReport(_ context.Context, folder *tasks.Folder, _ tasks.Resources) (*Report, error) {
	summary, err := sweep.Summarize(folder)
	if err != nil {
		return nil, err
	}
	return viewOf(&summary.Summary).report(summary, "errors", "rates"), nil
}

func compareReport(_ context.Context, folder *tasks.Folder, _ tasks.Resources) (*Report, error) {
	summary, err := compare.Summarize(folder)
	if err != nil {
		return nil, err
	}
	return viewOf(&summary.Summary).report(summary, "comparison", "comparison"), nil
}

// report takes the names of the main table and the main figure.
func (v studyView) report(result any, table, figure string) *Report {
	r := &Report{Result: result, Missing: v.Missing, Verdict: v.Verdict, Tables: []Table{v.errorTable(table)}, study: v.Summary}
	if v.hasRates() {
		r.Tables = append(r.Tables, v.rateTable())
	}
	if t := v.spreadTable(); t.Rows != nil && v.hasRates() {
		r.Details = append(r.Details, t)
	} else if t.Rows != nil {
		r.Tables = append(r.Tables, t)
	}
	if v.Plan.Perturb {
		r.Tables = append(r.Tables, v.perturbationTable())
	}
	if v.isComparison() || v.anyRow(isTrained) {
		r.Details = append(r.Details, v.runTable())
	}
	r.figures = func(context.Context) ([]Figure, error) { return v.figures(figure), nil }
	return r
}

func (v studyView) isComparison() bool { return v.labels == nil && v.Curves[0].Row != "" }

// hasRates is false for a comparison at one size.
func (v studyView) hasRates() bool { return !v.isComparison() || len(v.Curves[0].Rows) > 1 }

// named reports whether the series differ in how their networks are made.
func (v studyView) named() bool {
	return v.labels != nil || v.isComparison() || v.anyCurve(func(c *study.Curve) bool { return c.Name() != v.Curves[0].Name() })
}

// label is empty for the only series of a sweep.
func (v studyView) label(c *study.Curve) string {
	if v.labels != nil {
		return v.labels[c]
	}
	return c.Label(v.named())
}

// colour is the same for a comparison's row, whichever others are beside it.
func (v studyView) colour(c *study.Curve) int {
	if !v.isComparison() {
		return slices.Index(v.Curves, c)
	}
	rows := []compare.Name{compare.Constructed, compare.SameParameters, compare.Optimized, compare.Interpolation, compare.FineTuned, compare.Trained}
	return slices.Index(rows, compare.Name(c.Row))
}

func (v studyView) anyCurve(applies func(*study.Curve) bool) bool {
	return slices.ContainsFunc(v.Curves, applies)
}

func (v studyView) anyRow(applies func(*study.Row) bool) bool {
	return v.anyCurve(func(c *study.Curve) bool { return slices.ContainsFunc(c.Rows, applies) })
}

// measured yields the rows that have a run, with their curves.
func (v studyView) measured(yield func(*study.Curve, *study.Row) bool) {
	for _, c := range v.Curves {
		for _, row := range c.Measured() {
			if !yield(c, row) {
				return
			}
		}
	}
}

func isTrained(r *study.Row) bool { return r.Trained }

package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/regress"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/numeral"
	fit "github.com/evalgpu/evalgpu/internal/rate"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

func regressReport(_ context.Context, folder *tasks.Folder, _ tasks.Resources) (*Report, error) {
	summary, err := regress.Summarize(folder)
	if err != nil {
		return nil, err
	}
	v := regressView{folder.Experiment.(*regress.Regression), summary}
	return &Report{
		Result:  summary,
		Missing: summary.Missing,
		Tables:  []Table{v.riskTable(), v.rateTable()},
		figures: func(context.Context) ([]Figure, error) { return v.figures(), nil },
	}, nil
}

type regressView struct {
	request *regress.Regression
	*regress.Summary
}

func (v regressView) table(name string, columns ...string) Table {
	facts := append(problemFacts(v.request.Problem), sheet.Fact{Name: "noise", Text: numeral.Short(v.request.Noise)})
	return Table{Name: name, Columns: append([]string{"estimator"}, columns...), Context: facts, Keys: 1}
}

func (v regressView) riskTable() Table {
	t := v.table("risks", "n", "K", "width", "depth", "nonzeros", "runs", "dead", "diverged", "mean risk", "min", "median", "max", "squared bias", "variance")
	t.Keys = 2
	t.Notes = []string{"The risk is the mean squared distance from the target on the set. Its mean is the squared bias plus the variance, which are estimated over the runs, so a squared bias near 0 can come out negative."}
	for _, e := range v.request.Estimators {
		for _, row := range v.Rows {
			at, k := row.Estimates[e], sheet.Cell{}
			if at.K > 0 {
				k = sheet.Whole(at.K)
			}
			t.Add(slices.Concat([]sheet.Cell{sheet.Text(string(e)), sheet.Whole(row.N), k}, sizeCells(at.Network),
				[]sheet.Cell{sheet.Whole(at.Runs), sheet.Whole(at.Dead), sheet.Whole(at.Diverged), sheet.Number(at.Risk.Mean, threeDigits)},
				spreadCells(at.Risk, rough), []sheet.Cell{sheet.Number(at.Bias, threeDigits), sheet.Number(at.Variance, threeDigits)})...)
			if note := "Where the risk is not split, " + at.WhyUnsplit + "."; at.WhyUnsplit != "" && !slices.Contains(t.Notes, note) {
				t.Notes = append(t.Notes, note)
			}
		}
	}
	if slices.Contains(v.request.Estimators, regress.Trained) {
		t.Notes = append(t.Notes, "Training only approximates the risk minimizer of Nagler and Langer's Theorem 5.1, and does not keep to its bound on the weights.")
	}
	return t
}

func (v regressView) rateTable() Table {
	r, t := v.request, v.table("rates", "fitted", "± 95%", "predicted", "points", "s", "d")
	t.Notes = []string{fmt.Sprintf("The slope is that of log mean risk against log n. The prediction is −2s/(2s+d), without the theorem's logarithm. The set's dimension is %v.", r.Dimension)}
	for _, e := range r.Estimators {
		slope, class := v.Rates[e], r.Class(e)
		t.Add(slices.Concat([]sheet.Cell{sheet.Text(string(e))}, rateCells(slope), []sheet.Cell{sheet.Number(&class.Smoothness, numeral.Short), sheet.Number(&class.Dimension, numeral.Short)})...)
		if slope.Fitted == nil {
			t.Notes = append(t.Notes, fmt.Sprintf("There is no rate for %s: %s.", e, slope.Why))
		}
	}
	if h := r.Hardest; h != nil {
		source := "that of its variables"
		if h.Estimated {
			source = "estimated"
		}
		t.Notes = append(t.Notes, fmt.Sprintf("For training, s and d are those of the hardest component, %s, whose dimension is %s.", h.Name, source))
	}
	if r.Exponent.Source == fit.Estimated && r.Exponent.Value < r.Smoothness {
		t.Notes = append(t.Notes, fmt.Sprintf("The target seems to have a Hölder exponent of only %.3g, so the prediction may not hold for it.", r.Exponent.Value))
	}
	if r.Noise == 0 {
		t.Notes = append(t.Notes, "Without noise the risk may fall faster than predicted.")
	}
	return t
}

package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

func (o *output) printExperiment(found *report.Report) error {
	return o.print(found.Result, func(page *page) {
		if e, ok := found.Result.(report.EvalResult); ok {
			page.measurement(e.Report)
		} else {
			page.tables(found.Tables)
		}
		if found.Verdict != "" {
			page.paragraph("%s", found.Verdict)
		}
		page.missing(found.Missing)
	})
}

// measurement takes nil for one whose parts have not all run.
func (p *page) measurement(r *sup.Report) {
	if r == nil {
		p.row("There is no answer until every part has run.")
	} else {
		p.report(r)
	}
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
				cells = append(cells, cmp.Or(cell.Shown, " ")) // a row that ended early would break the columns
			}
			p.row(cells...)
		}
		if notes := slices.Concat(t.Notes, t.Advice); len(notes) > 0 {
			p.paragraph("%s", strings.Join(notes, " "))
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

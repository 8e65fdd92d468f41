package report

import (
	"context"
	"slices"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/sheet"
	"github.com/evalgpu/evalgpu/internal/split"
)

// An EvalResult is the result of a measurement in parts. Its Report is nil while any is missing.
type EvalResult struct {
	*sup.Report
	Missing []tasks.Missing `json:"missing"`
}

func evalReport(ctx context.Context, folder *tasks.Folder, r tasks.Resources) (*Report, error) {
	e := folder.Experiment.(*split.Eval)
	measured, missing, err := split.Merge(ctx, folder, r)
	if err != nil {
		return nil, err
	}
	table := Table{Name: "error", Context: problemFacts(e.Problem), Columns: slices.Concat(errorColumns, []string{"points"})}
	if measured != nil {
		cells := append(errorCells(measured), sheet.Whole(measured.Run.Points))
		if b := measured.Sup.Float32; b != nil {
			table.Columns = append(table.Columns, "float32 sup lower", "float32 sup upper")
			cells = append(cells, sheet.Lower(b.Lower), sheet.Upper(b.Upper))
		}
		table.Add(cells...)
	}
	figures := func(ctx context.Context) ([]Figure, error) {
		if measured == nil {
			return nil, nil
		}
		net, p, err := e.Subject(ctx)
		if err != nil {
			return nil, err
		}
		figure, err := ErrorFigure(ctx, net, p, e.Options(r), measured)
		return []Figure{figure}, err
	}
	return &Report{Result: EvalResult{measured, missing}, Missing: missing, Tables: []Table{table}, figures: figures}, nil
}

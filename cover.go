package evalgpu

import (
	"context"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/cover"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/internal/table"
)

// Cover counts the cells that a set meets, by scale, and fits its Minkowski dimension. It saves
// the centres of the finest cells to out, and draws the counts in figure.
func Cover(ctx context.Context, spec problem.Spec, o cover.Options, out string, figure report.Plot) (domain.Set, *cover.Measurement, error) {
	if err := checkFiles([]file{pointFile(spec)}, file{"the cells", out, table.Check}, figureOutput(figure)); err != nil {
		return nil, nil, err
	}
	spec.Context = ctx
	set, err := spec.ResolveSet()
	if err != nil {
		return nil, nil, err
	}
	m, err := cover.Measure(ctx, set, o)
	if err == nil && out != "" {
		centres := m.Finest.Centres()
		err = table.Write(ctx, out, centres.Coordinates, centres.Dims)
	}
	if err == nil {
		err = saveFigure(figure, func() (report.Figure, error) { return report.CoverFigure(set, m), nil })
	}
	return set, m, err
}

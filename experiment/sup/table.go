package sup

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/parallel"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

// A TableError is how far the outputs are from a table's labels, as seen in the Run's precision.
type TableError struct {
	Rows int64 `json:"rows"`
	// Max, Mean and RMS are the largest, the mean and the root mean square of the differences' magnitudes.
	Max  float64 `json:"max"`
	Mean float64 `json:"mean"`
	RMS  float64 `json:"rms"`
	// WorstRow, counted from 1, is the first that has the error Max, between Output and Label.
	WorstRow int     `json:"worst_row"`
	Output   float64 `json:"output"`
	Label    float64 `json:"label"`
	// WorstPlace names that row as its file shows it, if the table came from one.
	WorstPlace string `json:"worst_place,omitempty"`
}

// MeasureTable gives the error against labels, of which each point has one for each output. The lower
// end is the worst row's error in exact arithmetic. With ProveAlways or Below, every row is run in
// exact arithmetic, which gives an upper end too.
func MeasureTable(ctx context.Context, net *network.Network, points, labels *domain.List, o Options) (*Report, error) {
	if err := cmp.Or(o.Validate(), net.Validate(), points.Validate(), labels.Validate()); err != nil {
		return nil, err
	}
	switch {
	case points.Dims != net.Inputs || labels.Dims != net.Outputs():
		return nil, refusal.Errorf("the network has %s and %s, and a row of the table has %s and %s", numeral.Plural(net.Inputs, "input"),
			numeral.Plural(net.Outputs(), "output"), numeral.Plural(points.Dims, "coordinate"), numeral.Plural(labels.Dims, "label"))
	case points.Len() != labels.Len() || points.Len() == 0:
		return nil, refusal.Errorf("a table needs a row of labels for each of one or more points, not %d for %d", labels.Len(), points.Len())
	}
	m := &measurement{model: model.Of(net), net: net, Options: o, report: newReport(net, numeral.Plural(points.Len(), "row"))}
	m.report.Target = "the labels"
	for k := range labels.Dims {
		name := "label " + numeral.Whole(k+1)
		if len(labels.Names) == labels.Dims {
			name = labels.Names[k]
		}
		m.outputs = append(m.outputs, &output{measurement: m, index: k, result: &Output{Target: name}})
	}
	err := m.withPrograms(ctx, func(ctx context.Context, p *engine.Program) error { return m.examineTable(ctx, p, points, labels) })
	if err == nil {
		err = m.conclude()
	}
	if err != nil {
		return nil, err
	}
	all := *slices.MaxFunc(m.outputs, func(a, b *output) int { return cmp.Compare(a.result.Data.Max, b.result.Data.Max) }).result.Data
	all.Mean, all.RMS = *meanOf(m.results(), 1, func(o Output) *float64 { return &o.Data.Mean }), *m.report.L2
	m.report.Data, m.report.Run.MaxError = &all, &all.Max
	return m.report, nil
}

func (m *measurement) examineTable(ctx context.Context, p *engine.Program, points, labels *domain.List) error {
	y, err := p.PredictList(ctx, points)
	if err != nil {
		return err
	}
	m.report.Run = &Run{Device: p.Device(), Precision: p.Precision(), Points: points.Len()}
	exact := map[int][]interval.Interval{} // at the worst rows
	for _, o := range m.outputs {
		if err := o.compare(y, labels); err != nil {
			return err
		}
		row := o.result.Data.WorstRow - 1
		if exact[row] == nil {
			if exact[row], err = m.exact.Outputs(ctx, points.Row(row)); err != nil {
				return err
			}
		}
		o.witness = candidate{x: points.Row(row), err: distanceAtLeast(exact[row][o.index], interval.Point(o.result.Data.Label))}
		o.result.Sup.Lower, o.result.Sup.At = &o.witness.err, o.witness.x
	}
	if m.model.Float32() {
		if err := m.runRowsInFloat32(ctx, points, labels, slices.Sorted(maps.Keys(exact))); err != nil {
			return err
		}
	}
	if m.refuted() || m.Prove == ProveNever || m.Prove == ProveAuto && m.Below == 0 {
		return nil
	}
	return m.boundRows(ctx, points, labels)
}

// compare sets what the run shows of one output.
func (o *output) compare(y, labels *domain.List) error {
	d, errs := &TableError{Rows: y.Len(), Max: -1}, make([]float64, y.Len())
	for i := range errs {
		output, label := y.Row(i)[o.index], labels.Row(i)[o.index]
		errs[i] = math.Abs(output - label)
		if spread.Finite(errs[i]) == nil {
			return refusal.Errorf("at row %d the label is %v and the output %v, and their difference is not finite", i+1, label, output)
		}
		if errs[i] > d.Max {
			d.Max, d.WorstRow, d.Output, d.Label = errs[i], i+1, output, label
		}
	}
	mean := func(exponent float64) float64 { // relative to the largest, so that no power overflows
		sum := 0.0
		for i := 0; d.Max > 0 && i < len(errs); i++ {
			sum += math.Pow(errs[i]/d.Max, exponent)
		}
		return d.Max * math.Pow(sum/float64(d.Rows), 1/exponent)
	}
	d.Mean, d.RMS = mean(1), mean(2)
	o.result.Data, o.result.L2 = d, &d.RMS
	if o.P != 0 {
		o.result.Lp = &Lp{o.P, new(mean(o.P))}
	}
	return nil
}

// runRowsInFloat32 runs a model as it was written on the given rows, and on as many others as its fixed work allows.
func (m *measurement) runRowsInFloat32(ctx context.Context, points, labels *domain.List, rows []int) error {
	written, n := m.model.Parts[0].Written.All(), int(points.Len())
	for row, stride := 0, 1+n/max(float32Work/written.Cost(), 1); row < n; row += stride {
		rows = append(rows, row)
	}
	errs := make([][]float64, len(rows))
	err := parallel.For(ctx, m.Engine.Threads, len(rows), func(_, i int) error {
		first, last := written.Run(points.Row(rows[i]), true), written.Run(points.Row(rows[i]), false)
		for k, label := range labels.Row(rows[i]) {
			errs[i] = append(errs[i], lesserError(interval.Point(label), interval.Point(first[k]), interval.Point(last[k])))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for k, o := range m.outputs {
		worst := 0
		for i := range rows {
			if errs[i][k] > errs[worst][k] {
				worst = i
			}
		}
		o.result.Sup.Float32 = &Float32Bracket{Lower: spread.Finite(errs[worst][k]), At: points.Row(rows[worst])}
	}
	return nil
}

// boundRows runs every row in exact arithmetic.
func (m *measurement) boundRows(ctx context.Context, points, labels *domain.List) error {
	const batch = 256
	uppers, rows := make([]float64, len(m.outputs)), int(points.Len())
	for first := 0; first < rows; first += batch {
		end := min(first+batch, rows)
		y, err := m.exact.Outputs(progress.Quiet(ctx), points.Coordinates[first*points.Dims:end*points.Dims])
		if err != nil {
			return err
		}
		for i := range y {
			o, e := m.outputs[i%len(uppers)], y[i].Sub(interval.Point(labels.Coordinates[first*len(uppers)+i])).Abs()
			uppers[o.index] = max(uppers[o.index], e.Hi)
			if e.Lo > o.witness.err {
				o.witness.err, o.result.Sup.At = e.Lo, points.Row(first+i/len(uppers))
			}
		}
		progress.Report(ctx, "running the rows exactly", int64(end), int64(rows))
	}
	for k, o := range m.outputs {
		if spread.Finite(uppers[k]) != nil {
			o.result.Sup.Upper, o.result.Sup.Proof = &uppers[k], new(ByWeights)
		}
	}
	return nil
}

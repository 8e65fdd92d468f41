package evalgpu

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/throughput"
	"github.com/evalgpu/evalgpu/internal/benchcase"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/table"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// BenchOptions are the choices of [Bench].
type BenchOptions struct {
	// Networks are files, or names of standard networks, such as wave2d. The default is all of those.
	Networks []string
	// Points is a file of points to time in the order given. Without one, there are Samples
	// points of the network's set, by default 2^20, in random order.
	Points  string
	Read    domain.ReadOptions
	Samples int64
	Seed    uint64

	// Every combination of these is timed for Time. An empty list stands for the default of [throughput.Options].
	Devices          []string
	Precisions       []engine.Precision
	Threads, Batches []int
	Time             time.Duration
	// Plot is the file of the figure.
	Plot report.Plot
}

// Bench measures throughput, from host memory to host memory.
func Bench(ctx context.Context, o BenchOptions) (rows []throughput.Row, err error) {
	combinations, err := o.combinations()
	inputs := []file{input("the points", o.Points)}
	for _, name := range o.Networks {
		inputs = append(inputs, input("a network", name))
	}
	if err := cmp.Or(err, checkFiles(inputs, figureOutput(o.Plot))); err != nil {
		return nil, err
	}
	switch {
	case o.Points == table.Stdin && len(o.Networks) > 1:
		return nil, refusal.Errorf("standard input can be read for only one network; save the points to a file")
	case o.Points != "" && len(o.Networks) == 0:
		return nil, refusal.Errorf("`Points` needs a network to run them on")
	case len(o.Networks) == 0:
		o.Networks = benchcase.Suite()
	}
	for _, name := range o.Networks {
		c, err := o.caseOf(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, options := range combinations {
			row, err := throughput.Measure(ctx, c, options)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, saveFigure(o.Plot, func() (report.Figure, error) { return report.SpeedFigure(rows), nil })
}

func (o BenchOptions) combinations() (all []throughput.Options, err error) {
	for _, device := range orDefault(o.Devices) {
		for _, precision := range orDefault(o.Precisions) {
			for _, threads := range orDefault(o.Threads) {
				options := engine.Options{Device: device, Precision: precision, Threads: threads}
				if err := options.Validate(); err != nil {
					return nil, err
				}
				for _, batch := range orDefault(o.Batches) {
					all = append(all, throughput.Options{Engine: options, Batch: batch, Time: o.Time})
				}
			}
		}
	}
	return all, nil
}

func orDefault[T any](list []T) []T {
	if len(list) == 0 {
		return make([]T, 1)
	}
	return list
}

func (o BenchOptions) caseOf(ctx context.Context, path string) (c throughput.Case, err error) {
	if slices.Contains(benchcase.Suite(), path) && o.Points == "" {
		return benchcase.Standard(ctx, path, o.Samples, o.Seed)
	}
	c.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if c.Network, err = netfile.Load(path); err != nil {
		return c, err
	}
	if o.Points != "" {
		c.Points, err = readInputs(ctx, o.Points, o.Read, c.Network)
		return c, err
	}
	spec := provenance.SpecOf(c.Network)
	if spec.On == table.Stdin {
		return c, refusal.Errorf("%s was made for points from standard input; give them with `Points`", path)
	}
	if err := checkFiles([]file{pointFile(spec)}, figureOutput(o.Plot)); err != nil {
		return c, err
	}
	return benchcase.New(c.Name, c.Network, o.Samples, o.Seed)
}

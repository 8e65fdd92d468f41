package main

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/experiment/throughput"
	"github.com/evalgpu/evalgpu/internal/plot"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network/netfile"
)

func benchCommand() *cobra.Command {
	cmd := newCommand("bench [NETWORK…]", "Measure throughput, from host memory to host memory",
		`  evalgpu bench
  evalgpu bench franke.safetensors --points points.npy --precision float32`, cobra.ArbitraryArgs)
	var options throughput.Options
	var read domain.ReadOptions
	var samples int64
	pointsPath := cmd.Flags().String("points", "", "time the points of this `file`, in the order given")
	cmd.Flags().Var((*count)(&samples), "samples", "otherwise, this many points in random order (default 2^20)")
	seed := cmd.Flags().Uint64("seed", 0, "seed of those points")
	cmd.Flags().DurationVar(&options.Time, "time", time.Second, "how long to repeat each measurement")
	addEngineFlags(cmd.Flags(), &options.Engine)
	addReadFlags(cmd.Flags(), &read)
	cmd.MarkFlagsMutuallyExclusive("points", "samples")
	plotFlag, out := addPlotFlag(cmd), addOutputFlags(cmd)

	fromFile := func(path string) (c throughput.Case, err error) {
		c.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if c.Network, err = netfile.Load(path); err != nil {
			return c, err
		}
		if *pointsPath == "" {
			return throughput.NewCase(c.Name, c.Network, samples, *seed)
		}
		read.Dim, read.Notice = c.Network.Inputs, noticeTo(cmd)
		c.Points, err = domain.ReadPoints(*pointsPath, read)
		return c, err
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if err := cmp.Or(options.Engine.Validate(), plotFlag.check()); err != nil {
			return err
		}
		obtain := fromFile
		if len(names) == 0 {
			if *pointsPath != "" {
				return refusal.Errorf("--points needs a network to run them on")
			}
			names = throughput.Suite()
			obtain = func(name string) (throughput.Case, error) {
				return throughput.Standard(cmd.Context(), name, samples, *seed)
			}
		}
		var rows []throughput.Row
		for _, name := range names {
			c, err := obtain(name)
			if err != nil {
				return err
			}
			row, err := throughput.Measure(cmd.Context(), c, options)
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
		if err := plotFlag.save(func() (plot.Figure, error) { return speedFigure(rows), nil }); err != nil {
			return err
		}
		return out.print(map[string]any{"rows": rows}, func(page *page) {
			page.row("network", "device", "precision", "points", "points/s", "slowest", "fastest")
			for _, r := range rows {
				page.row(r.Name, r.Device, string(r.Precision), whole(r.Points), rate(r.PointsPerSecond), rate(r.Slowest), rate(r.Fastest))
			}
		})
	}
	return cmd
}

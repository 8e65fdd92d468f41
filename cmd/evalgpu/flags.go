package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sup"
)

func newCommand(use, short, example string, args cobra.PositionalArgs) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Example: example, Args: args}
	cmd.Flags().SortFlags = false
	return cmd
}

func addEngineFlags(flags *pflag.FlagSet, o *engine.Options) {
	flags.StringVar((*string)(&o.Precision), "precision", "auto", "auto, float32, float64 or exact")
	addResourceFlags(flags, &o.Device, &o.Threads)
}

func addResourceFlags(flags *pflag.FlagSet, device *string, threads *int) {
	flags.StringVar(device, "device", "auto", "auto, cpu, cuda, or an ID from 'evalgpu devices'")
	addThreadsFlag(flags, threads)
}

// The flag also limits Go's own threads, and so the work outside the engine. See run.
func addThreadsFlag(flags *pflag.FlagSet, threads *int) {
	flags.IntVar(threads, "threads", 0, "CPU threads (default all)")
}

func addSampleFlags(flags *pflag.FlagSet, samples *int64, seed *uint64, p *float64) {
	flags.Var(count(samples), "samples", "stratified points, such as 1e7 (default 1e6, or 30000 in exact arithmetic)")
	flags.Uint64Var(seed, "seed", 0, "seed of everything random")
	flags.Float64Var(p, "p", 0, "also give the Lp error for this exponent")
}

func addMeasureFlags(flags *pflag.FlagSet, o *sup.Options) {
	addSampleFlags(flags, &o.Samples, &o.Seed, &o.P)
	addEngineFlags(flags, &o.Engine)
}

func addReadFlags(flags *pflag.FlagSet, o *domain.ReadOptions) {
	flags.StringSliceVar(&o.Columns, "columns", nil, "a point file's columns to use: names, numbers from 1, or ranges such as 2-5")
	flags.BoolVar(&o.Transpose, "transpose", false, "the point file has a point in each column")
	flags.StringVar(&o.Decimal, "decimal", "", "the point file's decimal mark, '.' or ',', where that is ambiguous")
	flags.BoolFunc("header", "the point file's first row of numbers, such as 0,1,2, is a header; --header=false says that it is a point", func(text string) error {
		header, err := strconv.ParseBool(text)
		o.Header = &header
		return err
	})
}

// addPlotFlag is for a command that draws only if it is given a file.
func addPlotFlag(cmd *cobra.Command, o *report.Plot) {
	addFigureFlags(cmd, o)
	cmd.Args = cobra.MatchAll(cmd.Args, func(*cobra.Command, []string) error {
		if o.File == "" && (o.Title != nil || len(o.XLabel)+len(o.YLabel)+len(o.Label) > 0) {
			return errors.New("a title or a label is for a figure; name its file with --plot")
		}
		return nil
	})
}

// addFigureFlags adds --plot, and the flags for the figure's words.
func addFigureFlags(cmd *cobra.Command, o *report.Plot) {
	flags := cmd.Flags()
	flags.StringVar(&o.File, "plot", "", "draw a figure in this .png, .svg or .pdf `file`")
	_ = cmd.MarkFlagFilename("plot", "png", "svg", "pdf")
	keepFigureForPython(cmd, o)
	flags.Func("title", "the figure's title as `text`; '' leaves it out", func(text string) error {
		o.Title = &text
		return nil
	})
	flags.StringArrayVar(&o.XLabel, "xlabel", nil, "the `text` below the figure's first panel; repeat it for the next")
	flags.StringArrayVar(&o.YLabel, "ylabel", nil, "the `text` beside that panel; repeat it for the next")
}

// addLabelFlag is for a figure that compares series.
func addLabelFlag(cmd *cobra.Command, o *report.Plot) {
	cmd.Flags().StringArrayVar(&o.Label, "label", nil, "the `name` of the figure's first series; repeat it for the next")
}

func addProofFlags(flags *pflag.FlagSet, o *sup.Options) {
	flags.BoolFunc("prove", "prove an upper bound from the weights; --prove=false never does (default where no construction gives one and the set has at most 3 dimensions)",
		func(text string) error {
			always, err := strconv.ParseBool(text)
			o.Prove = sup.ProveNever
			if always {
				o.Prove = sup.ProveAlways
			}
			return err
		})
	flags.Func("time", "stop that proof after this `duration`, with the bound it has reached (default 10s)", func(text string) (err error) {
		if o.ProofTime, err = time.ParseDuration(text); err != nil || o.ProofTime <= 0 {
			return errors.New("it takes a positive duration, such as 30s or 5m")
		}
		return nil
	})
}

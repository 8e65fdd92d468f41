package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/table"
)

func predictCommand() *cobra.Command {
	cmd := newCommand("predict NETWORK POINTS", "Give a network's outputs at the points of a file",
		`  evalgpu predict franke.safetensors points.csv
  evalgpu predict franke.safetensors points.npy -o outputs.npy
  head -n 100 points.csv | evalgpu predict franke.safetensors -`, takes("a network", "a file of points"))
	var o evalgpu.PredictOptions
	cmd.Flags().StringVarP(&o.Out, "out", "o", "", "a .csv or .npy `file` (default CSV on standard output)")
	addReadFlags(cmd.Flags(), &o.Read)
	addEngineFlags(cmd.Flags(), &o.Engine)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := evalgpu.Predict(cmd.Context(), args[0], args[1], o)
		if err != nil {
			return err
		}
		return printPrediction(out, o.Out, result)
	}
	return cmd
}

func printPrediction(out *output, path string, r *evalgpu.Prediction) (err error) {
	ctx, stdout := out.cmd.Context(), out.cmd.OutOrStdout()
	if screen, ok := stdout.(*os.File); ok && path == "" && term.IsTerminal(int(screen.Fd())) {
		hideBars(ctx)
		ctx = progress.Quiet(ctx) // a bar would mix with the outputs
	}
	ran := numeral.Plural(r.Run.Points, "point") + " in " + string(r.Run.Precision) + " on " + r.Run.Device
	switch {
	case pythonCallOf(ctx) != nil:
		err = out.print(r, func(page *page) { page.row(ran) })
	case out.json && path != "":
		err = out.print(r, nil)
	case out.json:
		err = writePredictionJSON(ctx, stdout, r)
	case path == "":
		err = table.WriteCSV(ctx, stdout, r.Outputs.Coordinates, r.Outputs.Dims)
	}
	if err != nil {
		return err
	}
	if !out.json && pythonCallOf(ctx) == nil {
		progress.Notify(ctx, ran)
	}
	for _, note := range r.Notes {
		progress.Notify(ctx, note)
	}
	return nil
}

// writePredictionJSON adds the key "outputs" to the result, a row at a time, since there may be millions.
func writePredictionJSON(ctx context.Context, stdout io.Writer, r *evalgpu.Prediction) error {
	head, err := marshal(ctx, r)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(stdout) // keeps its first error for Flush
	_, _ = w.Write(head[:len(head)-len("\n}\n")])
	before := ",\n  \"outputs\": [\n    "
	for i := range r.Outputs.Len() {
		if i%4096 == 0 {
			progress.Report(ctx, "writing", i, r.Outputs.Len())
		}
		row, err := json.Marshal(r.Outputs.Row(int(i)))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		_, _ = w.WriteString(before)
		_, _ = w.Write(row)
		before = ",\n    "
	}
	_, _ = w.WriteString("\n  ]\n}\n")
	return w.Flush()
}

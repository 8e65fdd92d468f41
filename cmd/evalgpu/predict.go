package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network/netfile"
)

func predictCommand() *cobra.Command {
	cmd := newCommand("predict NETWORK POINTS", "Give a network's outputs at the points of a file",
		`  evalgpu predict franke.safetensors points.csv
  evalgpu predict franke.safetensors points.npy -o outputs.npy`, takes("a network", "a file of points"))
	var options engine.Options
	var read domain.ReadOptions
	path := cmd.Flags().StringP("out", "o", "", "a .csv or .npy `file` (default CSV on standard output)")
	addReadFlags(cmd.Flags(), &read)
	addEngineFlags(cmd.Flags(), &options)
	out := addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if sameFile(*path, args[1]) {
			return refusal.Errorf("the outputs would overwrite their points, %s; name another file with -o", args[1])
		} else if *path != "" {
			err = domain.CheckWritable(*path)
		}
		if err = errors.Join(err, options.Validate()); err != nil {
			return err
		}
		net, err := netfile.Load(args[0])
		if err != nil {
			return err
		}
		read.Dim, read.Notice = net.Inputs, noticeTo(cmd)
		points, err := domain.ReadPoints(args[1], read)
		if err != nil {
			return err
		}
		program, err := engine.Load(cmd.Context(), net, nil, options)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, program.Close()) }()
		outputs, err := program.PredictList(cmd.Context(), points)
		if err != nil {
			return err
		}
		return printPrediction(out, *path, program, outputs)
	}
	return cmd
}

func printPrediction(out *output, path string, program *engine.Program, outputs *domain.List) error {
	notice := noticeTo(out.cmd)
	if text := program.Notice(); text != "" {
		notice(text)
	}
	result := struct {
		Run     map[string]any `json:"run"`
		Outputs [][]float64    `json:"outputs,omitempty"`
	}{Run: map[string]any{"device": program.Device(), "precision": program.Precision(), "points": outputs.Len()}}
	switch {
	case path != "":
		if err := domain.WritePoints(path, outputs); err != nil {
			return err
		}
	case out.json:
		for i := range int(outputs.Len()) {
			result.Outputs = append(result.Outputs, outputs.Row(i))
		}
	default:
		hideBars(out.cmd.Context())
		if err := domain.WriteCSV(out.cmd.OutOrStdout(), outputs); err != nil {
			return err
		}
	}
	return out.print(result, func(*page) {
		notice(numeral.Plural(outputs.Len(), "point") + " in " + string(program.Precision()) + " on " + program.Device())
	})
}

package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

func evalCommand() *cobra.Command {
	cmd := newCommand("eval [NETWORK]", "Construct or load a network, and measure its error",
		`  evalgpu eval --target 'sin(2*pi*x1)*cos(pi*x2)' -N 16 -L 8
  evalgpu eval --target 'sqrt(abs(x))' --on '[-1,1]' -N 8 -L 4 --samples 1e7 --json
  evalgpu eval --target franke -N 8 -L 4 --smoothing none --p 4
  evalgpu eval franke.safetensors --precision float32
  evalgpu eval my_model.onnx --target 'sin(2*pi*x1)*cos(pi*x2)' --on '[0,1]^2' --time 1m
  evalgpu eval field.onnx --target '(x2, -sin(x1))' --on '[-1,1]^2' --below 1e-2
  evalgpu eval pruned.onnx --target original.onnx --on '[0,1]^3'
  evalgpu eval my_model.onnx --data test.csv
  evalgpu eval franke.safetensors --plot error.png
  evalgpu eval franke.safetensors --samples 1e11 -o runs/large --slurm`, func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("eval takes one network, and not also %q; %s", args[1], placeOf(cmd, args[1]))
			}
			return nil
		})
	problemFlags, recipeFlags := addProblemFlags(cmd), addRecipeFlags(cmd)
	var o evalgpu.EvalOptions
	cmd.Flag("target").Usage += "; for a saved network also a tuple such as '(x2, -sin(x1))', or another network's file"
	cmd.Flags().StringVar(&o.Data, "data", "", "in place of a target and a set, a `file` of points with a label for each output")
	addMeasureFlags(cmd.Flags(), &o.Measure)
	addProofFlags(cmd.Flags(), &o.Measure)
	cmd.Flags().Var(positive(&o.Measure.Below), "below", "stop once the sup error is proved to be at most this, or a witness exceeds it; the exit status is 0 if proved, 3 if refuted, and 4 if unknown")
	addLowerBoundsFlag(cmd)
	output := cmd.Flags().Int("output", 0, "of a network with several outputs, the `number` of the one to measure, from 1")
	cmd.Flags().IntVar(&o.Parts, "parts", 64, "with -o, the number of tasks that share the points")
	experiment := addExperimentFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.RunOptions, err = experiment.options(); err != nil {
			return err
		}
		o.Problem, o.Reset, o.Recipe = problemFlags.given(), problemFlags.changed(), recipeFlags.Recipe
		o.Read = problemFlags.read
		if cmd.Flags().Changed("output") {
			o.Output = output
		}
		if own, _ := experiment.split(args); len(own) == 1 {
			o.Network = own[0]
		}
		switch extension := filepath.Ext(o.Dir); {
		case extension == ".safetensors" || extension == ".onnx" || extension == ".json":
			return refusal.Errorf("eval's -o names a folder for the parts of a large run; save a network with 'evalgpu construct -o', and a report with --json")
		case o.Dir == "" && cmd.Flags().Changed("parts"):
			return refusal.Errorf("--parts needs a folder for the results; name one with -o")
		case o.Network != "" && recipeFlags.given() != "":
			return refusal.Errorf("the flag %s is for constructing a network, and %s is given; leave one out", recipeFlags.given(), o.Network)
		}
		result, err := evalgpu.Eval(cmd.Context(), o)
		if result == nil {
			return err
		}
		err = errors.Join(experiment.out.print(result, func(page *page) {
			page.measurement(result.Report)
			page.missing(result.Missing)
		}), err)
		if err == nil && result.Report != nil {
			return verdictStatus[result.Verdict]
		}
		return err
	}
	return cmd
}

// An exitStatus ends a command that has said all that it had to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

var verdictStatus = map[sup.Verdict]error{sup.Refuted: exitStatus(3), sup.Unknown: exitStatus(4)}

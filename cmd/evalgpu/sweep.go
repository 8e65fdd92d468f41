package main

import (
	"strconv"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/experiment/sweep"
	"github.com/evalgpu/evalgpu/experiment/train"
)

func sweepCommand() *cobra.Command {
	cmd := newCommand("sweep", "Measure the error against the size, and fit the rate",
		`  evalgpu sweep --target 'sqrt(abs(x-0.3))' -N 2,4,8,16 -L 2,4,8 -o runs/rates
  evalgpu sweep --target 'sin(3*x1)*x2+x3' --on helix --smoothness 1,2 --embed 3,10 -N 8,16,32 -L 2 --plot rates.pdf
  evalgpu sweep --target franke --method smooth,yarotsky,chebyshev,interpolation --smoothness 3 --error 3e-2,1e-2,3e-3,1e-3
  evalgpu sweep --target 'sin(2*pi*x)' --hidden 8x2 --hidden 16x2 --hidden 32x2 --hidden 64x2 --optimizer adam,auto --seeds 3
  evalgpu sweep --target franke -N 8,16,32,64 -L 4,8,16 -o runs/franke --slurm -- --partition=gpu --gres=gpu:1`, takes())
	s, flags := &sweep.Sweep{}, cmd.Flags()
	flags.VarP(listOf(&s.N, strconv.Atoi), "N", "N", "values of the theorem's parameter for width, such as 2,4,8")
	flags.VarP(listOf(&s.L, strconv.Atoi), "L", "L", "values of the theorem's parameter for depth")
	flags.Var(listOf(&s.Error, parsePositive), "error", "in place of -N and -L: sup errors, each proved of a small network, such as 1e-2,1e-3")
	flags.Var(namesOf(&s.Method), "method", "any of "+english.OxfordWordSeries(recipe.Methods(), "and")+", each with its own rate (default as for eval)")
	flags.Var(listOf(&s.Smoothness, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }), "smoothness", "Hölder exponents to exploit, each with its own rate")
	flags.Var(listOf(&s.Embed, strconv.Atoi), "embed", "dimensions to move the set and the target into, each with its own rate")
	flags.Var(namesOf(&s.Precision),
		"precision", "any of auto, float32, float64 and exact, each with its own rate (default auto)")
	problemFlags, recipeFlags := addProblemFlags(cmd), addRecipeFlags(cmd)
	flags.Lookup("holder-exponent").Usage = "state the target's Hölder exponent, for the predicted rate (default found from the target)"
	flags.Float64Var(&s.Dimension, "dimension", 0, "state the set's dimension, for the predicted rate (default found from the set)")
	addSampleFlags(flags, &s.Samples, &s.Seed, &s.P)
	flags.Func("hidden", "train these hidden `layers`, as in 16x2 or 32,16; repeat it for each size", func(text string) error {
		widths, err := train.ParseHidden(text)
		s.Hidden = append(s.Hidden, widths)
		return err
	})
	flags.Var(count(&s.Seeds), "seeds", "runs of each trained network (default 5)")
	flags.Var(count(&s.Training.Points), "points", "train on a fixed sample of this size (default fresh points at each step)")
	addTrainFlags(flags, &s.Training)
	asList(flags, "optimizer", namesOf(&s.Optimizer), flags.Lookup("optimizer").Usage+"; or several, each with its own rate")
	proof := addSharedProofFlags(flags)
	experiment := addExperimentFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		s.Recipe, s.Prove, s.ProofTime = recipeFlags.Recipe, proof.Prove, proof.ProofTime
		if !flags.Changed("momentum") {
			s.Training.Momentum = nil
		}
		return experiment.run(problemFlags.given(), s)
	}
	return cmd
}

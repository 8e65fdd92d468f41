package main

import (
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu/experiment/compare"
	"github.com/evalgpu/evalgpu/experiment/sup"
)

func compareCommand() *cobra.Command {
	cmd := newCommand("compare", "Set trained networks beside the constructed one, at the same sizes",
		`  evalgpu compare --target 'sin(2*pi*x)' -N 4 -L 4 --seeds 10 -o runs/wave
  evalgpu compare --target 'sqrt(abs(x-0.3))' -N 1,2,4,8 -L 2 --seeds 3 -o runs/cusp --plot cusp.pdf
  evalgpu compare --target franke -N 4 -L 2 --perturb --plot franke.pdf
  evalgpu compare --target 'sin(3*x1)*x2+x3' --on helix --smoothness 2 -N 4 -L 2 --rows constructed,interpolation`, takes())
	c, flags := &compare.Comparison{}, cmd.Flags()
	problemFlags, recipeFlags := addProblemFlags(cmd), addRecipeFlags(cmd)
	asList(flags, "N", listOf(&c.N, strconv.Atoi), "the theorem's parameter for width, or several, such as 2,4,8")
	asList(flags, "L", listOf(&c.L, strconv.Atoi), "the theorem's parameter for depth, or several")
	asList(flags, "error", listOf(&c.Error, parsePositive), "in place of -N and -L: the sup error that a small construction is proved to reach, or several")
	flags.Var(count(&c.Seeds), "seeds", "runs of each trained row (default 5)")
	flags.Uint64Var(&c.Seed, "seed", 0, "the first of those seeds, and the seed of everything else")
	flags.Var(namesOf(&c.Rows), "rows", "any of constructed, trained, trained-same-parameters, optimized, fine-tuned and interpolation (default all)")
	flags.BoolVar(&c.Perturb, "perturb", false, "also find how much noise on its weights each network survives")
	flags.StringVar((*string)(&c.Training.Shape), "shape", "", "what the trained row takes from the constructed network: dense (its width x depth; default), layers, or pattern")
	flags.Var(count(&c.ShallowDepth), "shallow-depth", "hidden layers of trained-same-parameters and optimized (default 2)")
	flags.Var(count(&c.Training.Points), "points", "train on a fixed sample of this size (default fresh points at each step)")
	addTrainFlags(flags, &c.Training)
	flags.Lookup("optimizer").Usage += "; the row optimized always has auto, and fine-tuned has adam in place of soap and gauss-newton"
	flags.Lookup("rate").Usage = "the highest learning rate from a random start (default by the network's size)"
	flags.Var(positive(&c.FineRate), "fine-rate", "the same for fine-tuning (default by trials)")
	flags.StringVar((*string)(&c.Precision), "precision", "auto", "of training from a random start: auto (float32), float32 or float64")
	flags.Var(count(&c.Samples), "samples", "stratified points for measuring each network, such as 1e7 (default 1e6)")
	proof := addSharedProofFlags(flags)
	experiment := addExperimentFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		c.Recipe, c.Prove, c.ProofTime = recipeFlags.Recipe, proof.Prove, proof.ProofTime
		return experiment.run(problemFlags.given(), c)
	}
	return cmd
}

// asList lets a flag that takes one value elsewhere take several.
func asList(flags *pflag.FlagSet, name string, list pflag.Value, usage string) {
	flag := flags.Lookup(name)
	flag.Value, flag.DefValue, flag.Usage = list, "", usage
}

// addSharedProofFlags is for an experiment with many proofs.
func addSharedProofFlags(flags *pflag.FlagSet) *sup.Options {
	proof := &sup.Options{}
	addProofFlags(flags, proof)
	flags.Lookup("time").Usage = "the `duration` that all those proofs share, by their need (default up to 30s each, and more for a large network)"
	return proof
}

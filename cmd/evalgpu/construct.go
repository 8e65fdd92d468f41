package main

import (
	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

func constructCommand() *cobra.Command {
	cmd := newCommand("construct -o FILE", "Construct a network and save it",
		`  evalgpu construct --target franke -N 16 -L 8 -o franke.safetensors`, takes())
	problemFlags, recipeFlags := addProblemFlags(cmd), addRecipeFlags(cmd)
	cmd.Flags().Float64Var(&recipeFlags.P, "p", 0, "without smoothing, the Lp error that the ramps must not spoil (default 2)")
	cmd.Flags().Uint64Var(&recipeFlags.Seed, "seed", 0, "seed of a smooth network's offsets and keys")
	addThreadsFlag(cmd.Flags(), new(int))
	addLowerBoundsFlag(cmd)
	return savesNetwork(cmd, func(_ []string, path string) (*evalgpu.Result, error) {
		return evalgpu.Construct(cmd.Context(), problemFlags.given(), recipeFlags.Recipe, path)
	})
}

// savesNetwork completes a command that builds a network into the file of -o, and describes it.
func savesNetwork(cmd *cobra.Command, build func(args []string, path string) (*evalgpu.Result, error)) *cobra.Command {
	path := cmd.Flags().StringP("out", "o", "", "the network's `file`")
	_ = cmd.MarkFlagRequired("out")
	out := addOutputFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *path == "" && pythonCallOf(cmd.Context()) == nil {
			return refusal.Errorf("name the network's file with -o")
		}
		result, err := build(args, *path)
		if err != nil {
			return err
		}
		return out.print(result, func(page *page) {
			page.report(result.Report)
			if *path != "" {
				page.paragraph("Saved to %s.", *path)
			}
		})
	}
	return cmd
}

package main

import (
	"errors"
	"strconv"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/guarantee"
)

// recipeFlags choose a construction and its size.
type recipeFlags struct {
	recipe.Recipe
	flags *pflag.FlagSet
}

// addRecipeFlags leaves out the flags that cmd has already, such as a list for -N.
func addRecipeFlags(cmd *cobra.Command) *recipeFlags {
	f := &recipeFlags{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	f.flags.SortFlags = false
	f.flags.IntVarP(&f.N, "N", "N", 0, "the theorem's parameter for width")
	f.flags.IntVarP(&f.L, "L", "L", 0, "the theorem's parameter for depth")
	if cmd.Flags().Lookup("N") == nil { // a sweep's sizes are its lists
		f.flags.Var(positive(&f.Error), "error", "in place of -N and -L: a small network that is proved to reach this sup error")
		f.flags.IntVar(&f.Width, "width", 0, "in place of -N and -L: the most accurate network of at most this width and --depth")
		f.flags.IntVar(&f.Depth, "depth", 0, "the most hidden layers, with --width")
	}
	f.flags.StringVar((*string)(&f.Method), "method", "", english.OxfordWordSeries(recipe.Methods(), "or")+"; -N and -L are for continuous, smooth and composed (default continuous on a box or region without --smoothness, else smooth; --error and --width choose the best of all)")
	f.flags.Var(positive(&f.Smoothness), "smoothness", "the Hölder exponent to exploit; without --method any value, 1 too, selects the smooth method (default none on a box or region, 1 on other sets; --error and --width choose it)")
	f.flags.BoolVar(&f.Strict, "strict", false, strictUsage)
	f.flags.Var(positive(&f.MaxWeight), "max-weight", "bound the weights, at a cost in depth")
	f.flags.TextVar(&f.Smoothing, "smoothing", guarantee.Gate, "how the cells' walls are handled: `gate`, median, or none for the Lp network")
	f.flags.Var(positive(&f.Ramp), "ramp", "width of the walls, as a fraction of a cell (default 2^-20)")
	addWordBitsFlag(f.flags, &f.WordBits)
	f.flags.Var(positive(&f.HolderConstant), "holder-constant", "state the modulus of continuity as constant·r^exponent, for the theorem's error (default an estimate)")
	f.flags.Var(positive(&f.HolderExponent), "holder-exponent", "the exponent of that modulus (default 1)")
	cmd.Flags().AddFlagSet(f.flags)
	return f
}

const strictUsage = "keep the width, depth and weights inside the theorem's class; may need exact arithmetic"

func addWordBitsFlag(flags *pflag.FlagSet, bits *int) {
	flags.Func("word-bits", "the longest integer in a weight, in `bits` (default 53); 0 lifts the limit, and may need exact arithmetic", func(text string) (err error) {
		if *bits, err = strconv.Atoi(text); err != nil || *bits < 0 {
			return errors.New("it takes a number of bits, or 0 for no limit")
		}
		if *bits == 0 {
			*bits = construct.NoWordLimit
		}
		return nil
	})
}

// given returns the name of one of the flags that was set, or "".
func (f *recipeFlags) given() (name string) {
	f.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = flag.Name
		}
	})
	return name
}

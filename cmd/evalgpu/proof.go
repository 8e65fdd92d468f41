package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/evalgpu/evalgpu/experiment/sup"
)

func addProofFlags(flags *pflag.FlagSet, o *sup.Options) {
	flags.BoolFunc("prove", "prove an upper bound from the weights; --prove=false never does (default where no construction gives one and the set has at most 3 dimensions)",
		func(text string) error {
			always, err := strconv.ParseBool(text)
			if err != nil {
				return errors.New("it takes true or false")
			}
			o.Prove = map[bool]sup.Proving{true: sup.ProveAlways, false: sup.ProveNever}[always]
			return nil
		})
	flags.Func("time", "stop that proof after this `duration`, with the bound it has reached (default 10s)", func(text string) (err error) {
		if o.ProofTime, err = time.ParseDuration(text); err != nil || o.ProofTime <= 0 {
			return errors.New("it takes a positive duration, such as 30s or 5m")
		}
		return nil
	})
}

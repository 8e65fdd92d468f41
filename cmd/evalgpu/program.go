package main

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/bridge"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

const programFlag, timeoutFlag = "target-program", "target-timeout"

// addProgramFlags adds the flags that put a program in target. Only they ever run one.
func addProgramFlags(cmd *cobra.Command, target *formula.Target) {
	flags := cmd.Flags()
	command := flags.String(programFlag, "", "a `command` that gives the target's values, in binary batches on its standard input and output")
	timeout := flags.Duration(timeoutFlag, 0, "the longest that it may take for a batch (default 1m)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if call := pythonCallOf(cmd.Context()); call != nil && call.Function != "" {
			if slurm, _ := flags.GetBool("slurm"); slurm || flags.Changed(programFlag) {
				return refusal.Errorf("a callable lives in this Python process, so it goes with neither --slurm nor --target-program; for a cluster, give --target-program alone")
			}
			*target = &bridge.Function{Link: call.link, Name: call.Function}
		}
		if !flags.Changed(programFlag) {
			return nil
		}
		program, err := evalgpu.NewProgram(*command, *timeout)
		if err != nil {
			return err
		}
		*target = program
		work := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			cleanedUp := progress.NeedsCleanup(cmd.Context())
			stop := sync.OnceValue(func() error {
				defer cleanedUp()
				return program.Close()
			})
			defer context.AfterFunc(cmd.Context(), func() { _ = stop() })()
			err := work(cmd, args)
			if failure := stop(); failure != nil && !errors.Is(err, failure) {
				return failure // the cause of whatever else went wrong
			}
			return err
		}
		return nil
	}
}

// programArgs repeats those flags, for another run of the command.
func programArgs(cmd *cobra.Command) (args []string) {
	for _, name := range []string{programFlag, timeoutFlag} {
		if cmd.Flags().Changed(name) {
			args = append(args, "--"+name+"="+cmd.Flag(name).Value.String())
		}
	}
	return args
}

// Command evalgpu builds the ReLU networks of approximation theorems, runs them,
// and measures their error.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/version"
)

func main() {
	memory.LimitHeap()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 0 done, 1 failed or interrupted, 2 bad usage or input, or a command's own.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	started := false // until then, an error is one of usage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if threads, absent := cmd.Flags().GetInt("threads"); absent == nil && threads != 0 {
			if err = errors.Join(err, engine.Options{Threads: threads}.Validate()); err == nil {
				runtime.GOMAXPROCS(threads)
			}
		}
		started = err == nil
		return err
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	ctx, closeBars := withBars(ctx, stderr)
	ctx = progress.WithSpelling(ctx, speller{root, args}.respell)
	ctx = withNotices(ctx, stderr)
	var cmd *cobra.Command
	err := interruptibly(ctx, func(ctx context.Context) (err error) {
		cmd, err = root.ExecuteContextC(ctx)
		return err
	})
	closeBars()
	status, ownStatus := errors.AsType[exitStatus](err)
	switch {
	case ctx.Err() != nil: // even without an error, since the output may be cut short
		fmt.Fprintln(stderr, "evalgpu: interrupted")
		return 1
	case err == nil:
		return 0
	case ownStatus:
		return int(status)
	case !started:
		fmt.Fprintf(stderr, "evalgpu: %v\nSee '%s --help'.\n", progress.Respell(ctx, err.Error()), cmd.CommandPath())
		return 2
	}
	fmt.Fprintln(stderr, "evalgpu:", progress.Respell(ctx, err.Error()))
	if errors.Is(err, evalgpu.ErrBadInput) {
		return 2
	}
	return 1
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "evalgpu",
		Short: "Build the ReLU networks of approximation theorems, run them, and measure their error",
		Example: `  evalgpu eval --target 'sin(2*pi*x1)*cos(pi*x2)' -N 16 -L 8
  evalgpu construct --target franke -N 16 -L 8 -o franke.safetensors
  evalgpu predict franke.safetensors points.csv`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainList)
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

var commands = []func() *cobra.Command{
	evalCommand,
	constructCommand,
	predictCommand,
	memorizeCommand,
	coverCommand,
	trainCommand,
	convertCommand,
	compareCommand,
	regressCommand,
	sweepCommand,
	reportCommand,
	workCommand,
	benchCommand,
	devicesCommand,
}

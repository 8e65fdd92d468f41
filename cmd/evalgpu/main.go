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
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/version"
)

func main() {
	memory.LimitHeap()
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills
	if slices.Equal(os.Args[1:], []string{pythonArg}) {
		link := os.Stdin
		os.Stdin, _ = os.Open(os.DevNull)     // so that a point file named - does not read the link
		_ = servePython(ctx, link, os.Stdout) // only the link can fail, and Python sees that
		return
	}
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 0 done, 1 failed or interrupted, 2 bad usage or input, or a command's own.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	ctx, closeBars := withBars(ctx, stderr)
	ctx = progress.WithSpelling(ctx, speller{root, args}.respell)
	misused, err := invoke(ctx, root, args, stdout, stderr)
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
	}
	fmt.Fprintln(stderr, "evalgpu:", progress.Respell(ctx, err.Error()))
	if misused != "" {
		fmt.Fprintf(stderr, "See '%s --help'.\n", misused)
	}
	if errors.Is(err, evalgpu.ErrBadInput) {
		return 2
	}
	return 1
}

// invoke runs a command. After an error of usage, it also names the command.
func invoke(ctx context.Context, root *cobra.Command, args []string, stdout, stderr io.Writer) (misused string, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	started := false // until then, an error is one of usage
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := checkFlags(cmd, args)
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
	var cmd *cobra.Command
	err = interruptibly(withNotices(ctx, stderr), func(ctx context.Context) (err error) {
		cmd, err = root.ExecuteContextC(ctx)
		return err
	})
	if err != nil && ctx.Err() == nil && !started {
		return cmd.CommandPath(), refusal.Errorf("%w", err)
	}
	return "", err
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
	root.SetFlagErrorFunc(explainValue)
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
	inspectCommand,
	compareCommand,
	regressCommand,
	sweepCommand,
	reportCommand,
	workCommand,
	benchCommand,
	devicesCommand,
}

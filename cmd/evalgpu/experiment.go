package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evalgpu/evalgpu"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/slurm"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// experimentFlags say where an experiment's results go, and where its tasks run.
type experimentFlags struct {
	evalgpu.RunOptions
	cmd            *cobra.Command
	slurm          bool
	jobs, throttle int
	out            *output
}

// addExperimentFlags adds -o, --shard, --slurm, --jobs, --throttle, --plot and --json, and
// --device and --threads unless cmd has them. Arguments after -- are for sbatch.
func addExperimentFlags(cmd *cobra.Command) *experimentFlags {
	f := &experimentFlags{cmd: cmd}
	flags := cmd.Flags()
	if flags.Lookup("device") == nil {
		addResourceFlags(flags, &f.Device, &f.Threads)
	}
	flags.StringVarP(&f.Dir, "out", "o", "", "keep the results in this `folder`; the same command then resumes")
	flags.Func("shard", "run only share `i/n` of the tasks, such as 3/8", func(text string) (err error) {
		f.Share, err = parseShard(text)
		return err
	})
	flags.BoolVar(&f.slurm, "slurm", false, "run the tasks as a job array, and wait; arguments after -- go to sbatch")
	flags.IntVar(&f.jobs, "jobs", 0, "the most elements in that array (default one for each task, within the cluster's limit)")
	flags.IntVar(&f.throttle, "throttle", 0, "the most elements that run at once, as %N does in sbatch's --array (default no limit)")
	cmd.MarkFlagsMutuallyExclusive("shard", "slurm")
	_ = cmd.MarkFlagDirname("out")
	addPlotFlag(cmd, &f.Plot)
	addLabelFlag(cmd, &f.Plot)
	f.out = addOutputFlags(cmd)

	check := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash < len(args) && !f.slurm && strings.HasPrefix(args[dash], "--") {
			return fmt.Errorf("arguments after --, such as %q, go to sbatch, and need --slurm", args[dash])
		}
		own, _ := f.split(args)
		return check(cmd, own)
	}
	return f
}

// split separates the command's own arguments from those for sbatch.
func (f *experimentFlags) split(args []string) (own, sbatch []string) {
	if dash := f.cmd.ArgsLenAtDash(); dash >= 0 && f.slurm {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func (f *experimentFlags) options() (o evalgpu.RunOptions, err error) {
	o = f.RunOptions
	o.Device, _ = f.cmd.Flags().GetString("device")
	o.Threads, _ = f.cmd.Flags().GetInt("threads")
	switch {
	case f.jobs != 0 && !f.slurm:
		return o, refusal.Errorf("--jobs is the size of a job array, and needs --slurm")
	case f.throttle != 0 && !f.slurm:
		return o, refusal.Errorf("--throttle limits a job array, and needs --slurm")
	case !f.slurm:
		return o, nil
	}
	_, args := f.split(f.cmd.Flags().Args())
	if o.Threads > 0 { // the job uses what it is given
		args = append([]string{"--cpus-per-task=" + strconv.Itoa(o.Threads)}, args...)
	}
	program, err := os.Executable()
	work := slices.Concat([]string{program, "work", "--device", o.Device}, programArgs(f.cmd), []string{"--", o.Dir})
	o.Slurm = &slurm.Options{Command: work, Args: args, Jobs: f.jobs, Throttle: f.throttle}
	return o, err
}

func (f *experimentFlags) run(spec problem.Spec, e evalgpu.Experiment) error {
	o, err := f.options()
	if err != nil {
		return err
	}
	found, err := evalgpu.Run(f.cmd.Context(), spec, e, o)
	if found == nil {
		return err
	}
	return errors.Join(f.out.printExperiment(found), err)
}

// workCommand is what an element of a job array runs.
func workCommand() *cobra.Command {
	cmd := newCommand("work FOLDER [TASK…]", "Run an experiment's missing tasks from its folder alone",
		`  evalgpu work runs/rates
  evalgpu work runs/rates N=16_L=8 --threads 4`, cobra.MinimumNArgs(1))
	var o tasks.Resources
	addResourceFlags(cmd.Flags(), &o.Device, &o.Threads)
	var function formula.Target
	addProgramFlags(cmd, &function)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return evalgpu.WorkWith(cmd.Context(), args[0], function, o, args[1:]...)
	}
	return cmd
}

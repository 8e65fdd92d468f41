package slurm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Options are the choices of [Run].
type Options struct {
	// Command runs tasks of the folder. An element of the array adds their names to it.
	Command []string
	// Args go to sbatch.
	Args []string
	// Jobs, if not 0, is the most elements that the array may have.
	Jobs int
	// Notice, if set, hears the job's number and what Slurm has to say.
	Notice func(string)
}

// Validate reports a fault in the options, or that there is no sbatch.
func (o Options) Validate() error {
	if o.Jobs < 0 {
		return refusal.Errorf("the number of jobs is at least 1, not %d", o.Jobs)
	}
	for _, arg := range o.Args {
		if strings.HasPrefix(arg, "--array") || strings.HasPrefix(arg, "-a") || strings.HasPrefix(arg, "--wrap") {
			return refusal.Errorf("leave out %s: the array and its script are made from the tasks, and --jobs limits its size", arg)
		}
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return refusal.Errorf("cannot submit to Slurm: %w; run this on a cluster's login node, or use --shard with another scheduler", err)
	}
	return nil
}

// Run submits the folder's missing tasks, and waits until the job has ended. If
// ctx ends first, it cancels the job. A task that fails, or an element that is
// cancelled, is no error of Run: see [tasks.Folder.Missing].
func Run(ctx context.Context, f *tasks.Folder, o Options) error {
	if err := o.Validate(); err != nil {
		return err
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	var names []string
	for _, missing := range f.Missing(nil) {
		names = append(names, missing.Task)
	}
	if len(names) == 0 {
		return nil
	}
	j := &job{Options: o, folder: f, names: names}
	args, err := j.prepare(ctx)
	if err != nil {
		return err
	}
	return j.run(ctx, args)
}

type job struct {
	Options
	folder   *tasks.Folder
	names    []string
	elements int
	logs     string
}

// prepare writes the batch script, and returns the arguments of sbatch.
func (j *job) prepare(ctx context.Context) ([]string, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if j.logs, err = filepath.Abs(filepath.Join(j.folder.Dir, "slurm")); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(j.logs, 0o777); err != nil {
		return nil, err
	}
	limit := arrayLimit(ctx)
	j.elements = max(1, min(len(j.names), limit, cmp.Or(j.Jobs, limit)))
	file, err := os.CreateTemp(j.logs, "job-*.sh")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(script(workDir, j.Command, j.names, j.elements))
	if err = cmp.Or(err, file.Close()); err != nil {
		return nil, err
	}
	// The user's arguments come after those that they may override.
	args := slices.Concat([]string{"--job-name=evalgpu-" + j.folder.Experiment.Kind(), "--output=" + logPattern(j.logs), "--open-mode=append"},
		j.Args, []string{"--parsable", "--wait"})
	if limit > 0 {
		args = append(args, fmt.Sprintf("--array=0-%d", j.elements-1))
	}
	return append(args, file.Name()), nil
}

// submitted is sbatch's answer: the job's number, and perhaps its cluster. Some sites
// wrap sbatch in a script that drops --parsable.
var submitted = regexp.MustCompile(`^(?:Submitted batch job )?(\d+)(?:;(\S+))?$`)

func (j *job) run(ctx context.Context, args []string) error {
	sbatch := exec.CommandContext(ctx, "sbatch", args...)
	// The job's GPUs are for Slurm to choose, not the login node.
	sbatch.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CUDA_VISIBLE_DEVICES=") })
	var words bytes.Buffer
	answer, stdout := io.Pipe()
	sbatch.Stdout, sbatch.Stderr, sbatch.WaitDelay = stdout, &words, time.Second
	ended := make(chan error, 1)
	go func() {
		ended <- sbatch.Run()
		stdout.Close()
	}()
	var id []string
	for lines := bufio.NewScanner(answer); id == nil && lines.Scan(); {
		id = submitted.FindStringSubmatch(strings.TrimSpace(lines.Text()))
	}
	go func() { _, _ = io.Copy(io.Discard, answer) }()
	if id == nil {
		status := <-ended
		return cmp.Or(ctx.Err(), refusal.Errorf("sbatch did not submit the job: %s", cmp.Or(strings.TrimSpace(words.String()), fmt.Sprint(status))))
	}
	j.Notice(fmt.Sprintf("Submitted job %s: %d tasks in %d elements, with logs in %s. Ctrl-C cancels it.", id[1], len(j.names), j.elements, j.logs))
	j.watch(ctx, ended)
	if ctx.Err() != nil {
		j.cancel(id[1], id[2])
	} else if said := strings.TrimSpace(words.String()); said != "" {
		j.Notice(said)
	}
	return ctx.Err()
}

// watch shows the progress until sbatch ends. Its status is of no use, since the
// folder says which tasks finished.
func (j *job) watch(ctx context.Context, ended <-chan error) {
	for tick := time.Tick(3 * time.Second); ; {
		select {
		case <-ended:
			return
		case <-tick:
			total := len(j.names)
			progress.Report(ctx, "tasks", int64(total-len(j.folder.Missing(nil))), int64(total))
		}
	}
}

func (j *job) cancel(id, cluster string) {
	args := []string{id}
	if cluster != "" {
		args = append(args, "--clusters="+cluster)
	}
	if said, err := exec.Command("scancel", args...).CombinedOutput(); err != nil {
		j.Notice(fmt.Sprintf("Job %s may still be running: scancel: %v %s", id, err, said))
	}
}

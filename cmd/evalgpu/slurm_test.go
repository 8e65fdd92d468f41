//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// awkwardName would run commands, or add options, if it were not quoted.
const awkwardName = "a'b\" $(touch ran) `touch ran` %j *\r\n#SBATCH --bad\n#PBS -x"

// onlyPrograms makes these shell scripts the only programs in PATH.
func onlyPrograms(t *testing.T, scripts map[string]string) {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

// fakeSbatch runs the elements in $ELEMENTS one after another, and says its arguments.
const fakeSbatch = `echo 77
printf '%s ' "$@" "GPUs:${CUDA_VISIBLE_DEVICES-unset}" >&2
for script; do :; done
for i in $ELEMENTS; do (cd / && SLURM_ARRAY_TASK_ID=$i SLURM_CPUS_PER_TASK=3 /bin/sh "$script") || exit; done`

func TestSlurmResubmitsWhatIsMissing(t *testing.T) {
	onlyPrograms(t, map[string]string{"sbatch": fakeSbatch, "scontrol": `echo 'MaxArraySize = 9'; echo 'SchedulerParameters = a,max_array_tasks=4'`})
	t.Chdir(t.TempDir())
	t.Setenv("CUDA_VISIBLE_DEVICES", "5")
	args := smallSweep("-o", awkwardName, "--json", "--slurm", "--device", "cpu", "--", "--partition=a b")

	t.Setenv("ELEMENTS", "0 2 3") // and 1, with two tasks, is cancelled
	status, stdout, stderr := evalgpu(t, args...)
	for _, want := range []string{"job 77", "--partition=a b", "--array=0-3", "GPUs:unset", "no result for 2 of 6 tasks", "3 threads"} {
		if status != 1 || !strings.Contains(stdout+stderr, want) {
			t.Errorf("exit status %d, and no %q in %s", status, want, stderr)
		}
	}
	t.Setenv("ELEMENTS", "0 1")
	if status, stdout, stderr = evalgpu(t, args...); status != 0 || !strings.Contains(stderr, "--array=0-1") {
		t.Errorf("exit status %d: %s", status, stderr)
	}
	sameResults(t, stdout, succeeds(t, smallSweep("--json", "--device", "cpu")...))
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder's name was run: %v", entries)
	}
}

func TestSlurmErrors(t *testing.T) {
	args := smallSweep("-o", t.TempDir(), "--slurm", "--device", "cuda")
	onlyPrograms(t, nil)
	refuses(t, `"sbatch": executable file not found`, args...)
	onlyPrograms(t, map[string]string{"sbatch": "echo 'sbatch: error: no such account' >&2; exit 1"})
	refuses(t, "sbatch: error: no such account", args...)
	refuses(t, "--jobs", append(args, "--", "--array=0-1")...)
}

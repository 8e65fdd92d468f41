package train

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/progress"
)

// interrupt runs a job until it reports a step, and returns what its checkpoint held just before.
func interrupt(t *testing.T, job Job, step int64) (beforeCancel []byte) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var cleanups atomic.Int32
	_, err := Run(progress.With(progress.WithCleanups(ctx, &cleanups), func(stage string, done, _ int64) {
		if stage == "training" && done >= step {
			if cleanups.Load() != 1 {
				t.Error("Ctrl-C would not wait for the checkpoint")
			}
			beforeCancel, _ = os.ReadFile(job.Checkpoint)
			cancel()
		}
	}), job)
	if !errors.Is(err, context.Canceled) || cleanups.Load() != 0 {
		t.Fatalf("the run ended with %v, and %d cleanups owed", err, cleanups.Load())
	}
	return beforeCancel
}

func TestAResumedRunGivesTheSameBits(t *testing.T) {
	sampled, tuned := small(wave, ""), small(wave, "")
	sampled.Points, sampled.Noise, sampled.Optimizer = 100, 0.1, SGD
	tuned.Hidden, tuned.From = nil, constructed(t, 2, 2)
	for _, job := range []Job{small("franke", ""), sampled, tuned} {
		want := must(Run(t.Context(), job))
		job.Checkpoint = filepath.Join(t.TempDir(), "run")
		interrupt(t, job, 5)
		job.CheckpointEvery = time.Nanosecond
		killed := interrupt(t, job, 50)
		if err := os.WriteFile(job.Checkpoint, killed, 0o600); err != nil {
			t.Fatal(err)
		}
		job.Engine.Threads = 1
		got := must(Run(t.Context(), job))
		if got.Resumed < 50 || got.Network.Hash() != want.Network.Hash() || !slices.Equal(got.Curve, want.Curve) || got.Options.Rate != want.Options.Rate {
			t.Errorf("%+v: resumed after step %d, and ends elsewhere", job.Options, got.Resumed)
		}
	}
}

func TestAnotherRunsCheckpointIsRefusedAndKept(t *testing.T) {
	job := small(wave, "")
	job.Checkpoint = filepath.Join(t.TempDir(), "run")
	interrupt(t, job, 5)
	saved := must(os.ReadFile(job.Checkpoint))
	for _, change := range []func(*Job){
		func(j *Job) { j.Seed++ },
		func(j *Job) { j.Steps++ },
		func(j *Job) { j.Problem = posed("x", "") },
		func(j *Job) { j.Engine.Precision = engine.Float64 },
	} {
		other := job
		change(&other)
		refused(t, "other data or options", other)
	}
	if !slices.Equal(must(os.ReadFile(job.Checkpoint)), saved) {
		t.Error("the checkpoint was overwritten")
	}
	if err := os.Truncate(job.Checkpoint, int64(len(saved)/2)); err != nil {
		t.Fatal(err)
	}
	refused(t, "damaged", job)
}

// The file is from the first release. Its identity covers the bits of the first batches, so those must not change.
func TestAReleasedCheckpointResumes(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("package math has other bits here than where the file was written")
	}
	job := Job{
		Problem: posed("sin(3*x)*exp(y)+abs(x-0.3)^0.25", "(cos(t), sin(2*t))"), Options: Options{Hidden: []int{3}, Steps: 100_000, Batch: 16},
		Engine: engine.Options{Device: "cpu", Precision: engine.Float64},
	}
	want := must(Run(t.Context(), job))
	job.Checkpoint = filepath.Join(t.TempDir(), "run")
	if err := os.WriteFile(job.Checkpoint, must(os.ReadFile("testdata/first-release.checkpoint")), 0o600); err != nil {
		t.Fatal(err)
	}
	got := must(Run(t.Context(), job))
	for i, point := range got.Curve {
		if got.Resumed < 1000 || !(math.Abs(point.RMS-want.Curve[i].RMS) <= 1e-6*point.RMS) {
			t.Fatalf("resumed after step %d, the curve has %v and not %v", got.Resumed, point, want.Curve[i])
		}
	}
}

// A report comes after each group of steps, and so at the end of each phase too.
func TestEachOptimizerResumesFromAnyReport(t *testing.T) {
	for name, change := range map[string]func(*Job){
		"soap":         func(j *Job) { j.Optimizer, j.Steps = SOAP, 250 },
		"gauss-newton": func(j *Job) { j.Optimizer, j.Steps = GaussNewton, 30 },
		"auto":         func(j *Job) { j.Optimizer, j.Steps = Auto, 100 },
		"trials":       func(j *Job) { j.Optimizer, j.Steps, j.Points, j.Noise = Auto, 100, 60, 0.3 },
	} {
		job := small("franke", "")
		job.Hidden = []int{9, 17}
		change(&job)
		want := must(Run(t.Context(), job))
		job.Checkpoint = filepath.Join(t.TempDir(), "run")
		var got *Result
		stops, reached := 0, int64(0)
		for ; got == nil; stops++ {
			ctx, cancel := context.WithCancel(t.Context())
			from := reached
			var err error
			got, err = Run(progress.With(ctx, func(stage string, done, _ int64) {
				if stage == "training" && done < int64(want.Step) && (done > from+3 || done > from && done == int64(want.Phases[0].Steps)) {
					reached = done
					cancel()
				}
			}), job)
			cancel()
			if err != nil && !errors.Is(err, context.Canceled) {
				t.Fatal(name, err)
			}
			if err != nil {
				got = nil
			}
		}
		if stops < 3 || got.Resumed == 0 || got.Network.Hash() != want.Network.Hash() || !slices.Equal(got.Curve, want.Curve) ||
			!slices.Equal(got.Phases, want.Phases) || got.ValuesSeen != want.ValuesSeen {
			t.Errorf("%s: after %d stops it has the phases %v and %d values, and unbroken %v and %d, or other weights", name, stops, got.Phases, got.ValuesSeen, want.Phases, want.ValuesSeen)
		}
	}
}

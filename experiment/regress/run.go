package regress

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/construct"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/splitmix"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

// A Run is one estimator on one sample: the result of one task.
type Run struct {
	// Seed is that of the sample, as [train.Sample] takes it, and of the training.
	Seed uint64 `json:"seed"`
	// Risk is the mean of (network − target)² over the set. It and Network are nil if
	// training diverged.
	Risk    *float64      `json:"risk"`
	Network *network.Size `json:"network"`
	// Training is nil for least squares.
	Training *train.Result `json:"training"`
	// Seconds is the time to make the network.
	Seconds float64 `json:"seconds"`
}

// A result is what a task saves.
type result struct {
	Run
	// Errors are network − target at points that all the tasks share. Earlier versions saved none.
	Errors []float64 `json:"errors,omitempty"`
}

// A place is one task.
type place struct {
	estimator     Estimator
	n, repetition int
}

// places go repetition by repetition, so that an unfinished regression has every size.
func (r *Regression) places() (all []place) {
	for repetition := range r.Repetitions {
		for _, n := range r.Sizes {
			for _, e := range r.Estimators {
				all = append(all, place{e, n, repetition})
			}
		}
	}
	return all
}

// Tasks implements [tasks.Experiment].
func (r *Regression) Tasks() (all []tasks.Task) {
	const perPoint, perSample, weightsForOneThread = 1e-6, 1e-7, 1e6
	for _, at := range r.places() {
		task := tasks.Task{Name: fmt.Sprintf("%s_n=%d_repetition=%d", at.estimator, at.n, at.repetition), Threads: 1}
		task.Seconds = perPoint*float64(at.n) + perSample*float64(r.Samples)
		if at.estimator == Trained {
			width, depth := r.Architecture(at.n)
			weights := float64(width) * float64(width) * float64(depth-1)
			task.Seconds += r.Training.GuessSeconds(weights)
			if weights > weightsForOneThread {
				task.Threads = 0
			}
		}
		all = append(all, task)
	}
	return all
}

func (r *Regression) job(n int, p problem.Problem) train.Job {
	width, depth := r.Architecture(n)
	job := train.Job{Problem: p, Options: r.Training, Engine: engine.Options{Precision: r.Precision}}
	job.Hidden, job.Points, job.Noise = slices.Repeat([]int{width}, depth), 0, 0
	return job
}

func (r *Regression) cellOptions(n int) construct.LeastSquaresOptions {
	return construct.LeastSquaresOptions{K: r.CellsPerSide(n), Degree: int(math.Ceil(r.Smoothness)) - 1, Ridge: r.Ridge, Seed: r.Seed}
}

// Run implements [tasks.Experiment]. Its result reads as a [Run].
func (r *Regression) Run(ctx context.Context, i int, w tasks.Workspace) (any, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	places := r.places()
	if i < 0 || i >= len(places) {
		return nil, refusal.Errorf("the experiment has no such task")
	}
	p, err := r.Problem.Resolve()
	if err != nil {
		return nil, err
	}
	at := places[i]
	// 53 bits pass through any reader of JSON.
	run := &result{Run: Run{Seed: splitmix.At(splitmix.At(r.Seed, uint64(at.n)), uint64(at.repetition)) >> 11}}
	net, err := r.estimate(ctx, at, p, w, &run.Run)
	if net == nil || err != nil {
		return run, err
	}
	run.Network = new(net.Size())
	run.Risk, run.Errors, err = r.risk(ctx, net, p, w)
	return run, err
}

// estimate returns no network if training diverged.
func (r *Regression) estimate(ctx context.Context, at place, p problem.Problem, w tasks.Workspace, run *Run) (*network.Network, error) {
	sample, err := train.Sample(ctx, p, at.n, r.Noise, run.Seed)
	if err != nil {
		return nil, err
	}
	if at.estimator == LeastSquares {
		began := time.Now()
		built, err := construct.LeastSquares(ctx, p.Set, sample, r.cellOptions(at.n))
		if err != nil {
			return nil, err
		}
		run.Seconds = time.Since(began).Seconds()
		return built.Network, nil
	}
	job := r.job(at.n, p)
	job.Table, job.Seed, job.Engine, job.Checkpoint = sample, run.Seed, w.Engine(r.Precision), filepath.Join(w.Scratch, "checkpoint")
	job.Offload = w.Offload
	if run.Training, err = train.Run(ctx, job); err != nil {
		return nil, err
	}
	run.Seconds = run.Training.Seconds
	return run.Training.Network, nil
}

// risk measures on the distribution that the samples come from, at points of their own.
func (r *Regression) risk(ctx context.Context, net *network.Network, p problem.Problem, w tasks.Workspace) (_ *float64, errs []float64, err error) {
	program, err := engine.Load(ctx, net, p.Target, w.Engine(engine.Auto))
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, program.Close()) }()
	ctx, points := progress.Quiet(ctx), p.Set.Sample(r.Samples, r.Seed)
	seen, err := program.Measure(ctx, engine.Measurement{Points: points, Keep: 1})
	if err != nil {
		return nil, nil, err
	}
	errs, err = errorsAt(ctx, program, p.Target, points, r.Seed)
	return spread.Finite(seen.L2 * seen.L2), errs, err
}

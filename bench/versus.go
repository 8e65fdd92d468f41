package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// versus times jobs in this tree and in an earlier build.
type versus struct {
	base, python string // the first is a commit, or a program
	scale        float64

	root, shared, scratch, program string
	failed                         []string
}

// all prints a Markdown table, a row at a time. It fails if answers differ, or if a job at full size misses its target.
func (v *versus) all(ctx context.Context, chosen []job) (err error) {
	if v.scratch, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(v.scratch)
	if err := v.build(ctx); err != nil {
		return err
	}
	fmt.Println("| Job | Size | Seconds (range) | CPU seconds | Earlier build's seconds | Its CPU seconds | Ratio | Target |\n|---|--:|--:|--:|--:|--:|--:|---|")
	for _, j := range chosen {
		if _, absent := os.Stat(v.shared); absent != nil && strings.Contains(j.command, "shared/") {
			fmt.Printf("| %s | skipped: there is no %s |\n", j.name, v.shared)
			continue
		}
		for _, n := range j.scaled(v.scale) {
			if err := v.rows(ctx, j, n); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				fmt.Printf("| %s | %d | FAILED: %v |\n", j.name, n, err)
				v.failed = append(v.failed, j.name)
			}
		}
	}
	if v.failed != nil {
		return fmt.Errorf("these failed or missed their targets: %s", strings.Join(v.failed, ", "))
	}
	return nil
}

// build makes this tree's command, and that of the base if it is a commit.
func (v *versus) build(ctx context.Context) (err error) {
	if v.root, err = os.Getwd(); err != nil {
		return err
	}
	v.shared, v.program = filepath.Join(v.root, "..", "shared"), filepath.Join(v.scratch, "evalgpu")
	steps := [][]string{{"go", "build", "-o", v.program, "./cmd/evalgpu"}}
	if _, absent := os.Stat(v.base); absent != nil {
		clone := filepath.Join(v.scratch, "base")
		steps = append(steps, []string{"git", "clone", "--shared", "--no-checkout", ".", clone},
			[]string{"git", "-C", clone, "checkout", v.base}, []string{"go", "-C", clone, "build", "./cmd/evalgpu"})
		v.base = filepath.Join(clone, "evalgpu")
	}
	for _, step := range steps {
		if _, err := output(exec.CommandContext(ctx, step[0], step[1:]...)); err != nil {
			return err
		}
	}
	v.base, err = filepath.Abs(v.base)
	return err
}

// rows prints one for each interface that does the job.
func (v *versus) rows(ctx context.Context, j job, n int64) (err error) {
	var base []run
	checked := min(n, cmp.Or(int64(j.baseSize), n))
	if !j.alone {
		if base, err = v.repeat(ctx, byCommand(v.base), v.base, j, checked, nil); err != nil {
			return fmt.Errorf("the earlier build: %w", err)
		}
	}
	want := base
	if checked < n {
		if _, err := v.repeat(ctx, byCommand(v.program), v.program, j, checked, base); err != nil {
			return err
		}
		want = nil
	}
	for _, through := range []struct {
		name string
		has  bool
		do   way
	}{
		{"", true, byCommand(v.program)},
		{", in Go", j.library != nil, byLibrary},
		{", in Python", j.python != "", byPython(v.python, filepath.Join(v.root, "python"), v.program)},
	} {
		if !through.has {
			continue
		}
		runs, err := v.repeat(ctx, through.do, v.program, j, n, want)
		if err != nil {
			return err
		}
		v.print(j, j.name+through.name, n, runs, base)
	}
	return nil
}

// repeat does a job five times, or as often as fills a second, and returns the runs from the
// fastest to the slowest. Each must agree with want, if there is one, before it counts.
func (v *versus) repeat(ctx context.Context, do way, program string, j job, n int64, want []run) (runs []run, err error) {
	for spent := 0.0; spent < 1 && len(runs) < 5; {
		r, err := v.once(ctx, do, program, j, n)
		if err == nil {
			err = r.meets(r)
		}
		if err == nil && want != nil {
			err = j.agree(r, want[0])
		}
		if err != nil {
			return nil, err
		}
		runs, spent = append(runs, r), spent+r.seconds
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.seconds, b.seconds) })
	return runs, nil
}

func (j job) agree(got, want run) error {
	if !slices.Equal(got.outputs, want.outputs) {
		return errors.New("the outputs differ")
	}
	for key := range strings.FieldsSeq(strings.TrimSuffix(j.same, "out.npy")) {
		a, b := got.number(key), want.number(key)
		if !(math.Abs(a-b) <= cmp.Or(j.tolerance, 1e-9)*min(math.Abs(a), math.Abs(b))) {
			return fmt.Errorf("%s is %v, and was %v", key, a, b)
		}
	}
	return errors.Join(got.meets(want), want.meets(got))
}

// meets refuses a witness of the sup error that is above the other run's upper bound.
func (r run) meets(other run) error {
	if lower, upper := r.number("sup.lower"), other.number("sup.upper"); lower > upper {
		return fmt.Errorf("the sup error is at least %v and at most %v", lower, upper)
	}
	return nil
}

// number is NaN where the answer has none.
func (r run) number(key string) float64 {
	if value, ok := r.numbers[key]; ok {
		return value
	}
	return math.NaN()
}

func (v *versus) print(j job, name string, n int64, runs, base []run) {
	own, earlier := runs[len(runs)/2], run{}
	if base != nil {
		earlier = base[len(base)/2]
	}
	ratio := earlier.seconds / own.seconds
	if j.rate != "" {
		name, ratio = name+", by points a second", own.number(j.rate)/earlier.number(j.rate)
	}
	var verdicts []string
	judge := func(what string, got, limit float64, met bool) {
		if limit == 0 {
			return
		}
		verdict := fmt.Sprintf("%s: %s", fmt.Sprintf(what, limit), figure(got))
		if !met && v.scale == 1 {
			verdict, v.failed = verdict+", MISSED", append(v.failed, j.name)
		}
		verdicts = append(verdicts, verdict)
	}
	t, regions, gap := j.target, own.number("sup.weights.regions"), own.number("sup.upper")/own.number("sup.lower")-1
	judge("ratio ≥ %v", ratio, t.ratio, ratio >= t.ratio)
	judge("seconds ≤ %v", own.seconds, t.seconds, own.seconds <= t.seconds)
	judge("CPU seconds ≤ %v", own.cpuSeconds, t.cpuSeconds, own.cpuSeconds <= t.cpuSeconds)
	judge("regions ≤ %v", regions, t.regions, regions <= t.regions)
	judge("gap ≤ %v", gap, t.gap, gap <= t.gap)
	fmt.Printf("| %s | %s | %s (%s to %s) | %s | %s | %s | %s | %s |\n", name, figure(float64(n)), figure(own.seconds), figure(runs[0].seconds),
		figure(runs[len(runs)-1].seconds), figure(own.cpuSeconds), figure(earlier.seconds), figure(earlier.cpuSeconds), figure(ratio), strings.Join(verdicts, "; "))
}

// figure leaves a cell empty for 0.
func figure(v float64) string {
	if v == 0 {
		return ""
	}
	return fmt.Sprintf("%.3g", v)
}

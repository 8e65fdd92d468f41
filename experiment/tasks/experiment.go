package tasks

import (
	"context"
	"regexp"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// An Experiment is a pointer to a struct whose JSON form is the whole request:
// everything that decides the results, seeds included, and nothing else. So that
// old folders keep opening, its fields are never removed or renamed.
//
// One whose defaults have changed can also have a method Inherit(begun Experiment). [Create]
// gives it the request that a folder holds, before it compares the two.
type Experiment interface {
	// Kind names the experiment's type, such as "sweep".
	Kind() string
	// Validate refuses a request that makes no sense. It is quick, and reads no file.
	Validate() error
	// Tasks lists the work. The same request always gives the same names.
	Tasks() []Task
	// Run does Tasks()[i], and returns a result that can be stored as JSON.
	// It may be called for several tasks at once.
	Run(ctx context.Context, i int, w Workspace) (any, error)
}

// A Task is a piece of work that needs no other's result.
type Task struct {
	// Name becomes a file's name. It has letters, digits and any of _ = . + -
	Name string
	// Seconds is a guess at the time on one core. Estimates start from it, and are
	// corrected as tasks finish.
	Seconds float64
	// Threads is the most that the task can use, or 0 for any number. Tasks that
	// leave threads free run side by side.
	Threads int
}

// Resources say where tasks run. They do not change a result, so they are no part
// of an experiment. The fields are as in [engine.Options].
type Resources struct {
	Device  string
	Threads int
}

// Engine returns the options for running in the given precision on these resources.
func (r Resources) Engine(precision engine.Precision) engine.Options {
	return engine.Options{Device: r.Device, Threads: r.Threads, Precision: precision}
}

// A Workspace is what one task is given.
type Workspace struct {
	Resources
	// Scratch is the task's own folder, for checkpoints. What an unfinished attempt
	// leaves there, the next one finds. It is removed once the result is stored.
	Scratch string

	// The task has its Threads of threads. Those on the GPU share places there.
	threads, places *semaphore.Weighted
}

// So many tasks wait for a GPU, or fewer if they hold many numbers. That leaves 4 of an
// H100's processors to the tasks that are starting or measuring.
const gpuPlaces, numbersForAPlace = 128, 100_000

// Offload runs work that waits for a GPU, and meanwhile lends the task's threads to other
// tasks. So many tasks reach the card together, where they can share its launches.
func (w Workspace) Offload(ctx context.Context, numbers int, work func() error) error {
	if w.threads == nil {
		return work()
	}
	places := int64(min(gpuPlaces, 1+numbers/numbersForAPlace))
	if err := w.places.Acquire(ctx, places); err != nil {
		return err
	}
	w.threads.Release(int64(w.Threads))
	defer w.threads.Acquire(context.WithoutCancel(ctx), int64(w.Threads)) //nolint:errcheck // only a context that ends can fail it
	defer w.places.Release(places)
	return work()
}

// MaxTasks is the limit of an experiment's size.
const MaxTasks = 50_000

var fileName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_=.+-]{0,199}$`)

func checkNames(names []string) error {
	if len(names) == 0 || len(names) > MaxTasks {
		return refusal.Errorf("an experiment has 1 to %d tasks, not %d", MaxTasks, len(names))
	}
	seen := map[string]bool{}
	for _, name := range names {
		if !fileName.MatchString(name) {
			return refusal.Errorf("%q cannot name a task", name)
		}
		folded := strings.ToLower(name) // as some file systems do
		if seen[folded] {
			return refusal.Errorf("the task %s is asked for twice", name)
		}
		seen[folded] = true
	}
	return nil
}

// A Problem is a problem as a request records it: as typed, and with a fingerprint
// that tells if a point file has changed since.
type Problem struct {
	problem.Spec
	Fingerprint string `json:"fingerprint"`
}

// Pin records a problem that came from [problem.Spec.Resolve].
func Pin(p problem.Problem) (Problem, error) {
	if p.Spec == nil {
		return Problem{}, refusal.Errorf("an experiment must be able to record its problem, so give it as a problem.Spec and not as Go values")
	}
	return Problem{*p.Spec, p.Fingerprint()}, nil
}

// Resolve returns the problem, unless it is no longer the one that was pinned.
func (p Problem) Resolve() (problem.Problem, error) {
	resolved, err := p.Spec.Resolve()
	if err == nil && resolved.Fingerprint() != p.Fingerprint {
		err = refusal.Errorf("the set %s has changed since the experiment began; restore it, or start again in another folder", p.On)
	}
	return resolved, err
}

package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A record is the file of a finished task.
type record struct {
	Task    string          `json:"task"`
	Evalgpu string          `json:"evalgpu"`
	Seconds float64         `json:"seconds"`
	Result  json.RawMessage `json:"result"`
}

// Missing is a task without a result.
type Missing struct {
	Task string `json:"task"`
	Why  string `json:"why"`
	// Refused says that the task failed because of what was asked, such as a size
	// that is too large.
	Refused bool `json:"refused"`
}

const (
	notStarted = "it has not started"
	unfinished = "it started and has not finished: it is still running, or was killed, cancelled or pre-empted"
)

// The folder has a subfolder for each of these.
const (
	resultsDir  = "results"
	attemptsDir = "attempts"
	locksDir    = "locks"
	scratchDir  = "scratch"
)

func (f *Folder) path(sub, name string) string { return filepath.Join(f.Dir, sub, name) }
func (f *Folder) resultPath(i int) string      { return f.path(resultsDir, f.names[i]+".json") }
func (f *Folder) attemptPath(i int) string     { return f.path(attemptsDir, f.names[i]+".json") }
func (f *Folder) conclusionPath() string       { return f.path("", "conclusion.json") }

// read returns the record of task i, or why there is none.
func (f *Folder) read(i int) (*record, *Missing) {
	var r record
	err := readJSON(f.resultPath(i), &r)
	if err == nil && (r.Task != f.names[i] || r.Result == nil) {
		err = errors.New("it is not this task's")
	}
	if err == nil {
		return &r, nil
	}
	missing := &Missing{Task: f.names[i], Why: notStarted}
	if !errors.Is(err, fs.ErrNotExist) {
		missing.Why = fmt.Sprintf("its result is damaged: %v", err)
	} else if err := readJSON(f.attemptPath(i), missing); err != nil && !errors.Is(err, fs.ErrNotExist) {
		missing.Why = unfinished
	}
	return nil, missing
}

// refresh opens the folders, which makes an NFS client check its view of them. Until it
// does, a file that it once found absent may stay so for a minute.
func (f *Folder) refresh() {
	for _, sub := range []string{"", resultsDir, attemptsDir} {
		if dir, err := os.Open(f.path(sub, "")); err == nil {
			_ = dir.Close()
		}
	}
}

// Outstanding counts the tasks that have no result, and have not failed since the given time.
func (f *Folder) Outstanding(since time.Time) (count int) {
	f.refresh()
	for i := range f.names {
		if _, missing := f.read(i); missing != nil {
			attempt, err := os.Stat(f.attemptPath(i))
			if err != nil || missing.Why == unfinished || attempt.ModTime().Before(since) {
				count++
			}
		}
	}
	return count
}

// Missing lists the tasks of a share that have no result.
func (f *Folder) Missing(share Share) []Missing {
	f.refresh()
	all := []Missing{}
	for i := range f.names {
		if share.has(i) {
			if _, missing := f.read(i); missing != nil {
				all = append(all, *missing)
			}
		}
	}
	return all
}

// Results returns an entry for each of the experiment's tasks, in their order. It
// is nil for those that are missing.
func Results[T any](f *Folder) ([]*T, []Missing, error) {
	if err := f.Validate(); err != nil {
		return nil, nil, err
	}
	f.refresh()
	results, all := make([]*T, len(f.names)), []Missing{}
	for i := range f.names {
		r, missing := f.read(i)
		if missing != nil {
			all = append(all, *missing)
			continue
		}
		results[i] = new(T)
		if err := json.Unmarshal(r.Result, results[i]); err != nil {
			return nil, nil, fmt.Errorf("reading %s: %w; remove it, and its task will run again", f.resultPath(i), err)
		}
	}
	return results, all, nil
}

// RequestOf returns a folder's request, which must be an E. The noun names that in the refusal.
func RequestOf[E Experiment](f *Folder, noun string) (e E, _ error) {
	if err := f.Validate(); err != nil {
		return e, err
	}
	e, ok := f.Experiment.(E)
	if !ok {
		return e, refusal.Errorf("%s holds no %s", f.Dir, noun)
	}
	return e, nil
}

// ResultsOf is [RequestOf] and [Results].
func ResultsOf[T any, E Experiment](f *Folder, noun string) (E, []*T, []Missing, error) {
	e, err := RequestOf[E](f, noun)
	if err != nil {
		return e, nil, nil, err
	}
	results, missing, err := Results[T](f)
	return e, results, missing, err
}

// Conclusion keeps what is worked out from all the results together, so that it is
// worked out once. Call it only when none is missing.
func Conclusion[T any](f *Folder, conclude func() (*T, error)) (*T, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	path, stored := f.conclusionPath(), new(T)
	if readJSON(path, stored) == nil {
		return stored, nil
	}
	conclusion, err := conclude()
	if err == nil {
		_ = writeJSON(path, conclusion) // a folder that is read-only can still be reported on
	}
	return conclusion, err
}

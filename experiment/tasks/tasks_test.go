package tasks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// squares is an experiment whose task i gives i².
type squares struct {
	Count   int     `json:"count"`
	Seconds float64 `json:"seconds,omitempty"`
	Threads int     `json:"-"`

	before func(ctx context.Context, i int, w Workspace) error
}

func (s *squares) Kind() string    { return "squares" }
func (s *squares) Validate() error { return nil }

func (s *squares) Tasks() (all []Task) {
	for i := range s.Count {
		all = append(all, Task{fmt.Sprint("of-", i), s.Seconds, s.Threads})
	}
	return all
}

func (s *squares) Run(ctx context.Context, i int, w Workspace) (any, error) {
	if s.before == nil {
		return i * i, nil
	}
	return i * i, s.before(ctx, i, w)
}

func Example() {
	dir, _ := os.MkdirTemp("", "squares")
	defer os.RemoveAll(dir)
	folder, _ := Create(context.Background(), dir, &squares{Count: 3})
	shard := func(i int) bool { return i%2 == 0 }
	_ = folder.Run(context.Background(), Options{Share: shard})

	folder, _ = Open(dir, &squares{})
	results, missing, _ := Results[int](folder)
	fmt.Println(*results[2], missing[0].Task, missing[0].Why)
	// Output: 4 of-1 it has not started
}

func create(t *testing.T, dir string, e Experiment) *Folder {
	t.Helper()
	f, err := Create(t.Context(), dir, e)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func complete(t *testing.T, f *Folder, o Options) {
	t.Helper()
	if err := f.Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	results, missing, err := Results[int](f)
	if err != nil || len(missing) > 0 {
		t.Fatal(missing, err)
	}
	for i, r := range results {
		if *r != i*i {
			t.Errorf("task %d gave %d", i, *r)
		}
	}
}

func TestFailuresAreMissingAndTriedAgainLast(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	e := &squares{Count: 6, before: func(_ context.Context, i int, w Workspace) error {
		switch i {
		case 0:
			return refusal.Errorf("too large")
		case 1:
			panic("a bug")
		case 3:
			stop()
			return os.WriteFile(filepath.Join(w.Scratch, "checkpoint"), nil, 0o600)
		}
		return nil
	}}
	f := create(t, t.TempDir(), e)
	if err := f.Run(ctx, Options{}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	want := []Missing{{"of-0", "it failed: too large", true}, {"of-1", "it failed: panic: a bug", false}, {"of-3", unfinished, false}, {"of-4", notStarted, false}, {"of-5", notStarted, false}}
	if got := f.Missing(nil); !slices.Equal(got, want) {
		t.Errorf("missing %v, want %v", got, want)
	}
	var order []int
	e.before = func(_ context.Context, i int, w Workspace) error {
		order = append(order, i)
		if exists(filepath.Join(w.Scratch, "checkpoint")) != (i == 3) {
			t.Errorf("task %d has the wrong scratch folder", i)
		}
		return nil
	}
	complete(t, f, Options{})
	if !slices.Equal(order, []int{4, 5, 0, 1, 3}) {
		t.Errorf("ran %v", order)
	}
	if left, _ := os.ReadDir(f.path(scratchDir, "")); len(left) > 0 {
		t.Errorf("scratch still has %v", left)
	}
}

func TestDamagedResultRunsAgain(t *testing.T) {
	f := create(t, t.TempDir(), &squares{Count: 2})
	complete(t, f, Options{})
	if err := os.Truncate(f.resultPath(1), 20); err != nil {
		t.Fatal(err)
	}
	if missing := f.Missing(nil); len(missing) != 1 || !strings.Contains(missing[0].Why, "damaged") {
		t.Errorf("missing %v", missing)
	}
	complete(t, f, Options{})
}

func TestRunsOnOneFolderDoEachTaskOnce(t *testing.T) {
	dir := t.TempDir()
	var runs atomic.Int64
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			f, err := Create(t.Context(), dir, &squares{Count: 30, before: func(context.Context, int, Workspace) error { runs.Add(1); return nil }})
			if err != nil || f.Run(t.Context(), Options{}) != nil || len(f.Missing(nil)) > 0 {
				t.Error("a run ended before the experiment did", err)
			}
		})
	}
	all.Wait()
	if runs.Load() != 30 {
		t.Errorf("30 tasks ran %d times", runs.Load())
	}
}

func TestNarrowTasksRunSideBySide(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	e := &squares{Count: 3, Threads: 2, before: func(_ context.Context, _ int, w Workspace) error {
		together.Done()
		together.Wait()
		if w.Threads != 2 {
			return fmt.Errorf("%d threads", w.Threads)
		}
		return nil
	}}
	complete(t, create(t, t.TempDir(), e), Options{Resources: Resources{Threads: 6}})
}

func TestOnlyALongJobGivesAnEstimate(t *testing.T) {
	for seconds, want := range map[float64]string{1: "", 600: "4 of 4 tasks to run. Estimated time: 20 min."} {
		got := ""
		ctx := progress.WithNotices(t.Context(), func(s string) { got += s })
		folder := create(t, t.TempDir(), &squares{Count: 4, Seconds: seconds})
		if err := folder.Run(ctx, Options{Resources: Resources{Threads: 2}}); err != nil {
			t.Fatal(err)
		}
		complete(t, folder, Options{})
		if !strings.HasPrefix(got, want) || want == "" && strings.Contains(got, "to run") {
			t.Errorf("said %q, want %q", got, want)
		}
	}
}

func TestRefusesWhatIsNotItsFolder(t *testing.T) {
	manifest := func(version int, kind, request, task string) string {
		return fmt.Sprintf(`{"format":"evalgpu-experiment","version":%d,"evalgpu":"v9","kind":%q,"request":%s,"tasks":[%q]}`, version, kind, request, task)
	}
	for _, c := range []struct{ file, content, message string }{
		{"thesis.tex", "", "thesis.tex"},
		{manifestName, `{"name":"mine"}`, "not written by evalgpu"},
		{manifestName, `{"form`, "cannot read"},
		{manifestName, manifest(2, "squares", `{"count":1}`, "of-0"), "use evalgpu v9"},
		{manifestName, manifest(1, "cubes", `{"count":1}`, "of-0"), "made by cubes"},
		{manifestName, manifest(1, "squares", `{"count":1,"seconds":2}`, "of-0"), "seconds is 2 there and not set here"},
		{manifestName, manifest(1, "squares", `{"count":1,"novelty":2}`, "of-0"), "novelty"},
		{manifestName, manifest(1, "squares", `{"count":1}`, "../of-0"), "cannot name a task"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Create(t.Context(), dir, &squares{Count: 1}); !refusal.Is(err) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v, want %q", c.content, err, c.message)
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("%s: the folder now has %v", c.content, entries)
		}
	}
}

func TestPinnedProblemNoticesAChangedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "points.csv")
	_ = os.WriteFile(path, []byte("1\n2\n"), 0o600)
	p, err := problem.Spec{Target: "x", On: path}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	pinned, _ := Pin(p)
	if _, err := pinned.Resolve(); err != nil {
		t.Error(err)
	}
	_ = os.WriteFile(path, []byte("1\n3\n"), 0o600)
	if _, err := pinned.Resolve(); !refusal.Is(err) {
		t.Errorf("got %v", err)
	}
}

func TestAConclusionGoesWithItsResults(t *testing.T) {
	f, drawn := create(t, t.TempDir(), &squares{Count: 2}), 0
	conclude := func() int {
		complete(t, f, Options{})
		n, _ := Conclusion(f, func() (*int, error) { drawn++; return &drawn, nil })
		return *n
	}
	first, kept := conclude(), conclude()
	if err := os.Remove(f.resultPath(1)); err != nil {
		t.Fatal(err)
	}
	if again := conclude(); first != 1 || kept != 1 || again != 2 {
		t.Errorf("the conclusions are %d, %d and %d, want 1, 1 and 2", first, kept, again)
	}
}

func TestADigestIsNamedLastAndInWords(t *testing.T) {
	there := problem.Spec{Digest: "a", On: "[0,1]"}
	for on, want := range map[string]string{"[0,1]": "the target's values or the set differ", "[0,2]": `on is "[0,1]" there and "[0,2]" here`} {
		if why := difference("problem", there, problem.Spec{Digest: "b", On: on}); why != want {
			t.Errorf("got %q, want %q", why, want)
		}
	}
}

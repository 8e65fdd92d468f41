package main

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evalgpu/evalgpu/experiment/report"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/sweep"
)

const asCommand = "EVALGPU_TEST_AS_COMMAND"

// TestMain lets the test binary stand in for the command, in the processes that tests
// and batch scripts start.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	_ = os.Setenv(asCommand, "1")
	os.Exit(m.Run())
}

func started(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, _ := os.Executable()
	process := exec.CommandContext(t.Context(), self, args...)
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	return process
}

func smallSweep(more ...string) []string {
	return append([]string{"sweep", "--target", "sin(2*pi*x)", "-N", "2,4,8", "-L", "1,2", "--samples", "2000"}, more...)
}

// machineFacts are all that may differ between two runs.
var machineFacts = regexp.MustCompile(`"(points_per_second|device)": .*`)

func sameResults(t *testing.T, a, b string) {
	t.Helper()
	a, b = machineFacts.ReplaceAllString(a, ""), machineFacts.ReplaceAllString(b, "")
	if a != b || !strings.Contains(a, `"lower"`) {
		t.Errorf("the results differ:\n%s\n%s", a, b)
	}
}

// storedResults returns the files, whose timings would change if a task ran again.
func storedResults(dir string) map[string]string {
	files := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(dir, "results"))
	for _, entry := range entries {
		if content, err := os.ReadFile(filepath.Join(dir, "results", entry.Name())); err == nil && filepath.Ext(entry.Name()) == ".json" {
			files[entry.Name()] = string(content)
		}
	}
	return files
}

func TestSweepSurvivesKillsAndASecondProcess(t *testing.T) {
	dir, kept := t.TempDir(), map[string]string{}
	unchanged := func() {
		now := storedResults(dir)
		for name, content := range kept {
			if now[name] != content {
				t.Errorf("%s was done again", name)
			}
		}
		kept = now
	}
	for round := range 4 { // the first is killed as it starts, the others some time after a further result
		process := started(t, smallSweep("-o", dir)...)
		for deadline := time.Now().Add(time.Minute); round > 0 && len(storedResults(dir)) < round && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(round) * 3 * time.Millisecond)
		_ = process.Process.Kill()
		_ = process.Wait()
		unchanged()
	}
	second := started(t, smallSweep("-o", dir, "--threads", "1")...)
	sameResults(t, succeeds(t, smallSweep("-o", dir, "--json")...), succeeds(t, smallSweep("--json")...))
	unchanged()
	if second.Wait() != nil {
		t.Error("the second process failed")
	}
}

func TestShardsMakeUpASweep(t *testing.T) {
	dir := t.TempDir()
	if half := decoded[sweep.Summary](t, smallSweep("-o", dir, "--shard", "1/2")...); len(half.Rows) != 3 || len(half.Missing) != 3 {
		t.Errorf("%d rows, and missing %v", len(half.Rows), half.Missing)
	}
	for _, format := range []string{"csv", "markdown", "latex"} {
		if table := succeeds(t, "report", dir, "--format", format); !strings.Contains(table, "Incomplete: 3 of 6 tasks missing") {
			t.Errorf("the table hides what is missing:\n%s", table)
		}
	}
	succeeds(t, smallSweep("-o", dir, "--shard", "0/2")...)
	sameResults(t, succeeds(t, "report", dir, "--json"), succeeds(t, smallSweep("--json")...))
	refuses(t, "seed is 0 there and 1 here", smallSweep("-o", dir, "--seed", "1")...)
	refuses(t, "made by sweep", "eval", "--target", "x", "-N", "1", "-L", "1", "-o", dir)
	refuses(t, "no task", "work", dir, "N=3_L=1")
}

func TestASizeTooLargeFailsAlone(t *testing.T) {
	args := []string{"sweep", "--target", "x", "-N", "2,10000000,4", "-L", "2", "--samples", "100", "-o", t.TempDir()}
	status, stdout, stderr := execute(t, args...)
	if words := strings.Join(strings.Fields(stdout), " "); status != 1 || !strings.Contains(stderr, "N=10000000_L=2") ||
		!strings.Contains(words, "at least 3 different sizes") || !strings.Contains(words, "would fit") {
		t.Errorf("exit status %d\n%s%s", status, stdout, stderr)
	}
	if summary := decoded[sweep.Summary](t, "report", args[len(args)-1]); len(summary.Rows) != 2 || summary.Rate.Fitted != nil || len(summary.Missing) != 1 {
		t.Errorf("got %+v", summary)
	}
}

func TestBadSweepsLeaveNoFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	for message, args := range map[string][]string{
		"asked for twice":  {"-N", "2"},
		"at least 1":       {"-L", "0"},
		"cannot use":       {"-N", "2,,3"},
		"no precision":     {"--precision", "float64,half"},
		"is +Inf at":       {"--target", "1/x"},
		"no method":        {"--method", "magic"},
		"i/n":              {"--shard", "3/2"},
		"needs --slurm":    {"--jobs", "2"},
		"a job array, and": {"--throttle", "2"},
		"need --slurm":     {"--", "--partition=gpu"},
		".png, .svg":       {"--plot", "rates.jpg"},
	} {
		refuses(t, message, slices.Concat(smallSweep("-o", dir), args)...)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made")
	}
	refuses(t, "with -o", smallSweep("--shard", "1/2")...)
	refuses(t, "no experiment", "report", dir)
}

func TestSplitEvalGivesTheSameAnswer(t *testing.T) {
	for _, args := range [][]string{
		{"eval", "--target", "franke", "-N", "2", "-L", "2", "--smoothing", "none", "--prove=false", "--p", "3", "--samples", "50000", "--json"},
		{"eval", "--target", "x*y", "--on", "koch", "-N", "4", "-L", "1", "--samples", "20000", "--precision", "float64", "--json"},
	} {
		inParts := append(slices.Clone(args), "--parts", "7", "-o", t.TempDir(), "--shard")
		if first := succeeds(t, append(inParts, "1/2")...); strings.Contains(first, "lower") {
			t.Errorf("half the parts gave an answer: %s", first)
		}
		var merged, whole map[string]any
		_ = json.Unmarshal([]byte(succeeds(t, append(inParts, "2/2")...)), &merged)
		_ = json.Unmarshal([]byte(succeeds(t, args...)), &whole)
		for _, report := range []map[string]any{merged, whole} {
			delete(report, "missing")
			delete(report["run"].(map[string]any), "points_per_second")
		}
		if !reflect.DeepEqual(merged, whole) {
			t.Errorf("in parts: %v\nwhole: %v", merged, whole)
		}
	}
	refuses(t, "evalgpu construct", "eval", "--target", "x", "-N", "1", "-L", "1", "-o", "net.safetensors")
}

func TestAMeasurementOutlivesItsNetwork(t *testing.T) {
	net, dir := filepath.Join(t.TempDir(), "net.safetensors"), t.TempDir()
	succeeds(t, "construct", "--target", "x^2", "-N", "2", "-L", "1", "-o", net)
	measured := decoded[sup.Report](t, "eval", net, "--samples", "1000", "-o", dir)
	succeeds(t, "construct", "--target", "x^2", "-N", "3", "-L", "1", "-o", net)
	if reported := decoded[sup.Report](t, "report", dir); !reflect.DeepEqual(reported.Sup, measured.Sup) {
		t.Errorf("reported %+v, measured %+v", reported.Sup, measured.Sup)
	}
	if status, _, stderr := execute(t, "report", dir); status != 0 || !strings.Contains(stderr, "no figure") {
		t.Errorf("exit status %d: %s", status, stderr)
	}
	if status, _, stderr := execute(t, "report", dir, "--plot", filepath.Join(dir, "error.png")); status != 2 || !strings.Contains(stderr, "not the one") {
		t.Errorf("with --plot, exit status %d: %s", status, stderr)
	}
}

// The folder in testdata is never regenerated: users keep folders like it.
func TestReportReadsVersion1(t *testing.T) {
	dir := t.TempDir()
	if summary := decoded[sweep.Summary](t, "report", "testdata/sweep-v1", "-o", dir); summary.Rate.String() != "-1.09 ± 1.83" || len(summary.Missing) != 1 {
		t.Errorf("got %v, missing %v", summary.Rate, summary.Missing)
	}
	for _, name := range []string{"errors.csv", "errors.md", "rates.tex", "rates.png", "rates-nonzeros.svg", "rates-width-depth.pdf"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() < 100 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// The first version left a smooth network's weights unbounded, and half of this measurement is of that network.
func TestAMeasurementOfVersion1Resumes(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/eval-v1")); err != nil {
		t.Fatal(err)
	}
	succeeds(t, "work", dir)
	resumed := decoded[sup.Report](t, "report", dir)
	today := decoded[sup.Report](t, "eval", "--target", "x^3", "--smoothness", "2", "-N", "8", "-L", "1", "--samples", "2000")
	if *resumed.Sup.Lower != *today.Sup.Lower || *resumed.Sup.Upper != *today.Sup.Upper || !(resumed.Network.MaxWeight > today.Network.MaxWeight) {
		t.Errorf("resumed it is %+v, and today %+v", resumed, today)
	}
}

func TestPlotFlag(t *testing.T) {
	for text, args := range map[string][]string{
		"network":             {"eval", "--target", "x<0.5 ? x : 0.5", "-N", "1", "-L", "1", "--samples", "100"},
		"worst error in each": {"eval", "--target", "x", "--on", writeFile(t, "<&>.csv", "0,0,1\n1,2,3\n2,1,0\n"), "-N", "2", "-L", "1"},
		"dimension 0.6":       {"cover", "cantor"},
		"training error":      {"train", "--data", writeFile(t, "t.csv", "0,0\n1,2\n2,1\n"), "--hidden", "4", "--steps", "20"},
		"fitted −":            smallSweep(),
	} {
		path := filepath.Join(t.TempDir(), "figure.svg")
		succeeds(t, append(args, "--plot", path)...)
		if svg, _ := os.ReadFile(path); !strings.Contains(string(svg), ">"+text) {
			t.Errorf("%q: the figure does not say %q", args, text)
		}
		refuses(t, "cannot write", append(args, "--plot", filepath.Join(path, "figure.svg"))...)
	}
}

// These folders were left half done by the first version, whose commands are repeated here.
func TestFoldersOfVersion1Resume(t *testing.T) {
	for folder, args := range map[string][]string{
		"compare-v1":    {"compare", "--target", "sin(3*x)", "--error", "1e-2", "--seeds", "1", "--steps", "4", "--batch", "16", "--samples", "500"},
		"sweep-half-v1": {"sweep", "--target", "sin(3*x)", "--method", "smooth", "--smoothness", "1,2", "-N", "2,4,8", "-L", "2", "--samples", "500"},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("testdata/"+folder)); err != nil {
			t.Fatal(err)
		}
		before := storedResults(dir)
		if out := succeeds(t, "report", dir); !strings.Contains(out, "Incomplete") {
			t.Errorf("%s:\n%s", folder, out)
		}
		result := decoded[struct{ Rows, Missing []any }](t, append(args, "-o", dir)...)
		after := storedResults(dir)
		for name := range before {
			if after[name] != before[name] {
				t.Errorf("%s: %s was done again", folder, name)
			}
		}
		if len(result.Missing) > 0 || len(result.Rows) != len(after) || len(after) <= len(before) {
			t.Errorf("%s: %d rows from %d results, and missing %v", folder, len(result.Rows), len(after), result.Missing)
		}
	}
}

func trainedSweep(more ...string) []string {
	return append([]string{"sweep", "--target", "sin(2*pi*x)", "--hidden", "4x2", "--hidden", "8,6", "--hidden", "16x2", "--seeds", "2", "--steps", "30", "--samples", "500"}, more...)
}

func TestTrainedNetworksAreASeries(t *testing.T) {
	s := decoded[sweep.Summary](t, trainedSweep("-N", "1", "-L", "1", "--optimizer", "adam,sgd")...)
	if len(s.Series) != 3 || len(s.Rows) != 1+2*3*2 || s.Series[2].Optimizer != "sgd" || s.Series[1].Nonzeros.Points != 3 || s.Series[1].Nonzeros.Predicted != nil {
		t.Fatalf("%d rows, and the series %+v", len(s.Rows), s.Series)
	}
	if row := s.Rows[4]; row.Hidden != "8,6" || row.Training.Options.Seed != 1 || row.Network.Width != 8 || row.Sup.Upper == nil {
		t.Errorf("got %+v", row)
	}
	refuses(t, "give their layers with --hidden", smallSweep("--seeds", "2")...)
	refuses(t, "no optimizer", trainedSweep("--optimizer", "adam,luck")...)
	refuses(t, "not both", smallSweep("--error", "0.1")...)
}

func TestReportOverlaysFolders(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	succeeds(t, smallSweep("-o", in("built"))...)
	succeeds(t, trainedSweep("-o", in("short"))...)
	succeeds(t, trainedSweep("-o", in("longer"), "--steps", "40")...)
	succeeds(t, trainedSweep("-o", in("other"), "--target", "x*x*pi")...)
	labels := func(dirs ...string) (all []string) {
		for _, s := range decoded[report.OverlayResult](t, append([]string{"report"}, dirs...)...).Series {
			all = append(all, s.Label)
		}
		return all
	}
	if got := labels(in("built"), in("short"), in("longer")); !slices.Equal(got, []string{"constructed", "trained with adam (short)", "trained with adam (longer)"}) {
		t.Errorf("got %q", got)
	}
	if got := labels(in("built"), in("other")); !slices.Equal(got, []string{"constructed for sin(2πx)", "trained with adam for xxπ"}) {
		t.Errorf("got %q", got)
	}
	succeeds(t, "report", in("built"), in("short"), "--title", "My <title>", "--ylabel", "ε", "--label", "", "--label", "Adam")
	svg, _ := os.ReadFile(in("built/report/overlay.svg"))
	for _, text := range []string{"My &lt;title&gt;", "ε", "constructed: fitted", "Adam: ", "nonzero weights"} {
		if !strings.Contains(string(svg), ">"+text) {
			t.Errorf("the figure does not say %q", text)
		}
	}
	refuses(t, "named twice", "report", in("built"), in("built")+"/")
	refuses(t, "report on it alone", "report", in("built"), "testdata/regress-v1")
	if status, _, stderr := execute(t, "report", in("built"), "--label", "a", "--label", "b"); status != 2 || !strings.Contains(stderr, "--label names 2 series") {
		t.Errorf("exit status %d: %s", status, stderr)
	}
	refuses(t, "with --plot", smallSweep("--title", "a")...)
}

func TestAMethodThatCannotReachAnErrorFailsItsOwnRows(t *testing.T) {
	dir := t.TempDir()
	status, stdout, _ := execute(t, "sweep", "--target", "sqrt(abs(x-0.3))", "--method", "chebyshev,interpolation", "--error", "1e-3,3e-4,1e-4", "--samples", "500", "-o", dir)
	s := decoded[sweep.Summary](t, "report", dir)
	if status != 1 || len(s.Rows) != 3 || len(s.Missing) != 3 || !strings.Contains(stdout, "Left out: 3 of 6") || !strings.Contains(s.Missing[0].Why, "--method interpolation") {
		t.Errorf("exit status %d, missing %v\n%s", status, s.Missing, stdout)
	}
	// Graded nodes undo the cusp.
	if r := s.Series[1].Nonzeros; *r.Predicted != -2 || !(math.Abs(*r.Fitted+2) < 0.3) {
		t.Errorf("fitted %v, predicted %v", r, *r.Predicted)
	}
}

func TestARowOfVersion1HasNoTimeAndKeepsItsColumns(t *testing.T) {
	dirs := []string{filepath.Join("testdata", "compare-v1"), filepath.Join("testdata", "sweep-v1")}
	lines := strings.Split(succeeds(t, append([]string{"report", "-o", t.TempDir()}, dirs...)...), "\n")
	head := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "in class") })
	last := []rune(lines[head+slices.Index(lines[head:], "")-1])
	if seconds, class := last[strings.Index(lines[head], "seconds")], last[strings.Index(lines[head], "in the fit"):]; seconds != ' ' || string(class) != "yes          unknown" {
		t.Errorf("%s\n%s", lines[head], string(last))
	}
}

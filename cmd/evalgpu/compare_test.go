package main

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/compare"
	"github.com/evalgpu/evalgpu/experiment/sup"
)

func smallComparison(more ...string) []string {
	return append([]string{"compare", "--target", "x^2", "-N", "2", "-L", "1", "--seeds", "2", "--steps", "40", "--batch", "16", "--samples", "500", "--prove=false"}, more...)
}

func smallRegression(more ...string) []string {
	return append([]string{"regress", "--target", "x^2", "--noise", "0.1", "--sizes", "50,200,8e2", "--repetitions", "2", "--steps", "40", "--samples", "500"}, more...)
}

func TestCompareHasItsRows(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector, which sees the same runs in the library")
	}
	type spread struct{ Min, Median, Max *float64 }
	result := decoded[struct {
		Rows []struct {
			Name        string
			Runs, Dead  *int
			SupLower    spread `json:"sup_lower"`
			L2, Seconds spread
		}
	}](t, smallComparison()...)
	var names []string
	for _, r := range result.Rows {
		names = append(names, r.Name)
		for _, s := range []spread{r.SupLower, r.L2, r.Seconds} {
			if *r.Runs <= *r.Dead || !(0 < *s.Min && *s.Min <= *s.Median && *s.Median <= *s.Max) {
				t.Errorf("%s: %d runs, %d dead, %v to %v", r.Name, *r.Runs, *r.Dead, *s.Min, *s.Max)
			}
		}
	}
	if got := strings.Join(names, " "); got != "constructed trained trained-same-parameters optimized fine-tuned interpolation" {
		t.Error(got)
	}
}

func TestCompareAndRegressResumeAndReport(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector, which sees the same runs in the library")
	}
	for figure, args := range map[string][]string{
		"perturbation.svg": smallComparison("--perturb", "--rows", "trained-same-parameters,interpolation"),
		"risk.svg":         smallRegression(),
	} {
		dir := filepath.Join(t.TempDir(), "run")
		args = append(args, "-o", dir)
		if out := succeeds(t, append(args, "--shard", "99/100", "--plot", filepath.Join(t.TempDir(), "empty.svg"))...); !strings.Contains(out, "Incomplete") {
			t.Errorf("nothing has run, and the output is:\n%s", out)
		}
		succeeds(t, append(args, "--shard", "1/2")...)
		half := storedResults(dir)
		out := succeeds(t, args...)
		all := storedResults(dir)
		kept := maps.Clone(all)
		maps.Copy(kept, half)
		if len(half) == 0 || len(all) <= len(half) || !maps.Equal(kept, all) {
			t.Errorf("%s: a finished task ran again, or none was left", args[0])
		}
		refuses(t, "different experiment", append(args, "--seed", "1")...)
		if report := succeeds(t, "report", dir); report != out {
			t.Errorf("the report is\n%s\nand the output was\n%s", report, out)
		}
		for _, name := range []string{figure, "learning.svg"} {
			if _, err := os.Stat(filepath.Join(dir, "report", name)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestDivergedRunsAreShown(t *testing.T) {
	wild := []string{"--optimizer", "sgd", "--rate", "1e9", "--plot", filepath.Join(t.TempDir(), "wild.svg")}
	for _, args := range [][]string{smallComparison("--rows", "trained"), smallRegression()} {
		if out := strings.Join(strings.Fields(succeeds(t, append(args, wild...)...)), " "); !strings.Contains(out, "diverged in 2 of 2 runs") {
			t.Error(out)
		}
	}
}

func TestBadComparisonsAndRegressionsLeaveNoFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	for text, args := range map[string][]string{
		"no row":           smallComparison("--rows", "best"),
		"of memory":        smallComparison("--batch", "1e10"),
		"even for N":       smallComparison("-N", "1000000"),
		"exact arithmetic": smallComparison("--precision", "exact"),
		"network's size":   {"compare", "--target", "x"},
		"no estimator":     smallRegression("--estimators", "oracle"),
		"at least 2":       smallRegression("--sizes", "1"),
		"deviation":        smallRegression("--noise", "-1"),
		"for n = 800":      smallRegression("--size-constant", "1e6"),
		"--sizes":          {"regress", "--target", "x", "--noise", "1"},
		"--dimension":      smallRegression("--on", writeFile(t, "two.csv", "0\n1\n")),
	} {
		refuses(t, text, append(args, "-o", dir)...)
		if _, err := os.Stat(dir); err == nil {
			t.Fatalf("%q left a folder", args)
		}
	}
}

func TestCompareTakesListsAndNamesItsLayers(t *testing.T) {
	training := []string{"--target", "x^2", "--steps", "40", "--batch", "16", "--samples", "500", "--prove=false", "--seed", "3"}
	s := decoded[compare.Summary](t, slices.Concat([]string{"compare", "-N", "1,2,4", "-L", "2", "--seeds", "1"}, training)...)
	if len(s.Rows) != 3*len(s.Rates) || len(s.Winners) != 3 || !strings.Contains(s.Verdict, "40 steps") {
		t.Fatalf("%d rows, %d rates, and %q", len(s.Rows), len(s.Rates), s.Verdict)
	}
	// A chord of x² is off by a quarter of its length squared, and has two weights.
	if r := s.Rates[compare.Interpolation].Nonzeros; !(math.Abs(*r.Fitted+2) < 1e-6) || *r.Predicted != -2 {
		t.Errorf("interpolation has the rate %v", r)
	}
	remade := 0
	for _, row := range s.Rows {
		if row.Hidden == "" || row.N != 1 {
			continue
		}
		run := row.Each[0]
		again := decoded[sup.Report](t, slices.Concat([]string{"train", "--hidden", row.Hidden, "--optimizer", string(run.Training.Options.Optimizer)}, training)...)
		remade++
		if *again.Sup.Lower != *run.Report.Sup.Lower || again.Network != run.Report.Network {
			t.Errorf("%s has the error %v, and --hidden %s has %v", row.Name, *run.Report.Sup.Lower, row.Hidden, *again.Sup.Lower)
		}
	}
	if remade != len(s.Rates)-3 {
		t.Errorf("%d rows name their layers", remade)
	}
}

func TestAListWhereOneValueIsExpected(t *testing.T) {
	refuses(t, `eval takes one value for -N, and "2,4" is a list or has a decimal comma; for a list use compare or sweep`, "eval", "--target", "x", "-N", "2,4", "-L", "1")
	refuses(t, "compare takes one value for --steps", smallComparison("--steps", "10,20")...)
}

func TestTheNoteMakesATrainedRowAgain(t *testing.T) {
	args := smallComparison("--optimizer", "soap", "--rate", "1e-3", "--momentum", "0", "--schedule", "linear", "--start", "he", "--points", "50", "--precision", "float64", "--seeds", "1", "-o", t.TempDir())
	screen := strings.Join(strings.Fields(succeeds(t, args...)), " ")
	flags := regexp.MustCompile(`(--optimizer soap .*) for trained and trained-same-parameters; or (.*) for optimized`).FindStringSubmatch(screen)
	if flags == nil {
		t.Fatal(screen)
	}
	rows := decoded[compare.Summary](t, args...).Rows
	for row, given := range map[*compare.Row]string{rows[1]: flags[1], rows[2]: flags[1], rows[3]: flags[2]} {
		again := decoded[sup.Report](t, strings.Fields("train --target x^2 --samples 500 --prove=false --hidden "+row.Hidden+" "+given)...)
		if *again.L2 != *row.L2.Median {
			t.Errorf("%s has the error %v, and %s gives %v", row.Name, *row.L2.Median, given, *again.L2)
		}
	}
	if tuned := rows[4]; tuned.Name != compare.FineTuned || tuned.Each[0].Training.Options.Optimizer != "adam" {
		t.Errorf("%s has %+v", tuned.Name, tuned.Each[0].Training.Options)
	}
}

func TestASearchedMethodIsShown(t *testing.T) {
	for _, args := range [][]string{{"sweep"}, {"compare", "--rows", "constructed,interpolation"}} {
		dir := t.TempDir()
		screen := succeeds(t, append(args, "--target", "abs(x-0.25)", "--error", "0.1", "--samples", "100", "-o", dir)...)
		if table := succeeds(t, "report", dir, "--format", "csv"); !strings.Contains(table, ",method,width") || !strings.Contains(table, ",exact,2,") {
			t.Error(table)
		}
		if args[0] == "compare" && !strings.Contains(screen, "used no values") {
			t.Error(screen)
		}
	}
}

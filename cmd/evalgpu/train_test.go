package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
)

type trained struct {
	sup.Report
	Training train.Result
}

func quickTraining(args ...string) []string {
	return append([]string{"train", "--steps", "300", "--batch", "64", "--samples", "2000", "--device", "cpu"}, args...)
}

func TestATrainedNetworkRemembersItsProblem(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "net.safetensors")
	first := decoded[trained](t, quickTraining("--target", "x^2", "--on", "[3,5]", "--hidden", "16x2", "-o", path, "--checkpoint-every", "1ns")...)
	again := decoded[sup.Report](t, "eval", path, "--samples", "2000", "--device", "cpu")
	if first.Training.Outcome != train.Trained || !(*first.Sup.Lower < 0.3) || *again.Sup.Lower != *first.Sup.Lower {
		t.Errorf("%s with the error %v, and eval finds %v", first.Training.Outcome, *first.Sup.Lower, *again.Sup.Lower)
	}
	if files, _ := os.ReadDir(folder); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
	for _, flag := range []string{"--like", "--from"} {
		if r := decoded[trained](t, quickTraining(flag, path)...); r.Set != first.Set || r.Network.Width != 16 || r.Network.Depth != 2 {
			t.Errorf("%s gives %+v on %s", flag, r.Network, r.Set)
		}
	}
}

func TestTrainingOnATable(t *testing.T) {
	text := "year,price\n"
	for year := 1950; year < 2000; year++ {
		text += fmt.Sprintf("%d,%d\n", year, 1000*max(year-1970, 0))
	}
	table := writeFile(t, "prices.csv", text)
	args := quickTraining("--data", table, "--hidden", "16,8")
	if r := decoded[trained](t, args...); r.Training.ValuesSeen != 50 || !(r.Training.Fit.Max < 1500) || r.Sup.Lower != nil || r.Network.Width != 16 {
		t.Errorf("saw %d values and fits them to %+v, with %+v", r.Training.ValuesSeen, r.Training.Fit, r.Report)
	}
	if screen := succeeds(t, append(args, "--target", "1000*max(x-1970,0)", "--on", "[1950,1999]")...); !strings.Contains(screen, "Fit") || !strings.Contains(screen, "Sup error") {
		t.Error(screen)
	}
	if _, _, stderr := execute(t, args...); !strings.Contains(stderr, `the label is the last column, "price"`) {
		t.Errorf("the label is not named: %q", stderr)
	}
	refuses(t, "as it is", append(args, "--noise", "1")...)
	refuses(t, "name a target", append(args, "--where", "x < 1970")...)
	refuses(t, "overwrite its data", append(args, "-o", table)...)
}

func TestDivergedTrainingFailsAndSavesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.safetensors")
	status, stdout, stderr := execute(t, quickTraining("--target", "x", "--hidden", "8", "--optimizer", "sgd", "--rate", "1e6", "-o", path, "--json")...)
	if _, err := os.Stat(path); status != 1 || !strings.Contains(stdout, `"diverged"`) || !strings.Contains(stderr, "at step") || err == nil {
		t.Errorf("exit status %d: %s%s", status, stdout, stderr)
	}
}

func TestBadTraining(t *testing.T) {
	refuses(t, "hidden", "train", "--target", "x")
	refuses(t, "positive", "train", "--target", "x", "--hidden", "8", "--rate", "0")
	refuses(t, "64x4", "train", "--target", "x", "--hidden", "wide")
	refuses(t, "memory", "train", "--target", "x", "--hidden", "40000x1000")
	refuses(t, "name a target", "train", "--hidden", "8")
	refuses(t, "cannot write", "train", "--target", "x", "--hidden", "8", "-o", filepath.Join(t.TempDir(), "no", "net"))
}

func TestFineTuningStartsFromTheUnscaledNetwork(t *testing.T) {
	tuned := func(flags ...string) float64 {
		path := filepath.Join(t.TempDir(), "net.safetensors")
		succeeds(t, append([]string{"construct", "--target", "sin(3*x)", "-N", "4", "-L", "2", "--smoothness", "2", "-o", path}, flags...)...)
		return *decoded[sup.Report](t, "train", "--from", path, "--steps", "20", "--batch", "16", "--samples", "200", "--prove=false", "--device", "cpu").Sup.Lower
	}
	if usual, asBuilt := tuned(), tuned("--max-weight", "1e300"); usual != asBuilt {
		t.Errorf("the error is %v, and %v from the weights as built", usual, asBuilt)
	}
}

func TestTrainingOnATuple(t *testing.T) {
	path := filepath.Join(t.TempDir(), "field.safetensors")
	first := decoded[trained](t, quickTraining("--target", "(x2, -sin(x1))", "--hidden", "16x2", "--optimizer", "auto", "-o", path)...)
	again := decoded[sup.Report](t, "eval", path, "--samples", "2000", "--device", "cpu")
	if len(first.Outputs) != 2 || !(*first.Sup.Upper < 0.03) || *again.Sup.Lower != *first.Sup.Lower {
		t.Errorf("%d outputs with the error %v to %v, and eval finds %v", len(first.Outputs), *first.Sup.Lower, *first.Sup.Upper, *again.Sup.Lower)
	}
	if screen := succeeds(t, quickTraining("--from", path, "--optimizer", "auto", "--steps", "20")...); !strings.Contains(screen, "of gauss-newton (64 points, L2, adaptive points) in float64 on cpu") {
		t.Error(screen)
	}
	refuses(t, "2 outputs, and the data 1", quickTraining("--like", path, "--target", "x1")...)
}

func TestHeldOutRowsOfATableWithTwoLabels(t *testing.T) {
	const rows = 80
	lines := []string{"speed,lift,drag"}
	for i := range rows {
		lines = append(lines, fmt.Sprintf("%d,%d,%d", i, 2*i, max(i-40, 0)))
	}
	table, path := writeFile(t, "wing.csv", strings.Join(lines, "\n")), filepath.Join(t.TempDir(), "wing.safetensors")
	args := quickTraining("--data", table, "--labels", "2", "--hold-out", "0.25", "--hidden", "16,8", "-o", path)
	held := decoded[struct {
		HeldOut sup.Report `json:"held_out"`
	}](t, args...).HeldOut
	if d := held.Data; d.Rows != rows/4 || !(d.Max < 3) || len(held.Outputs) != 2 {
		t.Fatalf("%d outputs, and %+v", len(held.Outputs), d)
	}
	if lift := held.Outputs[0].Data; lift.Label != float64(2*(lift.WorstRow-1)) || !strings.HasPrefix(lift.WorstPlace, fmt.Sprintf("row %d ", lift.WorstRow)) {
		t.Errorf("the worst row is not the file's: %+v", lift)
	}
	if screen := succeeds(t, args...); !strings.HasPrefix(screen, "Held out") {
		t.Error(screen)
	}
	tuning := quickTraining("--from", path, "--data", table, "--hold-out", "0.25")
	if text := succeeds(t, append(tuning, "--json")...); !strings.Contains(text, "may have seen the held-out rows") {
		t.Error(text)
	}
	swapped := writeFile(t, "swapped.csv", "drag,speed,lift\n20,60,120\n0,10,20\n")
	if r := decoded[sup.Report](t, "eval", path, "--data", swapped); !(r.Data.Max < 3) || r.Outputs[1].Target != "drag" {
		t.Errorf("by name, the columns give %+v", r.Data)
	}
	refuses(t, "--labels is for a table", quickTraining("--target", "x", "--hidden", "4", "--labels", "2")...)
}

func TestATablesBoxIsTheDefaultSet(t *testing.T) {
	table, dir := writeFile(t, "wing.csv", "speed,lift\n10,1\n20,3\n30,4\n"), t.TempDir()
	fitted, other, both := filepath.Join(dir, "fitted.onnx"), filepath.Join(dir, "other.safetensors"), filepath.Join(dir, "both.safetensors")
	succeeds(t, quickTraining("--data", table, "--hidden", "8", "-o", fitted)...)
	succeeds(t, quickTraining("--target", "x", "--on", "[2,3]", "--hidden", "8", "-o", other)...)
	for _, c := range []struct {
		set  string
		args []string
	}{
		{"[10,30]", []string{"eval", fitted, "--target", "x"}},
		{"[10,30]", []string{"eval", fitted, "--target", other}},
		{"[2,3]", []string{"eval", other, "--target", fitted}},
		{"[0,1]", []string{"eval", fitted, "--target", "x", "--on", "[0,1]"}},
		{"[10,30]", quickTraining("--from", fitted, "--target", "x")},
		{"[10,30]", quickTraining("--data", table, "--hidden", "8", "--target", "x", "-o", both)},
		{"[10,30]", []string{"eval", both}},
	} {
		if set := decoded[sup.Report](t, append(c.args, "--samples", "100")...).Set; set != c.set {
			t.Errorf("%q: on %s, want %s", c.args, set, c.set)
		}
	}
	if notes := decoded[sup.Report](t, "eval", fitted, "--data", table).Notes; len(notes) != 0 {
		t.Error(notes)
	}
	notes := decoded[sup.Report](t, "eval", fitted, "--data", writeFile(t, "drag.csv", "speed,drag\n10,1\n")).Notes
	if len(notes) != 1 || !strings.Contains(notes[0], `"lift", and is measured against "drag"`) {
		t.Error(notes)
	}
	refuses(t, "with --data", "eval", fitted)
	refuses(t, "with --data", "eval", fitted, table)
	refuses(t, "not a formula; --data", "eval", fitted, "--target", table)
	refuses(t, "it is a table", "eval", table)
}

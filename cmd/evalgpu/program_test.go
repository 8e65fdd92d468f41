//go:build unix

package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/evalgpu/evalgpu"
)

const asProgram = "as-program"

// init makes the test binary a target program: as-program BEHAVIOUR FOLDER. It is written from the docs of the protocol.
func init() {
	if len(os.Args) == 4 && os.Args[1] == asProgram {
		serveValues(os.Args[2], os.Args[3])
		syscall.Exit(0) // os.Exit would wait a second under the race detector
	}
}

func serveValues(behaviour, dir string) {
	alive := flock.New(filepath.Join(dir, "alive"))
	_ = alive.RLock()
	defer alive.Close()
	if behaviour == "sleeps" {
		time.Sleep(time.Hour)
	}
	var header [2]uint64
	requests := 0
	for ; binary.Read(os.Stdin, binary.LittleEndian, &header) == nil; requests++ {
		n, d := int(header[0]), int(header[1])
		x, y := make([]float64, n*d), make([]float64, n)
		_ = binary.Read(os.Stdin, binary.LittleEndian, x)
		for i := range y {
			y[i] = x[i*d] * x[i*d+d-1]
			if behaviour == "doubles" {
				y[i] *= 2
			} else if behaviour == "NaN" && x[i*d] == 1 {
				y[i] = math.NaN()
			}
		}
		if requests == 3 { // in the middle of the work
			misbehave(behaviour, dir)
		}
		_ = binary.Write(os.Stdout, binary.LittleEndian, header[0])
		_ = binary.Write(os.Stdout, binary.LittleEndian, y)
	}
	_ = os.WriteFile(filepath.Join(dir, "requests"), []byte(strconv.Itoa(requests)), 0o600)
}

func misbehave(behaviour, dir string) {
	switch behaviour {
	case "dies", "hangs", "prints":
		fmt.Fprintln(os.Stderr, "the solver's last words")
		child := exec.Command(os.Args[0], asProgram, "sleeps", dir)
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		_ = child.Start()
	}
	switch behaviour {
	case "dies":
		os.Exit(3)
	case "hangs":
		time.Sleep(time.Hour)
	case "prints":
		fmt.Println("ok")
	case "miscounts":
		_, _ = os.Stdout.Write(make([]byte, 8))
	}
}

// program returns the command of a program that gives x·y, and the folder where it leaves its traces.
func program(t *testing.T, behaviour string) (command, dir string) {
	self, _ := os.Executable()
	dir = filepath.Join(t.TempDir(), "a $HOME; `b` *")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("'%s' %s %s '%s'", self, asProgram, behaviour, dir), dir
}

func leavesNoProcess(t *testing.T, dir string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	alive := flock.New(filepath.Join(dir, "alive"))
	defer alive.Close()
	if locked, err := alive.TryLockContext(ctx, 10*time.Millisecond); !locked {
		t.Errorf("a process is left: %v", err)
	}
}

func TestAProgramGivesAWitnessAndNoUpperEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long under the race detector")
	}
	command, dir := program(t, "works")
	for _, more := range [][]string{nil, {"--method", "smooth"}, {"--method", "smooth", "--embed", "3"}, {"--where", "x < y"}} {
		network := filepath.Join(t.TempDir(), "n.safetensors")
		succeeds(t, append([]string{"construct", "--target-program", command, "--on", "[0,1]^2", "-N", "3", "-L", "2", "-o", network}, more...)...)
		got := decoded[evalgpu.Result](t, "eval", network, "--target-program", command, "--samples", "20000")
		want := decoded[evalgpu.Result](t, "eval", network, "--target", "x*y", "--samples", "20000", "--prove=false")
		if *got.L2 != *want.L2 || !(math.Abs(*got.Sup.Lower-*want.Sup.Lower) < 1e-12) || !(*got.Sup.Lower < 0.5) {
			t.Errorf("%q: errors of %v and %v, and with the formula %v and %v", more, *got.L2, *got.Sup.Lower, *want.L2, *want.Sup.Lower)
		}
		if got.Sup.Upper != nil || got.Theorem == nil || !strings.Contains(strings.Join(got.Notes, " "), "not a formula") {
			t.Errorf("%q: the report is %+v", more, got.Report)
		}
	}
	leavesNoProcess(t, dir)
}

func TestAProgramIsAskedInBatches(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long under the race detector")
	}
	command, dir := program(t, "works")
	for job, most := range map[string]int{
		"construct -N 16 -L 8 -o n.safetensors":                                    30,
		"construct -N 16 -L 8 -o n.safetensors --method smooth":                    30,
		"construct -N 8 -L 4 -o n.safetensors --where x<y":                         30,
		"construct --error 0.01 -o n.safetensors --method chebyshev":               100,
		"construct --error 0.01 -o n.safetensors --method interpolation":           100,
		"eval -N 2 -L 2 --samples 1e5 --plot error.svg":                            600,
		"train --hidden 8 --steps 100 --samples 1e4":                               600,
		"sweep -N 2,3 -L 1 --samples 1e4":                                          7000,
		"regress --sizes 50 --repetitions 1 --noise 0.1 --steps 20 --samples 1000": 7000,
	} {
		t.Chdir(t.TempDir())
		succeeds(t, append(strings.Fields(job), "--target-program", command, "--on", "[0,1]^2")...)
		text, _ := os.ReadFile(filepath.Join(dir, "requests"))
		if requests, err := strconv.Atoi(string(text)); err != nil || requests > most {
			t.Errorf("%s made %q requests, and should make at most %d", job, text, most)
		}
	}
}

func TestAProgramsFailureIsNamed(t *testing.T) {
	for behaviour, want := range map[string]string{
		"dies":      "ended without an answer (exit status 3). Its standard error:\nthe solver's last words",
		"hangs":     "raise --target-timeout. Its standard error:\nthe solver's last words",
		"prints":    `printed the text "ok"`,
		"miscounts": "not with the count",
		"NaN":       "is NaN at x = (1, 0)",
	} {
		command, dir := program(t, behaviour)
		timeout := map[bool]string{true: "2s", false: "1m"}[behaviour == "hangs"]
		refuses(t, want, "eval", "--target-program", command, "--target-timeout", timeout, "--on", "[0,1]^2", "-N", "2", "-L", "2")
		leavesNoProcess(t, dir)
	}
	command, _ := program(t, "dies")
	refuses(t, "last words", "train", "--target-program", command, "--on", "[0,1]", "--hidden", "4")
	for _, c := range [][]string{
		{"cannot start", "--target-program", "./missing", "--on", "[0,1]"},
		{"no shell", "--target-program", "a | b", "--on", "[0,1]"},
		{"no shell", "--target-program", "a 'b", "--on", "[0,1]"},
		{"empty", "--target-program", " "},
		{"name the set", "--target-program", command},
		{"--target and --target-program", "--target-program", command, "--target", "x"},
	} {
		refuses(t, c[0], append(c[1:], "eval", "-N", "2", "-L", "2")...)
	}
}

func TestAnInterruptEndsTheProgram(t *testing.T) {
	command, dir := program(t, "sleeps")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if status := run(ctx, []string{"eval", "--target-program", command, "--on", "[0,1]", "-N", "2", "-L", "2"}, io.Discard, io.Discard); status != 1 {
		t.Errorf("exit status %d", status)
	}
	leavesNoProcess(t, dir)
}

func TestAFileNeverRunsAProgram(t *testing.T) {
	command, dir := program(t, "works")
	t.Chdir(t.TempDir())
	given := []string{"--target-program", command, "--on", "[0,1]"}
	sweep := []string{"sweep", "-N", "2,3", "-L", "1", "--samples", "1000", "--holder-exponent", "1", "-o", "runs"}
	succeeds(t, append([]string{"construct", "-N", "2", "-L", "2", "-o", "built.safetensors"}, given...)...)
	succeeds(t, append([]string{"train", "--hidden", "4", "--steps", "5", "--samples", "1000", "-o", "trained.onnx"}, given...)...)
	succeeds(t, append(append(sweep, "--shard", "1/2"), given...)...)
	if err := os.Remove(filepath.Join(dir, "alive")); err != nil {
		t.Fatal(err)
	}
	for _, job := range []string{"eval built.safetensors", "eval trained.onnx", "train --from built.safetensors", "work runs"} {
		refuses(t, "give it again with --target-program", strings.Fields(job)...)
	}
	succeeds(t, "report", "runs")
	if _, err := os.Stat(filepath.Join(dir, "alive")); err == nil {
		t.Error("the program was run")
	}
	other, _ := program(t, "doubles")
	refuses(t, "are now others", "work", "runs", "--target-program", other)
	succeeds(t, "work", "runs", "--target-program", command)
}

func TestSlurmPassesOnTheProgram(t *testing.T) {
	command, _ := program(t, "works")
	onlyPrograms(t, map[string]string{"sbatch": fakeSbatch})
	t.Setenv("ELEMENTS", "0 1")
	sweep := []string{"sweep", "--target-program", command, "--on", "[0,1]", "-N", "2,3", "-L", "1", "--samples", "1000", "--holder-exponent", "1", "--json"}
	sameResults(t, succeeds(t, append(sweep, "-o", t.TempDir(), "--slurm")...), succeeds(t, sweep...))
}

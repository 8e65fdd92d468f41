package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/internal/benchcase"
)

// A run is one answer to a job, and what it cost. Only a command's has cpuSeconds.
type run struct {
	numbers             map[string]float64 // those of the JSON, by keys such as rows.0.l2
	outputs             []float64          // those of out.npy
	seconds, cpuSeconds float64
}

// A way does a job in the current folder, and returns its JSON.
type way func(ctx context.Context, j job, n int64, cost *run) ([]byte, error)

func sized(text string, n int64) string {
	return strings.ReplaceAll(text, "{n}", strconv.FormatInt(n, 10))
}

func byCommand(program string) way {
	return func(ctx context.Context, j job, n int64, cost *run) ([]byte, error) {
		if j.name == "work" { // which prints nothing
			_, err := execute(ctx, program, sized(j.command, n), cost)
			return []byte("{}"), err
		}
		return execute(ctx, program, sized(j.command, n)+" --json", cost)
	}
}

func byLibrary(ctx context.Context, j job, n int64, cost *run) ([]byte, error) {
	began := time.Now()
	result, err := j.library(ctx, n)
	cost.seconds = time.Since(began).Seconds()
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

// timedInPython leaves out the interpreter's start and the imports, which a notebook pays once.
const timedInPython = `import json, sys, time, numpy, evalgpu
began = time.perf_counter()
result = eval(sys.argv[1])
print(time.perf_counter() - began)
if isinstance(result, numpy.ndarray):
    numpy.save("out.npy", result)
print(json.dumps(getattr(result, "json", {})))`

func byPython(python, module, program string) way {
	return func(ctx context.Context, j job, n int64, cost *run) ([]byte, error) {
		cmd := exec.CommandContext(ctx, python, "-c", timedInPython, sized(j.python, n))
		cmd.Env = append(os.Environ(), "PYTHONPATH="+module, "EVALGPU_COMMAND="+program)
		printed, err := output(cmd)
		if err != nil {
			return nil, err
		}
		seconds, answer, _ := bytes.Cut(printed, []byte("\n"))
		return answer, json.Unmarshal(seconds, &cost.seconds)
	}
}

func execute(ctx context.Context, program, arguments string, cost *run) ([]byte, error) {
	args, err := shellwords.Parse(arguments)
	if err != nil {
		return nil, err
	}
	cmd, began := exec.CommandContext(ctx, program, args...), time.Now()
	printed, err := output(cmd)
	if err == nil {
		cost.seconds = time.Since(began).Seconds()
		cost.cpuSeconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	}
	return printed, err
}

// output is cmd.Output, with the program's own message in the error.
func output(cmd *exec.Cmd) ([]byte, error) {
	printed, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(failure.Stderr))
	}
	return printed, err
}

var pointFile = regexp.MustCompile(`([a-z][a-z-]*)-(\d+)\.(?:npy|csv)`)

// once does a job in a fresh folder, whose input the given program makes.
func (v *versus) once(ctx context.Context, do way, program string, j job, n int64) (r run, err error) {
	folder := filepath.Join(v.scratch, "job")
	if err := errors.Join(os.Chdir(v.scratch), os.RemoveAll(folder), os.Mkdir(folder, 0o700), os.Chdir(folder), os.Symlink(v.shared, "shared")); err != nil {
		return r, err
	}
	for _, match := range pointFile.FindAllStringSubmatch(sized(j.command, n), -1) {
		kept := filepath.Join(v.scratch, match[0])
		if err := errors.Join(keepPoints(kept, match[1], int(n)), os.Link(kept, match[0])); err != nil {
			return r, err
		}
	}
	if j.before != "" {
		if _, err := execute(ctx, program, sized(j.before, n), &run{}); err != nil {
			return r, err
		}
	}
	printed, err := do(ctx, j, n, &r)
	if err != nil {
		return r, err
	}
	if j.same == "out.npy" {
		outputs, err := domain.ReadPoints(j.same, domain.ReadOptions{})
		if err != nil {
			return r, err
		}
		r.outputs = outputs.Coordinates
	}
	var answer any
	err = json.Unmarshal(printed, &answer)
	r.numbers = map[string]float64{}
	r.collect("", answer)
	return r, err
}

func keepPoints(path, on string, n int) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	set, err := domain.Parse(on, domain.ReadOptions{})
	if err != nil {
		return err
	}
	return domain.WritePoints(path, benchcase.Shuffled(set, n, 0))
}

func (r *run) collect(prefix string, value any) {
	switch value := value.(type) {
	case float64:
		r.numbers[strings.TrimSuffix(prefix, ".")] = value
	case []any:
		for i, item := range value {
			r.collect(prefix+strconv.Itoa(i)+".", item)
		}
	case map[string]any:
		for key, item := range value {
			r.collect(prefix+key+".", item)
		}
	}
}

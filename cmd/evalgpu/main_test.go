package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// execute runs the command in this process.
func execute(t testing.TB, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	status = run(t.Context(), args, &out, &errs)
	return status, out.String(), errs.String()
}

// succeeds returns the standard output of a command that must exit with 0.
func succeeds(t testing.TB, args ...string) string {
	t.Helper()
	status, stdout, stderr := execute(t, args...)
	if status != 0 {
		t.Fatalf("%q: exit status %d: %s", args, status, stderr)
	}
	return stdout
}

// decoded runs a command with --json, whose output must be one object.
func decoded[T any](t testing.TB, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeeds(t, append(args, "--json")...)), &result); err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return result
}

// refuses checks for exit status 2, no output, and a message that has the given text.
func refuses(t *testing.T, text string, args ...string) {
	t.Helper()
	if status, stdout, stderr := execute(t, args...); status != 2 || stdout != "" || !strings.Contains(stderr, text) {
		t.Errorf("%q: exit status %d, output %q, message %q; want 2 and a message with %q", args, status, stdout, stderr, text)
	}
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryCommandShowsExamples(t *testing.T) {
	for _, command := range commands {
		name := command().Name()
		if help := succeeds(t, name, "--help"); !strings.Contains(help, "Examples:\n  evalgpu "+name) {
			t.Errorf("the help of %s has no example:\n%s", name, help)
		}
	}
}

func TestBadUsage(t *testing.T) {
	refuses(t, "unknown command", "evaluate")
	refuses(t, "unknown flag", "eval", "--tagret", "x")
	refuses(t, "a file of points", "predict", "net.safetensors")
	refuses(t, "overwrite their points", "predict", "net.safetensors", "x.csv", "-o", "./x.csv")
}

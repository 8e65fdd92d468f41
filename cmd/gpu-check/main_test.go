package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/engine"
)

func TestReport(t *testing.T) {
	first := engine.Devices()[0]
	if first.Usable && !first.Simulated {
		t.Skip("on a real card, run `make gpu-check`")
	}
	path := filepath.Join(t.TempDir(), "report.md")
	err := run(t.Context(), path, io.Discard)
	if !first.Usable {
		if err == nil || !strings.Contains(err.Error(), first.Detail) {
			t.Errorf("without a card: %v", err)
		}
		return
	}
	report, _ := os.ReadFile(path)
	if text := string(report); err != nil || !strings.Contains(text, first.Detail) || !strings.Contains(text, " 0 failed") || strings.Contains(text, "Speed") {
		t.Errorf("%v\n%s", err, text)
	}
}

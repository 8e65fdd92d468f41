package onnx_test

import (
	"strings"
	"testing"

	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network/netfile"
	"github.com/evalgpu/evalgpu/network/onnx"
)

func TestPyTorchFilesThatAreRefused(t *testing.T) {
	files := onnx.Refusals(t, nil, "refused", t.TempDir())
	if len(files) < 10 {
		t.Errorf("%d files, want 10, and more with the newer exporter", len(files))
	}
	for path, phrases := range files {
		_, err := netfile.Load(path)
		for _, phrase := range phrases {
			if !refusal.Is(err) || !strings.Contains(err.Error(), phrase) {
				t.Errorf("got %v, want a refusal with %q", err, phrase)
			}
		}
	}
}

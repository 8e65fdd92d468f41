package main

import (
	"strings"
	"testing"
	"time"
)

func TestABarShowsBeforeItsFirstPercent(t *testing.T) {
	var out strings.Builder
	b := &bars{out: &out, stage: "evaluating", began: time.Now().Add(-quietTime)}
	b.report("evaluating", 1000, 1e10)
	if !strings.Contains(out.String(), "evaluating") {
		t.Errorf("got %q", out.String())
	}
}

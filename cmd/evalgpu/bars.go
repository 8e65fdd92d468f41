package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/evalgpu/evalgpu/internal/progress"
)

// withBars shows the progress of the context's work, if stderr is a terminal.
func withBars(ctx context.Context, stderr io.Writer) context.Context {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return ctx
	}
	b := &bars{out: stderr}
	return progress.With(context.WithValue(ctx, barsKey{}, b), b.report)
}

type barsKey struct{}

// hideBars clears the bar that is showing, so that something else can be printed.
func hideBars(ctx context.Context) {
	if b, ok := ctx.Value(barsKey{}).(*bars); ok {
		b.report("", 0, 0)
	}
}

// bars shows one bar at a time.
type bars struct {
	sync.Mutex
	out   io.Writer
	stage string
	began time.Time
	bar   *progressbar.ProgressBar
}

// quietTime keeps short stages from flickering.
const quietTime = 200 * time.Millisecond

func (b *bars) report(stage string, done, total int64) {
	b.Lock()
	defer b.Unlock()
	if stage != b.stage || done >= total {
		if b.bar != nil {
			_ = b.bar.Clear()
		}
		b.stage, b.began, b.bar = stage, time.Now(), nil
	}
	if time.Since(b.began) < quietTime {
		return
	}
	if b.bar == nil {
		// Without the count, a bar is drawn only when its percentage changes, and a long run looks stuck.
		b.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(b.out), progressbar.OptionSetDescription(stage),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetPredictTime(true), progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(16)) // leaves the line within 80 columns
	}
	if b.bar.GetMax64() != total {
		b.bar.ChangeMax64(total)
	}
	_ = b.bar.Set64(done)
}

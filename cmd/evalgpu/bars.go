package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/evalgpu/evalgpu"
)

// withBars shows the progress of the context's work until stop is called, if stderr is a terminal.
func withBars(ctx context.Context, stderr io.Writer) (_ context.Context, stop func()) {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return ctx, func() {}
	}
	return showBars(ctx, stderr)
}

func showBars(ctx context.Context, out io.Writer) (_ context.Context, stop func()) {
	b := newBars(out)
	return evalgpu.WithProgress(context.WithValue(ctx, barsKey{}, b), b.report), b.stop
}

type barsKey struct{}

// hideBars clears the bar that is showing, so that something else can be printed.
func hideBars(ctx context.Context) {
	if b, ok := ctx.Value(barsKey{}).(*bars); ok {
		b.report("", 0, 0)
	}
}

// bars shows one bar at a time, and a spinner for work that counts nothing.
type bars struct {
	sync.Mutex
	out         io.Writer
	stage       string // "" while something else is printed
	done, total int64  // total is −1 for the spinner
	began       time.Time
	bar         *progressbar.ProgressBar
	redraw      *time.Timer
	stopped     bool
}

const (
	// quietTime keeps short stages from flickering.
	quietTime = 200 * time.Millisecond
	// betweenStages is the spinner's name. It waits longer, since most such pauses are short.
	betweenStages, spinnerQuietTime = "working", time.Second
)

func newBars(out io.Writer) *bars {
	b := &bars{out: out, stage: betweenStages, total: -1, began: time.Now()}
	b.Lock()
	defer b.Unlock()
	b.redraw = time.AfterFunc(quietTime, func() {
		b.Lock()
		defer b.Unlock()
		if !b.stopped {
			b.draw()
			b.redraw.Reset(quietTime)
		}
	})
	return b
}

func (b *bars) stop() {
	b.Lock()
	defer b.Unlock()
	b.begin("")
	b.stopped = true
}

func (b *bars) report(stage string, done, total int64) {
	b.Lock()
	defer b.Unlock()
	if stage != "" && done >= total {
		stage, done, total = betweenStages, 0, -1
		b.begin(stage)
	} else if stage != b.stage {
		b.begin(stage)
	}
	b.done, b.total = done, total
	b.draw()
}

func (b *bars) begin(stage string) {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
	b.stage, b.began, b.bar = stage, time.Now(), nil
}

func (b *bars) draw() {
	if age := time.Since(b.began); b.stopped || b.stage == "" || age < quietTime || b.total < 0 && age < spinnerQuietTime {
		return
	}
	if b.bar == nil {
		options := []progressbar.Option{progressbar.OptionSetWriter(b.out), progressbar.OptionSetDescription(b.stage),
			progressbar.OptionThrottle(100 * time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetWidth(16)} // leaves the line within 80 columns
		if b.total > 0 { // without the count, a bar is drawn only when its percentage changes, and a long run looks stuck
			options = append(options, progressbar.OptionSetPredictTime(true), progressbar.OptionShowCount())
		}
		b.bar = progressbar.NewOptions64(b.total, options...)
	}
	if b.total < 0 {
		b.bar.Describe(b.stage) // which turns the spinner
		return
	}
	if b.bar.GetMax64() != b.total {
		b.bar.ChangeMax64(b.total)
	}
	_ = b.bar.Set64(b.done)
}

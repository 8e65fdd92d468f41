// Package evalgpu builds the ReLU networks of approximation theorems, runs them, and brackets their sup error.
//
// It has a call for each thing that the command does, and like the command it takes problems as text and
// networks as files. No call overwrites one of its inputs, and each checks its outputs' paths before the work.
// A path left empty means no such file. For Go functions as targets, or networks in memory, use the packages
// below this one: construct, engine and experiment/sup.
//
// A call that fails after it has a result, for example while drawing a figure, returns both.
// Messages name an option by its field, between backticks.
package evalgpu

import (
	"context"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// ErrBadInput is matched, under [errors.Is], by every error of this module that the caller's input caused.
// The message then names the cause and the way out. Any other error is a failure or a cancellation.
var ErrBadInput = refusal.ErrBadInput

// WithProgress returns a context in which any long call of this module tells listen that done of total
// units of a stage are finished. It may be called from several goroutines at once.
func WithProgress(ctx context.Context, listen func(stage string, done, total int64)) context.Context {
	return progress.With(ctx, listen)
}

// WithNotices returns a context in which any call of this module gives listen what a user should read
// at once, such as a skipped line of a file, or a job's number. It may be called from several goroutines at once.
func WithNotices(ctx context.Context, listen func(text string)) context.Context {
	return progress.WithNotices(ctx, listen)
}

// A Result is a network and what is known of it. Its JSON is what the command prints.
type Result struct {
	// Model is nil if training diverged.
	Model *network.Network `json:"-"`
	// Report is nil then too, and while parts of a measurement are missing.
	*sup.Report
	// Training is set by [Train].
	Training *train.Result `json:"training,omitzero"`
	// HeldOut is the error on the rows of a table that it did not train on. Its worst rows count in the whole table.
	HeldOut *sup.Report `json:"held_out,omitzero"`
	// Missing is set by an [Eval] in parts.
	Missing []tasks.Missing `json:"missing,omitzero"`
}

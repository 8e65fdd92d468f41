package evalgpu

import (
	"context"
	"io"
	"time"

	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/coprocess"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Program is another program that gives a target's values. Close ends it, and returns its failure if it had one.
type Program interface {
	formula.BatchTarget
	io.Closer
}

// NewProgram returns a target for a problem's Function. The command is split into words, and no shell
// runs it. It starts when it is first asked, and has timeout for each batch, or with 0 a minute.
func NewProgram(command string, timeout time.Duration) (Program, error) {
	if timeout < 0 {
		return nil, refusal.Errorf("`TargetTimeout` must be positive, not %v", timeout)
	}
	p, err := coprocess.New(command)
	if err != nil {
		return nil, err
	}
	if timeout > 0 {
		p.Timeout = timeout
	}
	return p, nil
}

// supply gives an experiment the function that it began with, if it began with one.
func supply(ctx context.Context, folder *tasks.Folder, function formula.Target) error {
	pinned := folder.Experiment.(interface{ Pinned() *tasks.Problem }).Pinned()
	if function == nil && pinned.Digest == "" {
		return nil
	}
	again := pinned.Spec
	if function != nil {
		again.Target, again.Digest, again.Function = "", "", function
	}
	p, err := resolve(ctx, again)
	if err != nil {
		return err
	}
	if p.Spec.Digest != pinned.Digest {
		return refusal.Errorf("%s was begun with %s on %s, and the values or the set are now others; restore them, or start again in another folder", folder.Dir, pinned.Target, pinned.On)
	}
	pinned.Function = function
	return nil
}

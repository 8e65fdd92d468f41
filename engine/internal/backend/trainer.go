package backend

import (
	"context"

	"github.com/evalgpu/evalgpu/engine/internal/plan"
	"github.com/evalgpu/evalgpu/kernels"
)

// A Trainer is a plan loaded on a device, used by one goroutine at a time.
type Trainer interface {
	// Name says where the work is done.
	Name() string
	// Run takes a step for each rule and batch, and returns the loss before each. If ctx
	// ends, it returns its error, and the losses say how many steps were taken.
	Run(ctx context.Context, rules []kernels.Rule[float64], batches []float64) (losses []float64, err error)
	State() (plan.State, error)
	SetState(plan.State) error
	Close() error
}

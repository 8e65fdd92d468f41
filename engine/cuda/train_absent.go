//go:build !gpu

package cuda

import (
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/plan"
	"github.com/evalgpu/evalgpu/kernels"
)

// LoadTrainer returns ErrNotBuilt.
func LoadTrainer[T kernels.Float](*plan.Plan, Card) (backend.Trainer, error) { return nil, ErrNotBuilt }

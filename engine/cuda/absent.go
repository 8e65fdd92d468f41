//go:build !gpu

package cuda

import (
	"context"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
)

// Cards returns ErrNotBuilt.
func Cards() ([]Card, error) { return nil, ErrNotBuilt }

// Load returns ErrNotBuilt.
func Load(context.Context, *program.Program, []Card, *backend.Backend) (*backend.Backend, error) {
	return nil, ErrNotBuilt
}

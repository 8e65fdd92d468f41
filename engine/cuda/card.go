// Package cuda is the engine's backend for NVIDIA GPUs. It is built with the tag
// gpu, and without it only says so.
package cuda

import (
	"errors"
	"fmt"
	"math"
)

// ErrNotBuilt is why a binary without the tag gpu has no cards.
var ErrNotBuilt = errors.New("this binary was built without the tag gpu; build one with `make gpu`")

// A Card is a visible GPU.
type Card struct {
	Ordinal int
	Name    string
	// Detail gives the card's name, memory and driver.
	Detail string
	// Unusable, if set, is why programs cannot run on it.
	Unusable error
}

// ID is the name that selects the card.
func (c Card) ID() string { return fmt.Sprintf("cuda:%d", c.Ordinal) }

// Simulated reports that the card is the tests' stand-in, whose speed means nothing.
func (c Card) Simulated() bool { return c.Name == "stand-in, not a GPU" }

// Agrees returns the failure of a self-check, unless the card got the CPU's numbers.
func (c Card) Agrees(what string, got, cpu []float64) error {
	for i, want := range cpu {
		if got[i] != want && (!math.IsNaN(got[i]) || !math.IsNaN(want)) {
			return fmt.Errorf("%s (%s) failed its self-check: number %d of the %s is %v, and %v on the CPU. Its results cannot be trusted; use the CPU, and report this with the output of `make gpu-check`",
				c.ID(), c.Name, i+1, what, got[i], want)
		}
	}
	return nil
}

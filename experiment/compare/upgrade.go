package compare

import (
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
)

// This file lets the same request resume a folder of the first versions.

// recordAsBefore writes a prepared request as they did: a single size without lists, and with the steps of Adam and SGD.
func (c *Comparison) recordAsBefore() {
	if sizes := c.sizes(); len(sizes) == 1 {
		c.Recipe.N, c.Recipe.L, c.Recipe.Error, c.Model = sizes[0].N, sizes[0].L, sizes[0].Error, c.Models[0]
		c.N, c.L, c.Error, c.Models = nil, nil, nil, nil
	}
	if o := c.Training.Optimizer; o == "" || o == train.Adam || o == train.SGD {
		c.Training.Steps, c.Training.Batch = c.Training.StepsAndBatch()
	}
}

// Inherit takes the defaults that such a folder was begun with. The first versions had no row
// Optimized, gave the proofs a minute, and chose a construction from fewer methods.
func (c *Comparison) Inherit(begun tasks.Experiment) {
	old, ok := begun.(*Comparison)
	if !ok {
		return
	}
	if c.defaultRows && slices.Equal(old.Rows, []Name{Constructed, Trained, SameParameters, FineTuned, Interpolation}) {
		c.Rows = old.Rows
	}
	if c.ProofTime == 0 && old.ProofTime == time.Minute {
		c.ProofTime = old.ProofTime
	}
	if c.Recipe == old.Recipe && c.Recipe.N == 0 && c.Models == nil {
		c.Model = old.Model
	}
}

package gadget

import (
	"math/big"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/internal/dyadic"
)

// Walks stores runs of non-negative integers in which neighbours differ by at
// most 1. A run costs three numbers: its first entry, and two words whose bits say
// where it goes up and where down.
type Walks struct {
	// Length is the most entries in a run.
	Length            int
	first, ups, downs []Number
	misfit            bool // a run was empty or too long
}

// Add stores the next run.
func (w *Walks) Add(run []int) {
	if len(run) == 0 || len(run) > w.Length {
		w.misfit = true
		return
	}
	var up, down big.Int
	for i := 1; i < len(run); i++ {
		if run[i] > run[i-1] {
			up.SetBit(&up, w.Length-1-i, 1)
		} else if run[i] < run[i-1] {
			down.SetBit(&down, w.Length-1-i, 1)
		}
	}
	w.first = append(w.first, dyadic.Int(run[0]))
	w.ups = append(w.ups, dyadic.New(&up, 0))
	w.downs = append(w.downs, dyadic.New(&down, 0))
}

// Len returns the number of runs.
func (w *Walks) Len() int { return len(w.first) }

// Read returns entry k of the run at the given place in a table. It is
// [Table.Read] and then [AddBits].
func (w *Walks) Read(table Table, row, column, k Signal, group int) Signal {
	if w == nil || w.misfit {
		return circuit.Invalid("each run of a walk has from 1 to Length entries")
	}
	run := table.Read(row, column, w.first, w.ups, w.downs)
	circuit.Mark("lookup", run...)
	entry := AddBits(run[0], run[1], run[2], k, w.Length-1, group)
	circuit.Mark("bit extraction", entry)
	return entry
}

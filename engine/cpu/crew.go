package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A crew shares out rounds of work that are too short to wake a thread for: its
// helpers spin between rounds. Nobody waits for a helper that has taken no part, so
// on a busy machine the caller does the work by itself.
type crew struct {
	current   atomic.Pointer[round]
	dismissed atomic.Bool
	helpers   sync.WaitGroup
}

type round struct {
	parts       int64
	do          func(thread, part int)
	taken, done atomic.Int64
}

// newCrew returns a crew of the caller, who is thread 0, and threads−1 helpers.
func newCrew(threads int) *crew {
	c := &crew{}
	c.current.Store(&round{})
	for thread := 1; thread < threads; thread++ {
		c.helpers.Go(func() {
			var last *round
			for !c.dismissed.Load() {
				spinUntil(func() bool { return c.current.Load() != last || c.dismissed.Load() })
				last = c.current.Load()
				last.join(thread)
			}
		})
	}
	return c
}

// share returns when every part is done.
func (c *crew) share(parts int, do func(thread, part int)) {
	r := &round{parts: int64(parts), do: do}
	c.current.Store(r)
	r.join(0)
	spinUntil(func() bool { return r.done.Load() == r.parts })
}

func (c *crew) dismiss() {
	c.dismissed.Store(true)
	c.helpers.Wait()
}

func (r *round) join(thread int) {
	for part := r.taken.Add(1) - 1; part < r.parts; part = r.taken.Add(1) - 1 {
		r.do(thread, int(part))
		r.done.Add(1)
	}
}

func spinUntil(ready func() bool) {
	for spins := 1; !ready(); spins++ {
		if spins%1024 == 0 {
			runtime.Gosched()
		}
	}
}

package proof

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/internal/branch"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/memory"
	"github.com/evalgpu/evalgpu/internal/model"
	"github.com/evalgpu/evalgpu/internal/progress"
)

const (
	// batchSize regions are split at once. It is fixed, so that the cores do not decide the result.
	batchSize = 256
	// A point costs as much as a region, so only the worst few of a batch are tried at one, and some of the rest.
	probes, probeEvery = 16, 8
	// maxBytes limits the open regions.
	maxBytes     = 1 << 30
	maxWitnesses = 8
	// Once the upper end can fall no further, the lower end may still rise. It has this many regions to do so.
	patience = 1 << 14

	stage = "proving the bound"
)

// A search is one run of branch and bound. A node's Upper is only its priority:
// the bounds are in its region, and end in the brackets.
type search struct {
	Options
	bounders []*bounder
	began    time.Time
	// exact encloses the outputs at a point of a cloud to their last place, and is nil for other sets.
	exact *model.Exact

	tree     branch.Search[*region, probe]
	brackets []bracket // by output
	enough   []float64 // by output: the bound at which a region needs no more work
	regions  int64
	maxOpen  int
	stop     Stop
}

// A bracket is what is known of one output's error.
type bracket struct {
	lower     float64 // the error at some point
	floor     float64 // the bound at some point, which no region around it can beat
	settled   float64 // the bound where no more work is done
	witnesses []Witness
}

func newSearch(bounders []*bounder, o Options) *search {
	outputs := len(bounders[0].errors)
	s := &search{Options: o, bounders: bounders, began: time.Now(), brackets: make([]bracket, outputs), enough: make([]float64, outputs), stop: Rounding}
	s.Time, s.tree.Threads = cmp.Or(o.Time, defaultTime), len(bounders)
	s.maxOpen = memory.Fitting(maxBytes, 1) / (256 + 48*bounders[0].dim + 8*outputs)
	for k, lower := range o.Lowers {
		s.brackets[k].lower = lower
	}
	if outputs == 1 {
		s.brackets[0].lower = max(s.brackets[0].lower, o.Lower)
	}
	return s
}

func (s *search) raiseEnough() {
	for k, b := range s.brackets {
		goal := b.lower
		// No witness is expected to reach the bound on a run's rounding, nor one where all points so far had no error.
		if s.Float32 || b.lower == 0 || s.regions > patience || b.floor == inf {
			goal = max(goal, b.floor)
		}
		switch {
		case s.exact != nil:
			goal = b.lower
		case s.Below > 0 && b.floor <= s.Below:
			goal = s.Below
		default:
			goal *= 1 + 0.97*Gap // the margin keeps the gap when both ends are printed
		}
		// It must never fall, since a region that was good enough has no plan.
		s.enough[k] = max(s.enough[k], goal, s.Below)
	}
}

func (s *search) refuted() bool {
	return s.Below > 0 && slices.ContainsFunc(s.brackets, func(b bracket) bool { return b.lower > s.Below })
}

// isOpen reports whether a region needs more work.
func (s *search) isOpen(r *region) bool {
	for k, upper := range r.uppers {
		if upper > s.enough[k] {
			return true
		}
	}
	return false
}

// settle moves a region's bounds to the brackets: all, or those that are good enough.
// It returns the largest that is left, weighted. No weight is below 1, so that is 0 only if none is left.
func (s *search) settle(r *region, all bool) (priority float64) {
	for k, upper := range r.uppers {
		if all || upper <= s.enough[k] {
			s.brackets[k].settled, r.uppers[k] = max(s.brackets[k].settled, upper), 0
		}
		priority = max(priority, r.uppers[k]*s.bounders[0].errors[k].weight)
	}
	return priority
}

func (s *search) run(ctx context.Context, roots []*region) ([]*Result, error) {
	defer progress.Report(ctx, stage, int64(s.Time), int64(s.Time))
	s.raiseEnough()
	for _, r := range roots {
		r.uppers = slices.Repeat([]float64{inf}, len(s.brackets))
		s.bounders[0].bound(r, s.enough)
		s.tree.Add(branch.Node[*region]{Region: r, Upper: s.settle(r, false)}, 0)
	}
	s.regions = int64(len(roots))
	err := s.tree.Run(ctx, branch.Rules[*region, probe]{
		GoodEnough: func() float64 { return 0 },
		BatchSize:  func() int { return s.nextBatch(ctx) },
		Branch:     func(worker int, t *step) error { return s.split(ctx, s.bounders[worker], t) },
		Record:     s.record,
	})
	if err != nil {
		return nil, err
	}
	for _, open := range s.tree.Open() {
		s.settle(open.Region, true)
	}
	results := make([]*Result, len(s.brackets))
	for k, b := range s.brackets {
		slices.Reverse(b.witnesses)
		r := &Result{Upper: b.settled, Witnesses: b.witnesses[:min(len(b.witnesses), maxWitnesses)], Regions: s.regions, Stop: s.stop}
		switch {
		case s.Below > 0 && (r.Upper <= s.Below || s.refuted()):
			r.Stop = Decided
		case s.Below == 0 && r.Upper <= (1+Gap)*b.lower:
			r.Stop = Closed
		case r.Upper <= s.enough[k]:
			r.Stop = Rounding
		}
		results[k] = r
	}
	return results, nil
}

// nextBatch returns the number of regions to split, or 0 to stop.
func (s *search) nextBatch(ctx context.Context) int {
	open, spent := s.tree.Open(), time.Since(s.began)
	switch {
	case s.refuted() || !slices.ContainsFunc(open, func(n branch.Node[*region]) bool { return s.isOpen(n.Region) }):
	case spent >= s.Time:
		s.stop = Time
	case len(open) > s.maxOpen:
		s.stop = Memory
	default:
		progress.Report(ctx, stage, int64(spent), int64(s.Time))
		if open[0].Upper == inf { // if that lasts down to one point, nothing else matters
			return 4
		}
		return batchSize
	}
	return 0
}

// A probe is the outputs and the targets at a point x, which is nil if none was tried.
type probe struct {
	x    []float64
	y, f []interval.Interval
	// idle is set if the time was up or the region needed no work. It is then its own only part.
	idle bool
}

type step = branch.Step[*region, probe]

// split bounds a region's parts. It tries a point of some regions, and of all that have no parts.
func (s *search) split(ctx context.Context, b *bounder, t *step) error {
	p, r := &t.Witness, t.Region
	if !s.isOpen(r) || time.Since(s.began) >= s.Time {
		t.Parts, t.Divisible, p.idle = append(t.Parts, t.Node), true, true
		return nil
	}
	var parts []*region
	if t.Upper < inf || t.Depth < 80*b.dim { // else it is a point for all purposes, and has no bound
		parts, t.Divisible = r.split()
	}
	for _, part := range parts {
		part.uppers = slices.Clone(r.uppers)
		b.bound(part, s.enough)
		t.Parts = append(t.Parts, branch.Node[*region]{Region: part})
	}
	if t.Divisible && t.Rank >= probes && t.Rank%probeEvery != 0 {
		return nil
	}
	p.x = r.point()
	p.y, p.f = b.at(p.x)
	if s.exact == nil || t.Divisible {
		return nil
	}
	exact, err := s.exact.Outputs(ctx, p.x)
	for k := 0; err == nil && k < len(exact); k++ {
		p.y[k] = p.y[k].Intersect(exact[k])
		r.uppers[k] = min(r.uppers[k], p.y[k].Sub(p.f[k]).Mag())
	}
	return err
}

func (s *search) record(t *step) {
	if !t.Witness.idle {
		s.regions += int64(len(t.Parts))
	}
	for k := range t.Witness.y {
		s.brackets[k].record(t.Witness.x, t.Witness.y[k], t.Witness.f[k])
	}
	if !t.Divisible {
		for k, upper := range t.Region.uppers {
			s.brackets[k].floor = max(s.brackets[k].floor, upper)
		}
		s.settle(t.Region, true)
	}
	s.raiseEnough()
	for i := range t.Parts {
		t.Parts[i].Upper = s.settle(t.Parts[i].Region, false)
	}
}

// record takes note of the output y and the target f at the point x.
func (b *bracket) record(x []float64, y, f interval.Interval) {
	e := y.Sub(f).Abs()
	if !e.IsFinite() {
		b.floor = inf
		return
	}
	if e.Lo > b.lower {
		b.lower, b.witnesses = e.Lo, append(b.witnesses, Witness{slices.Clone(x), e.Lo})
	}
	// A region's bound has some rounding that a point's may be spared.
	b.floor = max(b.floor, e.Hi+16*ulp*f.Mag(), 0x1p20*underflow)
}

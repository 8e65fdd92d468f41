// Package bound proves an upper bound on a construction's error by branch and bound,
// and keeps the worst point that it sees in each cell.
package bound

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/internal/branch"
	"github.com/evalgpu/evalgpu/internal/progress"
)

// A Region is a part of the set. Different regions are used concurrently.
type Region interface {
	// Upper is a proved bound on the error in the region, or +Inf.
	Upper() float64
	// Probe looks for a point of the region where the error is large.
	Probe() (Witness, error)
	// Split returns regions that together contain this one. It fails if the region
	// is too small to split.
	Split() (parts []Region, ok bool)
}

// A Witness is the error at a point. Only the worst of each cell is kept.
type Witness struct {
	Point []float64
	Error float64
	Cell  int
}

// A Search refines a bound. Its result does not depend on the number of cores.
type Search struct {
	// Gap is how far the bound may stay above the worst witness, as a fraction.
	Gap float64
	// Floor is a bound that is good enough, whatever the witnesses show.
	Floor float64
	// Splits is the most regions that Run splits.
	Splits int
	// WideGap takes the place of Gap after Patience splits, if that is not 0.
	WideGap  float64
	Patience int
	// Wanted, if not 0, ends the search once a witness shows that no bound can be so low.
	Wanted float64

	tree      branch.Search[Region, Witness]
	seen      float64
	witnesses map[int]Witness
}

// A Result is what a search proved and saw.
type Result struct {
	// Upper bounds the error in all regions, and may be +Inf.
	Upper float64
	// Loosest is a point of the worst region that is left, or else the worst witness.
	Loosest []float64
	// Witnesses are the worst points seen, the worst first.
	Witnesses []Witness
}

const (
	maxWitnesses = 64
	batchSize    = 128
)

// See records a witness.
func (s *Search) See(w Witness) {
	if w.Point == nil {
		return
	}
	if s.witnesses == nil {
		s.witnesses = map[int]Witness{}
	}
	if old, ok := s.witnesses[w.Cell]; !ok || w.Error > old.Error {
		s.witnesses[w.Cell] = w
	}
	s.seen = max(s.seen, w.Error)
	if len(s.witnesses) > 16*maxWitnesses {
		worst := s.worstWitnesses()
		clear(s.witnesses)
		for _, w := range worst {
			s.witnesses[w.Cell] = w
		}
	}
}

func (s *Search) worstWitnesses() []Witness {
	worst := slices.SortedFunc(maps.Values(s.witnesses), func(a, b Witness) int {
		return cmp.Or(cmp.Compare(b.Error, a.Error), cmp.Compare(a.Cell, b.Cell))
	})
	return worst[:min(len(worst), maxWitnesses)]
}

// GoodEnough returns the bound below which a region needs no more work.
func (s *Search) GoodEnough() float64 { return max((1+s.Gap)*s.seen, s.Floor, s.tree.Floor) }

// Settle accounts for a region with the given bound, if that is good enough.
// Otherwise it returns false, and the region must be added.
func (s *Search) Settle(upper float64) bool { return s.tree.Settle(upper, s.GoodEnough()) }

// Add puts a region among those to refine.
func (s *Search) Add(r Region) {
	s.tree.Keep = s.Splits + batchSize // more could not all be refined
	s.tree.Add(branch.Node[Region]{Region: r, Upper: r.Upper()}, s.GoodEnough())
}

type step = branch.Step[Region, Witness]

// Run splits the worst regions until the bound is good enough, the splits are
// spent, or a region that is too small to split has no bound.
func (s *Search) Run(ctx context.Context) (Result, error) {
	const stage = "tightening the bound"
	defer progress.Report(ctx, stage, int64(s.Splits), int64(s.Splits))
	var spent int
	var unbounded *Witness
	s.tree.Keep = s.Splits + batchSize
	err := s.tree.Run(ctx, branch.Rules[Region, Witness]{
		GoodEnough: s.GoodEnough,
		Branch:     split,
		BatchSize: func() int {
			if spent >= s.Splits || unbounded != nil || s.Wanted != 0 && s.seen > s.Wanted {
				return 0
			}
			progress.Report(ctx, stage, int64(spent), int64(s.Splits))
			return batchSize
		},
		Record: func(t *step) {
			spent++
			if spent == s.Patience {
				s.Gap = s.WideGap
			}
			s.See(t.Witness)
			if unbounded == nil && !t.Divisible && math.IsInf(t.Upper, 1) {
				unbounded = &t.Witness
			}
		},
	})
	if err != nil {
		return Result{}, err
	}
	var loosest Witness
	witnesses := s.worstWitnesses()
	switch open := s.tree.Open(); {
	case unbounded != nil:
		loosest = *unbounded
	case len(open) > 0:
		loosest, err = open[0].Region.Probe()
	case len(witnesses) > 0:
		loosest = witnesses[0]
	}
	return Result{s.tree.Upper(), loosest.Point, witnesses}, err
}

func split(_ int, t *step) (err error) {
	var parts []Region
	t.Witness, err = t.Region.Probe()
	parts, t.Divisible = t.Region.Split()
	for _, part := range parts {
		t.Parts = append(t.Parts, branch.Node[Region]{Region: part, Upper: part.Upper()})
	}
	return err
}

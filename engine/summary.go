package engine

import (
	"math"
	"slices"
	"sort"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
)

// A Summary is the error over a survey's points, as the program's arithmetic saw it.
type Summary struct {
	Points int64
	// Worst has the worst points, the worst first. No two are from the same 1024
	// consecutive points, so they tend to lie in different places.
	Worst []Peak
	// L2 and Lp are the mean errors (Σ|e|^p / n)^(1/p). Lp is 0 if it was not asked for.
	L2, Lp float64
}

// A Peak is the error at one of a survey's points. It is +Inf where the network overflowed.
type Peak struct {
	Index int64
	Error float64
}

// Max returns the largest error.
func (s *Summary) Max() float64 {
	if len(s.Worst) == 0 {
		return 0
	}
	return s.Worst[0].Error
}

// A summer adds tallies up. Like them, it holds its sums relative to the largest error.
type summer struct {
	Summary
	keep               int
	p, squares, powers float64
}

func newSummer(s Survey) *summer {
	return &summer{Summary: Summary{Points: s.Points.Len()}, keep: max(s.Keep, 1), p: s.P}
}

func (s *summer) add(first int64, tallies []backend.Tally) {
	for c, t := range tallies {
		if largest := s.Max(); t.Max > largest {
			s.squares, s.powers = s.rescaled(s.squares, s.powers, largest/t.Max)
		}
		if len(s.Worst) < s.keep || t.Max > s.Worst[s.keep-1].Error {
			place := sort.Search(len(s.Worst), func(i int) bool { return s.Worst[i].Error < t.Max })
			s.Worst = slices.Insert(s.Worst, place, Peak{first + int64(c)*backend.ChunkPoints + t.At, t.Max})
			s.Worst = s.Worst[:min(len(s.Worst), s.keep)]
		}
		if t.Squares > 0 {
			squares, powers := s.rescaled(t.Squares, t.Powers, t.Max/s.Max())
			s.squares, s.powers = s.squares+squares, s.powers+powers
		}
	}
}

func (s *summer) rescaled(squares, powers, ratio float64) (float64, float64) {
	return float64(squares * ratio * ratio), float64(powers * math.Pow(ratio, s.p))
}

func (s *summer) summary() *Summary {
	mean := func(sum, p float64) float64 {
		if largest := s.Max(); largest == 0 || math.IsInf(largest, 0) {
			return largest
		}
		return s.Max() * math.Pow(sum/float64(s.Points), 1/p)
	}
	if s.L2 = mean(s.squares, 2); s.p != 0 {
		s.Lp = mean(s.powers, s.p)
	}
	return &s.Summary
}

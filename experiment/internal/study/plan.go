// Package study is the one mechanism behind a sweep and a comparison. It makes a network for
// each series, size and seed, measures them alike, and fits each series' error against its sizes.
//
// A request turns itself into a [Plan], which lists and runs its tasks. [Summarize] reads the results.
package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// A Plan is all the networks of an experiment, and how they are measured.
type Plan struct {
	Problem tasks.Problem
	Entries []Entry
	// A trained entry runs with Seeds seeds, from Measure.Seed on.
	Seeds int
	// Measure's ProofTime, if set, is for all proofs together. Its Engine is not used.
	Measure sup.Options
	// Mean fits the Lᵖ error in place of the sup error. Perturb adds noise on the weights.
	Mean, Perturb bool
	// Exponent and Dimension, if not 0, are stated for the predictions.
	Exponent, Dimension float64
	// Predictions keeps them from one task to the next.
	Predictions *sync.Map
}

// DefaultSeeds is how often a network is trained.
const DefaultSeeds = 5

// An Entry is one series at one size.
type Entry struct {
	Series Series
	Size   Size
	// Task is its task's name, without the seed.
	Task  string
	Maker Maker
}

// A Series is networks that differ only in size and seed. It has its own rates.
type Series struct {
	// Row is its name in a comparison. In a sweep it has a Method or an Optimizer, or else the default method.
	Row       string          `json:"-"`
	Method    recipe.Method   `json:"method,omitempty"`
	Optimizer train.Optimizer `json:"optimizer,omitempty"`
	// Smoothness and Embed are 0 where a sweep does not list any.
	Smoothness float64 `json:"smoothness,omitempty"`
	Embed      int     `json:"embed,omitempty"`
	// Precision is that of measuring a construction, or of training.
	Precision engine.Precision `json:"precision"`
}

// Name says how the series' networks are made.
func (s Series) Name() string {
	if s.Optimizer != "" {
		return "trained with " + string(s.Optimizer)
	}
	return cmp.Or(s.Row, string(s.Method), "constructed")
}

// Label tells a series from the others of its experiment. It begins with the Name if that is asked for.
func (s Series) Label(named bool) string {
	var parts []string
	if s.Smoothness != 0 {
		parts = append(parts, "s = "+numeral.Short(s.Smoothness))
	}
	if s.Embed != 0 {
		parts = append(parts, "D = "+strconv.Itoa(s.Embed))
	}
	if s.Precision != engine.Auto && s.Precision != "" {
		parts = append(parts, string(s.Precision))
	}
	switch {
	case !named:
		return strings.Join(parts, ", ")
	case parts == nil:
		return s.Name()
	}
	return s.Name() + " (" + strings.Join(parts, ", ") + ")"
}

// A Size is what a construction was asked for: N and L, or an error. It is zero for a
// budget of width and depth, and for a network that is given by its layers alone.
type Size struct {
	N     int     `json:"N,omitempty"`
	L     int     `json:"L,omitempty"`
	Error float64 `json:"error,omitempty"`
}

// Sizes returns each N for each L, and then the errors.
func Sizes(ns, ls []int, errors []float64) (all []Size) {
	for _, l := range ls {
		for _, n := range ns {
			all = append(all, Size{N: n, L: l})
		}
	}
	for _, e := range errors {
		all = append(all, Size{Error: e})
	}
	return all
}

// CountSizes returns how many Sizes the lists give, or a fault in them.
func CountSizes(ns, ls []int, errors []float64) (float64, error) {
	switch {
	case (len(ns) == 0) != (len(ls) == 0):
		return 0, refusal.Errorf("give the sizes as both `N` and `L`, as in `N: {2,4,8}, L: {2}`")
	case len(ns) > 0 && len(errors) > 0:
		return 0, refusal.Errorf("give the sizes as `N` and `L` or as `Error`, not both")
	case len(ns) > 0 && min(slices.Min(ns), slices.Min(ls)) < 1:
		return 0, refusal.Errorf("each N and L must be at least 1")
	case slices.ContainsFunc(errors, func(e float64) bool { return !(e > 0) || math.IsInf(e, 1) }):
		return 0, refusal.Errorf("each error must be finite and above 0")
	}
	return float64(len(ns))*float64(len(ls)) + float64(len(errors)), nil
}

// Task is the size's part in a task's name.
func (s Size) Task() string {
	if s.Error != 0 {
		return fmt.Sprintf("error=%g", s.Error)
	}
	return fmt.Sprintf("N=%d_L=%d", s.N, s.L)
}

// A place is one task: an entry, by its index, and a seed.
type place struct {
	entry int
	seed  uint64
}

// places go seed by seed, so that an unfinished experiment has every entry.
func (p *Plan) places() (all []place) {
	for i := range max(p.Seeds, 1) {
		for k, e := range p.Entries {
			if i == 0 || e.trained() {
				all = append(all, place{k, p.Measure.Seed + uint64(i)})
			}
		}
	}
	return all
}

func (e Entry) trained() bool {
	_, is := e.Maker.(Training)
	return is
}

// ProblemOf returns the problem in a series' dimension.
func (p *Plan) ProblemOf(s Series) (problem.Problem, error) {
	pinned, err := p.Problem.Resolve()
	if err != nil || s.Embed == 0 {
		return pinned, err
	}
	spec := p.Problem.Spec
	spec.Embed = s.Embed
	return spec.Resolve()
}

// Tasks lists the work. Small networks train side by side, on one thread each. The other
// tasks of their size then get one thread too, so that the times compare.
func (p *Plan) Tasks() (all []tasks.Task) {
	const weightsForOneThread = 1e6
	largestTrained, proofTimes := map[Size]float64{}, p.ProofTimes()
	for _, e := range p.Entries {
		if e.trained() {
			largestTrained[e.Size] = max(largestTrained[e.Size], e.Maker.cost().weights)
		}
	}
	for _, at := range p.places() {
		e := p.Entries[at.entry]
		const usualShare = 0.05 // most proofs close long before their time is up
		proof := min(usualShare*e.Maker.cost().proofSeconds(), proofTimes[at.entry].Seconds())
		task := tasks.Task{Name: e.Task, Seconds: p.guessSeconds(e) + proof}
		if e.trained() {
			task.Name += fmt.Sprintf("_seed=%d", at.seed)
		}
		if weights, ok := largestTrained[e.Size]; ok && weights <= weightsForOneThread {
			task.Threads = 1
		}
		all = append(all, task)
	}
	return all
}

// guessSeconds counts making and measuring a network.
func (p *Plan) guessSeconds(e Entry) float64 {
	const perSearch, perPoint = 0.03, 3e-8
	c := e.Maker.cost()
	points, perWeightAndPoint, searches := float64(cmp.Or(p.Measure.Samples, 1e6)), 1e-11, 1.0
	if e.Series.Precision == engine.Exact {
		points, perWeightAndPoint = float64(cmp.Or(p.Measure.Samples, 3e4)), 2e-9
	}
	if p.Perturb {
		more := float64(p.draws(e) * len(noiseLevels()))
		points, searches = points+more*perturbSamples, searches+more
	}
	return c.seconds + points*(perPoint+c.work()*perWeightAndPoint) + searches*perSearch
}

// ProofTimes returns how long each entry's proof from the weights may take. A stated time is shared by need.
func (p *Plan) ProofTimes() []time.Duration {
	// A small network may be accurate, and then needs many regions.
	const shortest, longest = 30 * time.Second, 10 * time.Minute
	needs, total := make([]float64, len(p.Entries)), 0.0
	for i, e := range p.Entries {
		c := e.Maker.cost()
		if p.Measure.Prove == sup.ProveNever || c.bounded && p.Measure.Prove == sup.ProveAuto {
			continue
		}
		needs[i] = min(shortest.Seconds()+c.proofSeconds(), longest.Seconds())
	}
	for _, at := range p.places() {
		total += needs[at.entry]
	}
	unit := float64(time.Second)
	if p.Measure.ProofTime > 0 && total > 0 {
		unit = float64(p.Measure.ProofTime) / total
	}
	times := make([]time.Duration, len(needs))
	for i, need := range needs {
		if need > 0 {
			times[i] = max(1, time.Duration(need*unit))
		}
	}
	return times
}

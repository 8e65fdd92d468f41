package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// A Winner is the best series at one size.
type Winner struct {
	Size
	Name string `json:"name"`
	// Proved says that the win holds for the true sup errors, and not only for their lower ends.
	Proved bool `json:"proved"`
}

// A contender is a series' row at some size.
type contender struct {
	name string
	*Row
}

// contests returns the sizes at which several series have a row, and those rows.
func (s *Summary) contests() (sizes []Size, at map[Size][]contender) {
	at = map[Size][]contender{}
	for _, c := range s.Curves {
		for _, row := range c.Measured() {
			at[row.Size] = append(at[row.Size], contender{c.Label(true), row})
		}
	}
	listed := map[Size]bool{}
	for _, e := range s.Plan.Entries {
		if len(at[e.Size]) > 1 && !listed[e.Size] {
			sizes, listed[e.Size] = append(sizes, e.Size), true
		}
	}
	return sizes, at
}

func (c contender) lower() float64 { return spread.OrInfinite(c.SupLower.Median) }

// JudgeSizes finds, for each error that was asked for, the construction with the fewest nonzeros.
func (s *Summary) JudgeSizes() {
	sizes, at := s.contests()
	sizes = slices.DeleteFunc(sizes, func(size Size) bool { return size.Error == 0 })
	for _, size := range sizes {
		best := slices.MinFunc(at[size], func(a, b contender) int { return cmp.Compare(a.Nonzeros(), b.Nonzeros()) })
		s.Winners = append(s.Winners, Winner{size, best.name, spread.OrInfinite(best.SupUpper.Median) <= size.Error})
	}
	if s.Winners != nil {
		s.Verdict = "The smallest network is that of " + s.wins(s.Winners, sizes) + "."
	}
}

// JudgeErrors finds the least sup error at each size, and where training beats the series that is named.
func (s *Summary) JudgeErrors(construction string) {
	sizes, at := s.contests()
	// A larger network's win says less, so the networks no larger than the construction have a contest of their own.
	var noLarger []Winner
	for _, size := range sizes {
		best, ok := leastError(size, at[size])
		if !ok {
			continue
		}
		s.Winners = append(s.Winners, best)
		if i := indexOf(construction, at[size]); i >= 0 {
			limit := at[size][i].Nonzeros()
			best, _ = leastError(size, slices.DeleteFunc(slices.Clone(at[size]), func(c contender) bool { return c.Nonzeros() > limit }))
		}
		noLarger = append(noLarger, best)
	}
	if s.Winners == nil {
		return
	}
	s.Verdict = "The least sup error is that of " + s.wins(s.Winners, sizes) + unproved(s.Winners, sizes)
	if s.wins(noLarger, sizes) != s.wins(s.Winners, sizes) {
		s.Verdict += ". With no more weights than the construction has, it is that of " + s.wins(noLarger, sizes) + unproved(noLarger, sizes)
	}
	s.Verdict += "." + s.beaten(construction, sizes, at) + s.effort()
}

// unproved qualifies the wins that the upper ends do not bear out.
func unproved(winners []Winner, all []Size) string {
	var sizes []Size
	for _, w := range winners {
		if !w.Proved {
			sizes = append(sizes, w.Size)
		}
	}
	if sizes == nil {
		return ""
	}
	return ", though only by the lower ends" + where(sizes, all)
}

// leastError returns false if all diverged.
func leastError(size Size, all []contender) (_ Winner, ok bool) {
	ranked := slices.SortedStableFunc(slices.Values(all), func(a, b contender) int { return cmp.Compare(a.lower(), b.lower()) })
	proved := len(ranked) == 1 || spread.OrInfinite(ranked[0].SupUpper.Median) < ranked[1].lower()
	return Winner{size, ranked[0].name, proved}, ranked[0].SupLower.Median != nil
}

func indexOf(name string, all []contender) int {
	return slices.IndexFunc(all, func(c contender) bool { return c.name == name })
}

// wins reads as "a at N = 1 and 2, and of b at N = 4".
func (s *Summary) wins(winners []Winner, all []Size) string {
	var clauses []string
	for _, c := range s.Curves {
		var won []Size
		for _, w := range winners {
			if w.Name == c.Label(true) {
				won = append(won, w.Size)
			}
		}
		if won != nil {
			clauses = append(clauses, c.Label(true)+where(won, all))
		}
	}
	return strings.Join(clauses, ", and of ")
}

// beaten says which trained series are proved to have a smaller error than the construction, where, and where the brackets leave it open.
func (s *Summary) beaten(construction string, all []Size, at map[Size][]contender) string {
	var names []string
	won, open := map[string][]Size{}, map[string][]Size{}
	for _, size := range all {
		i := indexOf(construction, at[size])
		for _, c := range at[size] {
			if i < 0 || !c.Trained {
				continue
			}
			if !slices.Contains(names, c.name) {
				names = append(names, c.name)
			}
			if spread.OrInfinite(c.SupUpper.Median) < at[size][i].lower() {
				won[c.name] = append(won[c.name], size)
			} else if c.lower() < spread.OrInfinite(at[size][i].SupUpper.Median) {
				open[c.name] = append(open[c.name], size)
			}
		}
	}
	list := func(preposition string, sizes map[string][]Size) string {
		var clauses []string
		for _, name := range names {
			if sizes[name] != nil {
				clauses = append(clauses, preposition+name+where(sizes[name], all))
			}
		}
		return english.OxfordWordSeries(clauses, "and")
	}
	var text string
	if len(won) > 0 {
		text = " The construction is beaten " + list("by ", won) + "."
	}
	if len(open) > 0 {
		text += " The brackets do not tell the construction " + list("from ", open) + "."
	}
	if text == "" && names != nil {
		return " No trained row beats the construction."
	}
	return text
}

// effort says how much training the verdict is for.
func (s *Summary) effort() string {
	var optimizers, clauses []string
	steps, seconds := map[string]int{}, map[string]float64{}
	for _, c := range s.Curves {
		for _, row := range c.Rows {
			for _, run := range row.Each {
				if run.Training == nil {
					continue
				}
				name := string(run.Training.Options.Optimizer)
				if !slices.Contains(optimizers, name) {
					optimizers = append(optimizers, name)
				}
				steps[name], seconds[name] = max(steps[name], run.Training.Step), max(seconds[name], run.Seconds)
			}
		}
	}
	for _, name := range optimizers {
		clauses = append(clauses, fmt.Sprintf("%s and %s s a run with %s", numeral.Plural(steps[name], "step"), numeral.Short(math.Ceil(10*seconds[name])/10), name))
	}
	if clauses == nil {
		return ""
	}
	return " That holds for this much training only: up to " + strings.Join(clauses, ", and ") + "."
}

// where names some of all the sizes, by what varies among them. It is empty if there is only one.
func where(some, all []Size) string {
	if len(all) == 1 {
		return ""
	} else if len(some) == len(all) {
		return " at every size"
	}
	name, value := "(N, L)", func(s Size) string { return fmt.Sprintf("(%d, %d)", s.N, s.L) }
	switch {
	case all[0].Error != 0:
		name, value = "ε", func(s Size) string { return numeral.Short(s.Error) }
	case !slices.ContainsFunc(all, func(s Size) bool { return s.L != all[0].L }):
		name, value = "N", func(s Size) string { return strconv.Itoa(s.N) }
	case !slices.ContainsFunc(all, func(s Size) bool { return s.N != all[0].N }):
		name, value = "L", func(s Size) string { return strconv.Itoa(s.L) }
	}
	var values []string
	for _, size := range some {
		values = append(values, value(size))
	}
	return " at " + name + " = " + english.WordSeries(values, "and")
}

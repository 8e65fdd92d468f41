package compare

import (
	"slices"

	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/rate"
)

// A Summary is what a comparison has found so far. It also has the Winners at each size,
// a Verdict in words, and the tasks that are Missing.
type Summary struct {
	// Rows has one for each name and size.
	Rows  []*Row         `json:"rows"`
	Rates map[Name]Rates `json:"rates"`
	// ProofSeconds is the longest that one proof may take.
	ProofSeconds float64 `json:"proof_seconds"`
	study.Summary
}

// A Row sums up the finished runs of one way to make a network, at one size: N and L, or Error. It has their
// Network and Hidden layers, the Values seen, and the spreads SupLower, SupUpper, L2 and Seconds. Runs counts
// them, with the Dead, which count with the error that they have, and the Diverged, which are infinitely bad. Each lists them.
type Row struct {
	Name Name `json:"name"`
	study.Row
}

// A Run is one network of a row, with its Seed, its Report and its Training.
type Run = study.Run

// Rates are the slopes of a row's log median error against the logarithms of two sizes.
type Rates struct {
	Nonzeros   rate.Rate `json:"nonzeros"`
	ValuesSeen rate.Rate `json:"values_seen"`
}

// Summarize reads a comparison's folder.
func Summarize(f *tasks.Folder) (*Summary, error) {
	c, err := tasks.RequestOf[*Comparison](f, "comparison")
	if err != nil {
		return nil, err
	}
	found, err := study.Summarize(f, c.plan())
	if err != nil {
		return nil, err
	}
	found.JudgeErrors(string(Constructed))
	summary := &Summary{Rates: map[Name]Rates{}, ProofSeconds: slices.Max(found.Plan.ProofTimes()).Seconds(), Summary: *found}
	for _, curve := range found.Curves {
		summary.Rates[Name(curve.Row)] = Rates{curve.Nonzeros, curve.ValuesSeen}
		for _, row := range curve.Rows {
			summary.Rows = append(summary.Rows, &Row{Name(curve.Row), *row})
		}
	}
	return summary, nil
}

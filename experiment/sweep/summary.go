package sweep

import (
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/internal/rate"
)

// A Summary is what a sweep has found so far. It also has Missing, and for several methods by error Winners and a Verdict.
type Summary struct {
	Rows []*Row `json:"rows"`
	// Rate and WidthDepth are those of the first series. Rate is against the theorem's
	// size if that series has an N and an L, and otherwise against the nonzeros.
	Rate       rate.Rate `json:"rate"`
	WidthDepth rate.Rate `json:"width_depth"`
	Series     []*Rates  `json:"series"`
	study.Summary
}

// Rates are the slopes of one series' log error against the logarithms of several sizes:
// Size, N, L, WidthDepth, Nonzeros, ValuesSeen and FixedDepth. Its Prediction says what they should be.
type Rates = study.Curve

// A Row is one network. It has its series' Method or Optimizer, Smoothness, Embed and Precision, and
// the Error that is fitted, with its Norm. Its Report is nil if training diverged.
type Row struct {
	// N and L, or AskedError, or Hidden are its size.
	N          int     `json:"N,omitempty"`
	L          int     `json:"L,omitempty"`
	AskedError float64 `json:"asked_error,omitempty"`
	Hidden     string  `json:"hidden,omitempty"`
	study.Series
	*sup.Report
	study.Score
	// Repeat marks a row whose network a smaller size of its series gave too. It stays out of the fits.
	Repeat bool `json:"repeat"`
	// Values counts the target's values that went into the network.
	Values   int64         `json:"values_seen"`
	Training *train.Result `json:"training,omitempty"`
}

// Summarize reads a sweep's folder, and fits the rates.
func Summarize(f *tasks.Folder) (*Summary, error) {
	s, err := tasks.RequestOf[*Sweep](f, "sweep")
	if err != nil {
		return nil, err
	}
	found, err := study.Summarize(f, s.plan())
	if err != nil {
		return nil, err
	}
	if len(s.Method) > 1 && len(s.Embed) < 2 {
		found.JudgeSizes()
	}
	first := found.Curves[0]
	summary := &Summary{Rows: []*Row{}, Rate: first.Nonzeros, WidthDepth: first.WidthDepth, Series: found.Curves, Summary: *found}
	if first.ByTheorem {
		summary.Rate = first.Size
	}
	for _, curve := range found.Curves {
		for _, row := range curve.Rows {
			for _, run := range row.Each {
				summary.Rows = append(summary.Rows, &Row{row.N, row.L, row.Error, row.Hidden, curve.Series, run.Report, run.Score, row.Repeat, run.Values, run.Training})
			}
		}
	}
	return summary, nil
}

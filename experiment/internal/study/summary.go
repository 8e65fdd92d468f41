package study

import (
	"slices"

	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/network"
)

// A Summary is what a plan has found so far.
type Summary struct {
	Plan   *Plan    `json:"-"`
	Curves []*Curve `json:"-"`
	// Winners and Verdict say which series is best at each size, where several share the sizes.
	Winners []Winner        `json:"winners,omitempty"`
	Verdict string          `json:"verdict,omitempty"`
	Missing []tasks.Missing `json:"missing"`
}

// A Row sums up the finished runs of one entry. A dead run counts with
// the error that it has, and a diverged one as infinitely bad.
type Row struct {
	Size
	// Hidden is a trained network's layers, as [train.ParseHidden] reads them, unless they are a constructed network's own.
	Hidden string `json:"hidden,omitempty"`
	// Runs includes the Dead and the Diverged. Proved counts those with an upper bound.
	Runs     int `json:"runs"`
	Dead     int `json:"dead"`
	Diverged int `json:"diverged"`
	Proved   int `json:"proved"`
	// Unavailable says why the row has no meaning for this problem.
	Unavailable string `json:"unavailable,omitempty"`
	// Network is the size of the run with the most nonzeros, and Values the most that a run saw.
	Network *network.Size `json:"network"`
	Values  int64         `json:"values_seen"`
	// Theorem is nil but for a network as it was constructed. It says whether that is in the theorem's class.
	Theorem *guarantee.Theorem `json:"theorem"`

	SupLower spread.Spread `json:"sup_lower"`
	SupUpper spread.Spread `json:"sup_upper"`
	L2       spread.Spread `json:"l2"`
	Seconds  spread.Spread `json:"seconds"`
	// Perturbation is nil unless it was asked for.
	Perturbation *Perturbation `json:"perturbation,omitempty"`

	Each []*Run `json:"each"`

	// Errors are those of the runs' scores, and the rates are fitted to their median.
	Errors spread.Spread `json:"-"`
	// Floor marks a row with most runs at the floor. Repeat marks one whose network a smaller size
	// of its series gave too. Both stay out of the fits.
	Floor, Repeat bool `json:"-"`
	// Trained says that the row has a run for each seed.
	Trained bool `json:"-"`
	// Choices has its optimizer and its options of training that are not the defaults, as a message writes them.
	Choices string `json:"-"`
}

// MethodOf is "" but for a construction that was sized by an error or a budget.
func MethodOf(r *Row) string {
	if r.Trained || len(r.Each) == 0 || r.Each[0].Report == nil || r.Each[0].Report.Chosen == nil {
		return ""
	}
	return r.Each[0].Report.Chosen.Method
}

// Summarize reads the folder of a plan, and fits the rates.
func Summarize(f *tasks.Folder, p *Plan) (*Summary, error) {
	runs, missing, err := tasks.Results[Run](f)
	if err != nil {
		return nil, err
	}
	each := make([][]*Run, len(p.Entries))
	for i, at := range p.places() {
		if runs[i] == nil {
			continue
		}
		if runs[i].damaged() {
			return nil, refusal.Errorf("the result of %s in %s lacks some of its errors; remove it, and its task will run again", p.Tasks()[i].Name, f.Dir)
		}
		each[at.entry] = append(each[at.entry], runs[i])
	}
	summary, curves := &Summary{Plan: p, Missing: missing}, map[Series]*Curve{}
	for i, e := range p.Entries {
		if curves[e.Series] == nil {
			_, constructed := e.Maker.(Construction)
			curves[e.Series] = &Curve{Series: e.Series, ByTheorem: constructed && e.Size.N != 0}
			summary.Curves = append(summary.Curves, curves[e.Series])
		}
		curves[e.Series].Rows = append(curves[e.Series].Rows, p.rowOf(e, each[i]))
	}
	for _, curve := range summary.Curves {
		curve.fit()
	}
	return summary, nil
}

func (r *Run) damaged() bool {
	if r.Report == nil {
		return r.Unavailable == "" && r.Training == nil
	}
	return r.Report.Run == nil || r.Error == nil && !r.Floor || slices.ContainsFunc(r.Perturbed, Perturbed.incomplete)
}

func (p *Plan) rowOf(e Entry, runs []*Run) *Row {
	row := &Row{Size: e.Size, Each: []*Run{}}
	if t, ok := e.Maker.(Training); ok {
		row.Trained, row.Hidden, row.Choices = true, t.Hidden(), t.choices()
	}
	for _, run := range runs {
		row.add(run)
	}
	row.SupLower = row.Over(func(r *sup.Report) *float64 { return r.Sup.Lower })
	row.SupUpper = row.Over(func(r *sup.Report) *float64 { return r.Sup.Upper })
	row.L2 = row.Over(func(r *sup.Report) *float64 { return r.L2 })
	row.Seconds = spread.Of(row.Each, (*Run).knownSeconds)
	row.Errors = spread.Of(row.Each, func(r *Run) *float64 { return r.Error })
	row.Floor = 2*row.Count(func(r *Run) bool { return r.Floor }) > row.Runs
	if p.Perturb && row.Runs > 0 {
		row.Perturbation = perturbationOf(row.Each)
	}
	return row
}

func (row *Row) add(run *Run) {
	if run.Unavailable != "" {
		row.Unavailable = run.Unavailable
		return
	}
	row.Each, row.Runs, row.Values = append(row.Each, run), row.Runs+1, max(row.Values, run.Values)
	if run.Report == nil {
		row.Diverged++
		return
	}
	if run.Training != nil && run.Training.Outcome == train.Dead {
		row.Dead++
	}
	if !row.Trained {
		row.Theorem = run.Report.Theorem
	}
	if run.Report.Sup.Upper != nil {
		row.Proved++
	}
	if size := &run.Report.Network; row.Network == nil || size.Nonzeros > row.Network.Nonzeros {
		row.Network = size
	}
}

// Over returns the spread of a figure over the runs.
func (row *Row) Over(figure func(*sup.Report) *float64) spread.Spread {
	return spread.Of(row.Each, func(r *Run) *float64 {
		if r.Report == nil {
			return nil
		}
		return figure(r.Report)
	})
}

// Count counts the runs to which something applies.
func (row *Row) Count(applies func(*Run) bool) int {
	return row.Runs - len(slices.DeleteFunc(slices.Clone(row.Each), applies))
}

// Score is that of the first run that has one, or else zero.
func (row *Row) Score() Score {
	for _, run := range row.Each {
		if run.Report != nil {
			return run.Score
		}
	}
	return Score{}
}

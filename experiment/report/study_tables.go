package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/experiment/proof"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/train"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/sheet"
	"github.com/evalgpu/evalgpu/internal/spread"
)

// A line is one row of a table, built column by column.
type line struct {
	names []string
	cells []sheet.Cell
}

func (l *line) add(name string, cell sheet.Cell) {
	l.names, l.cells = append(l.names, name), append(l.cells, cell)
}

func (l *line) addIf(shown bool, name string, cell sheet.Cell) {
	if shown {
		l.add(name, cell)
	}
}

func positive[T int | int64 | float64](v T) sheet.Cell {
	if v == 0 {
		return sheet.Cell{}
	}
	return sheet.Number(new(float64(v)), func(v float64) string {
		if v >= 1e5 {
			return strconv.FormatFloat(v, 'f', 0, 64)
		}
		return numeral.Short(v)
	})
}

// A keyer gives the columns that say which series and size a row is. It has those that any row needs.
type keyer struct {
	studyView
	name, smoothness, embed, precision, parameters, asked, hidden bool
}

func (v studyView) keyer() keyer {
	own, sized := v.labels == nil, v.hasRates()
	return keyer{
		studyView: v, name: v.named(),
		smoothness: own && v.anyCurve(func(c *study.Curve) bool { return c.Smoothness != 0 }),
		embed:      own && v.anyCurve(func(c *study.Curve) bool { return c.Embed != 0 }),
		precision:  own && v.anyCurve(func(c *study.Curve) bool { return c.Precision != engine.Auto }),
		parameters: sized && v.anyRow(func(r *study.Row) bool { return r.N != 0 }),
		asked:      sized && v.anyRow(func(r *study.Row) bool { return r.Error != 0 }),
		hidden:     v.anyRow(func(r *study.Row) bool { return r.Hidden != "" }),
	}
}

func (k keyer) series(c *study.Curve) *line {
	l, name := &line{}, c.Name()
	if k.labels != nil {
		name = k.labels[c]
	}
	l.addIf(k.name, "network", sheet.Text(name))
	l.addIf(k.smoothness, "s", positive(c.Smoothness))
	l.addIf(k.embed, "D", positive(c.Embed))
	l.addIf(k.precision, "precision", sheet.Text(string(c.Precision)))
	return l
}

func (k keyer) row(c *study.Curve, r *study.Row) *line {
	l := k.series(c)
	l.addIf(k.parameters, "N", positive(r.N))
	l.addIf(k.parameters, "L", positive(r.L))
	l.addIf(k.asked, "asked error", positive(r.Error))
	l.addIf(k.hidden, "hidden", sheet.Text(r.Hidden))
	return l
}

// table begins with the columns of a line of keys.
func (v studyView) table(name string, keys *line, columns ...string) Table {
	t := Table{Name: name, Columns: slices.Concat(keys.names, columns), Keys: max(1, len(keys.names))}
	var theorems []*guarantee.Theorem
	var trainings []string
	for _, r := range v.measured {
		theorems = append(theorems, classOf(r))
		if text := trainingOf(r.Each[0]); text != "" && !slices.Contains(trainings, text) {
			trainings = append(trainings, text)
		}
	}
	theorem := theoremFacts(theorems)
	if theorem != nil && v.anyRow(func(r *study.Row) bool { return r.Theorem != nil && classOf(r) == nil }) {
		theorem[0].Text += "; the classical methods have no class"
	}
	t.Context = slices.Concat(v.facts, theorem)
	if trainings != nil {
		t.Context = append(t.Context, sheet.Fact{Name: "training", Text: strings.Join(trainings, "; ")})
	}
	return t
}

// rowTable is a table with the keys of a row.
func (k keyer) rowTable(name string, columns ...string) Table {
	return k.table(name, k.row(&study.Curve{}, &study.Row{}), columns...)
}

func trainingOf(run *study.Run) string {
	if run.Training == nil {
		return ""
	}
	o := run.Training.Options
	data := "of " + numeral.Plural(o.Batch, "fresh point")
	if o.Points > 0 {
		data = "on a sample of " + numeral.Plural(o.Points, "point")
	}
	if o.Optimizer == train.Auto {
		return fmt.Sprintf("auto, with a budget of %s %s", numeral.Plural(o.Steps, "step"), data)
	}
	return fmt.Sprintf("%s, %s %s", o.Optimizer, numeral.Plural(o.Steps, "step"), data)
}

// errorTable has a line for each series and size.
func (v studyView) errorTable(name string) Table {
	k, trained := v.keyer(), v.isComparison() || v.anyRow(isTrained)
	sized := !v.named() && v.anyCurve(func(c *study.Curve) bool { return c.ByTheorem })
	classes := v.classes()
	searched := v.anyCurve(func(c *study.Curve) bool {
		return c.Method == "" && slices.ContainsFunc(c.Rows, func(r *study.Row) bool { return study.MethodOf(r) != "" })
	})
	norm := ""
	for _, r := range v.measured {
		if run := r.Each[0]; run.Report != nil && run.Report.Lp != nil && run.Norm != "sup" {
			norm = run.Norm
		}
	}
	figures := func(r *study.Row) *line {
		l, size := &line{}, sizeCells(r.Network)
		l.addIf(searched, "method", sheet.Text(study.MethodOf(r)))
		l.addIf(sized, "size", positive(r.TheoremSize()))
		l.add("width", size[0])
		l.add("depth", size[1])
		l.add("nonzeros", size[2])
		l.addIf(v.named(), "values", positive(r.Values))
		l.addIf(trained, "seconds", rough(r.Seconds.Median))
		l.addIf(trained, "runs", sheet.Whole(r.Runs))
		l.addIf(trained, "dead", sheet.Whole(r.Dead))
		l.addIf(trained, "diverged", sheet.Whole(r.Diverged))
		l.add("sup lower", sheet.Lower(r.SupLower.Median))
		l.add("sup upper", sheet.Upper(r.SupUpper.Median))
		l.add("L2", short(r.L2.Median))
		l.addIf(!trained, "largest seen", short(r.Over(func(r *sup.Report) *float64 { return r.Run.MaxError }).Median))
		l.addIf(v.hasRates(), "in the fit", sheet.Text(useOf(r)))
		l.addIf(classes != nil || sized, "in class", classCell(classOf(r)))
		l.addIf(norm != "", norm+" error", short(r.Errors.Median))
		l.addIf(norm != "", "theorem's bound", short(r.Score().LpBound))
		return l
	}
	t := k.rowTable(name, figures(&study.Row{}).names...)
	t.Minor = []string{"seconds", "runs", "largest seen"}
	if len(classes) < 2 { // the heading says it
		t.Minor = append(t.Minor, "in class")
	}
	for c, r := range v.measured {
		t.Add(slices.Concat(k.row(c, r).cells, figures(r).cells)...)
	}
	t.Notes = slices.Concat(v.rowNotes(), v.remakeNotes(), v.runNotes())
	return t
}

// classes lists the different answers in the column "in class".
func (v studyView) classes() (answers []string) {
	for _, r := range v.measured {
		if answer := classCell(classOf(r)).Shown; answer != "" && !slices.Contains(answers, answer) {
			answers = append(answers, answer)
		}
	}
	return answers
}

func useOf(r *study.Row) string {
	switch {
	case r.Floor:
		return "no: floor"
	case r.Repeat:
		return "no: repeat"
	case !r.InFit():
		return "no: diverged"
	}
	return "yes"
}

func (v studyView) rowNotes() (notes []string) {
	note := func(applies bool, text ...string) {
		if applies && !slices.Contains(notes, text[0]) {
			notes = append(notes, text...)
		}
	}
	for _, r := range v.measured {
		score := r.Score()
		note(r.Runs > 1, fmt.Sprintf("A trained row has the medians over its %d seeds.", r.Runs))
		note(v.named(), "Values counts those of the target, and of its derivatives, that a network was made from.")
		note(r.Floor && v.hasRates(), "A row at the floor of the arithmetic has an error that its size does not set, and stays out of the fits.")
		note(r.Repeat, "Sizes that give the same network count once in the fits, at the smallest of them.")
		note(score.Norm != "sup" && score.Norm != "", "Without smoothing the sup error does not fall, so the rate is that of the "+score.Norm+" error.")
		note(score.LpBound != nil && r.Theorem.Estimated, "The theorem's bound is from an estimate of the modulus of continuity.")
		note(outsideClass(r.Theorem), classNotes...)
	}
	for _, c := range v.Curves {
		for _, r := range c.Rows {
			note(r.Unavailable != "", fmt.Sprintf("There is no row %s%s: %s.", v.label(c), v.at(r), r.Unavailable))
		}
	}
	return notes
}

// remakeNotes say how to train a row's network again.
func (v studyView) remakeNotes() []string {
	var choices []string
	labels := map[string][]string{}
	for c, r := range v.measured {
		if r.Hidden == "" || slices.Contains(labels[r.Choices], v.label(c)) {
			continue
		}
		if labels[r.Choices] == nil {
			choices = append(choices, r.Choices)
		}
		labels[r.Choices] = append(labels[r.Choices], v.label(c))
	}
	if choices == nil {
		return nil
	}
	for i := 0; i < len(choices) && len(choices) > 1; i++ {
		choices[i] += " for " + english.WordSeries(labels[choices[i]], "and")
	}
	return []string{"To train a network again, give its row's layers as `Hidden`, its run's `Seed`, and " + strings.Join(choices, "; or ") + "."}
}

// at names a row's size, if there are several.
func (v studyView) at(r *study.Row) string {
	switch {
	case !v.hasRates():
		return ""
	case r.Error != 0:
		return " at ε = " + numeral.Short(r.Error)
	case r.N != 0:
		return fmt.Sprintf(" at N = %d, L = %d", r.N, r.L)
	}
	return " at " + r.Hidden
}

func (v studyView) runNotes() (notes []string) {
	note := func(applies func(*study.Run) bool, format string, advice ...string) {
		if runs := v.runsWhere(applies); runs != "" {
			notes = append(append(notes, fmt.Sprintf(format, runs)), advice...)
		}
	}
	note(func(r *study.Run) bool { return r.Report == nil }, "Training diverged in %s. Such a run counts as an infinite error, which leaves a figure blank.")
	note(func(r *study.Run) bool {
		return r.Report != nil && r.Report.Sup.Weights != nil && r.Report.Sup.Weights.Stop != proof.Closed && (r.Report.Sup.Proof == nil || *r.Report.Sup.Proof == sup.ByWeights)
	}, "The bracket is wide, or has no upper end, in %s.", "`ProofTime` sets the time that the proofs share.")
	note(func(r *study.Run) bool {
		return r.Report != nil && r.Report.Sup.Weights == nil && r.Report.Sup.Upper == nil && v.Plan.Measure.Prove != sup.ProveNever && v.Plan.Problem.Digest == "" // only a formula has a proof
	}, "No proof was tried in %s.", "`Prove` asks for one.")
	return notes
}

// runsWhere counts some runs series by series, as in "2 of 5 runs of trained".
func (v studyView) runsWhere(applies func(*study.Run) bool) string {
	var counts []string
	for _, c := range v.Curves {
		some, all := 0, 0
		for _, r := range c.Rows {
			some, all = some+r.Count(applies), all+r.Runs
		}
		if some > 0 {
			counts = append(counts, strings.TrimSuffix(fmt.Sprintf("%d of %s of %s", some, numeral.Plural(all, "run"), v.label(c)), " of "))
		}
	}
	return strings.Join(counts, ", and ")
}

func (v studyView) spreadTable() Table {
	k := v.keyer()
	t := k.rowTable("spread", "figure", "min", "median", "max")
	for c, r := range v.measured {
		add := func(figure string, s spread.Spread, cell func(*float64) sheet.Cell) {
			if r.Runs > 1 && s.Min != nil {
				t.Add(slices.Concat(k.row(c, r).cells, []sheet.Cell{sheet.Text(figure)}, spreadCells(s, cell))...)
			}
		}
		add("sup lower", r.SupLower, sheet.Lower)
		add("sup upper", r.SupUpper, sheet.Upper)
		add("L2", r.L2, short)
		add("seconds", r.Seconds, rough)
	}
	return t
}

func (v studyView) perturbationTable() Table {
	k := v.keyer()
	t := k.rowTable("perturbation", "sup min", "sup median", "sup max", "L2 min", "L2 median", "L2 max")
	t.Columns[0] = "noise survived by"
	for c, r := range v.measured {
		t.Add(slices.Concat(k.row(c, r).cells, spreadCells(r.Perturbation.SupSurvives, short), spreadCells(r.Perturbation.L2Survives, short))...)
	}
	t.Notes = []string{"Each weight and bias is multiplied by 1 + σ·ξ, with ξ standard normal. A network survives the σ, from 1e-14 to 0.1 by powers of ten, up to which its error at most doubles."}
	return t
}

// runTable has a line for each run.
func (v studyView) runTable() Table {
	k := v.keyer()
	t := k.rowTable("runs", slices.Concat([]string{"seed", "outcome", "step", "rate", "values", "seconds"}, errorColumns)...)
	t.Keys++
	for c, r := range v.measured {
		for _, run := range r.Each {
			training, errors := make([]sheet.Cell, 3), make([]sheet.Cell, len(errorColumns))
			if done := run.Training; done != nil {
				training = []sheet.Cell{sheet.Text(string(done.Outcome)), sheet.Whole(done.Step), short(&done.Options.Rate)}
			}
			if run.Report != nil {
				errors = errorCells(run.Report)
			}
			t.Add(slices.Concat(k.row(c, r).cells, []sheet.Cell{sheet.Text(strconv.FormatUint(run.Seed, 10))}, training,
				[]sheet.Cell{sheet.Whole(run.Values), rough(&run.Seconds)}, errors)...)
		}
	}
	return t
}

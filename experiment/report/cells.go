package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/experiment/tasks"
	"github.com/evalgpu/evalgpu/internal/numeral"
	fit "github.com/evalgpu/evalgpu/internal/rate"
	"github.com/evalgpu/evalgpu/internal/sheet"
	"github.com/evalgpu/evalgpu/internal/spread"
	"github.com/evalgpu/evalgpu/internal/typeset"
	"github.com/evalgpu/evalgpu/network"
)

// problemFacts name a problem in a table.
func problemFacts(p tasks.Problem) []sheet.Fact {
	facts := []sheet.Fact{{Name: "target", Text: p.Target, Printed: typeset.Formula(p.Target)}}
	if p.On != "" {
		facts = append(facts, sheet.Fact{Name: "set", Text: p.On, Printed: typeset.Set(p.On)})
	}
	if changes := changesOf(p.Spec, p.Where); changes != "" {
		facts = append(facts, sheet.Fact{Name: "the set is", Text: changes, Printed: changesOf(p.Spec, typeset.Condition(p.Where))})
	}
	return facts
}

// problemTitle names a problem in a figure.
func problemTitle(p problem.Spec) string {
	title := typeset.Formula(p.Target)
	if p.On != "" {
		title += " on " + typeset.Set(p.On)
	}
	if changes := changesOf(p, typeset.Condition(p.Where)); changes != "" {
		title += ", " + changes
	}
	return title
}

// changesOf says what was done to a problem's set, given its condition as that is to be shown.
func changesOf(p problem.Spec, where string) string {
	var changes []string
	if where != "" {
		changes = append(changes, "cut to where "+where)
	}
	if p.Embed != 0 {
		changes = append(changes, fmt.Sprintf("embedded in %d dimensions", p.Embed))
	}
	if p.Thicken != 0 {
		changes = append(changes, "thickened by "+numeral.Short(p.Thicken))
	}
	return strings.Join(changes, ", ")
}

func hundredths(v float64) string { return strconv.FormatFloat(v, 'f', 2, 64) }

func short(v *float64) sheet.Cell { return sheet.Number(v, numeral.Short) }

func rough(v *float64) sheet.Cell { return sheet.Number(v, threeDigits) }

func threeDigits(v float64) string { return strconv.FormatFloat(v, 'g', 3, 64) }

// sizeCells are those of the columns "width", "depth" and "nonzeros".
func sizeCells(size *network.Size) []sheet.Cell {
	if size == nil {
		return make([]sheet.Cell, 3)
	}
	return []sheet.Cell{sheet.Whole(size.Width), sheet.Whole(size.Depth), sheet.Whole(size.Nonzeros)}
}

// spreadCells are those of the columns "min", "median" and "max".
func spreadCells(s spread.Spread, cell func(*float64) sheet.Cell) []sheet.Cell {
	return []sheet.Cell{cell(s.Min), cell(s.Median), cell(s.Max)}
}

var errorColumns = []string{"width", "depth", "nonzeros", "sup lower", "sup upper", "L2", "largest seen"}

func errorCells(r *sup.Report) []sheet.Cell {
	return []sheet.Cell{
		sheet.Whole(r.Network.Width), sheet.Whole(r.Network.Depth), sheet.Whole(r.Network.Nonzeros),
		sheet.Lower(r.Sup.Lower), sheet.Upper(r.Sup.Upper), short(r.L2), short(r.Run.MaxError),
	}
}

// rateCells are those of the columns "fitted", "± 95%", "predicted" and "points".
func rateCells(r fit.Rate) []sheet.Cell {
	return []sheet.Cell{sheet.Number(r.Fitted, hundredths), sheet.Number(r.Margin, hundredths), sheet.Number(r.Predicted, hundredths), sheet.Whole(r.Points)}
}

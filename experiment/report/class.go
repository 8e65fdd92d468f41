package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/construct/recipe"
	"github.com/evalgpu/evalgpu/experiment/internal/study"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/sheet"
)

func outsideClass(t *guarantee.Theorem) bool { return t != nil && t.InClass != nil && !*t.InClass }

// classOf returns the theorem of a row's construction, if that is one of the two papers', which have a class.
func classOf(r *study.Row) *guarantee.Theorem {
	if r.Theorem == nil {
		return nil
	}
	papers := []recipe.Method{recipe.Continuous, recipe.Smooth, recipe.Composed}
	if method := study.MethodOf(r); method != "" && !slices.Contains(papers, recipe.Method(method)) {
		return nil
	}
	return r.Theorem
}

// classCell is that of the column "in class".
func classCell(t *guarantee.Theorem) sheet.Cell {
	switch {
	case t == nil:
		return sheet.Cell{}
	case t.InClass == nil:
		return sheet.Text("unknown")
	case *t.InClass:
		return sheet.Text("yes")
	}
	return sheet.Text("no")
}

var classNotes = []string{
	"A network outside the class is wider or deeper than the theorem allows, or has larger weights, so its error is no evidence for the theorem.",
	"`Strict` builds inside the class.",
}

// theoremFacts name the theorem of a table's constructed networks, and claim it only for those in its class.
func theoremFacts(theorems []*guarantee.Theorem) []sheet.Fact {
	var names []string
	inside, outside, unknown := 0, 0, 0
	for _, t := range theorems {
		switch {
		case t == nil:
			continue
		case t.InClass == nil:
			unknown++
		case *t.InClass:
			inside++
		default:
			outside++
		}
		if !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	text := strings.Join(names, " or ")
	switch {
	case names == nil:
		return nil
	case inside > 0 && outside+unknown > 0:
		text += fmt.Sprintf(", only for the %d of %d networks marked as in its class", inside, inside+outside+unknown)
	case unknown > 0:
		text = "not known to apply: no network is recorded as in the class of " + text
	case outside > 0:
		text = "does not apply: built outside the class of " + text
	}
	return []sheet.Fact{{Name: "theorem", Text: text}}
}

// outsideLabel explains the ring that a figure draws around such a network.
const outsideLabel = "outside the theorem's class"

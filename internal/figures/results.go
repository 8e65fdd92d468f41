package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/numeral"
)

// An experiment is a command, and what the page needs of the JSON of sweep, regress or compare.
type experiment struct {
	Name, Title, Command string `json:"-"`

	Series []struct {
		series
		Prediction struct{ Exponent, Dimension struct{ Source string } }
		Size       rate
		WidthDepth rate `json:"width_depth"`
		FixedDepth rate `json:"fixed_depth"`
		Nonzeros   rate
	}
	// Rates are a regression's by estimator, or a comparison's by row.
	Rates map[string]struct {
		rate
		Nonzeros rate
	}
	Rows    []row
	Verdict string
	Missing []struct{ Refused bool }
}

type row struct {
	Name string
	N, L int
	series
	Theorem struct {
		InClass *bool `json:"in_class"`
	}
	Error                *float64
	AskedError           float64  `json:"asked_error"`
	LpBound              *float64 `json:"lp_bound"`
	Runs, Dead, Diverged int
	Network              struct{ Width, Depth, Nonzeros int }
	ValuesSeen           int                       `json:"values_seen"`
	SupLower             struct{ Median *float64 } `json:"sup_lower"`
	SupUpper             struct{ Median *float64 } `json:"sup_upper"`
	L2                   any                       // a number in a sweep, and a spread in a comparison
}

// ErrorTimesW returns the error times W·(ln W)^power, where W counts the nonzeros.
func (r row) ErrorTimesW(power float64) *float64 {
	if r.Error == nil {
		return nil
	}
	w := float64(r.Network.Nonzeros)
	return new(*r.Error * w * math.Pow(math.Log(w), power))
}

type series struct {
	Method     string
	Smoothness float64
	Embed      int
	Precision  string
}

type rate struct {
	Fitted, Margin, Predicted *float64
	Points                    int
	Inconclusive              bool
}

// A result is a line of a table: a sweep's series, or a regression's estimator, which has only a Nominal rate.
type result struct {
	Label, InClass    string
	Estimated         bool
	Nominal, Measured rate
}

// Sweeps has a result for each series of a sweep by N and L.
func (e *experiment) Sweeps() (results []result) {
	if len(e.Rows) > 0 && e.Rows[0].AskedError != 0 {
		return nil
	}
	for _, s := range e.Series {
		r := result{Label: e.Title, InClass: e.inClass(s.series), Nominal: s.Size, Measured: s.WidthDepth}
		if s.Smoothness != 0 {
			r.Label += fmt.Sprintf(", s = %g", s.Smoothness)
		}
		if s.Embed != 0 {
			r.Label += fmt.Sprintf(", D = %d", s.Embed)
		}
		if s.Precision != "" && s.Precision != "auto" {
			r.Label += ", " + s.Precision
		}
		r.Estimated = s.Prediction.Exponent.Source == "estimated" || s.Prediction.Dimension.Source == "estimated"
		results = append(results, r)
	}
	return results
}

// inClass counts a series' networks that are in the theorem's class.
func (e *experiment) inClass(s series) string {
	inside, all := 0, 0
	for _, row := range e.Rows {
		switch {
		case row.series != s:
			continue
		case row.Theorem.InClass == nil:
			return "unknown"
		case *row.Theorem.InClass:
			inside++
		}
		all++
	}
	return fmt.Sprintf("%d of %d", inside, all)
}

// Errors lists those that a sweep reached, the largest first.
func (e *experiment) Errors() (errors []float64) {
	for _, r := range e.Rows {
		errors = append(errors, r.AskedError)
	}
	slices.Sort(errors)
	slices.Reverse(errors)
	return slices.Compact(errors)
}

// Nonzeros returns the size of a method's network for an error, or says that there is none.
func (e *experiment) Nonzeros(method string, asked float64) string {
	for _, r := range e.Rows {
		if r.Method == method && r.AskedError == asked {
			return numeral.Whole(r.Network.Nonzeros)
		}
	}
	return "refused"
}

// Winners is the verdict without the time of training, which depends on the machine.
func (e *experiment) Winners() string {
	winners, _, _ := strings.Cut(e.Verdict, " That holds for")
	return winners
}

// Named returns a comparison's rows, grouped by their name.
func (e *experiment) Named() (groups [][]row) {
	for i, r := range e.Rows {
		if i == 0 || r.Name != e.Rows[i-1].Name {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

// onlyRefused reports whether some tasks are missing, and all because they cannot be done as asked.
func (e *experiment) onlyRefused() bool {
	return len(e.Missing) > 0 && !slices.ContainsFunc(e.Missing, func(m struct{ Refused bool }) bool { return !m.Refused })
}

// Regressions has a result for each estimator of a regression.
func (e *experiment) Regressions() (results []result) {
	for _, name := range slices.Sorted(maps.Keys(e.Rates)) {
		results = append(results, result{Label: e.Title + ", " + name, Nominal: e.Rates[name].rate})
	}
	return results
}

// String gives the fit and its margin.
func (r rate) String() string {
	if r.Fitted == nil || r.Inconclusive && *r.Margin > 1 {
		return "none"
	}
	return number("%.2f", r.Fitted) + " ± " + number("%.2f", r.Margin)
}

// gap is how much steeper the fit is than the prediction, in percent. It is NaN if either is missing.
func (r rate) gap() float64 {
	if r.Fitted == nil || r.Inconclusive || r.Predicted == nil {
		return math.NaN()
	}
	return 100 * (*r.Fitted / *r.Predicted - 1)
}

// tolerance is the gap, in percent, that the page counts as agreement.
const tolerance = 15

func (r rate) close() bool { return math.Abs(r.gap()) <= tolerance }

// Gap is in bold where the fit and the prediction disagree.
func (r rate) Gap() string {
	text := "no rate"
	if gap := math.Round(r.gap()); gap == 0 {
		text = "0%"
	} else if !math.IsNaN(gap) {
		text = number("%+.0f%%", gap)
	}
	if !r.close() {
		return "**" + text + "**"
	}
	return text
}

// number formats a figure with a true minus sign. JSON's null is "none".
func number(format string, v any) string {
	if p, ok := v.(*float64); v == nil || ok && p == nil {
		return "none"
	} else if ok {
		v = *p
	}
	text := fmt.Sprintf(format, v)
	if digits, negative := strings.CutPrefix(text, "-"); negative {
		return "−" + digits
	}
	return text
}

// bound gives three digits, rounded down if direction is −1 and up if it is 1.
func bound(direction float64, v *float64) string {
	if v == nil || *v == 0 {
		return number("%g", v)
	}
	unit := direction * math.Pow(10, math.Floor(math.Log10(*v))-2)
	return number("%.3g", math.Ceil(*v/unit)*unit)
}

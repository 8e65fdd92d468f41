package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// An experiment is a command, and what the page needs of the JSON of sweep, regress or compare.
type experiment struct {
	Name, Title, Command string `json:"-"`

	Series []struct {
		Smoothness float64
		Embed      int
		Precision  string
		Prediction struct{ Exponent, Dimension struct{ Source string } }
		Size       rate
	}
	Estimators map[string]rate `json:"rates"`
	Rows       []struct {
		Name                 string
		Runs, Dead, Diverged int
		Network              struct{ Width, Depth, Nonzeros int }
		ValuesSeen           int                       `json:"values_seen"`
		SupLower             struct{ Median *float64 } `json:"sup_lower"`
		SupUpper             struct{ Median *float64 } `json:"sup_upper"`
		L2                   any                       // a number in a sweep, and a spread in a comparison
	}
}

type rate struct {
	Fitted, Margin, Predicted *float64
	Points                    int

	Label     string `json:"-"`
	Estimated bool   `json:"-"`
}

// Rates are a sweep's against the theorem's size, or a regression's.
func (e *experiment) Rates() (rates []rate) {
	for _, s := range e.Series {
		r := s.Size
		r.Label = e.Title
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
		rates = append(rates, r)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Estimators)) {
		r := e.Estimators[name]
		r.Label = e.Title + ", " + name
		rates = append(rates, r)
	}
	return rates
}

// gap is how much steeper the fit is than the prediction, in percent. It is NaN if either is missing.
func (r rate) gap() float64 {
	if r.Fitted == nil || r.Predicted == nil {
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

package typeset

import (
	"slices"
	"strings"
)

var (
	digits       = []rune("0123456789−./")
	subscripts   = []rune("₀₁₂₃₄₅₆₇₈₉")
	superscripts = []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁻˙ᐟ")
)

func translate(text string, from, to []rune) string {
	return strings.Map(func(r rune) rune {
		if i := slices.Index(from, r); i >= 0 && i < len(to) {
			return to[i]
		}
		return r
	}, text)
}

// Raise writes a number as an exponent.
func Raise(number string) string { return translate(number, digits, superscripts) }

// A Run is a stretch of text on one level: 1 for an exponent, −1 for an index, and else 0.
type Run struct {
	Text  string
	Level int
}

// Runs splits text by level, and gives exponents and indices in ordinary characters, since fonts lack some of the small ones.
func Runs(text string) (runs []Run) {
	for _, r := range text {
		run := Run{Text: string(r)}
		if slices.Contains(superscripts, r) {
			run = Run{translate(run.Text, superscripts, digits), 1}
		} else if slices.Contains(subscripts, r) {
			run = Run{translate(run.Text, subscripts, digits), -1}
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Level == run.Level {
			runs[last].Text += run.Text
		} else {
			runs = append(runs, run)
		}
	}
	return runs
}

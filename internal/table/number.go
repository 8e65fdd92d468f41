package table

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// respell turns a typeset minus, a Fortran exponent and a decimal comma into what Go reads.
var respell = strings.NewReplacer("\u2212", "-", "D", "e", "d", "e", ",", ".")

// number reads a trimmed cell with either decimal mark. It may return NaN or Inf.
func number(cell string) (v float64, ok bool) {
	if strings.ContainsAny(cell, ",Dd\u2212") {
		if cell[0] == ',' || cell[len(cell)-1] == ',' {
			return 0, false
		}
		cell = respell.Replace(cell)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

// lastPlace returns the power of ten of the last digit of a cell that is a number.
func lastPlace(cell string) int {
	exponent := 0
	if i := strings.IndexAny(cell, "eEdD"); i >= 0 {
		exponent, _ = strconv.Atoi(respell.Replace(cell[i+1:]))
		cell = cell[:i]
	}
	if i := strings.IndexAny(cell, ".,"); i >= 0 {
		exponent -= len(cell) - i - 1
	}
	return exponent
}

var (
	// missing matches what programs write for a value that they do not have.
	missing = regexp.MustCompile(`^(?i:n/?a|null|none|\?|-+|#(n/a|div/0!|value!|num!|ref!|name\?|null!))$`)
	// thousands matches a number whose one mark may as well group its digits.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	// grouped matches a number whose digits are surely grouped.
	grouped = regexp.MustCompile(`^[-+]?\d{1,3}([,.' \x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
)

// meantAsNumber reports whether a cell is a number, a mistyped one, or stands for a missing one.
func meantAsNumber(cell string) bool {
	if _, ok := number(cell); ok || missing.MatchString(cell) {
		return true
	}
	return 2*digits(cell) >= len(cell) && strings.IndexAny(cell, "0123456789+-.") == 0
}

func digits(cell string) (n int) {
	for _, c := range []byte(cell) {
		if '0' <= c && c <= '9' {
			n++
		}
	}
	return n
}

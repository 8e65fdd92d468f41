// Package numeral writes numbers for readers.
package numeral

import (
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

const digits = 5

// Short gives five digits.
func Short(v float64) string { return strconv.FormatFloat(v, 'g', digits, 64) }

// Rounded is Short, but stays on one side of v, so that a printed bound is still a bound:
// below it if direction is −1, and above if 1.
func Rounded(v, direction float64) string {
	nearest, _ := strconv.ParseFloat(Short(v), 64)
	if (nearest-v)*direction >= 0 {
		return Short(v)
	}
	return Short(nearest + direction*math.Pow(10, math.Floor(math.Log10(math.Abs(v)))-digits+1))
}

// Whole groups the digits by thousands.
func Whole[T int | int64](n T) string { return humanize.Comma(int64(n)) }

// Plural counts a noun that takes an s.
func Plural[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Whole(n) + " " + noun
}

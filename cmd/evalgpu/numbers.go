package main

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const digits = 5

func short(v float64) string { return strconv.FormatFloat(v, 'g', digits, 64) }

// rounded is short, but stays on one side of v, so that a printed bound is still a bound:
// below it if direction is −1, and above if 1.
func rounded(v, direction float64) string {
	nearest, _ := strconv.ParseFloat(short(v), 64)
	if (nearest-v)*direction >= 0 {
		return short(v)
	}
	return short(nearest + direction*math.Pow(10, math.Floor(math.Log10(math.Abs(v)))-digits+1))
}

// known is short for a figure that may be missing.
func known(v *float64, otherwise string) string {
	if v == nil {
		return otherwise
	}
	return short(*v)
}

func whole[T int | int64](n T) string { return humanize.Comma(int64(n)) }

func plural[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return whole(n) + " " + noun
}

// rate prints three digits of a speed.
func rate(perSecond float64) string {
	v, _ := strconv.ParseFloat(strconv.FormatFloat(perSecond, 'g', 3, 64), 64)
	return humanize.Commaf(v)
}

// point prints every digit, so that the point can be used again.
func point(x []float64) string {
	texts := make([]string, len(x))
	for i, v := range x {
		texts[i] = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

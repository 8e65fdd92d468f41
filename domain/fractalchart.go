package domain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/formula"
)

func (f *fractal) Sample(n int64, seed uint64) Points {
	length := f.wordLength()
	return &Stratified{Count: n, Seed: seed, Chart: formula.Compile(f.Chart()...), shortcut: func(t float64) vector { return f.at(t, length) }}
}

// wordLength is the number of maps that a point of the chart comes from.
func (f *fractal) wordLength() int {
	const inputBits = 48
	return int(inputBits / math.Log2(max(float64(len(f.maps)), 1/f.ratio)))
}

// at is the chart at t. It looks each map up, where a formula must try them all.
func (f *fractal) at(t float64, length int) vector {
	re, im, x, y, z := 1.0, 0.0, 0.0, 0.0, 0.0 // similarity.compose, kept in registers
	for range length {
		t = float64(t * float64(len(f.maps)))
		m := &f.maps[min(int(t), len(f.maps)-1)]
		t -= math.Floor(t)
		x += float64(re*m.shift[0]) - float64(im*m.shift[1])
		y += float64(im*m.shift[0]) + float64(re*m.shift[1])
		z += float64(re * m.shift[2])
		re, im = float64(re*m.re)-float64(im*m.im), float64(im*m.re)+float64(re*m.im)
	}
	point := vector{x, y, z}
	f.bounds.clamp(point[:f.Dim()])
	return point
}

// Chart reads its input's digits, in base len(maps), as a word of maps, and
// applies the word to the origin. A finite word keeps that point on the set.
// Equal stretches of input go to equal parts of the set.
func (f *fractal) Chart() []*formula.Formula {
	var program letProgram
	// The word so far is the similarity (re, im, point), as in similarity.compose.
	rest, re, im, point := "t", "1", "0", [3]string{"0", "0", "0"}
	turns := slices.ContainsFunc(f.maps, func(m similarity) bool { return m.im != 0 })
	for range f.wordLength() {
		digit := program.let("%s*%d", rest, len(f.maps))
		rest = program.let("%s - floor(%[1]s)", digit)
		pick := func(field func(similarity) float64) string { return program.let("%s", f.choice(digit, field)) }
		var shift [3]string
		for a := range f.Dim() {
			shift[a] = pick(func(m similarity) float64 { return m.shift[a] })
		}
		nextRe := pick(func(m similarity) float64 { return m.re })
		if !turns {
			for a := range f.Dim() {
				point[a] = program.let("%s + %s*%s", point[a], re, shift[a])
			}
			re = program.let("%s*%s", re, nextRe)
			continue
		}
		nextIm := pick(func(m similarity) float64 { return m.im })
		point[0] = program.let("%s + (%s*%s - %s*%s)", point[0], re, shift[0], im, shift[1])
		point[1] = program.let("%s + (%s*%s + %s*%s)", point[1], im, shift[0], re, shift[1])
		re, im = program.let("%s*%s - %s*%s", re, nextRe, im, nextIm), program.let("%s*%s + %s*%s", im, nextRe, re, nextIm)
	}
	outputs := make([]string, f.Dim())
	for a, side := range f.bounds {
		outputs[a] = fmt.Sprintf("min(max(%s, %s), %s)", point[a], literal(side.Lo), literal(side.Hi))
	}
	c, err := formula.ParseTuple(strings.Join(program, "") + "(" + strings.Join(outputs, ", ") + ")")
	if err != nil {
		panic(err) // this function wrote it
	}
	return c
}

// choice returns a formula for a field of the map whose number is the floor of digit.
func (f *fractal) choice(digit string, field func(similarity) float64) string {
	var choice strings.Builder
	for i, m := range f.maps[:len(f.maps)-1] {
		if field(m) != field(f.maps[i+1]) {
			fmt.Fprintf(&choice, "%s < %d ? %s : ", digit, i+1, literal(field(m)))
		}
	}
	return choice.String() + literal(field(f.maps[len(f.maps)-1]))
}

// A letProgram is a list of let statements.
type letProgram []string

// let appends a statement and returns the name that it binds.
func (p *letProgram) let(format string, args ...any) string {
	name := fmt.Sprint("v", len(*p))
	*p = append(*p, fmt.Sprintf("let %s = %s;\n", name, fmt.Sprintf(format, args...)))
	return name
}

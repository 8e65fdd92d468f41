package formula

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func BenchmarkPoint(b *testing.B) {
	const n = 1024
	for name, text := range map[string]string{"wave": "sin(2*pi*x1)*cos(pi*x2)", "franke": "franke"} {
		f := parse(b, text)
		code := Compile(f)
		registers, boxes := make([]float64, code.Registers*n), make([]Interval, 2*n)
		for i := range boxes {
			registers[i] = rand.Float64()
			boxes[i] = Interval{Lo: registers[i], Hi: registers[i] + 1e-3}
		}
		for method, call := range map[string]func(i int){
			"At":             func(i int) { f.At(registers[2*i:]) },
			"Enclose":        func(i int) { f.Enclose(boxes[2*i:]) },
			"EncloseTightly": func(i int) { f.EncloseTightly(boxes[2*i:]) },
			"Run": func(i int) {
				if i == 0 {
					code.Run(registers, n, n)
				}
			},
		} {
			b.Run(name+"/"+method, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					call(i % n)
				}
			})
		}
	}
}

func BenchmarkTaylor(b *testing.B) {
	high, _ := embedded(b, "exp(x*y)*sin(3*x+2*y+z)", 100)
	for name, expansion := range map[string]*Taylor{
		"dim2degree6":   taylor(b, parse(b, "exp(x*y)*sin(3*x+2*y)"), 2, 6),
		"dim100degree1": taylor(b, high, 100, 1),
		"dim100degree2": taylor(b, high, 100, 2),
	} {
		x, box := slices.Repeat([]float64{0.3}, 100), slices.Repeat([]Interval{{Lo: 0.3, Hi: 0.31}}, 100)
		var numbers []float64
		var intervals []Interval
		b.Run(name+"/At", func(b *testing.B) {
			for b.Loop() {
				numbers = expansion.At(numbers[:0], x)
			}
		})
		b.Run(name+"/Enclose", func(b *testing.B) {
			for b.Loop() {
				intervals = expansion.Enclose(intervals[:0], box)
			}
		})
	}
}

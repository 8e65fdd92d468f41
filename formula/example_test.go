package formula_test

import (
	"fmt"
	"log"

	"github.com/evalgpu/evalgpu/formula"
)

func Example() {
	f, err := formula.Parse("let r = x^2 + y^2; sqrt(1 - r)")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.At([]float64{0.5, 0.5}))
	fmt.Println(f.Enclose([]formula.Interval{{Lo: -1, Hi: 1}, {Lo: 0, Hi: 0}}))
	fmt.Println(f.Enclose([]formula.Interval{{Lo: -1, Hi: 1}, {Lo: 0, Hi: 1}}))
	// Output:
	// 0.7071067811865476
	// [0, 1]
	// [-Inf, +Inf]
}

func ExampleParse_error() {
	_, err := formula.Parse("1 + cso(x)")
	fmt.Println(err)
	// Output:
	// unknown function "cso"; did you mean cos?
	//   1 + cso(x)
	//       ^
}

func ExampleCompile() {
	curve, err := formula.ParseTuple("(t^2, 1 - t)")
	if err != nil {
		log.Fatal(err)
	}
	const n = 3
	code := formula.Compile(curve...)
	registers := make([]float64, code.Registers*n)
	copy(registers, []float64{0, 0.5, 1})
	code.Run(registers, n, n)
	for _, r := range code.Outputs {
		fmt.Println(registers[r*n:][:n])
	}
	// Output:
	// [0 0.25 1]
	// [1 0.5 0]
}

func ExampleFormula_Taylor() {
	f, err := formula.Parse("exp(x)/(1 - y)")
	if err != nil {
		log.Fatal(err)
	}
	taylor, err := f.Taylor(2, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(formula.MultiIndices(2, 2))
	fmt.Println(taylor.At(nil, []float64{0, 0}))
	// Output:
	// [[0 0] [1 0] [0 1] [2 0] [1 1] [0 2]]
	// [1 1 1 0.5 1 1]
}

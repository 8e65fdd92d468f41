package bytecode

import (
	"fmt"
	"math"

	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/interval/elementary"
	"github.com/evalgpu/evalgpu/internal/reproducible"
)

// Op is the operation of a Step. Below, a, b and c are the values of the step's
// registers A, B and C. Each operation rounds on its own: none is fused with
// the next. Where a comment is C, the operation is that of C's math library.
type Op int32

// The operations. Unlike C's, the comparisons, Min and Max give NaN if a or b
// is NaN, so that an undefined value is not lost on the way to the output.
const (
	Const     Op = iota // the step's Value
	Add                 // a + b
	Sub                 // a - b
	Mul                 // a * b
	Div                 // a / b
	Min                 // the lesser of a and b
	Max                 // the greater of a and b
	Pow                 // pow(a, b)
	Atan2               // atan2(a + 0.0, b + 0.0), so -0 counts as 0
	Less                // a < b ? 1 : 0
	LessEqual           // a <= b ? 1 : 0
	Equal               // a == b ? 1 : 0
	Select              // isnan(a) ? a : a != 0 ? b : c
	Neg                 // -a
	Abs                 // fabs(a)
	Floor               // floor(a)
	Sqrt                // sqrt(a)
	Cbrt                // cbrt(a)
	Exp                 // exp(a)
	Expm1               // expm1(a)
	Log                 // log(a)
	Log1p               // log1p(a)
	Sin                 // sin(a)
	Cos                 // cos(a)
	Sinc                // a == 0 ? 1 : sin(a) / a
	Asin                // asin(a)
	Acos                // acos(a)
	Sinh                // sinh(a)
	Cosh                // cosh(a)
	Tanh                // tanh(a)
	Erf                 // erf(a)
	Erfc                // erfc(a)
	Sech                // 1 / cosh(a)
	Asinh               // asinh(a)
	Acosh               // acosh(a)
	Atanh               // atanh(a)
	Sigmoid             // 1 / (1 + exp(-a))
	Softplus            // log1p(exp(a))

	// NumOps is the number of operations.
	NumOps = iota
)

// Input reads an input. It occurs in a formula's graph, and in no Code.
const Input Op = -1

// An operation is its meaning for numbers and for intervals. Those of one
// operand fill the first pair of functions and those of two the second.
type operation struct {
	name     string
	at       func(a float64) float64
	enclose  func(a interval.Interval) interval.Interval
	at2      func(a, b float64) float64
	enclose2 func(a, b interval.Interval) interval.Interval
}

var operations = [NumOps]operation{
	Const:     {name: "const"},
	Add:       {name: "add", at2: func(a, b float64) float64 { return a + b }, enclose2: interval.Interval.Add},
	Sub:       {name: "sub", at2: func(a, b float64) float64 { return a - b }, enclose2: interval.Interval.Sub},
	Mul:       {name: "mul", at2: func(a, b float64) float64 { return a * b }, enclose2: interval.Interval.Mul},
	Div:       {name: "div", at2: func(a, b float64) float64 { return a / b }, enclose2: interval.Interval.Div},
	Min:       {name: "min", at2: func(a, b float64) float64 { return min(a, b) }, enclose2: interval.Interval.Min},
	Max:       {name: "max", at2: func(a, b float64) float64 { return max(a, b) }, enclose2: interval.Interval.Max},
	Pow:       {name: "pow", at2: elementary.Pow, enclose2: interval.Interval.Pow},
	Atan2:     {name: "atan2", at2: elementary.Atan2, enclose2: interval.Interval.Atan2},
	Less:      {name: "less", at2: less, enclose2: encloseLess},
	LessEqual: {name: "lessequal", at2: lessEqual, enclose2: encloseLessEqual},
	Equal:     {name: "equal", at2: equal, enclose2: encloseEqual},
	Select:    {name: "select"},
	Neg:       {name: "neg", at: func(a float64) float64 { return -a }, enclose: interval.Interval.Neg},
	Abs:       {name: "abs", at: math.Abs, enclose: interval.Interval.Abs},
	Floor:     {name: "floor", at: math.Floor, enclose: interval.Interval.Floor},
	Sqrt:      {name: "sqrt", at: math.Sqrt, enclose: interval.Interval.Sqrt},
	Cbrt:      {name: "cbrt", at: math.Cbrt, enclose: interval.Interval.Cbrt},
	Exp:       {name: "exp", at: math.Exp, enclose: interval.Interval.Exp},
	Expm1:     {name: "expm1", at: math.Expm1, enclose: interval.Interval.Expm1},
	Log:       {name: "log", at: elementary.Log, enclose: interval.Interval.Log},
	Log1p:     {name: "log1p", at: math.Log1p, enclose: interval.Interval.Log1p},
	Sin:       {name: "sin", at: math.Sin, enclose: interval.Interval.Sin},
	Cos:       {name: "cos", at: math.Cos, enclose: interval.Interval.Cos},
	Sinc:      {name: "sinc", at: elementary.Sinc, enclose: interval.Interval.Sinc},
	Asin:      {name: "asin", at: elementary.Asin, enclose: interval.Interval.Asin},
	Acos:      {name: "acos", at: elementary.Acos, enclose: interval.Interval.Acos},
	Sinh:      {name: "sinh", at: math.Sinh, enclose: interval.Interval.Sinh},
	Cosh:      {name: "cosh", at: math.Cosh, enclose: interval.Interval.Cosh},
	Tanh:      {name: "tanh", at: math.Tanh, enclose: interval.Interval.Tanh},
	Erf:       {name: "erf", at: math.Erf, enclose: interval.Interval.Erf},
	Erfc:      {name: "erfc", at: math.Erfc, enclose: interval.Interval.Erfc},
	Sech:      {name: "sech", at: elementary.Sech, enclose: interval.Interval.Sech},
	Asinh:     {name: "asinh", at: math.Asinh, enclose: interval.Interval.Asinh},
	Acosh:     {name: "acosh", at: math.Acosh, enclose: interval.Interval.Acosh},
	Atanh:     {name: "atanh", at: math.Atanh, enclose: interval.Interval.Atanh},
	Sigmoid:   {name: "sigmoid", at: elementary.Sigmoid, enclose: interval.Interval.Sigmoid},
	Softplus:  {name: "softplus", at: elementary.Softplus, enclose: interval.Interval.Softplus},
}

// reproducibly has the same operations, for numbers only, with the functions that a GPU has too.
var reproducibly = func() [NumOps]operation {
	table := operations
	table[Pow].at2, table[Atan2].at2 = reproducible.Pow, reproducible.Atan2
	for op, f := range map[Op]func(float64) float64{
		Cbrt: reproducible.Cbrt, Exp: reproducible.Exp, Expm1: reproducible.Expm1, Log: reproducible.Log, Log1p: reproducible.Log1p,
		Sin: reproducible.Sin, Cos: reproducible.Cos, Sinc: reproducible.Sinc, Asin: reproducible.Asin, Acos: reproducible.Acos,
		Sinh: reproducible.Sinh, Cosh: reproducible.Cosh, Tanh: reproducible.Tanh, Erf: reproducible.Erf, Erfc: reproducible.Erfc,
		Sech: reproducible.Sech, Asinh: reproducible.Asinh, Acosh: reproducible.Acosh, Atanh: reproducible.Atanh,
		Sigmoid: reproducible.Sigmoid, Softplus: reproducible.Softplus,
	} {
		table[op].at = f
	}
	return table
}()

// String is the constant's name in lower case.
func (op Op) String() string {
	if op < 0 || op >= NumOps {
		return fmt.Sprintf("Op(%d)", int32(op))
	}
	return operations[op].name
}

// Operands is how many of a step's registers A, B and C the operation reads.
func (op Op) Operands() int {
	switch {
	case op <= Const:
		return 0
	case op < Select:
		return 2
	case op == Select:
		return 3
	}
	return 1
}

// At applies an operation that has operands, and ignores those it lacks.
func (op Op) At(a, b, c float64) float64 { return operations[op].apply(op, a, b, c) }

func (o *operation) apply(op Op, a, b, c float64) float64 {
	switch {
	case op < Select:
		return o.at2(a, b)
	case op == Select:
		return choose(a, b, c)
	}
	return o.at(a)
}

// Enclose is At for intervals.
func (op Op) Enclose(a, b, c interval.Interval) interval.Interval {
	switch {
	case op < Select:
		return operations[op].enclose2(a, b)
	case op == Select:
		return encloseChoice(a, b, c)
	}
	return operations[op].enclose(a)
}

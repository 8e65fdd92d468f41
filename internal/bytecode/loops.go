package bytecode

import "github.com/evalgpu/evalgpu/internal/kernels"

// A loop applies an operation to columns of one length. dst may be one of the others.
type loop func(dst, a, b, c []float64)

// The kernels have the bits of every form of the first operations, and of the reproducible form of the second.
var (
	arithmeticKernels = map[Op]kernels.Function{
		Add: kernels.Add, Sub: kernels.Sub, Mul: kernels.Mul, Div: kernels.Div, Min: kernels.Min, Max: kernels.Max,
		Less: kernels.Less, LessEqual: kernels.LessEqual, Equal: kernels.Equal, Select: kernels.Select,
		Neg: kernels.Neg, Abs: kernels.Abs, Floor: kernels.Floor, Sqrt: kernels.Sqrt,
	}
	elementaryKernels = map[Op]kernels.Function{Exp: kernels.Exp, Log: kernels.Log, Sin: kernels.Sin, Cos: kernels.Cos, Pow: kernels.Pow}
)

var (
	usualLoops        = loopsOf(&operations, nil)
	quickLoops        = loopsOf(&operations, elementaryKernels)
	reproducibleLoops = loopsOf(&reproducibly, elementaryKernels)
)

func loopsOf(table *[NumOps]operation, elementary map[Op]kernels.Function) (loops [NumOps]loop) {
	for op := Add; op < NumOps; op++ {
		if f, ok := elementary[op]; ok {
			loops[op] = inLanes(f, op, &reproducibly[op])
		} else if f, ok := arithmeticKernels[op]; ok {
			loops[op] = inLanes(f, op, &table[op])
		} else {
			loops[op] = oneByOne(op, &table[op])
		}
	}
	return loops
}

var cpu = kernels.CPUs()[0]

func inLanes(f kernels.Function, op Op, meaning *operation) loop {
	twin := func(a, b, c float64) float64 { return meaning.apply(op, a, b, c) }
	return func(dst, a, b, c []float64) { cpu.Map(f, dst, a, b, c, twin) }
}

func oneByOne(op Op, meaning *operation) loop {
	if op.Operands() == 2 {
		return func(dst, a, b, _ []float64) {
			for i := range dst {
				dst[i] = meaning.at2(a[i], b[i])
			}
		}
	}
	return func(dst, a, _, _ []float64) {
		for i := range dst {
			dst[i] = meaning.at(a[i])
		}
	}
}

func fill(dst []float64, value float64) {
	const first = 16
	for i := range min(first, len(dst)) {
		dst[i] = value
	}
	for n := first; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

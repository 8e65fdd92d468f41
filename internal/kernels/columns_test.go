package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evalgpu/evalgpu/internal/bytecode"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/reproducible"
)

type twin = func(x, y, z float64) float64

func unary(f func(float64) float64) twin { return func(x, _, _ float64) float64 { return f(x) } }

var twins = [kernels.Functions]twin{
	kernels.Mul: bytecode.Mul.At, kernels.Add: bytecode.Add.At, kernels.Sub: bytecode.Sub.At, kernels.Div: bytecode.Div.At,
	kernels.Select: bytecode.Select.At, kernels.Less: bytecode.Less.At, kernels.LessEqual: bytecode.LessEqual.At, kernels.Equal: bytecode.Equal.At,
	kernels.Min: bytecode.Min.At, kernels.Max: bytecode.Max.At, kernels.Neg: bytecode.Neg.At, kernels.Abs: bytecode.Abs.At,
	kernels.Floor: bytecode.Floor.At, kernels.Sqrt: bytecode.Sqrt.At,
	kernels.Exp: unary(reproducible.Exp), kernels.Sin: unary(reproducible.Sin), kernels.Cos: unary(reproducible.Cos), kernels.Log: unary(reproducible.Log),
	kernels.Pow: func(x, y, _ float64) float64 { return reproducible.Pow(x, y) },
}

var edges = []float64{
	0, 1, 0.5, 2, math.Sqrt2, math.Sqrt2 / 2, math.Ln2 / 2, math.Pi / 4, math.Pi, 708, 709.78, 745, 0x1p30, 0x1p52,
	0x1p-1022, 0x1p-1074, math.MaxFloat64, math.Inf(1), math.NaN(),
}

func signed(r *rand.Rand, v float64) float64 { return math.Copysign(v, r.Float64()-0.5) }

// draws make the numbers of one column, so that most of its vectors stay in the kernel.
var draws = []func(*rand.Rand) float64{
	func(r *rand.Rand) float64 { return 4 * r.Float64() },
	func(r *rand.Rand) float64 { return signed(r, 720*r.Float64()) },
	func(r *rand.Rand) float64 { return signed(r, math.Ldexp(r.Float64(), r.IntN(92)-60)) },
	func(r *rand.Rand) float64 { return signed(r, float64(r.IntN(3))) },
	func(r *rand.Rand) float64 { return signed(r, float64(r.IntN(1<<20))*math.Pi/4) },
	func(r *rand.Rand) float64 { return math.Float64frombits(r.Uint64() >> 1) },
	func(r *rand.Rand) float64 {
		if r.IntN(8) > 0 {
			return 1 + math.Ldexp(r.NormFloat64(), -r.IntN(54))
		}
		return signed(r, math.Float64frombits(math.Float64bits(edges[r.IntN(len(edges))])+uint64(r.IntN(3)-1)))
	},
}

func column(r *rand.Rand, n int, draw func(*rand.Rand) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = draw(r)
	}
	return values
}

func TestMapHasItsTwinsBits(t *testing.T) {
	for _, cpu := range kernels.CPUs() {
		for f, twin := range twins {
			r := rand.New(rand.NewPCG(1, uint64(f)))
			for round := range 700 {
				n, draw := r.IntN(100), draws[round%len(draws)]
				x, y, z := column(r, n+1, draw), column(r, n, draw), column(r, n, draw)
				got := slices.Clone(x)
				cpu.Map(kernels.Function(f), got[:n], got, y, z, twin)
				for i, v := range got {
					want := x[i] // past the end
					if i < n {
						want = twin(x[i], y[i], z[i])
					}
					if math.Float64bits(v) != math.Float64bits(want) && !bothNaN(v, want) {
						t.Fatalf("%s: function %d gives %x and not %x at number %d of %d, whose x is %x", cpu.Name, f, v, want, i, n, x[i])
					}
				}
			}
		}
	}
}

func TestMapNeedsNoTwinForOrdinaryNumbers(t *testing.T) {
	cpus, x := kernels.CPUs(), column(rand.New(rand.NewPCG(1, 2)), 256, draws[0])
	for _, cpu := range cpus[:len(cpus)-1] {
		for f := range kernels.Function(kernels.Functions) {
			cpu.Map(f, make([]float64, len(x)), x, x, x, func(x, _, _ float64) float64 {
				t.Fatalf("%s left function %d of %v to its twin", cpu.Name, f, x)
				return 0
			})
		}
	}
}

func BenchmarkMap(b *testing.B) {
	x := column(rand.New(rand.NewPCG(1, 2)), 256, draws[0])
	dst := make([]float64, len(x))
	for _, cpu := range kernels.CPUs() {
		for name, f := range map[string]kernels.Function{"add": kernels.Add, "min": kernels.Min, "exp": kernels.Exp, "sin": kernels.Sin, "log": kernels.Log, "pow": kernels.Pow} {
			b.Run(cpu.Name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					cpu.Map(f, dst, x, x, x, twins[f])
				}
			})
		}
	}
}

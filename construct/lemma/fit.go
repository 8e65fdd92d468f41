package lemma

import (
	"math"
	"math/big"
	"slices"

	"github.com/evalgpu/evalgpu/construct/circuit"
	"github.com/evalgpu/evalgpu/construct/gadget"
	"github.com/evalgpu/evalgpu/construct/internal/whole"
	"github.com/evalgpu/evalgpu/internal/dyadic"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// FitTable is Shen, Yang and Zhang's Lemma 4.7. It takes up to N²L rows of up to
// L·⌊log₃(N+2)⌋ samples y ≥ 0, in which neighbours differ by at most ε. The network
// maps (m, k) to within ε of y[m][k], and any input into [0, max y].
//
// It has width at most 16N + 30 and depth at most 5L + 7.
func FitTable(y [][]float64, epsilon float64, n, l int) (*network.Network, error) {
	f, err := newFit(y, epsilon, n, l)
	if err != nil {
		return nil, err
	}
	c, x := circuit.New(2)
	row, column := divide(x[0], f.table.Rows(len(y)), f.table.Columns, f.radix)
	return f.finish(c, row, column, x[1])
}

// FitPoints is Shen, Yang and Zhang's Proposition 3.2. It takes up to
// N²L²·⌊log₃(N+2)⌋ samples y ≥ 0, in which neighbours differ by at most ε. The
// network maps j to within ε of y[j], and any input into [0, max y].
//
// It has width at most 16N + 30 and depth at most 6L + 10.
func FitPoints(y []float64, epsilon float64, n, l int) (*network.Network, error) {
	if err := checkParameters("N and L", n, l); err != nil {
		return nil, err
	}
	length := l * whole.Log(n+2, 3)
	if most := whole.Mul(n, n, l, length); len(y) == 0 || len(y) > most {
		return nil, refusal.Errorf("N = %d, L = %d hold 1 to %d samples, not %d", n, l, most, len(y))
	}
	f, err := newFit(slices.Collect(slices.Chunk(y, length)), epsilon, n, l)
	if err != nil {
		return nil, err
	}
	c, x := circuit.New(1)
	row, rest := divide(x[0], f.table.Rows(f.walks.Len()), f.table.Columns*length, f.radix)
	column, k := divide(rest, f.table.Columns, length, f.radix)
	return f.finish(c, row, column, k)
}

// A fit holds rows of samples as the integers ⌊y/ε⌋.
type fit struct {
	walks             gadget.Walks
	table             gadget.Table
	epsilon           float64
	top, radix, group int
}

func newFit(y [][]float64, epsilon float64, n, l int) (*fit, error) {
	length, err := checkTable(y, n, l)
	if err != nil {
		return nil, err
	}
	if !(epsilon > 0) || !finite(epsilon) {
		return nil, refusal.Errorf("ε must be positive and finite, not %g", epsilon)
	}
	f := &fit{
		walks: gadget.Walks{Length: length}, table: gadget.Table{Columns: min(6*n, len(y)), SlabRows: 2 * n},
		epsilon: epsilon, radix: 16 * n, group: whole.Log(n+2, 3),
	}
	for _, row := range y {
		run := make([]int, len(row))
		for k, sample := range row {
			if !(sample >= 0 && sample/epsilon < 0x1p52) {
				return nil, refusal.Errorf("a sample must be between 0 and 2^52·ε, and one is %g", sample)
			}
			run[k] = floorOfRatio(sample, epsilon)
			if k > 0 && max(run[k]-run[k-1], run[k-1]-run[k]) > 1 {
				return nil, refusal.Errorf("the neighbours %v and %v differ by more than ε = %v; use an ε above %v", row[k-1], sample, epsilon, math.Abs(sample-row[k-1]))
			}
		}
		f.walks.Add(run)
		f.top = max(f.top, slices.Max(run))
	}
	return f, nil
}

// floorOfRatio is ⌊a/b⌋, which a rounded quotient can exceed.
func floorOfRatio(a, b float64) int {
	floor, _ := new(big.Float).SetMode(big.ToZero).Quo(big.NewFloat(a), big.NewFloat(b)).Int64()
	return int(floor)
}

func (f *fit) finish(c *circuit.Circuit, row, column, k circuit.Signal) (*network.Network, error) {
	level := circuit.Own(gadget.Clamp(f.walks.Read(f.table, row, column, k, f.group), circuit.Int(f.top)))
	bits := max(f.walks.Length-1, whole.Bits(f.top)+1, whole.Bits(f.walks.Len()*f.walks.Length))
	return finish(c, bits, level.Mul(dyadic.Float(f.epsilon)))
}

package formula

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/internal/bytecode"
	"github.com/evalgpu/evalgpu/internal/interval"
	"github.com/evalgpu/evalgpu/internal/refusal"
)

// Interval is the real numbers from Lo to Hi, both included. Its methods are
// outward-rounded arithmetic.
type Interval = interval.Interval

// A Formula is an expression in real variables. It never changes, and is safe
// for concurrent use.
type Formula struct {
	source string
	nodes  []node // operands first, the result last
	code   *Code
	box    []Interval
	lets   []let // those that the result uses

	// Registers for formulas that need more than fit on the stack.
	numbers, intervals sync.Pool

	prepareGradient sync.Once
	gradient        *Taylor
}

const stackRegisters = 24

func (f *Formula) root() ref { return ref(len(f.nodes) - 1) }

// Validate refuses a nil or zero Formula, on which most methods cannot work.
func (f *Formula) Validate() error {
	if f == nil || f.code == nil {
		return refusal.Errorf("a formula is missing; make one with formula.Parse")
	}
	return nil
}

// orUndefined lets a function that returns no error take a missing formula as NaN, which
// whatever evaluates the result then refuses.
func (f *Formula) orUndefined() *Formula {
	if f.Validate() != nil {
		return Affine(math.NaN(), nil)
	}
	return f
}

// Inputs is the number of the highest variable used, and 0 for a constant.
func (f *Formula) Inputs() int { return f.code.Inputs }

// String is the formula as it was written.
func (f *Formula) String() string { return f.source }

// Box is a named test function's own domain, and nil for other formulas.
func (f *Formula) Box() []Interval { return slices.Clone(f.box) }

// Equal reports whether f and g are the same expression, whatever their spacing,
// lets and spelling of variables. It does no algebra: x+y differs from y+x.
func (f *Formula) Equal(g *Formula) bool { return g != nil && slices.Equal(f.nodes, g.nodes) }

// Fingerprint is a hash that two formulas share exactly when they are Equal.
func (f *Formula) Fingerprint() string {
	hash := sha256.New()
	for _, n := range f.nodes {
		fmt.Fprintln(hash, n.op, n.args, n.data)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// At is the value at x in float64 arithmetic, NaN or infinite where f is
// undefined. x must have at least Inputs coordinates.
func (f *Formula) At(x []float64) float64 {
	if f.code.Registers <= stackRegisters {
		var registers [stackRegisters]float64
		return f.code.At(x, registers[:])
	}
	registers := borrow[float64](&f.numbers, f.code.Registers)
	defer f.numbers.Put(registers)
	return f.code.At(x, *registers)
}

// Enclose returns an interval that provably contains f(x) for every x in the box,
// which must have at least Inputs sides. An end is infinite where no bound was
// found, and both are if f may be undefined somewhere in the box. Where a variable
// occurs more than once, the result is too wide in proportion to the box's size.
func (f *Formula) Enclose(box []Interval) Interval {
	result := f.encloseStepwise(box)
	if result.IsEntire() && slices.ContainsFunc(f.nodes, func(n node) bool { return n.op == bytecode.Select }) {
		return f.encloseGuarded(box)
	}
	return result
}

func (f *Formula) encloseStepwise(box []Interval) Interval {
	if f.code.Registers <= stackRegisters {
		var registers [stackRegisters]Interval
		return f.code.Enclose(box, registers[:])
	}
	registers := borrow[Interval](&f.intervals, f.code.Registers)
	defer f.intervals.Put(registers)
	return f.code.Enclose(box, *registers)
}

func borrow[T any](pool *sync.Pool, n int) *[]T {
	if buffer, ok := pool.Get().(*[]T); ok {
		return buffer
	}
	buffer := make([]T, n)
	return &buffer
}

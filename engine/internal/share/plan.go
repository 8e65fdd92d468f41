// Package share runs a program so that points compute once what they have in common, in any arithmetic.
//
// Much of a network may depend on the point only through a few neurons that are piecewise constant, such as the
// number of a cell. Such a block runs once for each value of those keys. Keys are compared as they
// are computed, so the outputs keep their bits whatever was guessed about the network.
package share

import (
	"context"
	"slices"
	"sync"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
)

// An Arithmetic is a backend's way to hold numbers and to run programs.
type Arithmetic[T Number] interface {
	// Load prepares a program, and returns what makes a Runner for each thread.
	Load(p *program.Program) (func() Runner[T], error)
	// Read fills an empty column with x[i·stride] for each of the points i.
	Read(to *Column[T], x []float64, stride int, points []int32)
	// Write is the way back, to the nearest float64.
	Write(y []float64, stride int, points []int32, from *Column[T])
}

// A Runner fills the empty columns of a program's outputs from those of its inputs, for n points.
type Runner[T Number] func(ctx context.Context, inputs, outputs []*Column[T], n int) error

// A Plan is what the workers of a program have in common.
type Plan[T Number] struct {
	arithmetic Arithmetic[T]
	program    *program.Program
	whole      *route[T]
	// sorts says that even the whole program is faster on sorted points.
	sorts bool

	mutex sync.Mutex
	cut   program.Cut
	split *route[T]
	// unshared counts the points that have shared little since the last search for a cut. The next is due when they reach patience.
	unshared, patience int
}

// A route is a way to the outputs. Its steps read and write numbered columns, of which the first are the inputs.
type route[T Number] struct {
	steps   []step[T]
	columns int
}

type step[T Number] struct {
	newRunner     func() Runner[T]
	reads, writes []int
	// The rest concerns blocks.
	shared       bool
	sortBy, cost int
	// twins are the earlier steps that are the same block on other keys.
	twins []int
}

// NewPlan loads a program. It looks for blocks only after patience points, which should take much longer than that search.
func NewPlan[T Number](p *program.Program, arithmetic Arithmetic[T], patience int, sorts bool) (*Plan[T], error) {
	plan := &Plan[T]{arithmetic: arithmetic, program: p, patience: patience, sorts: sorts}
	whole := program.Part{Program: p, Writes: p.Outputs}
	for a := range int32(p.Inputs) {
		whole.Reads = append(whole.Reads, a)
	}
	var err error
	plan.whole, err = plan.load(whole)
	return plan, err
}

// load makes the route through some parts. All but the first and the last are blocks.
func (p *Plan[T]) load(parts ...program.Part) (*route[T], error) {
	r := &route[T]{columns: p.program.Inputs}
	columnOf := map[int32]int{}
	for a := range p.program.Inputs {
		columnOf[int32(a)] = a
	}
	for i, part := range parts {
		newRunner, err := p.arithmetic.Load(part.Program)
		if err != nil {
			return nil, err
		}
		s := step[T]{newRunner: newRunner, shared: i > 0 && i < len(parts)-1, sortBy: part.SortBy, cost: part.Cost()}
		for j := 1; j < i && s.shared; j++ {
			if part.Repeats(parts[j]) {
				s.twins = append(s.twins, j)
			}
		}
		for _, id := range part.Reads {
			s.reads = append(s.reads, columnOf[id])
		}
		for _, id := range part.Writes {
			s.writes, columnOf[id] = append(s.writes, r.columns), r.columns
			r.columns++
		}
		r.steps = append(r.steps, s)
	}
	return r, nil
}

// splitFor returns the route through the blocks, or nil if none are known. Since a search sees only the
// batch's box, it is repeated, ever more seldom, for as long as points share little.
func (p *Plan[T]) splitFor(x backend.Batch) (*route[T], error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.split == nil {
		p.unshared += x.N
	}
	if p.unshared < p.patience {
		return p.split, nil
	}
	p.unshared, p.patience = 0, 4*p.patience
	lo, hi := make([]float64, p.program.Inputs), make([]float64, p.program.Inputs)
	for a := range lo {
		lo[a], hi[a] = sampleRange(x, a)
	}
	cut := p.program.FindCut(lo, hi)
	if len(cut.Keys) == 0 || slices.EqualFunc(cut.Keys, p.cut.Keys, slices.Equal) {
		return p.split, nil
	}
	head, blocks, tail := p.program.Split(cut)
	split, err := p.load(slices.Concat([]program.Part{head}, blocks, []program.Part{tail})...)
	if err != nil {
		return nil, err
	}
	p.cut, p.split = cut, split
	return split, nil
}

func (p *Plan[T]) sharedLittle(points int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.unshared += points
}

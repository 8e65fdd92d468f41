// Package cpu is the engine's floating-point backend for the processor.
package cpu

import (
	"context"
	"unsafe"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
	"github.com/evalgpu/evalgpu/engine/internal/share"
	"github.com/evalgpu/evalgpu/internal/kernels"
)

// Load lays a program out for one instruction set, with a worker for each thread.
func Load(p *program.Program, set kernels.CPU, threads int) (*backend.Backend, error) {
	if p.Arithmetic == program.Float32 {
		return load[float32](p, set, threads)
	}
	return load[float64](p, set, threads)
}

func load[T kernels.Float](p *program.Program, set kernels.CPU, threads int) (*backend.Backend, error) {
	plan, err := share.NewPlan(p, arithmetic[T]{set}, patience, p.ListedTerms() >= program.SortedTerms)
	if err != nil {
		return nil, err
	}
	b := &backend.Backend{
		Name:     set.On(threads),
		MinBatch: max(1, min(32, minBatchWork/p.Cost())) * set.SlotBytes / p.Arithmetic.Bytes(),
		MaxBatch: share.MaxBatch,
	}
	for range threads {
		b.Workers = append(b.Workers, worker{plan.NewWorker(), set})
	}
	return b, nil
}

const (
	// patience is the number of points that take much longer than a search for blocks.
	patience = 1 << 16
	// minBatchWork is the number of operations on tiles that repays waking a thread.
	minBatchWork = 20_000
	firstCache   = 32 << 10
	cacheLine    = 64
)

type worker struct {
	backend.Worker
	set kernels.CPU
}

// Spin implements backend.Spinner.
func (w worker) Spin(numberBytes int) (int, error) { return w.set.Spin(numberBytes, 1<<19), nil }

// arithmetic implements [share.Arithmetic] with the tape machine.
type arithmetic[T kernels.Float] struct{ set kernels.CPU }

func (arithmetic[T]) Read(to *share.Column[T], x []float64, stride int, points []int32) {
	values, _ := to.Digit(0, len(points))
	for i, point := range points {
		values[i] = T(x[int(point)*stride])
	}
}

func (arithmetic[T]) Write(y []float64, stride int, points []int32, from *share.Column[T]) {
	for i, v := range from.Digits[0].Values[:len(points)] {
		y[int(points[i])*stride] = float64(v)
	}
}

func (a arithmetic[T]) Load(p *program.Program) (func() share.Runner[T], error) {
	image, err := p.Assemble(program.Machine{SlotBytes: a.set.SlotBytes, Teams: 1, Slots: firstCache / a.set.SlotBytes, ScanBytes: kernels.ScanBytes})
	if err != nil {
		return nil, err
	}
	lanes := a.set.SlotBytes / p.Arithmetic.Bytes()
	return func() share.Runner[T] {
		return (&machine[T]{image, kernels.Machine[T](a.set), aligned[T](image.TileBytes), lanes}).run
	}, nil
}

type machine[T kernels.Float] struct {
	*program.Image
	kernel func(*kernels.Tape, []T)
	tile   []T
	lanes  int
}

// run takes each tile of points through all the layers while it is in cache.
func (m *machine[T]) run(ctx context.Context, inputs, outputs []*share.Column[T], n int) error {
	for first := 0; first < n; first += m.lanes {
		if err := ctx.Err(); err != nil {
			return err
		}
		filled := min(m.lanes, n-first)
		for a, input := range inputs {
			slot := m.tile[a*m.lanes:][:m.lanes]
			input.Gather(slot[:filled], 0, first)
			// A short tile repeats its last point, which wakes no further neurons.
			for lane := filled; lane < len(slot); lane++ {
				slot[lane] = slot[filled-1]
			}
		}
		m.kernel(&m.Tape, m.tile)
		for o, offset := range m.Outputs {
			values, _ := outputs[o].Digit(0, n)
			copy(values[first:], m.tile[uintptr(offset)/unsafe.Sizeof(T(0)):][:filled])
		}
	}
	return nil
}

// aligned returns memory in which no vector straddles two cache lines.
func aligned[T kernels.Float](bytes int) []T {
	size := int(unsafe.Sizeof(T(0)))
	memory := make([]T, (bytes+cacheLine)/size)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % cacheLine)
	return memory[skip/size:][:bytes/size]
}

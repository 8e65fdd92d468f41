// Package cpu is the engine's floating-point backend for the processor.
package cpu

import (
	"context"
	"unsafe"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
	"github.com/evalgpu/evalgpu/internal/kernels"
)

// Load lays a program out for one instruction set, with a worker for each thread.
func Load(p *program.Program, set kernels.CPU, threads int) (*backend.Backend, error) {
	image, err := p.Assemble(program.Machine{SlotBytes: set.SlotBytes, Teams: 1, Slots: firstCache / set.SlotBytes, ScanBytes: kernels.ScanBytes})
	if err != nil {
		return nil, err
	}
	shared := &plan{Image: image, set: set, inputs: p.Inputs, lanes: set.SlotBytes / p.Arithmetic.Bytes(), sorts: p.ListedTerms() >= sortedTerms}
	b := &backend.Backend{
		Name:     set.On(threads),
		MinBatch: max(1, min(32, minBatchWork/p.Cost())) * shared.lanes,
		MaxBatch: maxSortedPoints,
	}
	for range threads {
		if p.Arithmetic == program.Float32 {
			b.Workers = append(b.Workers, &worker[float32]{plan: shared, run: kernels.Machine[float32](set)})
		} else {
			b.Workers = append(b.Workers, &worker[float64]{plan: shared, run: kernels.Machine[float64](set)})
		}
	}
	return b, nil
}

const (
	// sortedTerms is the number of skippable terms from which sorting repays itself.
	sortedTerms = 2000
	// minBatchWork is the number of operations on tiles that repays waking a thread.
	minBatchWork = 20_000
	firstCache   = 32 << 10
	cacheLine    = 64
)

// A plan is what all workers share.
type plan struct {
	*program.Image
	set           kernels.CPU
	inputs, lanes int
	sorts         bool
}

// Spin implements backend.Spinner.
func (p *plan) Spin(numberBytes int) (int, error) { return p.set.Spin(numberBytes, 1<<19), nil }

type worker[T kernels.Float] struct {
	*plan
	run    func(*kernels.Tape, []T)
	tile   []T
	sorter sorter
}

// Run takes each tile of points through all the layers while it is in cache.
func (w *worker[T]) Run(ctx context.Context, x backend.Batch, y []float64) error {
	if w.tile == nil {
		w.tile = aligned[T](w.TileBytes)
	}
	var order []uint64
	if w.sorts && x.Shuffled && x.N > 2*w.lanes {
		order = w.sorter.sort(x, w.inputs)
	}
	var points [128]int // the most lanes that a tile has
	for first := 0; first < x.N; first += w.lanes {
		if err := ctx.Err(); err != nil {
			return err
		}
		lanes := points[:w.lanes]
		for lane := range lanes {
			// A short tile repeats its last point, which wakes no further neurons.
			lanes[lane] = min(first+lane, x.N-1)
			if order != nil {
				lanes[lane] = int(order[lanes[lane]] & indexMask)
			}
		}
		w.gather(x, lanes)
		w.run(&w.Tape, w.tile)
		w.scatter(y, lanes)
	}
	return nil
}

func (w *worker[T]) gather(x backend.Batch, points []int) {
	for a := range w.inputs {
		slot, column := w.tile[a*w.lanes:][:len(points)], x.X[a*x.AxisStride:]
		for lane, point := range points {
			slot[lane] = T(column[point*x.PointStride])
		}
	}
}

func (w *worker[T]) scatter(y []float64, points []int) {
	for o, offset := range w.Outputs {
		slot := w.tile[uintptr(offset)/unsafe.Sizeof(T(0)):][:len(points)]
		for lane, point := range points {
			y[point*len(w.Outputs)+o] = float64(slot[lane])
		}
	}
}

// aligned returns memory in which no vector straddles two cache lines.
func aligned[T kernels.Float](bytes int) []T {
	size := int(unsafe.Sizeof(T(0)))
	memory := make([]T, (bytes+cacheLine)/size)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % cacheLine)
	return memory[skip/size:][:bytes/size]
}

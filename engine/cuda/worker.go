//go:build gpu

package cuda

import (
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/evalgpu/evalgpu/engine/cuda/internal/loader"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	kernels "github.com/evalgpu/evalgpu/kernels/cuda"
)

// A worker has a stream, and its own memory on the device and on the host.
type worker struct {
	*resident
	queue
	batches arena
	// scratch has room for the tiles of so many blocks, if they are not in shared memory.
	scratch uint64
	blocks  int
	pinned  []float64
}

func newWorker(r *resident, stream cu.Stream, memory arena) *worker {
	w := &worker{resident: r, queue: queue{stream: stream}}
	if !r.shared {
		w.blocks = max(1, min(r.scratchBlocks(), max(memory.left/2, memory.left-batchBytes)/r.TileBytes))
		w.scratch = memory.take(w.blocks * r.TileBytes)
	}
	w.batches = memory
	return w
}

func (w *worker) free() error {
	err := w.stream.Destroy()
	if w.pinned != nil {
		err = errors.Join(err, cu.MemFreeHost(unsafe.Pointer(&w.pinned[0])))
	}
	return err
}

// pinnedNumbers is small enough to stay in the CPU's cache between the host's copy and the device's.
const pinnedNumbers = 1 << 17

// pin returns the worker's pinned memory, which is slow to make and so is made on first use.
func (w *worker) pin() (pinned []float64, err error) {
	if w.pinned == nil {
		w.pinned, err = loader.AllocPinned(max(pinnedNumbers, 16*w.tilePoints*(w.inputs+len(w.Outputs))))
	}
	return w.pinned, err
}

// Run streams a batch through the device.
func (w *worker) Run(ctx context.Context, x backend.Batch, y []float64) error {
	return w.do("running the network", func() error {
		pinned, err := w.pin()
		if err != nil {
			return err
		}
		outputs := len(w.Outputs)
		most := min(len(pinned), (w.batches.left-2*alignment)/8) / (w.inputs + outputs)
		return w.paced(ctx, x.N, most, func(first, n int) error {
			memory := w.batches
			in, out := pinned[:n*w.inputs], pinned[n*w.inputs:][:n*outputs]
			xs, ys := memory.take(8*len(in)), memory.take(8*len(out))
			pointStride, axisStride := w.pack(in, x.Slice(first, n))
			w.send(xs, in)
			w.launchTape(xs, pointStride, axisStride, n, ys)
			w.fetch(out, ys)
			if err := w.wait(); err != nil {
				return err
			}
			copy(y[first*outputs:], out)
			return nil
		})
	})
}

// pack copies a batch without its gaps, and returns the strides that it has then.
func (w *worker) pack(to []float64, x backend.Batch) (pointStride, axisStride int) {
	if x.PointStride != 1 {
		copy(to, x.X)
		return w.inputs, 1
	}
	for a := range w.inputs {
		copy(to[a*x.N:][:x.N], x.X[a*x.AxisStride:])
	}
	return 1, x.N
}

func (w *worker) launchTape(x uint64, pointStride, axisStride, n int, y uint64) {
	blocks := (n + w.tilePoints - 1) / w.tilePoints
	if !w.shared {
		blocks = min(blocks, w.blocks)
	}
	arguments := slices.Concat(w.arguments, []uint64{w.scratch, x, uint64(pointStride), uint64(axisStride), uint64(n), y})
	w.launch(w.tape, blocks, len(w.Starts)*kernels.Warp, w.sharedBytes(), arguments...)
}

// A kernel cannot be interrupted, so launches are sized to take about this long on any card.
const launchTime = 50 * time.Millisecond

// paced cuts total points into launches of at most most, and calls launch for each.
// If most is a multiple of a chunk, so is every launch but the last.
func (w *worker) paced(ctx context.Context, total, most int, launch func(first, n int) error) error {
	for first := 0; first < total; {
		if err := ctx.Err(); err != nil {
			return err
		}
		pace := w.pace.Load()
		n, began := min(total-first, most, int(pace)), time.Now()
		if err := launch(first, n); err != nil {
			return err
		}
		if took := time.Since(began); took < launchTime/8 && n == int(pace) {
			w.pace.CompareAndSwap(pace, 4*pace)
		} else if took > 2*launchTime && pace > backend.ChunkPoints {
			w.pace.CompareAndSwap(pace, pace/2)
		}
		first += n
	}
	return nil
}

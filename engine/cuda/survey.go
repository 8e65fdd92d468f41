//go:build gpu

package cuda

import (
	"context"
	"errors"
	"math"
	"unsafe"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/formula"
	kernels "github.com/evalgpu/evalgpu/kernels/cuda"
)

const (
	pointThreads = 128
	tallyNumbers = int(unsafe.Sizeof(backend.Tally{}) / 8)
)

// Survey implements backend.Surveyor. Only the formulas and the tallies cross the bus.
func (w *worker) Survey(ctx context.Context, points *domain.Stratified, target *formula.Code, p float64, first int64, n int, out []backend.Tally) error {
	return w.do("measuring the error", func() error {
		pinned, err := w.pin()
		if err != nil {
			return err
		}
		chart, memory := points.Chart, w.batches
		formulas := []uint64{
			uint64(chart.Inputs), upload(&w.queue, &memory, chart.Steps), uint64(len(chart.Steps)),
			upload(&w.queue, &memory, chart.Outputs), uint64(w.inputs),
			upload(&w.queue, &memory, target.Steps), uint64(len(target.Steps)), uint64(target.Inputs), uint64(target.Outputs[0]),
		}
		blockBytes := 8 * max(chart.Registers, target.Registers) * pointThreads
		blocks := min(8*w.processors, memory.left/2/blockBytes)
		registers := memory.take(blocks * blockBytes)
		chunkBytes := 8 * (backend.ChunkPoints*(w.inputs+2) + tallyNumbers)
		chunks := min((memory.left-4*alignment)/chunkBytes, len(pinned)/tallyNumbers)
		if blocks < 1 || chunks < 1 {
			_ = w.wait() // its failure, if any, is this one
			return errors.New("the card has too little free memory for this target and set; free some, or use the CPU")
		}
		return w.paced(ctx, n, chunks*backend.ChunkPoints, func(done, n int) error {
			chunks, memory := (n+backend.ChunkPoints-1)/backend.ChunkPoints, memory
			x, f, y, tallies := memory.take(8*n*w.inputs), memory.take(8*n), memory.take(8*n), memory.take(8*chunks*tallyNumbers)
			arguments := append([]uint64{points.Seed, math.MaxUint64 / uint64(points.Count), uint64(first) + uint64(done), uint64(n)}, formulas...)
			w.launch(w.makePoints, min(blocks, (n+pointThreads-1)/pointThreads), pointThreads, 0, append(arguments, registers, x, f)...)
			w.launchTape(x, 1, n, n, y)
			w.launch(w.tallyErrors, chunks, kernels.TallyThreads, 0, y, f, uint64(n), math.Float64bits(p), tallies)
			w.fetch(pinned[:chunks*tallyNumbers], tallies)
			if err := w.wait(); err != nil {
				return err
			}
			copy(out[done/backend.ChunkPoints:], unsafe.Slice((*backend.Tally)(unsafe.Pointer(&pinned[0])), chunks))
			return nil
		})
	})
}

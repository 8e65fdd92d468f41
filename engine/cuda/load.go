//go:build gpu

package cuda

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"gorgonia.org/cu"

	"github.com/evalgpu/evalgpu/engine/cuda/internal/loader"
	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/engine/internal/program"
	"github.com/evalgpu/evalgpu/kernels"
)

const (
	// Each stream has a worker. While one copies, another's kernel runs.
	minStreams, maxStreams = 2, 8
	// batchBytes is the device memory that a worker would like for its batches.
	batchBytes = 64 << 20
	// scratchBytes is the most that it would like for tiles outside shared memory.
	scratchBytes = 256 << 20
)

// Load puts a program on the cards, and checks each against the same program on the CPU.
func Load(ctx context.Context, p *program.Program, cards []Card, cpu *backend.Backend) (*backend.Backend, error) {
	var loaded []*resident
	b := &backend.Backend{MinBatch: 1 << 14, MaxBatch: 1 << 22}
	b.Close = func() (err error) {
		for _, r := range loaded {
			err = errors.Join(err, r.do("freeing memory", r.free))
		}
		return err
	}
	var names []string
	for _, card := range cards {
		d, err := openDevice(card)
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
		r := &resident{device: d, inputs: p.Inputs}
		loaded = append(loaded, r)
		streams := max(minStreams, min(maxStreams, len(cpu.Workers)/len(cards)))
		if err = d.do("loading the network", func() error { return r.load(p, streams) }); err == nil {
			err = r.selfCheck(ctx, cpu.Workers[0])
		}
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
		names = append(names, fmt.Sprintf("%s (%s)", card.ID(), card.Name))
		b.Simulated = b.Simulated || card.Simulated()
	}
	for i := range maxStreams { // in turn, so that even a small run is shared among the cards
		for _, r := range loaded {
			if i < len(r.workers) {
				b.Workers = append(b.Workers, r.workers[i])
			}
		}
	}
	b.Name = strings.Join(names, ", ")
	return b, nil
}

// A resident is a program on one device.
type resident struct {
	*device
	layout
	inputs int
	tape   cu.Function
	// arguments are the tape kernel's first ones, which no launch changes.
	arguments []uint64
	memory    cu.DevicePtr
	workers   []*worker
	// pace is the number of points in a launch.
	pace atomic.Int64
}

func (r *resident) load(p *program.Program, streams int) (err error) {
	if r.layout, err = r.layOut(p); err != nil {
		return err
	}
	if r.tape, err = r.module.Function(r.kernel); err != nil {
		return err
	}
	if err := loader.AllowSharedMemory(r.tape, r.blockShared); err != nil {
		return err
	}
	code := append(r.Code, make([]kernels.Instruction, 2*window)...) // the kernel reads ahead
	fixed := aligned(bytesOf(code)) + aligned(bytesOf(r.Table)) + aligned(bytesOf(r.Starts)) + aligned(bytesOf(r.Outputs))
	streams, each, err := r.allocate(fixed, streams)
	if err != nil {
		return err
	}
	all := arena{uint64(r.memory), fixed + streams*each}
	for range streams {
		stream, err := cu.MakeStream(cu.NonBlocking)
		if err != nil {
			return err
		}
		r.workers = append(r.workers, newWorker(r, stream, arena{all.take(each), each}))
	}
	q := &r.workers[0].queue
	r.arguments = []uint64{
		upload(q, &all, code), upload(q, &all, r.Table), upload(q, &all, r.Starts), upload(q, &all, r.Outputs),
		uint64(r.inputs), uint64(len(r.Outputs)), uint64(r.TileBytes),
	}
	r.pace.Store(backend.ChunkPoints)
	return q.wait()
}

// allocate takes the device memory in one piece: fixed bytes, and some for each
// stream. When memory is short the batches shrink first, and then the streams become fewer.
func (r *resident) allocate(fixed, streams int) (gotStreams, each int, err error) {
	least := 4 * backend.ChunkPoints * 8 * (r.inputs + len(r.Outputs) + 2)
	each = max(least, batchBytes)
	if !r.shared {
		least += 2 * r.TileBytes
		each += max(2*r.TileBytes, min(scratchBytes, r.scratchBlocks()*r.TileBytes))
	}
	for {
		each = aligned(each)
		r.memory, err = cu.MemAlloc(int64(fixed + streams*each))
		switch {
		case !errors.Is(err, cu.OutOfMemory):
			return streams, each, err
		case each > aligned(least):
			each = max(least, each/2)
		case streams > 1:
			streams /= 2
		default:
			return 0, 0, fmt.Errorf("the card has less than the %d KiB free that this network needs; free some, or use the CPU", (fixed+each)>>10)
		}
	}
}

// scratchBlocks is the number of blocks that fill the card when tiles lie in global memory.
func (r *resident) scratchBlocks() int { return 2 * r.processors }

func (r *resident) free() (err error) {
	for _, w := range r.workers {
		err = errors.Join(err, w.free())
	}
	if r.memory != 0 {
		err = errors.Join(err, cu.MemFree(r.memory))
	}
	return err
}

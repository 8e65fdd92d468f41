package engine

import (
	"context"
	"errors"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
	"github.com/evalgpu/evalgpu/internal/parallel"
)

// A worker is a backend's worker and the host's buffers that go with it.
type worker struct {
	backend.Worker
	points, rows, values, outputs []float64
}

// A job is work on numbered points that can be cut anywhere.
type job interface {
	do(ctx context.Context, w *worker, first, n int) error
}

var errClosed = errors.New("the program is closed")

// runBatches cuts a job of total points into batches, and gives each to the next idle
// worker. One batch is done by the caller's goroutine. It is generic so that the
// job of a single batch stays off the heap.
func runBatches[J job](ctx context.Context, p *Program, j J, total, batch int) error {
	p.inUse.RLock()
	defer p.inUse.RUnlock()
	if p.closed {
		return errClosed
	}
	if total <= batch {
		return withWorker(ctx, p, j, 0, total)
	}
	return inParallel(ctx, p, j, total, batch)
}

func inParallel(ctx context.Context, p *Program, j job, total, batch int) error {
	return parallel.For(ctx, cap(p.idle), ceilDiv(total, batch), func(_, i int) error {
		return withWorker(ctx, p, j, i*batch, min(batch, total-i*batch))
	})
}

func withWorker[J job](ctx context.Context, p *Program, j J, first, n int) error {
	select {
	case w := <-p.idle:
		defer func() { p.idle <- w }()
		return j.do(ctx, w, first, n)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// batchSize shares total points evenly among the workers, in multiples of grain
// and at most limit at a time.
func (p *Program) batchSize(total, grain, limit int) int {
	limit = max(grain, min(limit, p.backend.MaxBatch)/grain*grain)
	batches := cap(p.idle) * max(1, ceilDiv(total, cap(p.idle)*limit))
	return min(limit, ceilDiv(max(ceilDiv(total, batches), p.backend.MinBatch), grain)*grain)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

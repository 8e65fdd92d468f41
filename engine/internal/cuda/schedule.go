//go:build gpu

package cuda

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/evalgpu/evalgpu/internal/kernels"
	ptx "github.com/evalgpu/evalgpu/internal/kernels/cuda"
	"github.com/evalgpu/evalgpu/internal/plan"
)

// maxPersistentWork is the most terms in a step that one processor does in a few hundredths of a second.
const maxPersistentWork = 1 << 29

// schedulesFor lists the ways to share a step of training among blocks. All give the same bits.
//
//   - Fine and Coarse spread each network over the card, with two launches for a step. A thread
//     sums one row of a product in the first, and a tall tile in the second.
//   - Persistent gives each network one block, which takes many steps in a launch.
func schedulesFor(p *plan.Plan, only string) []string {
	schedules := []string{ptx.Fine, ptx.Coarse}
	if p.Work <= maxPersistentWork {
		schedules = append(schedules, ptx.Persistent)
	}
	if slices.Contains(schedules, only) {
		return []string{only}
	}
	return schedules
}

func tallRows(numberBytes int) int { return ptx.TallTileBytes / numberBytes }

// A part is a warp's share of a gradient. train.cu repeats it.
type part struct{ step, first, rows, _ uint32 }

// parts are a list of them on the card.
type parts struct {
	at    uint64
	count int
}

// cutGradients has tiles of so many rows where a step fills them. Those come first, since they take longest.
func cutGradients(sums []kernels.Step, rows int) (all []part) {
	const tileColumns = 4
	for i, s := range sums {
		height, tiles := 1, 1
		switch s.Kind {
		case kernels.StepDots:
			tiles = s.Columns
		case kernels.StepProduct:
			if s.Rows >= rows && s.Columns > tileColumns {
				height = rows
			}
			tiles = ceilDiv(s.Rows, height) * ceilDiv(s.Columns, tileColumns)
		}
		for first := 0; first < tiles; first += ptx.Warp {
			all = append(all, part{step: uint32(i), first: uint32(first), rows: uint32(height)})
		}
	}
	slices.SortStableFunc(all, func(a, b part) int { return cmp.Compare(b.rows, a.rows) })
	return all
}

// A job is some steps of one network's training. train.cu repeats it.
type job struct {
	memory, table, perPoint, sums, parts, batches, rules, losses uint64
	perPointSteps, partCount, batch, batchNumbers, block, steps  int
}

// A request is a job that takes as many launches as it needs.
type request struct {
	job
	ctx       context.Context
	parts     map[int]parts
	ruleBytes int
	done      int
	finished  chan error
}

// next is the job of at most so many further steps.
func (r *request) next(steps, tileRows int) job {
	j := r.job
	j.steps, j.parts, j.partCount = min(steps, r.steps-r.done), r.parts[tileRows].at, r.parts[tileRows].count
	j.batches += uint64(8 * r.done * r.batchNumbers)
	j.rules += uint64(r.done * r.ruleBytes)
	j.losses += uint64(8 * r.done)
	return j
}

// A shape is what the networks in one launch have in common, so that their blocks end together.
type shape struct {
	*device
	numberBytes, batch, work, widest int
	sparse                           bool
	// schedules are the names of those that may be used, with spaces between them.
	schedules string
}

func shapeOf[T kernels.Float](d *device, p *plan.Plan, schedules []string) shape {
	widest := slices.MaxFunc(p.PerPoint, func(a, b kernels.Step) int { return a.Columns - b.Columns }).Columns
	return shape{d, sizeOf[T](), p.Batch, p.Work, widest, len(p.Table) > 0, strings.Join(schedules, " ")}
}

// launch takes up to so many steps of each request, and waits for them. jobsAt has room for a job for each.
func (s shape) launch(q *queue, jobsAt uint64, schedule string, requests []*request, steps int) error {
	const perPointRound, gradientRound = 1, 2 // as in train.cu
	kernel, err := s.function(moduleFor("train", s.numberBytes), "train")
	if err != nil {
		return err
	}
	points, tileRows, tall := s.batch, tallRows(s.numberBytes), uint64(1)
	switch schedule {
	case ptx.Fine:
		points, tileRows, tall = 4, 1, 0
	case ptx.Coarse:
		points = ptx.Warp
	}
	jobs, longest, partCount := make([]job, len(requests)), 0, 0
	for i, r := range requests {
		jobs[i] = r.next(steps, tileRows)
		longest, partCount = max(longest, jobs[i].steps), max(partCount, jobs[i].partCount)
	}
	q.send(jobsAt, bytesOf(jobs))
	run := func(blocks, threads, first, count, rounds int) {
		g := grid{blocks: blocks, rows: len(jobs), threads: min(ptx.TrainThreads, ceilDiv(threads, ptx.Warp)*ptx.Warp)}
		q.launch(kernel, g, jobsAt, uint64(first), uint64(count), uint64(rounds), uint64(points), tall)
	}
	if schedule == ptx.Persistent {
		run(1, ptx.TrainThreads, 0, longest, perPointRound|gradientRound)
	} else {
		threads := points / tileRows * ceilDiv(s.widest, 4)
		if s.sparse {
			threads = points * s.widest
		}
		const gradientWarps = 2 // few, so that a small network's gradients still fill the card
		for step := range longest {
			run(ceilDiv(s.batch, points), threads, step, 1, perPointRound)
			run(ceilDiv(partCount, gradientWarps), gradientWarps*ptx.Warp, step, 1, gradientRound)
		}
	}
	if err := q.wait(); err != nil {
		return err
	}
	for i, r := range requests {
		r.done += jobs[i].steps
	}
	return nil
}

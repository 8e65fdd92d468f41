package share

import (
	"context"
	"slices"

	"github.com/evalgpu/evalgpu/engine/internal/backend"
)

const (
	// A span is the points that go through each step together. One of the whole program is a few tiles.
	wholeSpan = 256
	// A span that is split has up to splitSpan points, and up to spanNumbers values in its columns.
	splitSpan   = 8192
	spanNumbers = 1 << 21
	// minSharing is the fewest points that are worth sorting or splitting.
	minSharing = 256
	// lookupCost is about that of finding a point's class in the table, in operations of a program.
	lookupCost = 300
	// Where the blocks do not repay that, the whole program runs for pausePoints before they are tried again.
	pausePoints = 32 * splitSpan
)

// A Worker implements [backend.Worker].
type Worker[T Number] struct {
	plan         *Plan[T]
	whole, split *pipeline[T]
	sorter       sorter
	points       []int32
	// pause is the number of points for which the split is left aside.
	pause int
}

// NewWorker returns a worker, which takes its memory when it first runs.
func (p *Plan[T]) NewWorker() *Worker[T] { return &Worker[T]{plan: p} }

// Run takes the batch a span at a time.
func (w *Worker[T]) Run(ctx context.Context, x backend.Batch, y []float64) error {
	split, err := w.splitFor(x)
	if err != nil {
		return err
	}
	var order []uint64
	if x.Shuffled && x.N >= minSharing && (w.plan.sorts || split != nil) {
		order = w.sorter.sort(x, w.plan.program.Inputs)
	}
	for first := 0; first < x.N; first += len(w.points) {
		line := split
		if split == nil || w.pause > 0 {
			if w.whole == nil {
				w.whole = newPipeline(w.plan.whole, wholeSpan)
			}
			line, w.pause = w.whole, max(0, w.pause-wholeSpan)
		}
		w.choose(order, first, min(line.span, x.N-first))
		if err := w.runSpan(ctx, line, x, y); err != nil {
			return err
		}
	}
	return nil
}

// choose sets the span to n points of the order, which is the batch's own if it is nil.
func (w *Worker[T]) choose(order []uint64, first, n int) {
	points := resize(w.points, n)
	w.points = points
	if order == nil {
		for i := range points {
			points[i] = int32(first + i)
		}
		return
	}
	for i, word := range order[first:][:n] {
		points[i] = int32(word & indexMask)
	}
}

// splitFor returns the pipeline through the blocks, or nil if there is none for this batch.
func (w *Worker[T]) splitFor(x backend.Batch) (*pipeline[T], error) {
	if x.N < minSharing {
		return nil, nil
	}
	split, err := w.plan.splitFor(x)
	if split != nil && (w.split == nil || w.split.route != split) {
		w.split = newPipeline(split, max(1, min(splitSpan, spanNumbers/split.columns)/wholeSpan)*wholeSpan)
	}
	return w.split, err
}

func (w *Worker[T]) runSpan(ctx context.Context, line *pipeline[T], x backend.Batch, y []float64) error {
	for i := range line.columns {
		line.columns[i].reset()
	}
	for a := range w.plan.program.Inputs {
		w.plan.arithmetic.Read(&line.columns[a], x.X[a*x.AxisStride:], x.PointStride, w.points)
	}
	n, saved, classes := len(w.points), 0, 0
	for i := range line.stages {
		s := &line.stages[i]
		if line.copyTwin(s) {
			saved += n * s.cost
			continue
		}
		if err := s.run(ctx, n); err != nil {
			return err
		}
		saved += s.saved(n)
		classes = max(classes, len(s.classes.first))
	}
	if saved < 0 && n >= minSharing {
		w.pause = pausePoints
	}
	if 2*classes > n {
		w.plan.sharedLittle(n + w.pause)
	}
	outputs := line.stages[len(line.stages)-1].outputs
	for o, column := range outputs {
		w.plan.arithmetic.Write(y[o:], len(outputs), w.points, column)
	}
	return nil
}

// A pipeline is one worker's memory for a route.
type pipeline[T Number] struct {
	route   *route[T]
	span    int
	columns []Column[T]
	stages  []stage[T]
}

// A stage is one worker's memory for a step.
type stage[T Number] struct {
	step[T]
	runner          Runner[T]
	inputs, outputs []*Column[T]
	// A block has keys, and its inputs are those at the first point of each class.
	keys    []*Column[T]
	classes classes[T]
}

func newPipeline[T Number](r *route[T], span int) *pipeline[T] {
	line := &pipeline[T]{route: r, span: span, columns: make([]Column[T], r.columns)}
	for _, step := range r.steps {
		s := stage[T]{step: step, runner: step.newRunner()}
		for _, i := range step.reads {
			input := &line.columns[i]
			if step.shared {
				s.keys, input = append(s.keys, input), &Column[T]{}
			}
			s.inputs = append(s.inputs, input)
		}
		for _, i := range step.writes {
			s.outputs = append(s.outputs, &line.columns[i])
		}
		line.stages = append(line.stages, s)
	}
	return line
}

// copyTwin takes a block's results from a twin whose keys were the same at every point, if there is one.
func (line *pipeline[T]) copyTwin(s *stage[T]) bool {
	for _, i := range s.twins {
		if twin := &line.stages[i]; slices.EqualFunc(s.keys, twin.keys, (*Column[T]).equal) {
			for o, output := range s.outputs {
				output.copyFrom(twin.outputs[o])
			}
			return true
		}
	}
	return false
}

func (s *stage[T]) run(ctx context.Context, n int) error {
	if !s.shared {
		return s.runner(ctx, s.inputs, s.outputs, n)
	}
	s.classes.find(s.keys, n)
	if s.sortBy >= 0 && len(s.classes.first) >= minSharing {
		s.classes.sortBy(s.keys[s.sortBy])
	}
	for i, key := range s.keys {
		*s.inputs[i] = Column[T]{Digits: key.Digits, at: s.classes.first}
	}
	for _, output := range s.outputs {
		output.at = s.classes.of
	}
	return s.runner(ctx, s.inputs, s.outputs, len(s.classes.first))
}

// saved is about the number of operations that the latest n points were spared.
func (s *stage[T]) saved(n int) int {
	if !s.shared {
		return 0
	}
	classes := len(s.classes.first)
	saved := (n-classes)*s.cost - classes*lookupCost
	if s.sortBy >= 0 { // sorting by that key gains by itself
		return max(saved, 0)
	}
	return saved
}

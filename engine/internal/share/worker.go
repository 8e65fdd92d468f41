package share

import (
	"context"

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
)

// A Worker implements [backend.Worker].
type Worker[T Number] struct {
	plan         *Plan[T]
	whole, split *pipeline[T]
	sorter       sorter
	points       []int32
}

// NewWorker returns a worker, which takes its memory when it first runs.
func (p *Plan[T]) NewWorker() *Worker[T] { return &Worker[T]{plan: p} }

// Run takes the batch a span at a time.
func (w *Worker[T]) Run(ctx context.Context, x backend.Batch, y []float64) error {
	line, err := w.pipelineFor(x)
	if err != nil {
		return err
	}
	var order []uint64
	if x.Shuffled && x.N >= minSharing && (w.plan.sorts || line == w.split) {
		order = w.sorter.sort(x, w.plan.program.Inputs)
	}
	for first := 0; first < x.N; first += line.span {
		w.points = resize(w.points, min(line.span, x.N-first))
		for i := range w.points {
			w.points[i] = int32(first + i)
			if order != nil {
				w.points[i] = int32(order[first+i] & indexMask)
			}
		}
		if err := w.runSpan(ctx, line, x, y); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker[T]) pipelineFor(x backend.Batch) (*pipeline[T], error) {
	if x.N >= minSharing {
		split, err := w.plan.splitFor(x)
		if err != nil {
			return nil, err
		}
		if split != nil {
			if w.split == nil || w.split.route != split {
				w.split = newPipeline(split, max(wholeSpan, min(splitSpan, spanNumbers/split.columns)/wholeSpan*wholeSpan))
			}
			return w.split, nil
		}
	}
	if w.whole == nil {
		w.whole = newPipeline(w.plan.whole, wholeSpan)
	}
	return w.whole, nil
}

func (w *Worker[T]) runSpan(ctx context.Context, line *pipeline[T], x backend.Batch, y []float64) error {
	for i := range line.columns {
		line.columns[i].reset()
	}
	for a := range w.plan.program.Inputs {
		w.plan.arithmetic.Read(&line.columns[a], x.X[a*x.AxisStride:], x.PointStride, w.points)
	}
	n, classes := len(w.points), 0
	for i := range line.stages {
		s := &line.stages[i]
		if err := s.run(ctx, n); err != nil {
			return err
		}
		classes = max(classes, len(s.classes.first))
	}
	if 2*classes > n {
		w.plan.sharedLittle(n)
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
	runner          Runner[T]
	inputs, outputs []*Column[T]
	// A block has keys, and its inputs are those at the first point of each class.
	keys    []*Column[T]
	classes classes[T]
}

func newPipeline[T Number](r *route[T], span int) *pipeline[T] {
	line := &pipeline[T]{route: r, span: span, columns: make([]Column[T], r.columns)}
	for _, step := range r.steps {
		s := stage[T]{runner: step.newRunner()}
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

func (s *stage[T]) run(ctx context.Context, n int) error {
	if s.keys == nil {
		return s.runner(ctx, s.inputs, s.outputs, n)
	}
	s.classes.find(s.keys, n)
	for i, key := range s.keys {
		*s.inputs[i] = Column[T]{Digits: key.Digits, at: s.classes.first}
	}
	for _, output := range s.outputs {
		output.at = s.classes.of
	}
	return s.runner(ctx, s.inputs, s.outputs, len(s.classes.first))
}

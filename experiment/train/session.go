package train

import (
	"context"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/network"
)

// A session is a resolved job with its data and its network.
type session struct {
	Job
	phases []Phase
	// sampler is nil for fixed data.
	sampler *sampler
	// probe is the fixed data, or else the first batches.
	probe   *domain.Table
	scaling scaling
	// heldOutRows are those of the job's table that the probe lacks.
	heldOutRows []int
	// net has the weights that the next phase begins with. It is in standardized units until the end.
	net *network.Network
}

// The fresh points that set the scaling, and those of them that a start looks at.
const probePoints, startPoints = 1024, 256

func (j Job) probeSteps() int { return (probePoints-1)/j.Batch + 1 }

func open(ctx context.Context, job Job) (_ *session, err error) {
	s := &session{}
	if s.Job, err = job.resolved(); err != nil {
		return nil, err
	}
	if err := s.openData(ctx); err != nil {
		return nil, err
	}
	s.scaling, s.net = scalingOf(s.probe), s.blank()
	s.phases = s.Job.phases()
	if s.From != nil {
		s.scaling.unfold(s.net)
		return s, nil
	}
	return s, s.Start.draw(ctx, s.net, random(s.Seed, forStart, 0), s.somePoints())
}

func (s *session) openData(ctx context.Context) (err error) {
	if s.Table != nil {
		s.probe = s.Table
		if s.HoldOut > 0 {
			var kept []int
			s.heldOutRows, kept = split(s.Table, s.heldOut(), random(s.Seed, forHoldOut, 0))
			s.probe = s.Table.Pick(kept)
		}
		return nil
	}
	for i := range s.Tuple.Targets {
		if err := s.Tuple.Output(i).CheckFinite(ctx); err != nil {
			return err
		}
	}
	if s.Points > 0 {
		s.probe, err = newSampler(s.Tuple, s.Noise).sample(ctx, s.Points, s.Seed)
		return err
	}
	s.sampler = newSampler(s.Tuple, s.Noise)
	source := fresh{s.sampler, s.Batch, s.Seed}
	s.probe = &domain.Table{Points: &domain.List{Dims: s.inputs()}}
	batch := make([]float64, s.Batch*(s.inputs()+s.outputs()))
	for step := range s.probeSteps() {
		if err := source.fill(ctx, step, batch); err != nil {
			return err
		}
		appendBatch(s.probe, batch, s.Batch)
	}
	return nil
}

// sourceOf returns the batches of a phase.
func (s *session) sourceOf(p Phase) source {
	switch {
	case p.Trial:
		_, rows := s.validationRows()
		return &epochs{Table: s.probe.Pick(rows), batch: p.Batch, seed: p.seed}
	case s.sampler == nil:
		return &epochs{Table: s.probe, batch: p.Batch, seed: p.seed}
	case p.Adaptive:
		return newAdaptive(s.sampler, p)
	}
	return fresh{s.sampler, p.Batch, p.seed}
}

// valuesSeen is the number of the target's values among so many points drawn. All of a table
// counts, since the scaling reads it.
func (s *session) valuesSeen(drawn int64) int64 {
	switch {
	case s.sampler == nil:
		return int64(s.rows())
	case s.Noise == 0:
		return min(drawn, s.sampler.all.Len())
	}
	return drawn
}

// somePoints returns random rows of the probe, standardized, in columns.
func (s *session) somePoints() [][]float64 {
	batch := make([]float64, startPoints*len(s.scaling))
	_ = (&epochs{Table: s.probe, batch: startPoints, seed: s.Seed}).fill(context.Background(), 0, batch) // cannot fail
	s.scaling.standardize(batch)
	return slices.Collect(slices.Chunk(batch, startPoints))
}

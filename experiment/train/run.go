package train

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/progress"
)

// Run trains a network. A run that dies or diverges is a Result, not an error.
func Run(ctx context.Context, job Job) (*Result, error) {
	began := time.Now()
	if g, _ := guarantee.Of(job.From); g != nil {
		job.From = g.Unscaled(job.From)
	}
	s, err := open(ctx, job)
	if err != nil {
		return nil, err
	}
	c, err := s.resume()
	if err != nil {
		return nil, err
	}
	c.began = began.Add(-c.Elapsed)
	r := &Result{Outcome: Trained, Resumed: c.Step, Notes: []string{}}
	for p, more := s.next(c.Ran); more && r.Outcome == Trained; p, more = s.next(c.Ran) {
		if err := s.runPhase(ctx, p, c, r); err != nil {
			return nil, err
		}
	}
	progress.Report(ctx, "training", int64(c.Step), int64(c.Step))
	s.describe(c, r)
	if r.Outcome == Diverged {
		return r, nil
	}
	return r, s.finish(ctx, r)
}

// numbers counts the weights and the data.
func (s *session) numbers() int {
	count := s.rows() * len(s.scaling)
	for _, layer := range s.net.Layers {
		count += len(layer.Columns)
	}
	return count
}

// runPhase takes the steps that a checkpoint lacks of a phase. Unless it is a trial, its weights go to the session's network.
func (s *session) runPhase(ctx context.Context, p Phase, c *checkpoint, r *Result) (err error) {
	first := stepsOf(c.Ran)
	d, err := optimizers[p.Optimizer].load(ctx, s, p)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if c.State.Weights != nil {
		if err := d.setState(state{c.State, c.More}); err != nil {
			return err
		}
		c.State, c.More = engine.State{}, nil
	}
	before := time.Since(c.began)
	steps := func() (err error) {
		c.began = time.Now().Add(-before) // without the wait for a GPU
		if c.Rate == 0 {
			if c.Rate, err = s.findRate(ctx, d); err != nil {
				return err
			}
			if p.Adaptive { // then the trials do not repeat the first batches
				c.Drawn += trialRates * int64(s.previewSteps()*p.Batch)
			}
		}
		p.Rate = cmp.Or(p.Rate, c.Rate)
		r.Outcome, err = s.descend(ctx, d, p, first, c)
		r.Seconds = time.Since(c.began).Seconds()
		return err
	}
	if s.Offload != nil && d.OnGPU() {
		err = s.Offload(ctx, s.numbers(), steps)
	} else {
		err = steps()
	}
	if err != nil {
		return err
	}
	p.Device, p.Precision = d.Device(), d.Precision()
	c.Drawn += int64(min(c.Step-first+1, p.Steps)) * int64(d.drawn())
	if notice := d.Notice(); notice != "" && !slices.Contains(r.Notes, notice) {
		r.Notes = append(r.Notes, notice)
	}
	last, err := d.state()
	if err != nil {
		return err
	}
	if p.Trial {
		p.Validation, err = s.validate(ctx, last.Weights)
	} else {
		setParameters(s.net, last.Weights)
	}
	c.Ran = append(c.Ran, p)
	return err
}

// groupTime is about how long the steps between two looks at the losses take.
const groupTime = 100 * time.Millisecond

// descend takes the remaining steps of a phase, or stops at the first whose loss is not finite.
func (s *session) descend(ctx context.Context, d descent, p Phase, first int, c *checkpoint) (Outcome, error) {
	rate := func(step int) float64 { return p.Rate * s.Schedule.factor(step, p.Steps) }
	defer progress.NeedsCleanup(ctx)()
	saved, end, stretch := time.Now(), first+p.Steps, s.stretch()
	for group := d.Stride(); c.Step < end; {
		began := time.Now()
		losses, err := d.take(ctx, c.Step-first, min(group, end-c.Step), rate)
		for _, loss := range losses {
			if !finite(loss) {
				return Diverged, nil
			}
			c.Losses[c.Step/stretch] += loss / float64(stretch)
			c.Step++
		}
		if err != nil && ctx.Err() == nil {
			return "", err
		}
		if time.Since(began) < groupTime/2 {
			group *= 2
		}
		if err != nil || time.Since(saved) >= s.CheckpointEvery {
			if err = errors.Join(err, s.save(c, d)); err != nil {
				return "", err
			}
			saved = time.Now()
		}
		progress.Report(ctx, "training", int64(c.Step), int64(stepsOf(s.phases)))
	}
	return Trained, nil
}

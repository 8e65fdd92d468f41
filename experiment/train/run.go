package train

import (
	"context"
	"errors"
	"time"

	"github.com/evalgpu/evalgpu/internal/progress"
)

// Run trains a network. A run that dies or diverges is a Result, not an error.
func Run(ctx context.Context, job Job) (_ *Result, err error) {
	began := time.Now()
	s, err := open(ctx, job)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.trainer.Close()) }()
	c, err := s.resume()
	if err == nil && c.Rate == 0 {
		c.Rate, err = s.findRate(ctx)
	}
	if err != nil {
		return nil, err
	}
	c.began = began.Add(-c.Elapsed)
	resumed := c.Step
	diverged, err := s.descend(ctx, c)
	if err != nil {
		return nil, err
	}
	r := s.result(c)
	if r.Resumed = resumed; diverged {
		r.Outcome, r.Step = Diverged, c.Step+1
		return r, nil
	}
	return r, s.finish(ctx, r)
}

// groupTime is about how long the steps between two looks at the losses take.
const groupTime = 100 * time.Millisecond

// descend takes the remaining steps, or stops at the first whose loss is not finite.
func (s *session) descend(ctx context.Context, c *checkpoint) (diverged bool, err error) {
	rate := func(step int) float64 { return c.Rate * s.Schedule.factor(step, s.Steps) }
	saved := time.Now()
	for group := 1; c.Step < s.Steps; {
		began := time.Now()
		losses, err := s.take(ctx, c.Step, min(group, s.Steps-c.Step), rate)
		for _, loss := range losses {
			if !finite(loss) {
				return true, nil
			}
			c.Losses[c.Step/s.stretch()] += loss / float64(s.stretch())
			c.Step++
		}
		if err != nil && ctx.Err() == nil {
			return false, err
		}
		if time.Since(began) < groupTime/2 {
			group *= 2
		}
		if err != nil || time.Since(saved) >= s.CheckpointEvery {
			if err = errors.Join(err, s.save(c)); err != nil {
				return false, err
			}
			saved = time.Now()
		}
		progress.Report(ctx, "training", int64(c.Step), int64(s.Steps))
	}
	return false, nil
}

package train

import (
	"context"
	"errors"
	"math"
	"slices"
)

// extent returns the network's width and depth.
func (j Job) extent() (width, depth float64) {
	widths := j.widths()
	return float64(slices.Max(widths[1:])), float64(max(1, len(widths)-2))
}

// factor returns the share of the highest rate at a step, counted from 0.
func (s Schedule) factor(step, steps int) float64 {
	rise := steps / 20
	done := float64(step-rise) / float64(steps-rise)
	switch {
	case s == Constant:
		return 1
	case step < rise:
		return float64(step+1) / float64(rise)
	case s == Linear:
		return 1 - done
	}
	return (1 + math.Cos(math.Pi*done)) / 2
}

// A constructed network extracts bits, and a step that would suit a trained one
// destroys it. So fine-tuning tries rates from 10⁻³ down, by factors of ten.
const (
	trialRates = 15
	trialSteps = 32
)

// previewSteps is the number of batches that are looked at before training begins.
func (j Job) previewSteps() int {
	if j.Rate == 0 {
		return trialSteps + j.probeSteps()
	}
	return j.probeSteps()
}

// findRate returns the rate after whose trial the loss on the next batches is least.
func (s *session) findRate(ctx context.Context, d descent) (best float64, err error) {
	start, err := d.state()
	if err != nil {
		return 0, err
	}
	least := math.Inf(1)
	for i := range trialRates {
		rate := math.Pow10(-3 - i)
		_, trialErr := d.take(ctx, 0, trialSteps, func(int) float64 { return rate })
		losses, lossErr := d.take(ctx, trialSteps, s.probeSteps(), func(int) float64 { return 0 })
		if err := errors.Join(trialErr, lossErr, d.setState(start)); err != nil {
			return 0, err
		}
		sum := 0.0
		for _, loss := range losses {
			sum += loss
		}
		if sum < least {
			best, least = rate, sum
		} else if math.IsInf(least, 1) { // should every trial fail, the last has the best chance
			best = rate
		}
	}
	return best, nil
}

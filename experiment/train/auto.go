package train

import (
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
)

const (
	// autoWork is the work of Auto for each of its Options.Steps, in steps of Adam.
	autoWork = 7
	// warmUpShare of that work goes to SOAP before Gauss–Newton.
	warmUpShare = 0.05
	// quantileDepth is the most hidden layers that train well from the Quantile start.
	quantileDepth = 8
)

// defaultStart keeps to Mirrored on fixed or noisy data, since a network that begins linear ends smoother.
func (j Job) defaultStart() Start {
	_, depth := j.extent()
	if (j.Optimizer == Auto || j.Optimizer == GaussNewton) && depth <= quantileDepth && j.rows() == 0 && j.Noise == 0 {
		return Quantile
	}
	return Mirrored
}

// phases returns those of a job whose steps and batch are set. A rate of 0 is the job's.
func (j Job) phases() []Phase {
	if j.Optimizer == Auto {
		return j.recipe()
	}
	return []Phase{{Optimizer: j.Optimizer, Steps: j.Steps, Batch: j.Batch, Exponent: 2, seed: j.Seed}}
}

// recipe returns the phases of Auto. It passes over an optimizer that does not suit the network, or would not fit in memory.
func (j Job) recipe() []Phase {
	best := SOAP
	if j.check(j.share(SOAP, 1)) != nil {
		best = Adam
	}
	switch {
	case j.rows() > 0:
		return j.trials(best)
	case best == Adam, j.Noise > 0: // a higher exponent, or points drawn by their error, would seek the noise out
		return []Phase{j.share(best, 1)}
	}
	dimension, warmUp := j.dimension(), warmUpShare
	switch {
	case dimension > 2 || j.check(j.share(GaussNewton, 1)) != nil: // a batch pins too little of a larger set for Gauss–Newton
		warmUp = 1
	case dimension != math.Trunc(dimension) && j.Start == Quantile: // SOAP would move kinks into a fractal's gaps, where no gradient reaches them
		warmUp = 0
	}
	first, second := j.share(SOAP, warmUp), j.share(GaussNewton, 1-warmUp)
	first.Exponent, first.Adaptive = 4, true
	second.Adaptive, second.seed = true, random(j.Seed, forSecondPhase, 0).Uint64()
	if warmUp > 0 {
		second.Rate = gaussNewton{}.defaultRate(j.extent())
	}
	return slices.DeleteFunc([]Phase{first, second}, func(p Phase) bool { return p.Steps == 0 })
}

// share returns a phase that does so much of Auto's work, on the mean squared error.
func (j Job) share(o Optimizer, share float64) Phase {
	width, _ := j.extent()
	steps, batch := share*autoWork*float64(j.Steps)/optimizers[o].cost(width), j.Batch
	if o == GaussNewton && batch > defaultBatch { // its work grows with the cube of the batch
		steps, batch = steps*float64(batch)/defaultBatch, defaultBatch
	}
	return Phase{Optimizer: o, Steps: int(math.Ceil(steps)), Batch: batch, Exponent: 2, seed: j.Seed}
}

// dimension is at least that of the set, or of the shape that a cloud stands for.
func (j Job) dimension() float64 {
	if _, ok := j.Tuple.Set.(domain.Finite); ok {
		return float64(j.inputs())
	}
	dimension, _ := domain.KnownDimension(j.Tuple.Set)
	return dimension
}

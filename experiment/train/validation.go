package train

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// On fixed data, which may be noisy, Auto stops early: it finds by trials how long to train.
const (
	// One row in validationEvery judges the trials.
	validationEvery = 5
	// Each trial is growth times as long as the one before. They end once patience of them have not done better.
	mostTrials, growth, patience = 6, 3, 2
)

// trials returns those phases, and then the longest that can follow them.
func (j Job) trials(o Optimizer) (phases []Phase) {
	if j.rows() < validationEvery {
		return []Phase{j.share(Adam, 1.0/autoWork)}
	}
	longest := (growth - 1.0) / (2*growth - 1) // so that all add up to 1
	for i := range mostTrials {
		p := j.share(o, longest/power(growth, mostTrials-1-i))
		p.Trial, p.Batch = true, min(p.Batch, j.rows()-j.rows()/validationEvery)
		phases = append(phases, p)
	}
	return append(phases, j.share(o, longest))
}

// next returns the phase that follows those that ran, if there is one.
func (s *session) next(ran []Phase) (_ Phase, more bool) {
	n := len(ran)
	if n == 0 || !ran[0].Trial {
		return s.phases[min(n, len(s.phases)-1)], n < len(s.phases)
	}
	if !ran[n-1].Trial {
		return Phase{}, false
	}
	best := slices.MinFunc(ran, func(a, b Phase) int { return cmp.Compare(a.Validation, b.Validation) })
	if s.phases[n].Trial && n <= slices.Index(ran, best)+patience {
		return s.phases[n], true
	}
	last := s.phases[len(s.phases)-1]
	last.Steps = best.Steps
	return last, true
}

// validationRows splits the fixed data.
func (s *session) validationRows() (validation, others []int) {
	return split(s.probe, s.rows()/validationEvery, random(s.Seed, forValidation, 0))
}

// validate returns a trial's Validation.
func (s *session) validate(ctx context.Context, weights []float64) (rms float64, err error) {
	defer setParameters(s.net, parametersOf(s.net))
	setParameters(s.net, weights)
	s.scaling.fold(s.net)
	rows, _ := s.validationRows()
	table, labels := s.probe.Pick(rows), s.scaling[s.inputs():]
	y, err := s.predict(ctx, table)
	for i := range y {
		y[i] = (y[i] - table.Labels[i]) / labels[i%len(labels)].spread
	}
	if rms = math.Sqrt(meanPower(y, 2)); !finite(rms) {
		rms = math.MaxFloat64
	}
	return rms, err
}

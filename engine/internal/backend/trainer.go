package backend

import (
	"context"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/kernels"
	"github.com/evalgpu/evalgpu/internal/plan"
)

// A Trainer is a plan loaded on a device, used by one goroutine at a time.
type Trainer interface {
	// Name says where the work is done.
	Name() string
	// Run takes a step for each rule and batch, and returns the loss before each. If ctx
	// ends, it returns its error, and the losses say how many steps were taken.
	Run(ctx context.Context, rules []kernels.Rule[float64], batches Batches) (losses []float64, err error)
	// Stride is the number of steps that are worth a call of Run.
	Stride() int
	// Notices tell the user of kernels that were passed over.
	Notices() []string
	State() (plan.State, error)
	SetState(plan.State) error
	Close() error
}

// Batches are given as Numbers, one after another, or else by a Sampler and a seed for each.
type Batches struct {
	Numbers []float64
	Sampler *Sampler
	Seeds   []uint64
}

// From drops the first batches, each of which has so many numbers.
func (b Batches) From(first, numbers int) Batches {
	if b.Sampler == nil {
		return Batches{Numbers: b.Numbers[first*numbers:]}
	}
	return Batches{Sampler: b.Sampler, Seeds: b.Seeds[first:]}
}

// At returns batch i. It makes it in room, which has a batch's length, if it must.
func (b Batches) At(i int, room []float64) []float64 {
	if b.Sampler == nil {
		return b.Numbers[i*len(room):][:len(room)]
	}
	b.Sampler.Fill(b.Seeds[i], room)
	return room
}

// A Sampler makes batches of labelled points. Its formulas are in their reproducible form,
// so that a card's make_batches gives the same bits.
type Sampler struct {
	// Points has as many as a batch.
	Points domain.Stratified
	Target *formula.Code
	// Scales has one for each coordinate, and then the label's.
	Scales []Scale
}

// A Scale standardizes v to (v − Centre)/Spread.
type Scale struct{ Centre, Spread float64 }

// Fill makes the batch of a seed.
func (s *Sampler) Fill(seed uint64, batch []float64) {
	points, n := s.Points, int(s.Points.Count)
	points.Seed = seed
	points.Fill(0, n, batch, n)
	s.Target.Evaluate(batch[points.Dim()*n:], batch, n)
	for a, scale := range s.Scales {
		for i, v := range batch[a*n:][:n] {
			batch[a*n+i] = (v - scale.Centre) / scale.Spread
		}
	}
}

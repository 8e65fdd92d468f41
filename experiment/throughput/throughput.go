// Package throughput times the engine's prediction call, from host memory to host memory.
package throughput

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Case is a network and the points to run it on, in the order given.
type Case struct {
	Name    string
	Network *network.Network
	Points  *domain.List
}

// A Row is one measurement. Its rates are in points per second.
type Row struct {
	Name      string           `json:"name"`
	Device    string           `json:"device"`
	Precision engine.Precision `json:"precision"`
	Points    int64            `json:"points"`
	Runs      int              `json:"runs"`
	// PointsPerSecond is the median of the runs.
	PointsPerSecond float64 `json:"points_per_second"`
	Slowest         float64 `json:"slowest"`
	Fastest         float64 `json:"fastest"`
}

// Options are the choices of [Measure].
type Options struct {
	Engine engine.Options
	// Time is how long to go on repeating, after the first three runs. The default is a second.
	Time time.Duration
}

// Measure checks a case's outputs and then times it.
func Measure(ctx context.Context, c Case, o Options) (row Row, err error) {
	if c.Points.Dims != c.Network.Inputs || c.Points.Len() == 0 {
		return row, refusal.Errorf("%s has %d inputs, and there are %d points of dimension %d", c.Name, c.Network.Inputs, c.Points.Len(), c.Points.Dims)
	}
	p, err := engine.Load(ctx, c.Network, nil, o.Engine)
	if err != nil {
		return row, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	if p.Simulated() {
		return row, refusal.Errorf("%s has no speed to report", p.Device())
	}
	y := make([]float64, int(c.Points.Len())*p.Outputs())
	quiet := progress.With(ctx, func(string, int64, int64) {})
	if err := p.Predict(quiet, c.Points.Coordinates, y); err != nil { // also the warm-up
		return row, err
	}
	if err := check(ctx, c, p, y); err != nil {
		return row, err
	}
	if o.Time <= 0 {
		o.Time = time.Second
	}
	const minRuns, maxRuns = 3, 1 << 20
	var rates []float64
	for start := time.Now(); len(rates) < minRuns || time.Since(start) < o.Time && len(rates) < maxRuns; {
		began := time.Now()
		if err := p.Predict(quiet, c.Points.Coordinates, y); err != nil {
			return row, err
		}
		rates = append(rates, float64(c.Points.Len())/max(time.Since(began), time.Nanosecond).Seconds())
		progress.Report(ctx, "timing "+c.Name, int64(min(time.Since(start), o.Time)), int64(o.Time))
	}
	slices.Sort(rates)
	return Row{c.Name, p.Device(), p.Precision(), c.Points.Len(), len(rates), rates[len(rates)/2], rates[0], rates[len(rates)-1]}, nil
}

// check compares some of the outputs y with those of the portable Go kernel, point by point.
func check(ctx context.Context, c Case, p *engine.Program, y []float64) (err error) {
	twin, err := engine.Load(ctx, c.Network, nil, engine.Options{Device: "cpu:go", Precision: p.Precision(), Threads: 1})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, twin.Close()) }()
	want := make([]float64, p.Outputs())
	for i := 0; i < int(c.Points.Len()); i += 1 + int(c.Points.Len())/64 {
		if err := twin.Predict(ctx, c.Points.Row(i), want); err != nil {
			return err
		}
		if got := y[i*len(want):][:len(want)]; !slices.Equal(got, want) || math.IsInf(got[0], 0) {
			return fmt.Errorf("%s on %s gives %v at %v, and the portable kernel %v", c.Name, p.Device(), got, c.Points.Row(i), want)
		}
	}
	return nil
}

// Shuffled returns a sample of a set in random order.
func Shuffled(set domain.Set, n int, seed uint64) *domain.List {
	sample := set.Sample(int64(n), seed)
	n = int(sample.Len())
	const step = 256
	list, columns := &domain.List{Dims: set.Dim(), Coordinates: make([]float64, n*set.Dim())}, make([]float64, step*set.Dim())
	for i, place := range rand.New(rand.NewPCG(seed, 0)).Perm(n) {
		if i%step == 0 {
			sample.Fill(int64(i), min(step, n-i), columns, step)
		}
		for a := range list.Dims {
			list.Row(place)[a] = columns[a*step+i%step]
		}
	}
	return list
}

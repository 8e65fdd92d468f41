package train

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/network"
)

// An Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Trained Outcome = "trained"
	// Dead is a network with an output that ends constant: over the data, it varies by less than a
	// thousandth of what the labels do.
	Dead Outcome = "dead"
	// Diverged is a loss, a weight or an output that is NaN or infinite.
	Diverged Outcome = "diverged"
)

const deadSpread = 1e-3

// A Result is a finished run.
type Result struct {
	// Network takes the data's own units. It is nil if the run diverged.
	Network *network.Network `json:"-"`
	Outcome Outcome          `json:"outcome"`
	// Step is the last one, counted from 1: that of the first bad loss if the run diverged.
	Step int `json:"step"`
	// Resumed is the number of steps that came from a checkpoint.
	Resumed int `json:"resumed"`
	// Options have their defaults written out.
	Options Options `json:"options"`
	// ValuesSeen is the number of the target's values that the run used.
	ValuesSeen int64 `json:"values_seen"`
	// Curve has up to 200 points.
	Curve []CurvePoint `json:"curve"`
	// Fit is the network's error on a table or a fixed sample, and nil for fresh points.
	Fit *Fit `json:"fit"`
	// HeldOut are the rows of the table, counted from 0, that were not trained on.
	HeldOut []int `json:"-"`
	// Seconds includes the time before a checkpoint.
	Seconds float64 `json:"seconds"`
	// Phases are those that ran. Device and Precision are the first one's.
	Phases    []Phase          `json:"phases"`
	Device    string           `json:"device"`
	Precision engine.Precision `json:"precision"`
	// Notes are sentences that qualify the run.
	Notes []string `json:"notes"`
}

// A CurvePoint is the root mean square error on the batches since the last point, in the labels' units.
// Several labels count as if each varied as much as they do in the mean.
type CurvePoint struct {
	Step int     `json:"step"`
	RMS  float64 `json:"rms"`
}

// A Fit is the root mean square and the largest difference from the labels.
type Fit struct {
	RMS float64 `json:"rms"`
	Max float64 `json:"max"`
}

const curvePoints = 200

// stretch is the number of steps to a point of the curve.
func (s *session) stretch() int { return (stepsOf(s.phases)-1)/curvePoints + 1 }

// describe fills in a result what the last checkpoint knows.
func (s *session) describe(c *checkpoint, r *Result) {
	r.Step, r.Options, r.Phases, r.Curve = c.Step, s.Options, c.Ran, []CurvePoint{}
	r.HeldOut = s.heldOutRows
	if r.Outcome == Diverged {
		r.Step++
	}
	r.Options.Rate, r.Device, r.Precision = c.Rate, c.Ran[0].Device, c.Ran[0].Precision
	if s.phases[0].Adaptive { // whose batches are not those of the probe
		c.Drawn += s.probe.Points.Len()
	}
	r.ValuesSeen = s.valuesSeen(max(c.Drawn, int64(s.previewSteps())*int64(s.Batch)))
	for first := 0; first < c.Step; first += s.stretch() {
		steps := min(s.stretch(), c.Step-first)
		rms := math.Sqrt(c.Losses[first/s.stretch()]) * math.Sqrt(float64(s.stretch())/float64(steps)) * s.scaling.labelSpread(s.inputs())
		r.Curve = append(r.Curve, CurvePoint{first + steps, min(rms, math.MaxFloat64)})
	}
	if s.From != nil && s.HoldOut > 0 {
		r.Notes = append(r.Notes, "The starting network may have seen the held-out rows. If it did, the error on them understates that on new data.")
	}
	if s.From != nil && s.From.WordBits > 0 && r.Precision == engine.Float32 {
		r.Notes = append(r.Notes, "The constructed network was rounded to float32, which may not hold its words and ramps.")
	}
}

// finish gives a result its network, and evaluates that on the probe.
func (s *session) finish(ctx context.Context, r *Result) error {
	s.scaling.fold(s.net)
	y, err := s.predict(ctx, s.probe)
	if err != nil {
		return err
	}
	for k, n := 0, s.outputs(); k < n; k++ {
		if labels := moments(s.probe.Labels[k:], n); !labels.constant() && moments(y[k:], n).spread < deadSpread*labels.spread {
			r.Outcome = Dead
		}
	}
	floats.Sub(y, s.probe.Labels)
	if !allFinite(y) {
		r.Outcome = Diverged
		return nil
	}
	if s.rows() > 0 {
		residuals := moments(y, 1)
		r.Fit = &Fit{RMS: math.Hypot(residuals.centre, residuals.spread), Max: floats.Norm(y, math.Inf(1))}
	}
	r.Network = s.net
	return s.remember(r)
}

// predict returns the outputs at a table's points. They are NaN if a weight is not finite.
func (s *session) predict(ctx context.Context, t *domain.Table) ([]float64, error) {
	y := slices.Repeat([]float64{math.NaN()}, len(t.Labels))
	if valid := s.net.Validate() == nil; !valid {
		return y, nil
	}
	p, err := engine.Load(ctx, s.net, nil, engine.Options{Device: "cpu", Threads: s.Engine.Threads})
	if err != nil {
		return nil, err
	}
	return y, errors.Join(p.Predict(ctx, t.Points.Coordinates, y), p.Close())
}

// A record is how a network was trained, kept in its Meta.
type record struct {
	Options   Options          `json:"options"`
	Precision engine.Precision `json:"precision"`
}

const metaKey = "training"

// recordOf is the zero record for a network that has none.
func recordOf(net *network.Network) (r record) {
	_ = json.Unmarshal([]byte(net.Meta[metaKey]), &r)
	return r
}

func (s *session) remember(r *Result) error {
	text, err := json.Marshal(record{r.Options, r.Precision})
	r.Network.Meta = map[string]string{metaKey: string(text)}
	err = errors.Join(err, provenance.Remember(r.Network, s.Tuple.Spec, s.From))
	if s.Table != nil {
		return errors.Join(err, provenance.RememberTable(r.Network, s.probe, false))
	}
	return errors.Join(err, provenance.RememberSet(r.Network, s.Tuple.Set, false))
}

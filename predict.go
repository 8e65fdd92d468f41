package evalgpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/guarantee"
	"github.com/evalgpu/evalgpu/internal/numeral"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/provenance"
	"github.com/evalgpu/evalgpu/internal/table"
	"github.com/evalgpu/evalgpu/network"
	"github.com/evalgpu/evalgpu/network/netfile"
)

// A Prediction is a network's outputs, with a row for each point.
type Prediction struct {
	Outputs *domain.List `json:"-"`
	Run     struct {
		Device    string           `json:"device"`
		Points    int64            `json:"points"`
		Precision engine.Precision `json:"precision"`
	} `json:"run"`
	// Outside counts the points that are provably outside the network's set. It is nil if that is unknown.
	Outside *int64   `json:"outside"`
	Notes   []string `json:"notes"`
}

// PredictOptions are the choices of [Predict].
type PredictOptions struct {
	Read   domain.ReadOptions
	Engine engine.Options
	// Out is a .csv or .npy file for the outputs.
	Out string
}

// Predict gives the outputs of the network in one file at the points of another, and
// says where they cannot be trusted: outside the network's set, or in too low a precision.
func Predict(ctx context.Context, networkPath, pointsPath string, o PredictOptions) (*Prediction, error) {
	outputs := file{"the outputs", o.Out, table.Check}
	if err := cmp.Or(checkFiles([]file{input("their network", networkPath), input("their points", pointsPath)}, outputs), o.Engine.Validate()); err != nil {
		return nil, err
	}
	net, err := netfile.Load(networkPath)
	if err != nil {
		return nil, err
	}
	set, source := setOf(ctx, net, networkPath)
	if err := checkFiles([]file{source}, outputs); err != nil {
		return nil, err
	}
	points, err := readInputs(ctx, pointsPath, o.Read, net)
	if err != nil {
		return nil, err
	}
	r, err := predict(ctx, net, points, o.Engine)
	if err != nil {
		return nil, err
	}
	if err := r.checkPrecision(ctx, net, points, o.Engine); err != nil {
		return nil, err
	}
	if err := r.checkSet(ctx, net, points, set); err != nil {
		return nil, err
	}
	if o.Out != "" {
		err = table.Write(ctx, o.Out, r.Outputs.Coordinates, r.Outputs.Dims)
	}
	return r, err
}

// setOf returns the set that the network at path remembers, and its point file. The set is nil
// if there is none, if the network remembers the points themselves, or if it cannot be had.
func setOf(ctx context.Context, net *network.Network, path string) (domain.Set, file) {
	spec := provenance.SpecOf(net)
	spec.On, _ = locate(spec, path)
	if spec.On == "" || spec.On == table.Stdin || provenance.ExtentOf(net) != nil {
		return nil, pointFile(spec)
	}
	set, err := spec.ResolveSet()
	if err != nil || set.Dim() != net.Inputs {
		progress.Notify(ctx, "The network's set, "+spec.On+", cannot be read, so points outside it are not counted.")
		return nil, pointFile(spec)
	}
	return set, pointFile(spec)
}

func predict(ctx context.Context, net *network.Network, points *domain.List, o engine.Options) (_ *Prediction, err error) {
	program, err := engine.Load(ctx, net, nil, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, program.Close()) }()
	r := &Prediction{Notes: []string{}}
	r.Run.Device, r.Run.Points, r.Run.Precision = program.Device(), points.Len(), program.Precision()
	r.Outputs, err = program.PredictList(ctx, points)
	if notice := program.Notice(); notice != "" {
		r.Notes = append(r.Notes, notice)
	}
	return r, err
}

// checkPrecision counts the bits of the network's words. Narrow ramps and large weights need
// more than that shows, so it also repeats some of the points in the network's own precision.
func (r *Prediction) checkPrecision(ctx context.Context, net *network.Network, points *domain.List, o engine.Options) error {
	const float32Bits = 24
	bits, most := float32Bits, int64(1<<14)
	if r.Run.Precision == engine.Float64 {
		bits = network.Float64Bits
	}
	if !net.FitsFloat64() {
		most = 64 // exact arithmetic is slow
	}
	if r.Run.Precision == engine.Exact || r.Run.Precision == engine.Float64 && net.FitsFloat64() || points.Len() == 0 {
		return nil
	}
	if net.WordBits > bits {
		r.notef("The precision is too low: the network holds words of %d bits and %s has %d, so the outputs may be wrong. The precision auto has enough.", net.WordBits, r.Run.Precision, bits)
		return nil
	}
	some, outputs := &domain.List{Dims: points.Dims}, []float64{}
	for i := int64(0); i < points.Len(); i += (points.Len() + most - 1) / most {
		some.Coordinates, outputs = append(some.Coordinates, points.Row(int(i))...), append(outputs, r.Outputs.Row(int(i))...)
	}
	o.Precision = engine.Auto
	finer, err := predict(progress.Quiet(ctx), net, some, o)
	if err != nil {
		return err
	}
	if moved := floats.Distance(outputs, finer.Outputs.Coordinates, math.Inf(1)); moved > allowedRounding(net, finer.Outputs) {
		r.notef("The precision is too low: in %s an output is %.3g from its value in %s, among %s tried.", r.Run.Precision, moved, finer.Run.Precision, numeral.Plural(some.Len(), "point"))
	}
	return nil
}

// allowedRounding is the network's own error, or if that is larger or unknown, 2^−12 of its outputs.
func allowedRounding(net *network.Network, outputs *domain.List) float64 {
	allowed := 0x1p-12 * floats.Norm(outputs.Coordinates, math.Inf(1))
	if g, _ := guarantee.Of(net); g != nil && g.Upper != nil && g.Weights == net.Hash() {
		allowed = min(allowed, max(*g.Upper, g.Resolution/2))
	}
	return allowed
}

func (r *Prediction) checkSet(ctx context.Context, net *network.Network, points *domain.List, set domain.Set) (err error) {
	var count int64
	var name fmt.Stringer
	complete := true
	switch extent := provenance.ExtentOf(net); {
	case extent != nil:
		name = extent
		count, err = extent.CountOutside(ctx, points)
	case set != nil:
		name = set
		count, complete, err = domain.CountOutside(ctx, set, points)
	default:
		return nil
	}
	r.Outside = &count
	if count > 0 {
		outside := numeral.Whole(count)
		if !complete {
			outside = "at least " + outside
		}
		r.notef("Outside the network's set, %v: %s of %s. Nothing is promised there.", name, outside, numeral.Plural(points.Len(), "point"))
	}
	return err
}

func (r *Prediction) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

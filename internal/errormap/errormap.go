// Package errormap finds the worst error in each pixel of a picture of a set.
//
// It looks where the package sup does, at a sample and at the cells' corners and
// walls, and at the witness. So a spike far narrower than a pixel still shows.
package errormap

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evalgpu/evalgpu/domain"
	"github.com/evalgpu/evalgpu/domain/problem"
	"github.com/evalgpu/evalgpu/engine"
	"github.com/evalgpu/evalgpu/experiment/sup"
	"github.com/evalgpu/evalgpu/formula"
	"github.com/evalgpu/evalgpu/internal/progress"
	"github.com/evalgpu/evalgpu/internal/refusal"
	"github.com/evalgpu/evalgpu/network"
)

// A Map has one axis for a set on a line and for a curve, and otherwise two.
type Map struct {
	Axes []Axis
	// Pixels has the first axis running fastest.
	Pixels []Pixel
	// Witness is where on the axes the witness lies, or nil.
	Witness []float64
}

// A Pixel is what was seen at the points that fell in it. All is NaN if none did.
type Pixel struct {
	// Error is the largest, and +Inf where the network overflowed.
	Error           float64
	Target, Network Range
}

// A Range is the least and the greatest of some values.
type Range struct{ Lo, Hi float64 }

func (r *Range) include(v float64) {
	if !(r.Lo <= v) {
		r.Lo = v
	}
	if !(r.Hi >= v) {
		r.Hi = v
	}
}

var (
	empty  = Range{math.NaN(), math.NaN()}
	unseen = Pixel{math.NaN(), empty, empty}
)

// mostPixels is the limit of a single axis.
const mostPixels = 600

// Draw runs the network as o says, but on the default number of samples.
func Draw(ctx context.Context, net *network.Network, p problem.Problem, o sup.Options, witness []float64) (_ *Map, err error) {
	if witness != nil && net != nil && len(witness) != net.Inputs {
		return nil, refusal.Errorf("the witness and the network differ in dimension")
	}
	program, err := engine.Load(ctx, net, nil, o.Engine)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, program.Close()) }()
	probes, err := sup.Probes(ctx, net, p, program, o.Seed)
	if err != nil {
		return nil, err
	}
	m := &Map{Axes: axesOf(p.Set)}
	if witness != nil {
		probes = append(probes, &domain.List{Dims: len(witness), Coordinates: witness})
	}
	if err := m.frame(ctx, p.Set, probes); err != nil {
		return nil, err
	}
	if witness != nil {
		for _, axis := range m.Axes {
			m.Witness = append(m.Witness, axis.position(witness))
		}
	}
	var y, values []float64
	seen, samples := int64(0), probes[0].Len()
	return m, eachBatch(ctx, probes, func(x []float64) error {
		n := len(x) / net.Inputs
		y, values = slices.Grow(y[:0], n)[:n], slices.Grow(values[:0], n)[:n]
		if err := cmp.Or(program.Predict(ctx, x, y), formula.Values(ctx, p.Target, x, values)); err != nil {
			return err
		}
		for i := range y {
			if m.Axes[0].curve != nil && seen < samples { // they are stratified, in the parameter's order
				m.Pixels[seen*mostPixels/samples].include(values[i], y[i])
			} else {
				m.at(x[i*net.Inputs:][:net.Inputs]).include(values[i], y[i])
			}
			seen++
		}
		return nil
	})
}

func (p *Pixel) include(target, output float64) {
	e := math.Abs(target - output)
	if math.IsNaN(e) {
		e = math.Inf(1)
	} else {
		p.Target.include(target)
		p.Network.include(output)
	}
	if !(p.Error >= e) {
		p.Error = e
	}
}

// frame gives the axes their ranges, and few enough pixels for the sample to fill them.
func (m *Map) frame(ctx context.Context, set domain.Set, probes []domain.Points) error {
	if m.Axes[0].curve != nil {
		m.Pixels = slices.Repeat([]Pixel{unseen}, mostPixels)
		return nil
	}
	err := eachBatch(ctx, probes, func(x []float64) error {
		for point := range slices.Chunk(x, set.Dim()) {
			for a := range m.Axes {
				m.Axes[a].include(m.Axes[a].position(point))
			}
		}
		return nil
	})
	const pointsPerPixel = 8
	pixels, count := float64(probes[0].Len())/pointsPerPixel, 1
	for a := range m.Axes {
		axis := &m.Axes[a]
		axis.Pixels = int(min(max(math.Sqrt(pixels), 80), 240))
		if len(m.Axes) == 1 {
			axis.Pixels = int(min(max(pixels, 200), mostPixels))
		}
		if size := math.Abs(axis.Lo); axis.Hi-axis.Lo <= 1e-12*size {
			axis.Lo, axis.Hi = axis.Lo-max(size/100, 0.5), axis.Hi+max(size/100, 0.5)
		}
		count *= axis.Pixels
	}
	m.Pixels = slices.Repeat([]Pixel{unseen}, count)
	return err
}

func (m *Map) at(x []float64) *Pixel {
	index := 0
	for _, axis := range slices.Backward(m.Axes) {
		pixel := int((axis.position(x) - axis.Lo) / (axis.Hi - axis.Lo) * float64(axis.Pixels))
		index = index*axis.Pixels + min(max(pixel, 0), axis.Pixels-1)
	}
	return &m.Pixels[index]
}

// eachBatch hands over all the points, row after row.
func eachBatch(ctx context.Context, probes []domain.Points, use func(x []float64) error) error {
	var total, done int64
	for _, points := range probes {
		total += points.Len()
	}
	dim := probes[0].Dim()
	batch := max(1, 1<<17/dim)
	columns, rows := make([]float64, batch*dim), make([]float64, batch*dim)
	for _, points := range probes {
		for first := int64(0); first < points.Len(); first += int64(batch) {
			n := int(min(int64(batch), points.Len()-first))
			points.Fill(first, n, columns, n)
			for i := range n * dim {
				rows[i] = columns[i%dim*n+i/dim]
			}
			if err := errors.Join(ctx.Err(), use(rows[:n*dim])); err != nil {
				return err
			}
			done += int64(n)
			progress.Report(ctx, "drawing", done, total)
		}
	}
	return nil
}
